"""Grade one submission on Gradescope, within its time and without showing the solution.

    python -m bandit_envs.grading.gradescope ASSIGNMENT SUBMISSION RESULTS SECONDS

The assignment's folder is off the disk at times, so run this only on the bundle's own copy.
"""

import contextlib
import functools
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import psutil

from bandit_envs.grading.assignment import read_assignment
from bandit_envs.grading.grader import grade_tasks, judge_of
from bandit_envs.grading.grades import Grade
from bandit_envs.grading.reports import write_gradescope
from bandit_envs.grading.submissions import one_submission
from bandit_envs.grading.supervision import supervised


def main(toml: Path, submission: Path, results: Path, seconds: float) -> None:
    deadline = time.monotonic() + seconds - (time.time() - psutil.Process().create_time())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    assignment, grade = read_assignment(toml), Grade("", ())
    write_gradescope(results, assignment, grade)
    judges = [judge_of(task, assignment.seed) for task in assignment.tasks]
    with supervised() as usual:
        supervision = replace(
            usual, deadline=deadline, around=functools.partial(_withheld, toml.parent)
        )
        for task in grade_tasks(one_submission(submission), judges, supervision):
            grade = replace(grade, tasks=(*grade.tasks, task))
            write_gradescope(results, assignment, grade)


@contextlib.contextmanager
def _withheld(folder: Path) -> Iterator[None]:
    """Keep a folder only in memory. Students' code runs as root here, so no mode would hide it."""
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    try:
        shutil.rmtree(folder)
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)  # with anything that the submission put there
        for path, contents in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)


if __name__ == "__main__":
    toml, submission, results = (Path(name).resolve() for name in sys.argv[1:4])
    main(toml, submission, results, float(sys.argv[4]))
