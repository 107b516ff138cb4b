"""The curves of a comparison, with their 95% intervals. Plots and pages both draw these."""

from collections.abc import Callable

import numpy as np

from bandit_envs.simulation.engine.tally import AgentResults
from bandit_envs.simulation.statistics import mean_and_interval


def _regret_per_step(agent: AgentResults) -> np.ndarray:
    return np.diff(agent.regret, prepend=0) / np.diff(agent.steps, prepend=0)


CURVES: dict[str, tuple[str, Callable[[AgentResults], np.ndarray]]] = {
    "regret": ("Cumulative regret", lambda agent: agent.regret),
    "regret_per_step": ("Regret per step", _regret_per_step),
    "reward": ("Mean reward", lambda agent: agent.reward),
    "optimal": ("Share of optimal pulls", lambda agent: agent.optimal),
}


def curve_of(agent: AgentResults, kind: str, same_visitors: bool) -> tuple[np.ndarray, ...]:
    """The steps, the mean over the runs, and the two ends of its interval."""
    samples = CURVES[kind][1](agent)
    steps, (mean, low, high) = agent.steps, mean_and_interval(samples, same_visitors)
    if kind == "regret":
        return tuple(np.insert(values, 0, 0) for values in (steps, mean, low, high))
    return steps, mean, low, at_most_one(high, samples) if kind != "regret_per_step" else high


def at_most_one(high: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """The upper end of an interval, cut off at 100% where the samples are all shares."""
    return np.minimum(high, 1) if samples.min() >= 0 and samples.max() <= 1 else high
