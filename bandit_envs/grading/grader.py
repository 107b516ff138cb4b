"""Grading: each submission's regret against the reference agent's, on the same visitors."""

import itertools
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from pathlib import Path

from bandit_agents.running.groups import players
from bandit_agents.running.python_runs import SharesState
from bandit_envs.engine.progress import core_count
from bandit_envs.engine.tally import AgentResults
from bandit_envs.grading.assignment import Assignment, Rules, Task
from bandit_envs.grading.playing import play_task, setting_for
from bandit_envs.grading.process import SubmissionFailed, SubmissionProcess
from bandit_envs.grading.submissions import Submission
from bandit_envs.problems.options import whole_number


@dataclass(frozen=True)
class TaskGrade:
    rules: Rules
    passed: bool
    feedback: str
    regret: float | None = None  # None if it did not finish

    @property
    def points(self) -> float:
        return self.rules.points if self.passed else 0.0


@dataclass(frozen=True)
class Grade:
    student: str
    tasks: tuple[TaskGrade, ...]

    @property
    def points(self) -> float:
        return sum(task.points for task in self.tasks)


def grade(
    assignment: Assignment,
    submissions: Sequence[Submission],
    *,
    seed: int | None = None,
    jobs: int | None = None,
) -> Generator[Grade, None, None]:
    """Yield each submission's grade as soon as it is known, ``jobs`` at a time (one a core).

    Closing the generator, or an exception in it, ends every process that it has started.
    """
    seed = assignment.seed if seed is None else seed
    jobs = core_count() if jobs is None else whole_number("jobs", jobs)
    references = [Reference(task, seed) for task in assignment.tasks]
    stop = threading.Event()

    def grade_one(submission: Submission) -> Grade:
        tasks = (_grade_task(submission, each, stop) for each in references if not stop.is_set())
        return Grade(submission.student, tuple(tasks))

    pool = ThreadPoolExecutor(jobs)
    try:
        for future in as_completed([pool.submit(grade_one, each) for each in submissions]):
            yield future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


class Reference:
    """The reference agent's runs, in each of the two ways that a submission may be played."""

    def __init__(self, task: Task, seed: int) -> None:
        self.task, self.seed, self._lock = task, seed, threading.Lock()
        self._results: dict[bool, AgentResults] = {}
        self.shares_state = False
        try:
            self.results(together=True)
        except SharesState:
            self.shares_state = True
            self.results(together=False)

    def results(self, together: bool) -> AgentResults:
        task, seed = self.task, self.seed
        with self._lock:
            if together not in self._results:
                setting = setting_for(task, seed, together)
                agents = players(task.reference, task.rules.reference, setting)
                self._results[together] = play_task(task, seed, agents, together)
        return self._results[together]


def _grade_task(submission: Submission, reference: Reference, stop: threading.Event) -> TaskGrade:
    """A folder may hold the starter beside the answer, so the first file that runs is graded."""
    rules, failures = reference.task.rules, []
    try:
        paths = submission.files_defining(rules.class_name)
    except OSError as error:
        return TaskGrade(rules, False, f"A file cannot be read: {error}")
    for path in paths:
        which = f"{path.relative_to(submission.path)}: " if len(paths) > 1 else ""
        try:
            result = _grade_file(path, reference, not reference.shares_state, stop)
        except SubmissionFailed as failure:
            failures.append(f"{which}{failure}")
        else:
            return replace(result, feedback=which + result.feedback)
    missing = f"There is no .py file that defines {rules.class_name}."
    return TaskGrade(rules, False, "\n".join(failures) or missing)


def _grade_file(
    path: Path, reference: Reference, together: bool, stop: threading.Event
) -> TaskGrade:
    """Runs that would disturb each other are played one after the other, as in ``compare``."""
    task, seed = reference.task, reference.seed
    try:
        with SubmissionProcess(
            path, task.rules, setting_for(task, seed, together), stop
        ) as process:
            results = play_task(task, seed, itertools.repeat(process), together)
    except SharesState:
        return _grade_file(path, reference, False, stop)
    return judge(task.rules, results, reference.results(together))


def judge(rules: Rules, own: AgentResults, reference: AgentResults) -> TaskGrade:
    def tried_every_arm(results: AgentResults) -> float:
        return results.pulls.all(axis=1).mean()

    regret, usual = float(own.regret.mean()), float(reference.regret.mean())
    least, most = rules.floor * usual, rules.threshold * usual
    allowed = f"{least:.4g} to {most:.4g}" if least else f"up to {most:.4g}"
    feedback = (
        f"Mean regret {regret:.4g} over {rules.runs} runs; the reference agent has {usual:.4g}, "
        f"and {allowed} passes. The best arm got {own.optimal_share:.0%} of the pulls, against "
        f"the reference's {reference.optimal_share:.0%}."
    )
    if regret < least:
        feedback += " That is too low for the algorithm asked for: check it against the formula."
    elif regret > most and tried_every_arm(own) < tried_every_arm(reference) / 2:
        feedback += " In most runs some arm was never tried: does it explore?"
    return TaskGrade(rules, least <= regret <= most, feedback, regret)
