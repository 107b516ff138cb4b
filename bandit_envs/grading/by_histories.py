"""Grading the algorithm: an agent's choices against the reference's, after the same histories.

The rewards are scripted by the task's problem and seed, and the agent picks the arms. So it only
meets histories that it could really have made, and may count its steps in any way it likes.

Many runs play the first steps, where agents differ most. Then a few play the whole horizon.
"""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from bandit_agents.running.loop import Player
from bandit_agents.running.python_player import SharesState
from bandit_envs.grading import bets, mistakes
from bandit_envs.grading.assignment import MOST_CHOICES, Task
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
_LONGEST_RUN = 50_000  # steps


class HistoryJudge:
    def __init__(self, task: Task, seed: int) -> None:
        self.task, self._seed, self._reference = task, seed, reference_of(task)
        self._shadows = Shadows(task)
        try:
            own = self.grade(self._start_reference, together=True)
        except SharesState:
            raise ValueError(
                f"The reference of {task.rules.name!r} keeps data on its class or in its module."
            ) from None
        if not own.passed:
            hint = ""
            if task.rules.kind == "choices":
                hint = ' If it chooses at random, set kind = "distribution".'
            raise ValueError(
                f"The reference of {task.rules.name!r} fails its own task.{hint}\n{own.feedback}"
            )

    def grade(self, start: Start, together: bool) -> TaskGrade:
        choices = 0
        for part in parts_of(self.task):
            with start(setting_for(part, self._seed, together)) as group:
                histories = play_for_histories(part, self._seed, group, together)
            shares = self._shadows.shares(histories, self._seed)
            if fault := fault_in(part, histories, shares):
                if part is self.task and part.rules.kind == "distribution" and together:
                    fault = f"{fault}\n{self._example(start, histories, shares)}".strip()
                return TaskGrade(self.task.rules, 0, fault, cause="another algorithm")
            choices += histories.arms.size
        return TaskGrade(
            self.task.rules, 1, f"Its {choices:,} choices agree with the reference agent's."
        )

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
            f"{mistakes.history_in_words(tried, step, example, len(arms))}\n"
            f"Next, {_COPIES:,} copies of your agent choose the arms {_percentages(own)},\n"
            f"and the reference agent {_percentages(usual)}."
        )


def parts_of(task: Task) -> list[Task]:
    """The task, and then one whose runs go on to the horizon, with about as many choices in all."""
    steps = min(task.problem.horizon, _LONGEST_RUN, MOST_CHOICES // task.problem.num_arms)
    if steps <= task.steps:
        return [task]
    runs = max(task.rules.runs * task.steps // steps, 1)
    return [task, replace(task, rules=task.rules.model_copy(update={"runs": runs, "steps": steps}))]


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
        window = getattr(task.reference, "window", None)
        return mistakes.impossible_choice(
            histories, shares, window if isinstance(window, int) else None
        )
    found = bets.differences(histories, shares)
    return mistakes.habit(found, histories, shares) if found else ""


def _percentages(shares: Iterable[float]) -> str:
    return ", ".join(f"{share:.0%}" for share in shares)
