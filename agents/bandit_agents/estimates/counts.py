"""The step, and the pulls and rewards of each arm. That is the whole state of most agents."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.scale import Scale
from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import add_at, changed_at, largest, total, value_at
from bandit_agents.protocol import Arm, Reward, Spec


class Counts(NamedTuple):
    step: Array  # t, the number of the coming pull, from 1
    pulls: Array  # the number of pulls of each arm
    sums: Array  # the sum of each arm's rewards: its clicks. A reward of 0.3 is 0.3 of a click
    rounding: Array | None = None  # keeps large sums accurate: see `Sum`
    scale: Scale = Scale()  # of the rewards, if a setting follows it

    @classmethod
    def start(cls, spec: Spec, scale: Scale | None = None) -> "Counts":
        pulls = jnp.zeros(spec.num_arms, jnp.int32)
        return cls(jnp.int32(1), pulls, *Sum.start(pulls, spec), scale or Scale())

    def add(self, arm: Arm, reward: Reward) -> "Counts":
        """The counts after one more pull."""
        sums = Sum(self.sums, self.rounding).plus_at(arm, reward)
        return Counts(self.step + 1, add_at(self.pulls, arm, 1), *sums, self.scale.add(arm, reward))

    def means(self, initial_value: Array | float | None = 0.0) -> Array:
        """Each arm's sample average, or ``initial_value`` before its first pull.

        None stands for the optimistic `Scale.initial_value`.
        """
        initial_value = self.scale.initial_value if initial_value is None else initial_value
        return jnp.where(self.pulls > 0, self.sums / jnp.maximum(self.pulls, 1), initial_value)

    def mean_before(self, arm: Arm, reward: Reward, initial_value: Array | float | None) -> Array:
        """One arm's entry of `means`, just before it learns this reward.

        The reward may be the first that is no click, which changes the default initial value.
        """
        pulls, sums = value_at(self.pulls, arm), value_at(self.sums, arm)
        one_arm = Counts(self.step, pulls, sums, scale=self.scale.add(arm, reward))
        return one_arm.means(initial_value)

    def with_mean(self, arm: Arm, mean: Array) -> "Counts":
        """The counts with one arm's sum changed, so that its average is ``mean``.

        An agent with a ``step_size`` does this, so in its sums recent rewards weigh more.
        A step from an infinite initial value gives NaN. The arm then keeps its first reward.
        """

        def change(entries: tuple[Array, Array]) -> tuple[Array, Array]:
            pulls, old_sum = entries
            return pulls, jnp.where(jnp.isnan(mean), old_sum, pulls * mean)

        return self._replace(sums=changed_at((self.pulls, self.sums), arm, change)[1])

    def with_pending(self, pending: Array) -> "Counts":
        """The counts as if each pending pull had paid its arm's mean so far."""
        sums = self.sums + pending * expected_reward(self.means(), self.pulls)
        return self._replace(step=self.step + total(pending), pulls=self.pulls + pending, sums=sums)

    @property
    def misses(self) -> Array:
        """Each arm's pulls without a click."""
        return jnp.maximum(self.pulls - self.sums, 0)


def expected_reward(mean: Array, pulls: Array) -> Array:
    """Return each arm's mean. An arm with no pulls gets the best mean among the others."""
    best = largest(jnp.where(pulls > 0, mean, -jnp.inf))
    return jnp.where(pulls > 0, mean, jnp.where(jnp.isfinite(best), best, 0))
