"""Grades as files: a gradebook, and for each student feedback and Gradescope's results."""

import csv
import io
import json
from collections.abc import Iterable
from pathlib import Path

from bandit_agents.saving import writing
from bandit_envs.grading.assignment import Assignment
from bandit_envs.grading.downloads import Submission
from bandit_envs.grading.grades import Grade, TaskGrade
from bandit_envs.grading.uploads import plain_name
from bandit_envs.text import for_spreadsheet, one_line

GRADEBOOK = "gradebook.csv"

_NOT_GRADED = "The grader stopped before this task. It may have run out of time or of memory."


def paths_in(folder: Path, students: Iterable[Submission | Grade]) -> list[Path]:
    """All the files that the results of these students take up. The gradebook is the last."""
    own = [path for student in students for path in _paths_of(student, folder)]
    return [*own, folder / GRADEBOOK]


def _paths_of(who: Submission | Grade, folder: Path) -> tuple[Path, Path]:
    """Where one student's feedback and Gradescope results go."""
    name = who.student if who.id in ("", who.student) else f"{who.student}_{who.id}"
    own = folder.joinpath(
        "students", *(plain_name(part).strip(".") or "_" for part in name.split("/"))
    )
    return own / "feedback.txt", own / "results.json"


def write_gradebook(folder: Path, assignment: Assignment, grades: Iterable[Grade]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    tasks = [for_spreadsheet(task.rules.name) for task in assignment.tasks]
    writer.writerow(["student", "id", "late", *tasks, "total", "out of"])
    for grade in sorted(grades, key=lambda grade: (grade.student, grade.id)):
        who = map(for_spreadsheet, (grade.student, grade.id, "late" * grade.late))
        points = [*(task.points for task in grade.tasks), grade.points, assignment.points]
        writer.writerow([*who, *(f"{value:g}" for value in points)])
    _write_text(folder / GRADEBOOK, text.getvalue(), "utf-8-sig")  # Excel needs a BOM for accents


def write_student(folder: Path, assignment: Assignment, grade: Grade, after_deadline: bool) -> None:
    feedback_path, results_path = _paths_of(grade, folder)
    _write_text(feedback_path, feedback(assignment, grade, after_deadline))
    write_gradescope(results_path, assignment, grade)


def move_results(source: Path, folder: Path, grades: list[Grade]) -> None:
    """Put finished results in the place of earlier ones. Other files in ``source`` stay there."""
    finished = paths_in(source, grades)
    for path, target in zip(finished, paths_in(folder, grades), strict=True):
        _write(target, path.read_bytes())
    for path in finished:
        path.unlink()
    for path in sorted([source, *source.rglob("*")], reverse=True):  # a folder after its contents
        if path.is_dir() and not path.is_symlink() and not any(path.iterdir()):
            path.rmdir()


def feedback(assignment: Assignment, grade: Grade, after_deadline: bool) -> str:
    shown = [task for task in grade.tasks if after_deadline or not task.rules.hidden]
    points, out_of = sum(task.points for task in shown), sum(task.rules.points for task in shown)
    lines = [assignment.title, f"{grade.student}: {points:g} of {out_of:g} points"]
    for task in shown:
        lines += ["", f"{task.rules.name}: {task.points:g} of {task.rules.points:g}"]
        lines += [f"  {line}" for line in task.feedback.splitlines()]
    if len(shown) < len(grade.tasks):
        lines += [
            "",
            f"Tasks for {assignment.points - out_of:g} more points are hidden until the deadline.",
        ]
    return "".join(f"{one_line(line)}\n" for line in lines)


def write_gradescope(path: Path, assignment: Assignment, grade: Grade) -> None:
    """Write Gradescope's results, even of an unfinished grade, in case time runs out."""
    later = assignment.tasks[len(grade.tasks) :]
    tests = [
        {
            "name": task.rules.name,
            "score": task.points,
            "max_score": task.rules.points,
            "status": "passed" if task.passed else "failed",
            "output": task.feedback,
            "output_format": "text",
            "visibility": "after_due_date" if task.rules.hidden else "visible",
        }
        for task in [*grade.tasks, *(TaskGrade(task.rules, 0, _NOT_GRADED) for task in later)]
    ]
    results = {"score": grade.points, "stdout_visibility": "hidden", "tests": tests}
    _write_text(path, json.dumps(results, indent=2) + "\n")


def _write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    _write(path, text.encode(encoding, errors="backslashreplace"))


def _write(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path) as file:
        file.write(contents)
