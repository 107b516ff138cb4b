"""Grading a class: every task of every submission, several students at a time."""

import contextlib
import itertools
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from bandit_agents.running.loop import Player
from bandit_agents.running.python_player import SharesState
from bandit_envs.grading.assignment import Assignment, Task, read_assignment
from bandit_envs.grading.by_histories import HistoryJudge
from bandit_envs.grading.by_regret import RegretJudge
from bandit_envs.grading.candidates import Work
from bandit_envs.grading.coursework.loading import Code
from bandit_envs.grading.downloads import Submission
from bandit_envs.grading.grades import Grade, TaskGrade
from bandit_envs.grading.playing import Setting
from bandit_envs.grading.process import SubmissionFailed, SubmissionProcess
from bandit_envs.grading.submissions import find_submissions
from bandit_envs.grading.supervision import Supervision, supervised
from bandit_envs.grading.uploads import Refused, Unpacking, plain_name
from bandit_envs.problems.options import whole_number
from bandit_envs.simulation.engine.progress import core_count

Judge: TypeAlias = RegretJudge | HistoryJudge


def grade(
    assignment: Assignment | str | Path,
    submissions: Sequence[Submission | str | Path] | str | Path,
    *,
    seed: int | None = None,
    jobs: int | None = None,
    on_grade: Callable[[Grade], None] | None = None,
    on_task: Callable[[Grade], None] | None = None,
) -> list[Grade]:
    """Grade each submission on every task of an assignment.

    The students' code runs in separate processes. None is left when this returns or raises.

    Args:
        assignment: an `Assignment`, or the path of its TOML file.
        submissions: a path, or a list of paths and `Submission` objects. A path may be a script, a
            notebook, a folder, or a zip such as a course system's download.
        seed: a seed to use instead of the assignment's own.
        jobs: how many students to grade at a time. The default is the number of cores.
        on_grade: a function that is called with each student's `Grade` as soon as it is complete.
        on_task: a function that is called after each task with the student's `Grade` so far. It
            runs on the thread that grades that student.

    Returns:
        A `Grade` for each student. Those given as `Submission` objects come first, in their order,
            and then those found in the paths.
    """
    if not isinstance(assignment, Assignment):
        assignment = read_assignment(assignment)
    given = [submissions] if isinstance(submissions, str | Path) else submissions
    students = [each for each in given if isinstance(each, Submission)]
    if paths := [each for each in given if not isinstance(each, Submission)]:
        students += find_submissions(paths)
    jobs = core_count() if jobs is None else whole_number("jobs", jobs)
    judges = [
        judge_of(task, assignment.seed if seed is None else seed) for task in assignment.tasks
    ]

    def grade_one(submission: Submission) -> Grade:
        result = Grade(submission.student, (), submission.id, submission.late)
        for task in grade_tasks(submission, judges, supervision):
            result = replace(result, tasks=(*result.tasks, task))
            if on_task and not supervision.stop.is_set():
                on_task(result)
        return result

    with supervised() as supervision:
        pool = ThreadPoolExecutor(jobs)
        try:
            futures = [pool.submit(grade_one, each) for each in students]
            for future in as_completed(futures):
                result = future.result()
                if on_grade:
                    on_grade(result)
            return [future.result() for future in futures]
        finally:
            supervision.stop.set()
            pool.shutdown(cancel_futures=True)


def judge_of(task: Task, seed: int) -> Judge:
    return RegretJudge(task, seed) if task.rules.kind == "regret" else HistoryJudge(task, seed)


def grade_tasks(
    submission: Submission, judges: list[Judge], supervision: Supervision
) -> Iterator[TaskGrade]:
    """Grade each task on a copy of the files, so that the code cannot change the originals."""
    done = 0
    try:
        with tempfile.TemporaryDirectory(
            dir=supervision.scratch, ignore_cleanup_errors=True
        ) as name:
            folder, unpacking = Path(name), Unpacking()
            unpacking.copy(submission.files, folder)
            main_file = submission.main_file and plain_name(submission.main_file)
            work = Work(folder, main_file, unpacking.faults)
            while done < len(judges) and not supervision.stop.is_set():
                yield _grade_task(work, judges[done], _with_share(supervision, len(judges) - done))
                done += 1
    except Exception as error:  # whatever one student handed in, the others get their grades
        fault, cause = (
            f"The grader failed on this work, so look at it by hand: {error!r}",
            "grader failed",
        )
        fault, cause = (str(error), "too large") if isinstance(error, Refused) else (fault, cause)
        yield from (
            TaskGrade(j.task.rules, 0, fault, ran=False, cause=cause) for j in judges[done:]
        )


def _with_share(supervision: Supervision, tasks_left: int) -> Supervision:
    """Of the time until a deadline, keep half an even share for each later task."""
    now, share = time.monotonic(), 1 - (tasks_left - 1) / (2 * tasks_left)
    return replace(supervision, deadline=now + share * (supervision.deadline - now))


def _grade_task(work: Work, judge: Judge, supervision: Supervision) -> TaskGrade:
    """Grade the versions of the class until one passes, and keep the best."""
    rules, results, faults = judge.task.rules, list[TaskGrade](), set[str]()
    for place, code in work.candidates(rules):
        try:
            result = _grade_file(code, judge, supervision)
        except SubmissionFailed as failure:
            result = TaskGrade(rules, 0, failure.message, ran=False, cause=failure.cause)
        if result.feedback not in faults:  # a student need not read of one fault twice
            results.append(replace(result, feedback=f"Graded {place}. {result.feedback}"))
        faults.add(result.feedback)
        if result.passed:
            return results[-1]
        if supervision.stop.is_set() or time.monotonic() > supervision.deadline:
            break
    if not results:
        return TaskGrade(rules, 0, work.lack_of(rules), ran=False, cause="no code")
    best = max(results, key=lambda result: (result.credit, result.ran))
    others = [
        "Also tried" + each.feedback.removeprefix("Graded") for each in results if each is not best
    ]
    briefly = ["\n".join(text.splitlines()[:2]).removesuffix(" In all:") for text in others]
    return replace(best, feedback="\n".join([best.feedback, *briefly]))


def _grade_file(code: Code, judge: Judge, supervision: Supervision) -> TaskGrade:
    """Grade one version. Runs that would disturb each other are played one at a time."""

    @contextlib.contextmanager
    def start(setting: Setting) -> Iterator[Iterator[Player]]:
        with (
            supervision.around(),
            SubmissionProcess(code, judge.task, setting, supervision) as process,
        ):
            yield itertools.repeat(process)

    try:
        return judge.grade(start, together=True)
    except SharesState:
        return judge.grade(start, together=False)
