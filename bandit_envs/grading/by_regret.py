"""Grading by regret or reward, against a limit or against the reference on the same visitors."""

import threading

import numpy as np

from bandit_agents.running.python_player import SharesState
from bandit_envs.grading.assignment import Task
from bandit_envs.grading.grades import Start, TaskGrade
from bandit_envs.grading.playing import play_for_regret, reference_of, seeds_for, setting_for
from bandit_envs.simulation.engine.tally import AgentResults


class RegretJudge:
    def __init__(self, task: Task, seed: int) -> None:
        self.task, self._seed, self._lock = task, seed, threading.Lock()
        self._results: dict[bool, AgentResults] = {}
        self._reference_shares_state = False
        try:
            self.reference_results(together=True)
        except SharesState:
            self._reference_shares_state = True
            self.reference_results(together=False)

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
        task, seed = self.task, self._seed
        with self._lock:
            if task.rules.reference and together not in self._results:
                group = reference_of(task).start(seeds_for(task, seed, "agent"), together)
                self._results[together] = play_for_regret(task, seed, group, together)
        return self._results.get(together)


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
    return TaskGrade(rules, credit, feedback, regret=regret)


def _tried_every_arm(results: AgentResults) -> float:
    return results.pulls.all(axis=1).mean()
