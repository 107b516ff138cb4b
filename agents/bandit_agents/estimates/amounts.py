"""The mean amount of each arm's clicks, where amounts are skewed and clicks are few."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import changed_at, set_at, total, value_at
from bandit_agents.protocol import Arm, Reward, Spec

_BETWEEN_ARMS = 0.25  # the prior variance of an arm's mean amount, as a share of its square
_SHAPE_CLICKS = 10  # with this many clicks, an arm's own spread counts as much as the usual one


class Amounts(NamedTuple):
    """Finds the clicks in an arm's rewards, without knowing what a miss pays.

    At a click, the reward jumps up by the amount, and then down again. So each jump between
    successive rewards counts as half a click, and its size is the amount.
    """

    latest: Array  # each arm's latest reward. It is NaN until the first
    jumps: Array  # of each arm
    sizes: Sum  # the sum of each arm's jumps, all taken as positive
    mean_log: Array  # the mean logarithm of those sizes
    log_squares: Array  # the sum of the squared distances of the logarithms from that mean

    @classmethod
    def start(cls, spec: Spec) -> "Amounts":
        zeros = jnp.zeros(spec.num_arms, jnp.float32)
        return cls(zeros + jnp.nan, zeros.astype(jnp.int32), Sum.start(zeros, spec), zeros, zeros)

    def add(self, arm: Arm, reward: Reward) -> "Amounts":
        size = abs(reward - value_at(self.latest, arm))
        log = jnp.log(jnp.where(size > 0, size, 1))

        def with_jump(own: Amounts) -> Amounts:
            mean_log = own.mean_log + (log - own.mean_log) / (own.jumps + 1)
            log_squares = own.log_squares + (log - own.mean_log) * (log - mean_log)
            return Amounts(own.latest, own.jumps + 1, own.sizes.plus(size), mean_log, log_squares)

        amounts = changed_at(self, jnp.where(size > 0, arm, -1), with_jump)  # -1 is no arm
        return amounts._replace(latest=set_at(self.latest, arm, reward))

    @property
    def clicks(self) -> Array:
        return self.jumps / 2

    @property
    def sums(self) -> Array:
        """The sum of each arm's amounts."""
        return self.sizes.value / 2

    @property
    def noise(self) -> Array:
        """The variance of one amount of each arm, as a share of the square of its mean.

        It is judged from the logarithms, which show a long tail well before any huge amount comes.
        An arm with few clicks is taken to vary as the others do.
        """
        repeats, squares = jnp.maximum(self.clicks - 1, 0), self.log_squares / 2
        usual = (1 + total(squares)) / (2 + total(repeats))
        variance = (_SHAPE_CLICKS * usual + squares) / (_SHAPE_CLICKS + repeats)
        # For a lognormal amount, exp(variance) - 1 is exact. These are its first two terms.
        return variance + variance**2 / 2

    def estimates(self, rarity: Array, first_guess: Array) -> tuple[Array, Array]:
        """Each arm's mean amount, and the variance of that mean as a share of its square.

        The prior is the mean of all arms, or ``first_guess`` until the first click. It is worth
        more clicks the noisier the amounts are. Where rarer clicks have paid more, the prior rises
        with an arm's ``rarity``: the logarithm of the usual click rate over its own.
        """
        clicks, noise = total(self.clicks), self.noise
        usual = jnp.where(clicks > 0, total(self.sums) / jnp.maximum(clicks, 0.5), first_guess)
        prior = usual * jnp.exp(self._slope(rarity, noise) * rarity)
        prior_clicks = noise / _BETWEEN_ARMS
        means = (prior_clicks * prior + self.sums) / (prior_clicks + self.clicks)
        return means, noise / (prior_clicks + self.clicks)

    def _slope(self, rarity: Array, noise: Array) -> Array:
        """A ridge regression across the arms, from the rarity to the logarithm of the amount.

        At 0 all arms pay about the same for a click, and at 1 they pay about the same for a pull.
        """
        weights = self.clicks / (self.clicks + noise / _BETWEEN_ARMS)
        x = rarity - total(weights * rarity) / jnp.maximum(total(weights), 1e-9)
        return jnp.clip(total(weights * x * self.mean_log) / (1 + total(weights * x**2)), 0, 1)
