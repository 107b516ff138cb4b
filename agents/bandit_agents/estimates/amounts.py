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
    sizes: Array  # the same sums, but with a refund counted as positive
    mean_log: Array  # the mean logarithm of each arm's sizes
    log_squares: Array  # the sum of the squared distances of the logarithms from that mean

    @classmethod
    def start(cls, spec: Spec) -> "Amounts":
        zeros = jnp.zeros(spec.num_arms, jnp.float32)
        return cls(jnp.zeros(spec.num_arms, jnp.int32), Sum.start(zeros, spec), zeros, zeros, zeros)

    def add(self, arm: Arm, amount: Reward) -> "Amounts":
        log = jnp.log(jnp.where(amount != 0, abs(amount), 1))

        def with_click(own: Amounts) -> Amounts:
            mean_log = own.mean_log + (log - own.mean_log) / (own.clicks + 1)
            log_squares = own.log_squares + (log - own.mean_log) * (log - mean_log)
            sums, sizes = own.sums.plus(amount), own.sizes + abs(amount)
            return Amounts(own.clicks + 1, sums, sizes, mean_log, log_squares)

        return changed_at(self, arm, with_click)

    @property
    def noise(self) -> Array:
        """The variance of one amount of each arm, as a share of the square of its mean size.

        It is judged from the logarithms, which show a long tail well before any huge amount comes.
        An arm with few clicks is taken to vary as the others do.
        """
        repeats = jnp.maximum(self.clicks - 1, 0)
        usual = (1 + total(self.log_squares)) / (2 + total(repeats))
        variance = (_SHAPE_CLICKS * usual + self.log_squares) / (_SHAPE_CLICKS + repeats)
        # With no refunds the sums equal the sizes, and the signs add no variance.
        net_share = total(self.sums.value) / jnp.maximum(total(self.sizes), 1e-30)
        of_signs = jnp.where(total(self.sizes) > 0, jnp.maximum(1 - net_share**2, 0), 0)
        # For a lognormal amount, exp(variance) - 1 is exact. These are its first two terms.
        return variance + variance**2 / 2 + of_signs

    def estimates(self) -> tuple[Array, Array, Array]:
        """Each arm's mean amount, its mean size, and the mean's variance over that size's square.

        The prior is the mean of all arms, and is worth more clicks the noisier the amounts are.
        """
        clicks, noise = total(self.clicks), self.noise
        prior_clicks = noise / _BETWEEN_ARMS

        def shrunk(sums: Array) -> Array:
            usual = jnp.where(clicks > 0, total(sums) / jnp.maximum(clicks, 1), 1)
            return (prior_clicks * usual + sums) / (prior_clicks + self.clicks)

        return shrunk(self.sums.value), shrunk(self.sizes), noise / (prior_clicks + self.clicks)
