"""The mean amount of each arm's clicks, where amounts are skewed and clicks are few."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import changed_at, total
from bandit_agents.protocol import Arm, Reward, Spec

_BETWEEN_ARMS = 0.25  # the prior variance of an arm's mean amount, as a share of its square
_SHAPE_CLICKS = 10  # with this many clicks, an arm's own spread counts as much as the usual one


class Amounts(NamedTuple):
    clicks: Array  # of each arm
    sums: Sum
    mean_log: Array  # the mean logarithm of each arm's amounts
    log_squares: Array  # the sum of the squared distances of the logarithms from that mean

    @classmethod
    def start(cls, spec: Spec) -> "Amounts":
        zeros = jnp.zeros(spec.num_arms, jnp.float32)
        return cls(jnp.zeros(spec.num_arms, jnp.int32), Sum.start(zeros, spec), zeros, zeros)

    def add(self, arm: Arm, amount: Reward) -> "Amounts":
        log = jnp.log(jnp.where(amount != 0, abs(amount), 1))

        def with_click(own: Amounts) -> Amounts:
            mean_log = own.mean_log + (log - own.mean_log) / (own.clicks + 1)
            log_squares = own.log_squares + (log - own.mean_log) * (log - mean_log)
            return Amounts(own.clicks + 1, own.sums.plus(amount), mean_log, log_squares)

        return changed_at(self, arm, with_click)

    @property
    def noise(self) -> Array:
        """The variance of one amount of each arm, as a share of the square of its mean.

        It is judged from the logarithms, which show a long tail well before any huge amount comes.
        An arm with few clicks is taken to vary as the others do.
        """
        repeats = jnp.maximum(self.clicks - 1, 0)
        usual = (1 + total(self.log_squares)) / (2 + total(repeats))
        variance = (_SHAPE_CLICKS * usual + self.log_squares) / (_SHAPE_CLICKS + repeats)
        return variance * (
            1 + variance / 2
        )  # the start of exp(variance) - 1, which is exact if lognormal

    def estimates(self) -> tuple[Array, Array]:
        """Each arm's mean amount, and its variance as a share of its square.

        The prior is the mean of all amounts, and is worth more clicks the noisier they are.
        """
        clicks, noise = total(self.clicks), self.noise
        usual = jnp.where(clicks > 0, total(self.sums.value) / jnp.maximum(clicks, 1), 1)
        prior_clicks = noise / _BETWEEN_ARMS
        worth = prior_clicks + self.clicks
        return (prior_clicks * usual + self.sums.value) / worth, noise / worth
