"""``bandit-envs grade``."""

import functools
import math
import signal
import time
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

_UNFINISHED = "unfinished"
_SECONDS_BETWEEN_GRADEBOOKS = 2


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
    from bandit_envs.grading.submissions import one_submission

    assignment = grading.read_assignment(assignment_file)
    if out is None:
        out = output.unused_path("grades")
    elif (out / reports.GRADEBOOK).exists() and not overwrite:
        raise ValueError(f"{out} already has a gradebook. Name another folder, or add --overwrite.")
    if gradescope:
        if len(paths) > 1:
            raise ValueError(f"--gradescope takes one file or folder, not {len(paths)}.")
        submissions = [one_submission(paths[0].resolve(strict=True))]
    else:
        earlier = [book.parent for path in paths for book in path.glob(f"*/{reports.GRADEBOOK}")]
        others: list[str] = []
        submissions = grading.find_submissions(paths, ignore=[out, *earlier], passed_over=others)
        if others:
            output.note(f"Not graded, as they are not Python: {', '.join(others)}")
    # Earlier results stay whole until the new ones are.
    folder = out / _UNFINISHED if (out / reports.GRADEBOOK).exists() else out
    outputs = [path for each in {folder, out} for path in reports.paths_in(each, submissions)]
    inputs = [*files_of(assignment), *_submitted_files(paths, submissions)]
    output.check_nothing_is_replaced([*outputs, gradescope], inputs)

    on_task = None
    if gradescope:
        check_writable(gradescope)
        on_task = functools.partial(reports.write_gradescope, gradescope, assignment)
        on_task(grading.Grade(submissions[0].student, ()))
    out.mkdir(parents=True, exist_ok=True)
    check_writable(out / reports.GRADEBOOK)

    grades: list[Grade] = []
    last_written = -math.inf

    def on_grade(result: "Grade") -> None:
        nonlocal last_written
        grades.append(result)
        reports.write_student(folder, assignment, result, after_deadline)
        if time.monotonic() > last_written + _SECONDS_BETWEEN_GRADEBOOKS:
            reports.write_gradebook(folder, assignment, grades)
            last_written = time.monotonic()
        output.note(f"Graded {len(grades)} of {len(submissions)}: {one_line(result.student)}")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    try:
        grading.grade(
            assignment, submissions, seed=seed, jobs=jobs, on_grade=on_grade, on_task=on_task
        )
    finally:
        if grades:
            reports.write_gradebook(folder, assignment, grades)
            if folder != out and len(grades) == len(submissions):
                reports.move_results(folder, out, grades)
                folder = out
            _print_grades(assignment, grades)
            output.note(f"The results of {len(grades)} of {len(submissions)} are in {folder}")
    if len(submissions) == 1:
        print(f"\n{reports.feedback(assignment, grades[0], after_deadline)}", end="")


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
    rows = [
        [
            grade.student + " (late)" * grade.late,
            *(f"{task.points:g}{' (error)' * (not task.ran)}" for task in grade.tasks),
            f"{grade.points:g} / {assignment.points:g}",
        ]
        for grade in sorted(grades, key=lambda grade: grade.student)
    ]
    headers = ["student", *(task.rules.name for task in assignment.tasks), "total"]
    output.print_table(assignment.title, TextTable(headers, rows))
