"""Telling when the units of a feature no longer fit its values."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

_FAR, _NEAR = 3.0, 1 / 8  # in spreads


class Misfit(NamedTuple):
    """Two running tallies for each feature, which rise only while its units do not fit.

    The longer the units have served, the higher a tally must rise. A value that is only repeated
    shows no spread, so a code for "missing" never changes the units, however long it lasts.
    """

    far_tally: Array  # rises if over a fifth of the values lie far from the centre
    near_tally: Array  # rises if over three quarters of them lie near the anchor
    anchor: Array  # the value at which `near_tally` was last 0

    @classmethod
    def start(cls, features: int) -> "Misfit":
        return cls(*jnp.zeros((3, features), jnp.float32))

    def add(
        self, values: Array, centre: Array, spread: Array, observations: Array
    ) -> tuple["Misfit", Array, Array]:
        """Return the new tallies, which spreads are too narrow, and which are too wide."""

        def is_far(value: Array) -> Array:
            return (spread > 0) & (abs(value - centre) > _FAR * spread)

        is_new = values != self.anchor
        is_near = abs(values - self.anchor) < _NEAR * spread
        # Steps of 1 and -1/4 break even at a share of 1/5, and steps of 1 and -3 at one of 3/4.
        far = jnp.maximum(self.far_tally + jnp.where(is_far(values), 1, -1 / 4), 0)
        near = jnp.maximum(self.near_tally + jnp.where(is_new, jnp.where(is_near, 1, -3), 0), 0)
        far_limit, near_limit = 2 + observations / 16, 8 + observations / 2
        too_narrow = (far > far_limit) & is_new & is_far(values) & is_far(self.anchor)
        too_wide = near > near_limit
        near = jnp.where(too_wide, 0, near)
        return Misfit(far, near, jnp.where(near > 0, self.anchor, values)), too_narrow, too_wide
