"""Inverting the Kullback-Leibler divergence between two Bernoulli distributions."""

import jax.numpy as jnp
from jax import Array

from bandit_agents._fast.hints import stop_recomputation

_NEWTON_STEPS = 4
_TINY = 1e-12


def largest_rate_within(p: Array, divergence: Array) -> Array:
    """Return the largest q with KL(p, q) <= divergence, to within about 1e-6.

    KL is convex in q, so Newton's method converges to the root from above without overshooting. It
    starts from the smallest of three upper bounds. It works on q - p, which float32 holds more
    precisely than q.
    """
    p, d = (
        stop_recomputation(jnp.clip(p, _TINY, 1 - 2**-23)),
        stop_recomputation(jnp.maximum(divergence, _TINY)),
    )
    room = 1 - p
    rise = jnp.minimum(d + jnp.sqrt(d * (d + 2 * p)), jnp.sqrt(2 * room * d))
    near_one = 1 - jnp.exp((p * jnp.log(p) - d) / room)
    rise = jnp.minimum(rise, room * jnp.clip(near_one, 0.5, 1 - 2**-22))
    for _ in range(_NEWTON_STEPS):
        rise = stop_recomputation(rise)
        excess = p * _below_tangent(rise / p) + room * _below_tangent(-rise / room) - d
        rise -= jnp.maximum(excess, 0) * (p + rise) * (room - rise) / rise
    return p + rise


def _below_tangent(x: Array) -> Array:
    """Return x - ln(1 + x). For small x it uses the Taylor series, to avoid cancellation."""
    series = x * x * (1 / 2 - x * (1 / 3 - x * (1 / 4 - x * (1 / 5 - x / 6))))
    return jnp.where(abs(x) < 0.1, series, x - jnp.log(1 + x))
