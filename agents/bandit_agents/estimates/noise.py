"""Estimating how much the rewards vary."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import changed_at, largest, total
from bandit_agents.protocol import Arm, Reward, Spec


class Noise(NamedTuple):
    """Estimates the variance of the rewards from the jumps between an arm's successive rewards.

    The expected value of half a squared jump is the variance. This uses no estimate of the mean, so
    neither a large offset nor changing rates disturb it.
    """

    pulls: Array  # of each arm
    latest: Array  # each arm's latest reward
    squares: Sum  # the sum of each arm's halved, squared jumps

    @classmethod
    def start(cls, spec: Spec) -> "Noise":
        pulls = jnp.zeros(spec.num_arms, jnp.int32)
        return cls(pulls, pulls.astype(jnp.float32), Sum.start(pulls, spec))

    def add(self, arm: Arm, reward: Reward) -> "Noise":
        def with_reward(own: Noise) -> Noise:
            jump = jnp.where(own.pulls > 0, reward - own.latest, 0)
            return Noise(own.pulls + 1, reward, own.squares.plus(jump**2 / 2))

        return changed_at(self, arm, with_reward)

    @property
    def std(self) -> Array:
        """Each arm's standard deviation, which errs on the high side while the arm has few pulls.

        An arm whose first rewards happen to be similar must not be written off. So its variance is
        at least the pooled variance of all arms, and the spread between the arms counts as one more
        of its jumps.
        """
        within = self.variance_within_arms
        beyond_noise = jnp.maximum(self.variance_between_arms - within, 0)
        own = (self.squares.value + beyond_noise) / jnp.maximum(self.pulls, 1)
        return _root(jnp.maximum(own, within))

    @property
    def overall_std(self) -> Array:
        """One standard deviation for all arms: the larger of those within and between arms."""
        return _root(jnp.maximum(self.variance_within_arms, self.variance_between_arms))

    @property
    def pooled_std(self) -> Array:
        """One standard deviation for all arms: that within arms, once it has shown itself."""
        within = self.variance_within_arms
        return _root(jnp.where(within > 0, within, self.variance_between_arms))

    @property
    def variance_within_arms(self) -> Array:
        jumps = total(jnp.maximum(self.pulls - 1, 0))
        return total(self.squares.value) / jnp.maximum(jumps, 1)

    @property
    def variance_between_arms(self) -> Array:
        """The variance of the arms' latest rewards.

        The highest is subtracted first, so that float32 does not lose the differences.
        """
        played = self.pulls > 0
        highest = largest(jnp.where(played, self.latest, -jnp.inf))
        gaps, arms = jnp.where(played, highest - self.latest, 0), total(played.astype(jnp.float32))
        squares = total(gaps**2) - total(gaps) ** 2 / jnp.maximum(arms, 1)
        return squares / jnp.maximum(arms - 1, 1)


def _root(variance: Array) -> Array:
    """Return the square root, or 1 if the variance is 0.

    While all rewards are equal, any standard deviation above 0 makes the arms take turns.
    """
    return jnp.where(variance > 0, jnp.sqrt(variance), 1.0)
