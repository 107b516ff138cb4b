"""MABWiser's learning policies."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np


def from_mabwiser(policy: Any, neighborhood: Any = None) -> Callable[..., "MabwiserAgent"]:
    """Turn a MABWiser policy into an agent that ``compare`` can run.

    Each run first plays the arms in turn, until the policy has enough data to be fitted.

    Args:
        policy: a ``LearningPolicy``, such as ``LearningPolicy.UCB1()``.
        neighborhood: a ``NeighborhoodPolicy`` to use with it, if any.

    Returns:
        A factory that makes a new Python agent, with its own seed, for each run.
    """

    def make(num_arms: int, horizon: int, rng: np.random.Generator) -> MabwiserAgent:
        from mabwiser.mab import MAB

        seed = int(rng.integers(2**31))
        bandit = MAB(list(range(num_arms)), policy, neighborhood, seed=seed)
        rows_needed = max(getattr(neighborhood, name, 0) for name in ("k", "n_clusters"))
        return MabwiserAgent(bandit, warm_up=max(num_arms, rows_needed))

    parts = (type(part).__name__ for part in (policy, neighborhood) if part is not None)
    make.__name__ = " ".join(["MABWiser", *parts])
    return make


class MabwiserAgent:
    """Plays the arms in turn for ``warm_up`` steps, and fits the policy to those.

    MABWiser's UCB1 never tries an arm that it has no data on, and its neighbourhood policies
    need as many rows as they have neighbours or clusters. ``TreeBandit`` grows its trees only in
    ``fit``, so a neighbourhood policy is fitted anew each time the rows have doubled.
    """

    def __init__(self, bandit: Any, warm_up: int) -> None:
        self.bandit, self.warm_up, self.next_fit = bandit, warm_up, warm_up
        self.steps: list[tuple[int, float, Any]] = []
        self.turns = itertools.cycle(bandit.arms)
        self.pulls = [0] * len(bandit.arms)  # under a mask

    def act(self, obs: np.ndarray, available: np.ndarray | None = None) -> int:
        if available is not None:
            return self._act_among(obs, np.flatnonzero(available).tolist())
        if len(self.steps) < self.warm_up:
            return next(self.turns)
        return self.bandit.predict(self._contexts([obs]))

    def _act_among(self, obs: np.ndarray, arms: list[int]) -> int:
        """``predict`` takes no mask. It plays the highest expectation, which may be a draw."""
        least_played = min(arms, key=self.pulls.__getitem__)
        if len(self.steps) < self.warm_up or not self.pulls[least_played]:
            arm = least_played
        else:
            arm = max(arms, key=self.bandit.predict_expectations(self._contexts([obs])).get)
        self.pulls[arm] += 1
        return arm

    def update(self, obs: np.ndarray, arm: int, reward: float) -> None:
        self.steps.append((arm, reward, obs))
        if len(self.steps) == self.next_fit:
            arms, rewards, observations = map(list, zip(*self.steps, strict=True))
            self.bandit.fit(arms, rewards, self._contexts(observations))
            self.next_fit *= 1 if self.bandit.neighborhood_policy is None else 2
        elif len(self.steps) > self.warm_up:
            self.bandit.partial_fit([arm], [reward], self._contexts([obs]))

    def _contexts(self, observations: list[Any]) -> np.ndarray | None:
        if not self.bandit.is_contextual:
            return None
        return np.array(observations, np.float64).reshape(len(observations), -1)
