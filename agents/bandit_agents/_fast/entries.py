"""Reading and changing one arm's entry in an array.

With few arms it is fastest to touch them all, since that vectorises over the runs. With many,
or where an entry is a large matrix, only the one entry is touched.
"""

from collections.abc import Callable
from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents._fast.hints import stop_recomputation
from bandit_agents._fast.reductions import is_small, total
from bandit_agents.protocol import Arm

MANY_ARMS = 64

_Tree = TypeVar("_Tree")


def one_hot(arm: Arm, num_arms: int, value: Array | float = 1) -> Array:
    """An array with ``value`` at ``arm``, and 0 at the others."""
    return jnp.where(jnp.arange(num_arms, dtype=jnp.int32) == arm, value, 0)


def value_at(values: Array, arm: Arm) -> Array:
    """``values[arm]``."""
    if _are_few(values):
        return total(jnp.where(_is_at(values, arm), values, 0)).astype(values.dtype)
    return _entry(values, arm)


def set_at(values: Array, arm: Arm, value: Array | float) -> Array:
    """``values.at[arm].set(value)``. The arm -1 stands for no arm, and changes nothing."""
    value = jnp.asarray(value, values.dtype)
    if _are_few(values):
        return jnp.where(_is_at(values, arm), value, values)
    return values.at[arm].set(value, mode="drop", wrap_negative_indices=False)


def add_at(values: Array, arm: Arm, term: Array | float) -> Array:
    """``values.at[arm].add(term)``. The arm -1 stands for no arm, and changes nothing."""
    term = jnp.asarray(term, values.dtype)
    if _are_few(values):
        # XLA would fuse a matrix's products into this sum in one engine, and round differently.
        term = stop_recomputation(term) if term.ndim else term
        return values + jnp.where(_is_at(values, arm), term, 0)
    if values.ndim > 1:
        return set_at(values, arm, take(values, arm) + term)
    return values.at[arm].add(term, mode="drop", wrap_negative_indices=False)


def changed_at(arrays: _Tree, arm: Arm, change: Callable[[_Tree], _Tree]) -> _Tree:
    """Change one arm's entry in each of several ``arrays``, such as the fields of a state.

    ``change`` takes the entries and returns the new ones. It must work element by element.
    """
    is_few = _are_few(jax.tree.leaves(arrays)[0])
    new = change(arrays if is_few else jax.tree.map(lambda values: _entry(values, arm), arrays))
    return jax.tree.map(lambda values, entry: set_at(values, arm, entry), arrays, new)


def take(values: Array, arms: Array) -> Array:
    """``values[arms]``. An arm past the last stands for the last."""
    return values.at[arms].get(mode="clip", wrap_negative_indices=False)


def _entry(values: Array, arm: Arm) -> Array:
    """A matrix is read out once, or XLA would copy all of them before it changes this one."""
    return take(values, arm) if values.ndim == 1 else stop_recomputation(take(values, arm))


def _are_few(values: Array) -> bool:
    return len(values) < MANY_ARMS if values.ndim == 1 else is_small(values)


def _is_at(values: Array, arm: Arm) -> Array:
    """True in the arm's entry, which may be a whole row of ``values``."""
    is_arm = jnp.arange(len(values), dtype=jnp.int32) == arm
    return is_arm.reshape(-1, *[1] * (values.ndim - 1))
