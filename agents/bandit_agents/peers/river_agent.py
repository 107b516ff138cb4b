"""river's bandit policies."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np


def from_river(policy: Any) -> Callable[..., "RiverAgent"]:
    """Turn a river policy into an agent that ``compare`` can run.

    Args:
        policy: a policy from ``river.bandit``. Each run gets an untrained copy, with a new seed if
            the policy takes one.

    Returns:
        A factory that makes a new Python agent for each run.
    """

    def make(num_arms: int, horizon: int, rng: np.random.Generator) -> RiverAgent:
        # A plain clone() would keep the seed, and every run would draw the same numbers.
        seeded = "seed" in inspect.signature(type(policy)).parameters
        return RiverAgent(
            policy.clone({"seed": int(rng.integers(2**63))} if seeded else {}), num_arms
        )

    make.__name__ = f"river {type(policy).__name__}"
    return make


class RiverAgent:
    def __init__(self, policy: Any, num_arms: int) -> None:
        from river.bandit.base import ContextualPolicy

        self.policy, self.arms = policy, list(range(num_arms))
        self.contextual = isinstance(policy, ContextualPolicy)

    def act(self, obs: np.ndarray, available: np.ndarray | None = None) -> int:
        arms = self.arms if available is None else np.flatnonzero(available).tolist()
        return self.policy.pull(arms, *self._context(obs))

    def update(self, obs: np.ndarray, arm: int, reward: float) -> None:
        self.policy.update(arm, *self._context(obs), reward)

    def _context(self, obs: np.ndarray) -> list[dict[int, float]]:
        return [dict(enumerate(np.ravel(obs).tolist()))] if self.contextual else []
