"""Choosing an arm: the best, or at random by weight.

XLA vectorises ``max``, ``argmax`` and ``cumsum`` poorly across runs, so these are written out
arm by arm. Many arms are folded into a grid first, which keeps the program short.
"""

import functools
import itertools
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents._fast.hints import stop_recomputation
from bandit_agents.protocol import Arm, Key

FEW_ARMS = 16
_BELOW_ONE = 1 - 2.0**-23


def one_hot(arm: Arm, num_arms: int, value: Array | float = 1) -> Array:
    """``value`` at ``arm`` and 0 at the others. Adding this is faster than ``.at[arm].add``."""
    return jnp.where(jnp.arange(num_arms, dtype=jnp.int32) == arm, value, 0)


def largest(values: Array) -> Array:
    """The maximum over the first axis."""
    return _reduce(jnp.maximum, values, -jnp.inf)


def total(values: Array) -> Array:
    """The sum over the first axis."""
    return _reduce(jnp.add, values, 0)


def softmax(preferences: Array) -> Array:
    """Probabilities proportional to ``exp(preferences)``, with no overflow."""
    weights = jnp.exp(preferences - largest(preferences))
    return weights / total(weights)


def random_arm(key: Key, weights: Array) -> Arm:
    """An arm drawn with probability proportional to its weight."""
    return arm_at(jax.random.uniform(key, dtype=jnp.float32), weights)


def is_best(values: Array) -> Array:
    """1.0 for each arm with the highest value, and 0.0 for the others."""
    return (values == largest(values)).astype(jnp.float32)


def best_arm(key: Key, values: Array, ties: str = "random") -> Arm:
    """An arm with the highest value: any of them with equal probability, or the "first"."""
    if ties == "first":
        return first_best_arm(values)
    return random_arm(key, is_best(stop_recomputation(values)))


def first_best_arm(values: Array) -> Arm:
    """The first arm with the highest value."""
    if len(values) > FEW_ARMS:
        arms = jnp.arange(len(values), dtype=jnp.float32)
        return -largest(jnp.where(is_best(stop_recomputation(values)), -arms, -len(arms))).astype(
            jnp.int32
        )
    best, arm = values[0], jnp.int32(0)
    for other in range(1, len(values)):
        arm = jnp.where(values[other] > best, other, arm)
        best = jnp.maximum(best, values[other])
    return arm


def as_grid(values: Array, padding: float) -> Array:
    """The first axis folded into at most `FEW_ARMS` rows."""
    rows = min(FEW_ARMS, math.isqrt(len(values)))
    missing = -len(values) % rows
    if missing:
        widths = [(0, missing)] + [(0, 0)] * (values.ndim - 1)
        values = jnp.pad(values, widths, constant_values=padding)
    return values.reshape(rows, -1, *values.shape[1:])


def _reduce(combine: Callable[[Array, Array], Array], values: Array, neutral: float) -> Array:
    if len(values) <= FEW_ARMS:
        return functools.reduce(combine, [values[arm] for arm in range(len(values))])
    columns = stop_recomputation(_reduce(combine, as_grid(values, neutral), neutral))
    return stop_recomputation(_reduce(combine, columns, neutral))


def arm_at(fraction: Array, weights: Array) -> Arm:
    """Lay the weights end to end, and find the arm at ``fraction`` of their length."""
    if len(weights) <= FEW_ARMS:
        return _locate(fraction, weights)[0]
    grid = as_grid(weights, 0)
    row, fraction = _locate(fraction, stop_recomputation(total(grid.T)))
    row, chosen = stop_recomputation(row), grid[0]
    for other in range(1, len(grid)):
        chosen = jnp.where(row == other, grid[other], chosen)
    return row * len(chosen) + arm_at(fraction, stop_recomputation(chosen))


def _locate(fraction: Array, weights: Array) -> tuple[Array, Array]:
    """The stretch at ``fraction`` of the weights' length, and how far into it that lies."""
    *ends, length = itertools.accumulate(weights[arm] for arm in range(len(weights)))
    point = fraction * length
    index, start, width = jnp.int32(0), jnp.float32(0), weights[0]
    for passed, end in enumerate(ends, 1):
        index = jnp.where(end <= point, passed, index)
        start = jnp.where(end <= point, end, start)
        width = jnp.where(end <= point, weights[passed], width)
    return index, jnp.minimum((point - start) / width, _BELOW_ONE)
