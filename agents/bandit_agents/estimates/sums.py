"""Running sums that stay accurate in float32."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents.ops import add_at, changed_at, one_hot
from bandit_agents.protocol import Arm, Spec

#: Up to this many steps a plain float32 sum is exact for clicks, and close for fractions of them.
_SHORT_RUN = 2**17


class Sum(NamedTuple):
    """A running sum, which uses Kahan summation where it has to.

    A float32 has about seven digits. In a long run, or with rewards near 10,000, a plain sum would
    round away the differences between the arms.
    """

    value: Array
    #: What rounding has added to ``value``, to be taken off the next term. A short run of clicks
    #: has None here, and a plain sum.
    rounding: Array | None

    @classmethod
    def start(cls, value: jax.typing.ArrayLike, spec: Spec) -> "Sum":
        value = jnp.asarray(value, jnp.float32)
        may_grow_large = spec.horizon > _SHORT_RUN or spec.may_run_on or not spec.has_unit_range
        return cls(value, jnp.zeros_like(value) if may_grow_large else None)

    def plus(self, term: jax.typing.ArrayLike) -> "Sum":
        term = jnp.asarray(term, jnp.float32)
        if self.rounding is None:
            return Sum(self.value + term, None)
        term = term - self.rounding
        value = self.value + term
        return Sum(value, (value - self.value) - term)

    def plus_at(self, arm: Arm, term: Array | float) -> "Sum":
        """Add ``term`` to one arm's sum, where ``value`` holds a sum for each arm."""
        if self.rounding is None:
            return Sum(add_at(self.value, arm, term), None)
        return changed_at(self, arm, lambda own: own.plus(term))

    def faded_plus_at(self, arm: Arm, term: Array | float, fading: Array | float) -> "Sum":
        """Take the share ``fading`` away from every arm's sum, and add ``term`` to one arm's."""
        return self.plus(one_hot(arm, len(self.value), term) - fading * self.value)

    def with_last_as_largest(self) -> "Sum":
        """Raise the last arm's sum to the largest of the others."""
        return self._replace(value=self.value.at[-1].set(self.value[:-1].max()))

    def replaced_if(self, condition: Array, value: Array) -> "Sum":
        rounding = None if self.rounding is None else jnp.where(condition, 0, self.rounding)
        return Sum(jnp.where(condition, value, self.value), rounding)
