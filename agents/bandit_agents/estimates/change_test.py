"""Telling when click rates have changed: the CUSUM test of Page (1954)."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents.ops import one_hot
from bandit_agents.protocol import Arm, Reward


class ChangeTest(NamedTuple):
    """Tests whether the odds of a click have become ``odds_ratio`` times the expected odds."""

    evidence: Array  # the log-likelihood ratio of a change, at its likeliest time, to no change
    clicks: Array  # each arm's clicks since that time
    misses: Array  # each arm's pulls without a click since that time

    @classmethod
    def start(cls, num_arms: int) -> "ChangeTest":
        zeros = jnp.zeros(num_arms, jnp.float32)
        return cls(jnp.float32(0), zeros, zeros)

    def add(self, arm: Arm, reward: Reward, rate: Array, odds_ratio: float) -> "ChangeTest":
        """Return the test after one more pull. ``rate`` is the click rate expected of the arm."""
        log_ratio = reward * math.log(odds_ratio) - jnp.log(1 + (odds_ratio - 1) * rate)
        test = ChangeTest(
            self.evidence + log_ratio,
            self.clicks + one_hot(arm, len(self.clicks), reward),
            self.misses + one_hot(arm, len(self.clicks), 1 - reward),
        )
        return test.restarted_if(test.evidence < 0)  # negative evidence means no change so far

    def restarted_if(self, condition: Array) -> "ChangeTest":
        return jax.tree.map(lambda field: jnp.where(condition, 0, field), self)
