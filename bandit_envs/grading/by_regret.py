"""Grading by regret or reward, against a limit or against the reference on the same visitors."""

import math
import threading
from dataclasses import replace
from typing import Any

import numpy as np

from bandit_agents.running.python_player import SharesState
from bandit_envs.grading.assignment import Task
from bandit_envs.grading.grades import Start, TaskGrade
from bandit_envs.grading.playing import play_for_regret, reference_of, seeds_for, setting_for
from bandit_envs.simulation.engine.tally import AgentResults

#: The reference meets each run's visitors at least this often, with other random numbers each time.
_REPEATS = 4
#: A limit must lie this many standard errors from what an agent like the reference gets.
_SAFE, _ADVISED = 3, 4.5


class RegretJudge:
    def __init__(self, task: Task, seed: int) -> None:
        self.task, self._seed, self._lock = task, seed, threading.Lock()
        self._results: dict[bool, AgentResults] = {}
        self._reference_shares_state = False
        try:
            reference = self.reference_results(together=True)
        except SharesState:
            self._reference_shares_state = True
            reference = self.reference_results(together=False)
        if reference:
            _refuse_a_limit_within_the_noise(task, reference)

    def grade(self, start: Start, together: bool) -> TaskGrade:
        task, together = self.task, together and not self._reference_shares_state
        with start(setting_for(task, self._seed, together)) as group:
            results = play_for_regret(task, self._seed, group, together)
        return judge(task, results, self.reference_results(together))

    def usual_regret(self) -> float:
        results = self.reference_results(together=not self._reference_shares_state)
        assert results
        return float(results.regret.mean())

    def reference_results(self, together: bool) -> AgentResults | None:
        """Return the reference's results, played side by side or one run at a time."""
        with self._lock:
            if self.task.rules.reference and together not in self._results:
                self._results[together] = _play_reference(self.task, self._seed, together)
        return self._results.get(together)


def _play_reference(task: Task, seed: int, together: bool) -> AgentResults:
    """All the runs, several times over. No repeat shares its random numbers with a student."""
    reference, repeats = reference_of(task), []
    for repeat in range(max(_REPEATS, 20 // task.rules.runs)):
        group = reference.start(seeds_for(task, seed, f"reference {repeat}"), together)
        repeats.append(play_for_regret(task, seed, group, together, f"arms {repeat}"))
    fields = "regret", "total_reward", "pulls", "optimal_pulls"
    joined: Any = {
        name: np.concatenate([getattr(each, name) for each in repeats]) for name in fields
    }
    return replace(repeats[0], **joined)


def _refuse_a_limit_within_the_noise(task: Task, reference: AgentResults) -> None:
    """Raise an error if an agent just like the reference could pass or fail by luck."""
    rules, regret = task.rules, float(reference.regret.mean())
    by_reward = rules.min_reward is not None or task.pulls_matter
    scores = (reference.total_reward if by_reward else reference.regret).reshape(-1, rules.runs)
    if rules.min_reward is not None or rules.max_regret is not None:
        margin, spread = abs(rules.limit - scores.mean()), scores.std(ddof=1)
    else:  # the luck of the visitors is the reference's too, but its own luck moves the limit
        ratio = min([rules.threshold, *filter(None, [rules.floor])], key=lambda x: abs(x - 1))
        margin = abs((ratio - 1) * regret)
        spread = math.sqrt(scores.var(axis=0, ddof=1).mean() * (1 + ratio**2 / len(scores)))
    if _SAFE * spread / math.sqrt(rules.runs) > margin + 1e-9 * abs(scores.mean()):
        runs = math.ceil(float(f"{(_ADVISED * spread / max(margin, 1e-9 * spread)) ** 2:.2g}"))
        more_runs = f"Set runs = {runs}, or move" if runs <= 100_000 else "Move"
        raise ValueError(
            f"The limit of {rules.name!r} lies within the noise: with {rules.runs} runs, an agent "
            f"just like the reference could pass or fail by luck. {more_runs} the limit further "
            f"from the reference's mean regret of {regret:.4g}."
        )


def judge(task: Task, own: AgentResults, reference: AgentResults | None) -> TaskGrade:
    rules, regret = task.rules, float(own.regret.mean())
    usual = float(reference.regret.mean()) if reference else np.nan
    if reference and task.pulls_matter:
        # Each agent's regret is against rates that it has changed itself, so use the reference's.
        regret = usual + float(reference.total_reward.mean() - own.total_reward.mean())

    def as_score(limit: float) -> float:
        """A threshold is a multiple of the reference's regret, which may be negative."""
        is_absolute = rules.min_reward is not None or rules.max_regret is not None
        return limit if is_absolute else usual + (limit - 1) * abs(usual)

    limit, least = as_score(rules.limit), -np.inf
    if rules.min_reward is not None:
        score, what = float(own.total_reward.mean()), "total reward"
        passes, allowed = score >= limit, f"{limit:.6g} or more"
    else:
        score, what = regret, "regret"
        least = as_score(rules.floor) if rules.floor else least
        passes = least <= regret <= limit
        allowed = f"{least:.4g} to {limit:.4g}" if rules.floor else f"up to {limit:.4g}"

    feedback = f"Mean {what} {score:.5g} over {rules.runs} runs, and {allowed} passes."
    if reference:
        feedback += (
            f" The reference agent has a regret of {usual:.4g}, and gives the best arm "
            f"{reference.optimal_share:.0%} of the pulls, against your {own.optimal_share:.0%}."
        )
    credit = float(passes)
    if regret < least:
        feedback += " That is too low for the algorithm asked for: check it against the formula."
    elif not passes:
        nothing_at = limit if rules.no_credit_at is None else as_score(rules.no_credit_at)
        if nothing_at != limit:
            credit = max((score - nothing_at) / (limit - nothing_at), 0)
            feedback += f" The points fall from that limit to none at {nothing_at:.5g}."
        if reference and _tried_every_arm(own) < _tried_every_arm(reference) / 2:
            feedback += " In most runs some arm was never tried: does it explore?"
    cause = "" if passes else "missed the limit"
    return TaskGrade(rules, credit, feedback, regret=regret, cause=cause)


def _tried_every_arm(results: AgentResults) -> float:
    return results.pulls.all(axis=1).mean()
