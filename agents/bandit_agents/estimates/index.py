"""The finite-horizon Gittins index of Beta posteriors."""

import jax.numpy as jnp
from jax import Array

from bandit_agents.ops import total
from bandit_agents.protocol import NO_HORIZON, Spec


def known_horizon(spec: Spec) -> Array:
    return jnp.int32(0 if spec.horizon >= NO_HORIZON else spec.horizon)


def steps_left(step: Array, horizon: Array) -> Array:
    """With no horizon, or past it, suppose that the run lasts as long again, and a little more."""
    return jnp.where(step <= horizon, horizon - step, step + 2_000).astype(jnp.float32)


def prior_clicks(clicks: Array, misses: Array) -> Array:
    """The clicks of each arm's prior: 1, or if most pulls are clicks, as many as go with one miss.

    With just 1, every untried arm would then look poor beside the first one that was tried.
    """
    weights = 1 / (clicks + misses + 20)  # so that the arm played most does not count most
    return jnp.maximum((total(weights * clicks) + 0.05) / (total(weights * misses) + 0.05), 1)


def indices(a: Array, b: Array, pending: Array, steps: Array) -> Array:
    """The index of each arm, with Beta(a, b) posteriors and this many steps left for all of them.

    A pending pull will teach as much as any other, so it narrows the posterior and keeps its mean.
    """
    return gittins_index(a / (a + b), a + b + pending, steps * (2 / len(a)))


def gittins_index(mean: Array, n: Array, later_steps: Array) -> Array:
    """The index of a Beta posterior worth n pulls, with this many steps after the coming one.

    It has the form of Wilson's score interval: the mean, plus z standard deviations, plus a term
    for the skew. z² grows with the steps left for each pull made: at first as the exact index
    does, and in the end as twice their logarithm, the rate of Lai & Robbins. 0.05, 1/3 and 0.31
    are a least-squares fit to the exact index, which dynamic programming gives.
    """
    z2 = 2 * jnp.log(1 + later_steps / (8 * n))
    spread = jnp.sqrt(z2 * (n * mean * (1 - mean) + 0.05 * z2))
    skew = z2 * (1 - 2 * mean) / 3
    return mean + (spread + skew) / (n + 1 + 0.31 * z2)
