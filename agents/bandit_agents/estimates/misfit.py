"""Telling when the units of a feature no longer fit its values."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

_FAR, _CLOSE = 3.0, 1 / 8  # in spreads


class Misfit(NamedTuple):
    """Two running tallies for each feature, which rise only while its units do not fit.

    The longer the units have served, the higher a tally must rise. A value that is only repeated
    shows no spread, so a code for "missing" never changes the units, however long it lasts.
    """

    far: Array  # rises if over a fifth of the values lie far from the centre
    close: Array  # rises if over three quarters of them lie close to the anchor
    anchor: Array  # the value at which `close` was last 0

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
        is_close = abs(values - self.anchor) < _CLOSE * spread
        far = jnp.maximum(self.far + jnp.where(is_far(values), 1, -0.25), 0)
        close = jnp.maximum(self.close + jnp.where(is_new, jnp.where(is_close, 1, -3), 0), 0)
        too_narrow = (far > 2 + observations / 16) & is_new & is_far(values) & is_far(self.anchor)
        too_wide = close > 8 + observations / 2
        close = jnp.where(too_wide, 0, close)
        return Misfit(far, close, jnp.where(close > 0, self.anchor, values)), too_narrow, too_wide
