"""``bandit-envs grade``."""

import functools
import signal
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from bandit_agents.saving import check_writable
from bandit_envs.cli import output
from bandit_envs.look.text_table import TextTable
from bandit_envs.text import one_line

if TYPE_CHECKING:
    from bandit_envs.grading import Assignment, Grade
    from bandit_envs.grading.downloads import Submission


def grade(
    assignment_file: Annotated[Path, Argument(metavar="ASSIGNMENT", help="A TOML file.")],
    paths: Annotated[
        list[Path],
        Argument(
            metavar="SUBMISSION...",
            help="A download from Canvas, Moodle or Blackboard; or files, or a folder of them.",
        ),
    ],
    out: Annotated[
        Path | None, Option(help="The folder for the results. By default a new one, `grades`.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a gradebook that is already in `--out`.")
    ] = False,
    update: Annotated[
        bool, Option("--update", help="Regrade these students in `--out`, and keep the others.")
    ] = False,
    roster: Annotated[
        Path | None,
        Option(help="The course system's gradebook or worksheet, to fill in as `upload.csv`."),
    ] = None,
    column: Annotated[str | None, Option(help="This assignment's column in `--roster`.")] = None,
    gradescope: Annotated[
        Path | None, Option(help="Grade one student's file or folder into this `results.json`.")
    ] = None,
    after_deadline: Annotated[
        bool, Option("--after-deadline", help="Show the hidden tasks in the students' feedback.")
    ] = False,
    seed: Annotated[int | None, Option(help="In place of the assignment's seed.")] = None,
    jobs: Annotated[int | None, Option(min=1, help="Submissions at once; one a core.")] = None,
) -> None:
    """Grade submissions, and write a gradebook, feedback and Gradescope results."""
    from bandit_envs import grading
    from bandit_envs.grading import reports
    from bandit_envs.grading.gradebook import GRADEBOOK
    from bandit_envs.grading.results_folder import ResultsFolder
    from bandit_envs.grading.rosters import UPLOAD, read_roster

    assignment = grading.read_assignment(assignment_file)
    _check_folder(out, overwrite, update)
    if column and not roster:
        raise ValueError("--column names a column of --roster, which is missing.")
    class_list = read_roster(roster, assignment.title, column) if roster else None
    submissions = _submissions(paths, out, update, is_one_student=bool(gradescope))
    is_own_work = len(submissions) == 1 and paths[0].is_file() and not submissions[0].id
    folder, outputs = None, [gradescope]
    if out or roster or not (is_own_work or gradescope):
        folder = ResultsFolder(
            out or output.unused_path("grades"), assignment, class_list, update, after_deadline
        )
        folder.require_one_each(submissions)
        outputs += [*folder.outputs(submissions), roster and folder.path / UPLOAD]
    inputs = [*files_of(assignment), *_submitted_files(paths, submissions), *filter(None, [roster])]
    output.check_nothing_is_replaced(outputs, inputs)

    on_task = None
    if gradescope:
        check_writable(gradescope)
        on_task = functools.partial(reports.write_gradescope, gradescope, assignment)
        on_task(grading.Grade(submissions[0].student, ()))
    if folder:
        folder.path.mkdir(parents=True, exist_ok=True)
        try:
            check_writable(folder.path / GRADEBOOK)
        except PermissionError as error:
            raise ValueError(f"{error} If it is open in a spreadsheet, close it.") from error

    grades: list[Grade] = []

    def on_grade(result: "Grade") -> None:
        grades.append(result)
        if folder:
            earlier = folder.add(result)
            change = "" if earlier is None else f", from {earlier:g} to {result.points:g}"
            output.note(
                f"Graded {len(grades)} of {len(submissions)}: {one_line(result.student)}{change}"
            )

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    notes: list[str] = []
    try:
        grading.grade(
            assignment, submissions, seed=seed, jobs=jobs, on_grade=on_grade, on_task=on_task
        )
        notes = folder.finish() if folder else []
    finally:
        if folder and grades:
            _print_grades(assignment, grades)
            for note in notes:
                output.note(one_line(note), to_stdout=True)
            output.note(
                f"The results of {len(grades)} of {len(submissions)} are in {folder.current}"
            )
            for warning in folder.warnings():
                output.note(warning)
    if len(submissions) == 1:
        if folder:
            print()
        print(reports.feedback(assignment, grades[0], after_deadline), end="")


def _check_folder(out: Path | None, overwrite: bool, update: bool) -> None:
    from bandit_envs.grading.gradebook import GRADEBOOK

    has_gradebook = out is not None and (out / GRADEBOOK).exists()
    if update and (overwrite or not has_gradebook):
        raise ValueError(
            "--update needs --out with the earlier gradebook in it, and no --overwrite."
        )
    if has_gradebook and not (update or overwrite):
        raise ValueError(
            f"{out} already has a gradebook. Name another folder, or add --update to regrade these "
            "students and keep the others, or --overwrite to start again."
        )


def _submissions(
    paths: list[Path], out: Path | None, update: bool, is_one_student: bool
) -> "list[Submission]":
    from bandit_envs.grading.gradebook import GRADEBOOK
    from bandit_envs.grading.submissions import find_submissions, one_submission

    if is_one_student:
        if len(paths) > 1:
            raise ValueError(f"--gradescope takes one file or folder, not {len(paths)}.")
        return [one_submission(paths[0].resolve(strict=True))]
    # A folder with the name of a student who has a grade is that student's, and not a class.
    graded = {each.name for each in out.glob("students/*")} if update and out else set()
    own_folders = [path for path in paths if path.is_dir() and path.name in graded]
    own = [one_submission(path) for path in own_folders]
    if not (paths := [path for path in paths if path not in own_folders]):
        return own
    earlier = [book.parent for path in paths for book in path.glob(f"*/{GRADEBOOK}")]
    others: list[str] = []
    submissions = find_submissions(
        paths, ignore=[*filter(None, [out]), *earlier], passed_over=others
    )
    if others:
        output.note(f"Not graded, as they are not Python: {', '.join(others)}")
    return own + submissions


def files_of(assignment: "Assignment") -> list[Path]:
    """The assignment's own file, and every option of a task that may name a file of data."""
    options = [value for task in assignment.tasks for value in task.rules.options.values()]
    folder = assignment.path.parent
    return [assignment.path, *(folder / value for value in options if isinstance(value, str))]


def _submitted_files(paths: list[Path], submissions: "list[Submission]") -> list[Path]:
    downloads = [download for path in paths for download in path.glob("*.zip")]
    uploads = [upload.path for each in submissions for upload in each.files if upload.path]
    return [*paths, *downloads, *uploads]


def _print_grades(assignment: "Assignment", grades: "list[Grade]") -> None:
    grades = sorted(grades, key=lambda grade: grade.student)
    rows = [
        [
            f"{grade.student} (late)" if grade.late else grade.student,
            *(f"{task.points:g}{'' if task.ran else ' (error)'}" for task in grade.tasks),
            f"{grade.points:g} / {assignment.points:g}",
        ]
        for grade in grades
    ]
    headers = ["student", *(task.rules.name for task in assignment.tasks), "total"]
    output.print_table(assignment.title, TextTable(headers, rows))
    zeros = defaultdict(list)
    for grade in grades:
        for task in (task for task in grade.tasks if not task.credit):
            zeros[grade.student, grade.id, task.cause].append(task.rules.name)
    if zeros:
        rows = [
            [student, cause, "all" if len(tasks) == len(assignment.tasks) > 1 else "; ".join(tasks)]
            for (student, _, cause), tasks in zeros.items()
        ]
        print()
        output.print_table(
            "Each zero, and its cause", TextTable(["student", "cause", "tasks"], rows, names=3)
        )
