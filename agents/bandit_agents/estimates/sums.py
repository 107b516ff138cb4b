"""Running sums that stay right in float32."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents.protocol import Spec

#: Up to this many steps a plain float32 sum is exact for clicks, and close for other rewards.
_SHORT_RUN = 2**17


class Sum(eqx.Module):
    """A running sum. A plain float32 stops at 2**24, so long runs use Kahan's summation."""

    value: Array
    excess: Array  # what rounding has added to ``value``, to be taken off the next term
    tracks_excess: bool = eqx.field(static=True)  # which doubles the cost

    @classmethod
    def start(cls, value: jax.typing.ArrayLike, spec: Spec) -> "Sum":
        value = jnp.asarray(value, jnp.float32)
        return cls(value, jnp.zeros_like(value), spec.horizon > _SHORT_RUN)

    def plus(self, term: jax.typing.ArrayLike) -> "Sum":
        term = jnp.asarray(term, jnp.float32)
        if not self.tracks_excess:
            return Sum(self.value + term, self.excess, False)
        term = term - self.excess
        value = self.value + term
        return Sum(value, (value - self.value) - term, True)
