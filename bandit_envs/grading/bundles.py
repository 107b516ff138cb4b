"""The two zips of an assignment: the autograder that Gradescope takes, and the students' kit."""

import os
import re
import sys
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from typing import Any

import tomli_w

from bandit_envs.grading.assignment import Assignment, Task
from bandit_envs.grading.by_regret import RegretJudge
from bandit_envs.grading.candidates import named_in
from bandit_envs.grading.wheel import own_wheel, pinned_requirements, zipped

_SOLUTION = re.compile(r"solution|answer|\.toml$", re.IGNORECASE)
_INSTALL = """\
To install the package, open a terminal in this folder. With Python 3.11 to 3.14, run:

    python -m pip install {wheel}

In Colab or Jupyter, upload that file, and run this in a cell:

    %pip install {wheel}

If the command bandit-envs is then not found, type python -m bandit_envs.cli in its place.
"""


def autograder(assignment: Assignment, timeout_minutes: float = 10) -> bytes:
    """``timeout_minutes`` is Gradescope's timeout, before which the autograder ends."""
    folder, (wheel_name, wheel) = assignment.path.parent, own_wheel()
    scripts = resources.files("bandit_envs.grading") / "gradescope"
    files = {  # as text, so that a checkout on Windows gives them no carriage returns
        name: (scripts / name).read_text("utf-8").encode()
        for name in ("setup.sh", "run_autograder")
    }
    files[wheel_name] = wheel
    files["requirements.txt"] = pinned_requirements().encode()
    files["python-version"] = "{}.{}\n".format(*sys.version_info).encode()
    files["timeout-seconds"] = f"{round(60 * timeout_minutes)}\n".encode()
    for task in assignment.tasks:
        needed = _problem_files(task, folder) | _reference_files(task, folder)
        files |= _contents(needed, folder, "assignment/")
    files["assignment/assignment.toml"] = assignment.path.read_bytes()
    return zipped(files)


def kit(assignment: Assignment) -> tuple[bytes, list[str]]:
    """Return the students' zip, and a note on each task that was changed or left out.

    The zip has the public tasks with another seed, and no file of a reference or of a hidden task.
    """
    folder, tasks = assignment.path.parent, assignment.tasks
    public = [task for task in tasks if not task.rules.hidden]
    answers = {path for task in tasks for path in _named(task.rules.reference, folder)}
    paths, written, notes = set[Path](), [], []
    for task in public:
        rules, needed = task.rules, _problem_files(task, folder)
        keys = rules.model_dump(by_alias=True, exclude_unset=True)
        needs_answer = bool(_reference_files(task, folder))
        if needed & answers or (needs_answer and rules.kind != "regret"):
            notes.append(f"The kit lacks {rules.name!r}, which needs the file of a reference.")
            continue
        if needs_answer:
            keys = _without_reference(keys, task, assignment.seed)
            notes.append(f"In the kit, {rules.name!r} has a fixed limit, with no floor.")
        paths |= needed
        written.append(keys)

    secret = {assignment.path.resolve(), *answers}
    for task in tasks:
        secret |= (_problem_files(task, folder) | _reference_files(task, folder)) - paths
    for pattern in assignment.written.kit:
        for path in (path.resolve() for path in folder.glob(pattern) if path.is_file()):
            name = os.path.relpath(path, folder.resolve())
            if path in secret or _SOLUTION.search(name):
                notes.append(f"The kit lacks {name}, which may give away an answer.")
            else:
                paths.add(path)
    for task in (task for task in tasks if task.rules.hidden):
        for path in _named(task.rules.env, folder) & paths:
            if all(each.rules.env != task.rules.env for each in public):
                raise ValueError(
                    f"{path.name} holds the problem of the hidden task {task.rules.name!r}, but "
                    "students need that file. Move that problem to a file of its own."
                )
    files = _contents(paths, folder)
    if written:
        head = {"version": assignment.written.version, "title": assignment.title}
        seed = kit_seed(assignment)
        files["assignment.toml"] = tomli_w.dumps(head | {"seed": seed, "task": written}).encode()
    wheel_name, wheel = own_wheel()
    files |= {wheel_name: wheel, "INSTALL.txt": _INSTALL.format(wheel=wheel_name).encode()}
    return zipped(files), [*notes, f"The kit holds {', '.join(files)}."]


def kit_seed(assignment: Assignment) -> int:
    return 1 if assignment.seed == 0 else 0


def _without_reference(keys: dict[str, Any], task: Task, seed: int) -> dict[str, Any]:
    """Rewrite a task's keys without its reference, using limits computed from its regret."""
    keys = {key: value for key, value in keys.items() if key not in ("reference", "floor")}
    if "max_regret" in keys or "min_reward" in keys:
        return keys
    usual = RegretJudge(task, seed).usual_regret()
    keys.pop("threshold", None)
    if "no_credit_at" in keys:
        keys["no_credit_at"] = float(f"{keys['no_credit_at'] * usual:.4g}")
    return keys | {"max_regret": float(f"{task.rules.threshold * usual:.4g}")}


def _problem_files(task: Task, folder: Path) -> set[Path]:
    options = (folder / text for text in task.rules.options.values() if isinstance(text, str))
    data = {path.resolve() for path in options if path.is_file()}
    return data | _with_helpers(_named(task.rules.env, folder))


def _reference_files(task: Task, folder: Path) -> set[Path]:
    return _with_helpers(_named(task.rules.reference, folder))


def _named(text: str | None, folder: Path) -> set[Path]:
    """The files behind each ``file.py:Name`` or ``module:Name`` in a text."""
    sources = [part.strip("( ") for part in re.findall(r"(?:^|=)([^=:]+):", text or "")]
    paths = (folder / (x if x.endswith(".py") else f"{x.replace('.', '/')}.py") for x in sources)
    return {path.resolve() for path in paths if path.is_file()}


def _with_helpers(paths: set[Path]) -> set[Path]:
    return paths.union(*map(named_in, paths))


def _contents(paths: Iterable[Path], folder: Path, prefix: str = "") -> dict[str, bytes]:
    files = {}
    for path in sorted(paths):
        if not path.is_relative_to(folder.resolve()):
            raise ValueError(f"Move {path} into the assignment's folder, so that it can be packed.")
        files[prefix + path.relative_to(folder.resolve()).as_posix()] = path.read_bytes()
    return files
