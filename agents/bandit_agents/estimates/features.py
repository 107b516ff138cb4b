"""Features in any unit: each is measured from its mean, in standard deviations."""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.ops import total
from bandit_agents.protocol import Observation, Spec, describes_arms

_FIRST_OBSERVATIONS = 32


def shape_of_rows(spec: Spec, shared: bool | None = None) -> tuple[int, int]:
    """The observation as rows of features: a row for each arm, or else one row for all of them."""
    can_share = describes_arms(spec.obs_shape, spec.num_arms)
    if shared and not can_share:
        raise ValueError(
            f"shared=True needs an observation with a row for each of the {spec.num_arms} arms, "
            f"but its shape is {spec.obs_shape}."
        )
    rows = spec.num_arms if can_share and shared is not False else 1
    return rows, math.prod(spec.obs_shape) // rows


class Units(NamedTuple):
    """The mean and the variance of each feature, over the first 32 observations.

    They then stay fixed, since what an agent has learned holds only in the units that it learned
    in. A feature that first varies later takes its first change as its standard deviation.
    """

    observations: Array  # how many there have been
    mean: Array
    variance: Array

    @classmethod
    def start(cls, features: int) -> "Units":
        return cls(jnp.float32(0), *jnp.zeros((2, features), jnp.float32))

    def add(self, obs: Observation) -> "Units":
        """Welford's update, for an observation of one row or of several."""
        rows = obs.reshape(-1, len(self.mean))
        share = jnp.where(self.observations < _FIRST_OBSERVATIONS, 1 / (self.observations + 1), 0)
        # Starting from the first row keeps the variance of a constant feature at exactly 0.
        before = jnp.where(self.observations > 0, self.mean, rows[0])
        mean = before + share * total(rows - before) / len(rows)
        squares = total((rows - before) * (rows - mean)) / len(rows)
        variance = self.variance + share * (squares - self.variance)
        return Units(self.observations + 1, mean, jnp.where(variance > 0, variance, squares))

    def standardised(self, obs: Observation) -> Array:
        """The observation's rows in these units. A feature that has never varied is 0."""
        scale = jnp.where(self.variance > 0, 1 / jnp.sqrt(self.variance), 0)
        return (obs.reshape(-1, len(self.mean)) - self.mean) * scale
