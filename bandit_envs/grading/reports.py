"""One student's grade as files: their feedback, and the same in Gradescope's format."""

import hashlib
import json
from pathlib import Path
from typing import Protocol

from bandit_agents.saving import writing
from bandit_envs.grading.assignment import Assignment
from bandit_envs.grading.grades import Grade, TaskGrade
from bandit_envs.grading.uploads import plain_name
from bandit_envs.text import one_line

_NOT_GRADED = "The grader stopped before this task. It may have run out of time or of memory."


class Named(Protocol):
    @property
    def student(self) -> str: ...
    @property
    def id(self) -> str: ...


def paths_of(who: Named, folder: Path) -> tuple[Path, Path]:
    """Where one student's feedback and Gradescope results go."""
    name = who.student if who.student.endswith(who.id) else f"{who.student}_{who.id}"
    own = folder.joinpath("students", *map(_folder_name, name.split("/")))
    return own / "feedback.txt", own / "results.json"


def _folder_name(name: str) -> str:
    """A name that had to be changed gets a tag, so that it cannot become another student's."""
    plain = plain_name(name).strip(". ")
    tag = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:6]
    return plain if plain == name and plain else f"{plain}-{tag}"


def write_student(folder: Path, assignment: Assignment, grade: Grade, after_deadline: bool) -> None:
    """Write a folder that can be sent to the student as it is."""
    feedback_path, results_path = paths_of(grade, folder)
    write(feedback_path, feedback(assignment, grade, after_deadline).encode(errors="replace"))
    _write_results(results_path, _shown(grade, after_deadline))


def feedback(assignment: Assignment, grade: Grade, after_deadline: bool) -> str:
    shown = _shown(grade, after_deadline)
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


def _shown(grade: Grade, after_deadline: bool) -> list[TaskGrade]:
    return [task for task in grade.tasks if after_deadline or not task.rules.hidden]


def write_gradescope(path: Path, assignment: Assignment, grade: Grade) -> None:
    """Write the results for Gradescope itself, which hides tasks. The grade may be unfinished."""
    later = assignment.tasks[len(grade.tasks) :]
    _write_results(path, [*grade.tasks, *(TaskGrade(t.rules, 0, _NOT_GRADED) for t in later)])


def _write_results(path: Path, tasks: list[TaskGrade]) -> None:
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
        for task in tasks
    ]
    results = {"score": sum(t.points for t in tasks), "stdout_visibility": "hidden", "tests": tests}
    write(path, f"{json.dumps(results, indent=2)}\n".encode())


def write(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path) as file:
        file.write(contents)
