"""Maxima and sums over the arms.

XLA vectorises its own reductions poorly, so these are written out arm by arm. Many arms are first
folded into a few rows, which are combined element by element. That vectorises over the runs or
over the arms, and keeps the program short.
"""

import functools
import math
from collections.abc import Callable

import jax.numpy as jnp
from jax import Array

from bandit_agents._fast.hints import stop_recomputation

FEW_ARMS = 16
_SHORT_ROW, _MOST_ENTRIES = 8, 1_000
_MOST_ROWS = 12  # with more than 15, XLA would store what it folds before it folds it


def largest(values: Array) -> Array:
    """The maximum over the first axis, which must hold no NaN."""
    return _reduce(larger, values)


def larger(first: Array, second: Array) -> Array:
    """``jnp.maximum``, without its slow search for NaN."""
    return jnp.where(first > second, first, second)


def total(values: Array) -> Array:
    """The sum over the first axis."""
    return _reduce(jnp.add, values)


def dot(left: Array, right: Array) -> Array:
    """The dot product of ``left`` and ``right`` along the last axis. The other axes broadcast."""
    if left.shape[-1] != right.shape[-1]:
        raise ValueError(f"dot needs last axes of one length, not {left.shape} and {right.shape}.")
    if left.shape[-1] > FEW_ARMS:
        return stop_recomputation(total(jnp.moveaxis(left * right, -1, 0)))
    # Term by term, XLA fuses the same products into the sum in every engine, so all round alike.
    terms = [left[..., index] * right[..., index] for index in range(left.shape[-1])]
    return stop_recomputation(functools.reduce(jnp.add, terms))


def is_small(array: Array) -> bool:
    """Whether work on these vectors or matrices is best written out, to vectorise over the runs."""
    return array.shape[-1] <= _SHORT_ROW and array.size <= _MOST_ENTRIES


def matmul(left: Array, right: Array) -> Array:
    """``left @ right``, where ``right`` is a vector or one matrix."""
    if not (is_small(left) and is_small(right)):
        return jnp.matmul(left, right, precision="highest")  # a GPU would drop half the digits
    return dot(left, right) if right.ndim == 1 else dot(left[..., None, :], right.T)


def grid_shape(arms: int) -> tuple[int, int]:
    """The rows and columns that many arms are folded into. A few arms may be left over."""
    most = min(_MOST_ROWS, math.isqrt(arms))
    rows = next((rows for rows in range(most, most // 2, -1) if not arms % rows), most)
    return rows, arms // rows


def fold(combine: Callable[[Array, Array], Array], values: Array) -> Array:
    """Combine each column of the grid into one value, and append the arms that are left over."""
    rows, columns = grid_shape(len(values))
    parts = [values[row * columns : (row + 1) * columns] for row in range(rows)]
    folded = stop_recomputation(functools.reduce(combine, parts))
    if rows * columns == len(values):
        return folded
    return jnp.concatenate([folded, stop_recomputation(values[rows * columns :])])


def _reduce(combine: Callable[[Array, Array], Array], values: Array) -> Array:
    if jnp.asarray(values).dtype == bool:
        values = jnp.int32(values)
    if len(values) <= FEW_ARMS:
        return functools.reduce(combine, [values[arm] for arm in range(len(values))])
    return stop_recomputation(_reduce(combine, fold(combine, values)))
