"""Action values: an estimate of each arm's mean (Sutton & Barto, 2018, sections 2.2 to 2.6)."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents._fast import first_best_arm, is_best, one_hot, total
from bandit_agents.estimates.counts import Counts
from bandit_agents.protocol import Arm, Reward, Spec


class ActionValues(NamedTuple):
    counts: Counts
    mean: Array  # the estimate of each arm's mean
    initial_value: Array  # the estimate of an arm that was never played

    @classmethod
    def start(cls, spec: Spec, initial_value: float) -> "ActionValues":
        value = jnp.float32(initial_value)
        return cls(Counts.start(spec), jnp.full(spec.num_arms, value), value)

    def add(self, arm: Arm, reward: Reward, step_size: float | None) -> "ActionValues":
        """The estimates after one more pull.

        With no ``step_size`` an estimate is the sample average. With one, it moves by that share
        of each error, so that old rewards fade, which suits rates that change.
        """
        counts = self.counts.add(arm, reward)
        if step_size is None:
            # A sum over a count: the incremental mean would round equal averages apart.
            mean = jnp.where(counts.pulls > 0, counts.mean, self.initial_value)
        else:
            mean = self.mean + one_hot(arm, len(self.mean), step_size * (reward - self.mean))
        return ActionValues(counts, mean.astype(jnp.float32), self.initial_value)

    @property
    def pulls(self) -> Array:
        return self.counts.pulls

    @property
    def all_pulls(self) -> Array:
        return self.counts.all_pulls

    def greedy(self, ties: str, share: Array | float = 1.0) -> Array:
        """``share`` of the probability for the highest estimate, and 0 for the other arms.

        Tied arms divide it equally, or with ``ties="first"`` the first of them takes it all.
        """
        if ties == "first":
            return one_hot(first_best_arm(self.mean), len(self.mean), share)
        best = is_best(self.mean)
        return best * (share / total(best))
