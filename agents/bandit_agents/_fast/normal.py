"""Normal draws that XLA can vectorise. On the CPU its erf_inv, sin and cos run one at a time."""

import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents._fast.hints import stop_recomputation
from bandit_agents._fast.threefry import threefry
from bandit_agents.protocol import Key

# Taylor series, right to float32's last digit for angles up to a right angle.
_SINE = [(-1) ** k / math.factorial(2 * k + 1) for k in range(6)]
_COSINE = [(-1) ** k / math.factorial(2 * k) for k in range(7)]


def sample_normal(key: Key, size: int) -> Array:
    """``size`` independent draws from N(0, 1)."""
    key_data = stop_recomputation(jax.random.bits(key, (2,), jnp.uint32))
    draws = stop_recomputation(
        normal_pair(*threefry(key_data[0], key_data[1], 0, jnp.arange(size)))[0]
    )
    # No draw is NaN. But reading them in two ways makes XLA store them, where it would otherwise
    # merge their code into the choice of an arm, which is then too long to be vectorised.
    return jnp.where(jnp.isnan(draws[:1]), 0, draws)


def normal_pair(first_bits: Array, second_bits: Array) -> tuple[Array, Array]:
    """Two independent normals from two random words, by the Box-Muller transform."""
    radius = jnp.sqrt(-2 * jnp.log(open_unit(first_bits)))
    half_angle = (open_unit(second_bits) - 0.5) * math.pi
    sine = half_angle * polynomial(_SINE, half_angle**2)
    cosine = polynomial(_COSINE, half_angle**2)
    return radius * 2 * sine * cosine, radius * (cosine - sine) * (cosine + sine)


def open_unit(bits: Array) -> Array:
    """A uniform number strictly between 0 and 1."""
    return ((bits >> 9).astype(jnp.int32).astype(jnp.float32) + 0.5) * 2.0**-23


def polynomial(coefficients: Sequence[float], x: Array) -> Array:
    """Evaluate a polynomial whose coefficients start with the constant term."""
    value = coefficients[-1] * x + coefficients[-2]
    for coefficient in coefficients[-3::-1]:
        value = value * x + coefficient
    return value
