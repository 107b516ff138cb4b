"""Click rates that all move together, as from day to night, while their order stays."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.index import prior_clicks
from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import total
from bandit_agents.protocol import Arm, Reward, Spec

_LARGEST_MOVE = 8.0  # a larger change of the odds is hardly one of the traffic


class SharedLevel(NamedTuple):
    """An arm's odds of a click are odds of its own, times a level that all arms share.

    So no reward is out of date. A miss only has to be weighed by the level at which it came.
    """

    clicks: Sum  # of each arm
    misses: Sum  # of each arm, each times the level of its time

    @classmethod
    def start(cls, spec: Spec) -> "SharedLevel":
        zeros = Sum.start(jnp.zeros(spec.num_arms), spec)
        return cls(zeros, zeros)

    def posterior(self, recent_clicks: Array, recent_misses: Array) -> tuple[Array, Array, Array]:
        """Each arm's Beta(a, b) at the level that the recent counts show, and that level.

        The level is the ratio of the recent odds to the arms' own, pooled over the arms in the way
        of Mantel and Haenszel.
        """
        usual_misses = (1 + total(self.misses.value)) / (1 + total(self.clicks.value))
        a = prior_clicks(self.clicks.value, self.misses.value) + self.clicks.value
        b = jnp.maximum(usual_misses, 1) + self.misses.value
        rates = a / (a + b)
        level = (1 + total(recent_clicks * (1 - rates))) / (1 + total(recent_misses * rates))
        level = jnp.clip(level, 1 / _LARGEST_MOVE, _LARGEST_MOVE)
        return a, b / level, level

    def add(self, arm: Arm, reward: Reward, level: Array, fading: Array) -> "SharedLevel":
        """Add a pull, and take the share ``fading`` away from every count."""
        return SharedLevel(
            self.clicks.faded_plus_at(arm, reward, fading),
            self.misses.faded_plus_at(arm, level * (1 - reward), fading),
        )
