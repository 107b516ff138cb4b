"""Grading the algorithm: an agent's choices against the reference's, after the same histories.

The rewards are scripted by the task's problem and seed, and the agent picks the arms. So it only
meets histories that it could really have made, and may count its steps in any way it likes.
"""

import contextlib
from collections.abc import Iterable, Iterator

import numpy as np
from scipy import special

from bandit_agents.running.loop import Player
from bandit_agents.running.python_player import SharesState
from bandit_envs.grading import bets
from bandit_envs.grading.assignment import Task
from bandit_envs.grading.grades import Start, TaskGrade
from bandit_envs.grading.playing import (
    Histories,
    Setting,
    play_for_histories,
    reference_of,
    replay,
    seeds_for,
    setting_for,
)
from bandit_envs.grading.process import SubmissionFailed
from bandit_envs.grading.shadows import Shadows

#: To show where a distribution differs, this many histories are fed to this many new agents each.
_EXAMPLES, _COPIES, _LONGEST_EXAMPLE = 4, 1_000, 40
_REFERENCE_COPIES = 50  # each of which draws many choices
_SURE = 1e-5  # a p-value that chance seldom gives, among some thousand tests
_MOST_STEPS = 25  # of a history, that get a line each in the feedback


class HistoryJudge:
    def __init__(self, task: Task, seed: int) -> None:
        self.task, self._seed, self._reference = task, seed, reference_of(task)
        self._shadows = Shadows(task, self._reference)
        try:
            own = self.grade(self._start_reference, together=True)
        except SharesState:
            raise ValueError(
                f"The reference of {task.rules.name!r} keeps data on its class or in its module."
            ) from None
        if not own.passed:
            hint = ' If it chooses at random, set kind = "distribution".' * (
                task.rules.kind == "choices"
            )
            raise ValueError(
                f"The reference of {task.rules.name!r} fails its own task.{hint}\n{own.feedback}"
            )

    def grade(self, start: Start, together: bool) -> TaskGrade:
        task = self.task
        with start(setting_for(task, self._seed, together)) as group:
            histories = play_for_histories(task, self._seed, group, together)
        shares = self._shadows.shares(histories, self._seed)
        fault = fault_in(task, histories, shares)
        if fault and task.rules.kind == "distribution" and together:
            fault = f"{fault}\n{self._example(start, histories, shares)}".strip()
        agrees = f"Its {histories.arms.size:,} choices agree with the reference agent's."
        return TaskGrade(task.rules, float(not fault), fault or agrees)

    @contextlib.contextmanager
    def _start_reference(self, setting: Setting) -> Iterator[Iterator[Player]]:
        yield self._reference.start(setting.seeds, setting.together)

    def _example(self, start: Start, histories: Histories, shares: np.ndarray) -> str:
        """The shortest history after which many new agents choose unlike the reference.

        This only explains the grade, since some right agents cannot follow a history that they did
        not choose.
        """
        task, tried = self.task, _most_surprising(histories, shares)
        steps, arms = len(tried.arms), np.arange(task.problem.num_arms)
        seeds = seeds_for(task, self._seed, "example", _EXAMPLES * _COPIES)
        setting = setting_for(task, self._seed)._replace(seeds=seeds, steps=steps)
        try:
            with start(setting) as group:
                choices = replay(next(group), tried.of_runs(np.arange(_EXAMPLES).repeat(_COPIES)))
        except (SubmissionFailed, SharesState):
            return ""
        counts = (choices.reshape(steps, _EXAMPLES, _COPIES, 1) == arms).sum(axis=2)

        repeated = tried.of_runs(np.arange(_EXAMPLES).repeat(_REFERENCE_COPIES))
        chances = self._shadows.shares(repeated, self._seed)
        chances = chances.reshape(2, -1, steps, _EXAMPLES, _REFERENCE_COPIES, len(arms)).mean(
            (0, 4)
        )
        highest = np.minimum(chances.max(axis=0) + 1 / _COPIES, 1)
        lowest = np.maximum(chances.min(axis=0) - 1 / _COPIES, 0)
        tails = special.bdtrc(counts - 1, _COPIES, highest), special.bdtr(counts, _COPIES, lowest)
        p_values = np.minimum(*tails).min(axis=-1)
        # A small difference may not be significant on any one history. Then show the clearest.
        step, example = np.argwhere(p_values <= max(p_values.min(), _SURE))[0].tolist()
        own, usual = counts[step, example] / _COPIES, chances[0, step, example]
        return (
            f"{_history_in_words(tried, step, example)}\n"
            f"Next, {_COPIES:,} copies of your agent choose the arms {_percentages(own)},\n"
            f"and the reference agent {_percentages(usual)}."
        )


def _most_surprising(histories: Histories, shares: np.ndarray) -> Histories:
    """Pick the runs whose first steps the reference would least expect, at several lengths."""
    steps = min(len(histories.arms), _LONGEST_EXAMPLE)
    usual = shares.mean(axis=(0, 1))[:steps]
    chances = np.take_along_axis(usual, histories.arms[:steps, :, None], axis=-1)[..., 0]
    surprise = -np.log(chances + 1 / _COPIES).cumsum(axis=0)
    ends = np.geomspace(min(3, steps), steps, _EXAMPLES).astype(int)
    runs = surprise[ends - 1].argmax(axis=1)
    return Histories(*(part[:steps, runs] for part in vars(histories).values()))


def fault_in(task: Task, histories: Histories, shares: np.ndarray) -> str:
    """Describe how the choices differ from `Shadows.shares`, or return "" if they do not."""
    if task.rules.kind == "choices":
        return _impossible_choice(histories, shares)
    found = bets.differences(histories, shares)
    return _habit(found[0]) if found else ""


def _impossible_choice(histories: Histories, shares: np.ndarray) -> str:
    """The feedback on the earliest choice that no shadow would make, if there is one."""
    possible = shares.any(axis=(0, 1))
    is_wrong = ~np.take_along_axis(possible, histories.arms[..., None], axis=-1)[..., 0]
    if not is_wrong.any():
        return ""
    step, run = np.argwhere(is_wrong)[0].tolist()
    right = np.flatnonzero(shares[:, 0, step, run].any(axis=0))
    return (
        f"In {is_wrong.any(axis=0).sum()} of {is_wrong.shape[1]} runs it made a choice that the "
        f"reference agent would not.\n{_history_in_words(histories, step, run)}\n"
        f"Next, your agent played arm {histories.arms[step, run]}, and the reference agent plays "
        f"arm {_listed(right)}."
    )


def _habit(found: bets.Difference) -> str:
    bound = "most" if found.own_share > found.reference_share else "least"
    return (
        "Its choices differ from the reference agent's, far beyond chance. "
        f"{found.when}, it played {found.choice} in {found.own_share:.1%} of {found.count:,} "
        f"choices, where the reference does so in at {bound} {found.reference_share:.1%}."
    )


def _history_in_words(histories: Histories, step: int, run: int) -> str:
    """The history of one run before a step, counted from 0."""
    arms, rewards = histories.arms[:step, run], histories.rewards[:step, run]
    observations = histories.observations[: step + 1, run].reshape(step + 1, -1)
    has_context = bool(np.ptp(histories.observations))
    opening = "The shortest history found on which they differ"
    lines = [
        f"{opening} has {step:,} step{'s' * (step != 1)}:"
        if step
        else f"{opening} is the empty one."
    ]
    if step > _MOST_STEPS and not has_context:  # as lists, to paste into a program
        lines.append(f"  arms = {arms.tolist()}")
        lines.append(f"  rewards = [{', '.join(f'{reward:.6g}' for reward in rewards)}]")
    else:
        for time in range(step):
            seen = f"on {_numbers(observations[time])}, " * has_context
            lines.append(f"  step {time + 1}: {seen}arm {arms[time]} paid {rewards[time]:.4g}")
    if has_context:
        lines.append(f"Now the observation is {_numbers(observations[step])}.")
    return "\n".join(lines)


def _listed(arms: Iterable[int]) -> str:
    """``1``, or ``0, 1 or 4``."""
    *others, last = map(str, arms)
    return f"{', '.join(others)} or {last}" if others else last


def _percentages(shares: Iterable[float]) -> str:
    return ", ".join(f"{share:.0%}" for share in shares)


def _numbers(values: np.ndarray) -> str:
    return f"[{', '.join(f'{value:.3g}' for value in values[:12])}{', ...' * (len(values) > 12)}]"
