"""Features in any unit: each is measured from its mean, in standard deviations."""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.misfit import Misfit
from bandit_agents.ops import largest, total, value_at
from bandit_agents.protocol import Observation, Spec, describes_arms

_FIRST_OBSERVATIONS = 32
_MOST_DEVIATIONS = 4.0  # no value counts as farther from the mean than this
_MISSING_BEYOND = 50.0  # standard deviations. A value that far is taken for a code such as -999
_WIDENING = 8.0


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
    """The mean and the variance of each feature. An outlier counts as four standard deviations.

    They are measured over 32 observations. They then stay as they are for as long as they fit,
    since what a model has learned holds only in the units that it learned in.

    - If a feature outgrows its unit, as a clock does, the unit becomes eight times as large.
    - If the unit proves far too large, as when the first value was a code for "missing", the
      feature is measured again. The model has then seen little more than a constant.
    """

    observations: Array  # of each feature, since its measuring began
    mean: Array
    variance: Array
    stretch: Array  # by what factor each unit has grown. Models go on in the unit from before
    misfit: Misfit

    @classmethod
    def start(cls, features: int) -> "Units":
        zeros = jnp.zeros(features, jnp.float32)
        return cls(zeros, zeros, zeros, zeros + 1, Misfit.start(features))

    def standardised(self, obs: Observation) -> Array:
        """The observation's rows in these units. A feature that has never varied is 0."""
        scale = jnp.where(self.variance > 0, 1 / jnp.sqrt(self.variance), 0)
        deviations = (obs.reshape(-1, len(self.mean)) - self.mean) * scale
        deviations = jnp.where(abs(deviations) > _MISSING_BEYOND, 0, deviations)
        return self.stretch * jnp.clip(deviations, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)

    def add(self, obs: Observation) -> tuple["Units", Array]:
        """Return the units after one more observation, and a made-up row of features.

        That row is all 0, unless a unit has grown. A model's prior says how much one unit of a
        feature may matter, and so must follow the unit. To get the new prior, the model learns the
        made-up row as if it had paid 0.
        """
        rows = obs.reshape(-1, len(self.mean))
        units = self._measured(rows)
        in_turn = value_at(rows, units.observations[0].astype(jnp.int32) % len(rows))
        misfit, too_narrow, too_wide = units.misfit.add(
            in_turn, units.mean, jnp.sqrt(units.variance), units.observations
        )
        places = jnp.arange(len(too_narrow), dtype=jnp.float32)
        grows = places == largest(jnp.where(too_narrow, places, -1))  # one feature at a time
        factor = jnp.where(grows, _WIDENING, 1)
        observations = jnp.where(too_wide, 0, units.observations)
        stretch = units.stretch * factor
        units = Units(observations, units.mean, units.variance * factor**2, stretch, misfit)
        return units, stretch * jnp.sqrt(1 - 1 / factor**2)

    def _measured(self, rows: Array) -> "Units":
        """Welford's update. A feature that first varies later takes that change as its unit."""
        is_first = self.observations == 0
        # Starting from the first row keeps the variance of a constant feature at exactly 0.
        mean = jnp.where(is_first, rows[0], self.mean)
        variance = jnp.where(is_first, 0, self.variance)
        limit = jnp.where(variance > 0, _MOST_DEVIATIONS * jnp.sqrt(variance), jnp.inf)
        gaps = jnp.clip(rows - mean, -limit, limit)
        share = jnp.where(self.observations < _FIRST_OBSERVATIONS, 1 / (self.observations + 1), 0)
        move = share * total(gaps) / len(rows)
        squares = total(gaps * (gaps - move)) / len(rows)
        variance += share * (squares - variance)
        return self._replace(
            observations=self.observations + 1,
            mean=mean + move,
            variance=jnp.where(variance > 0, variance, squares),
        )
