"""Choosing an arm: the best, or at random.

XLA vectorises ``argmax`` and ``cumsum`` poorly, so these are written out as `reductions` are.
"""

import functools
import itertools

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents._fast.entries import one_hot, take
from bandit_agents._fast.hints import stop_recomputation
from bandit_agents._fast.reductions import FEW_ARMS, fold, grid_shape, larger, largest, total
from bandit_agents.protocol import Arm, Key, Mask

_BELOW_ONE = 1 - 2.0**-23


def best_arm(key: Key, values: Array, ties: str = "random", available: Mask = None) -> Arm:
    """The argmax of ``values``, which must hold no NaN.

    Tied arms are equally likely, or with ``ties="first"`` the first of them is chosen.
    """
    values = _lowest_where_absent(values, available)
    if _first_wins(ties):
        return first_best_arm(values)
    if len(values) > FEW_ARMS:
        return random_arm(key, _is_best(stop_recomputation(jnp.asarray(values))))
    entries, best = _entries_and_best(values)
    is_best = [jnp.float32(entry == best) for entry in entries]
    return _locate_among_few(jax.random.uniform(key, dtype=jnp.float32), is_best)[0]


def best_arm_chances(values: Array, ties: str = "random", available: Mask = None) -> Array:
    """The probability that `best_arm` chooses each arm."""
    values = _lowest_where_absent(values, available)
    if _first_wins(ties):
        return one_hot(first_best_arm(values), len(values), jnp.float32(1))
    return _is_best(values) / total(_is_best(values))


def random_arm(key: Key, weights: Array, available: Mask = None) -> Arm:
    """An arm drawn with probability proportional to its weight."""
    if available is not None:  # if no available arm has any weight, they are equally likely
        weights = jnp.where(available, jnp.maximum(weights, 1e-30), 0)
    return arm_at(jax.random.uniform(key, dtype=jnp.float32), weights)


def arm_at(fraction: Array, weights: Array) -> Arm:
    """Lay the weights end to end, and find the arm at ``fraction`` of their length."""
    return _locate(fraction, jnp.asarray(weights, jnp.float32))[0]


def any_arm(key: Key, num_arms: int, available: Mask = None) -> Arm:
    """An arm drawn uniformly."""
    if available is not None:
        return random_arm(key, jnp.asarray(available, bool))
    fraction = jax.random.uniform(key, dtype=jnp.float32)
    return jnp.minimum((fraction * num_arms).astype(jnp.int32), num_arms - 1)


def spread_evenly(amount: Array | float, num_arms: int, available: Mask = None) -> Array:
    """An equal share of ``amount`` for each arm."""
    if available is None:
        return jnp.full(num_arms, amount / num_arms, jnp.float32)
    return jnp.where(available, amount / total(jnp.asarray(available, jnp.float32)), 0)


def flip_coin(key: Key, probability: Array | float) -> tuple[Array, Key]:
    """True with this probability, and a new key for the next draw."""
    # The generator turns any two keys into independent draws, so the next key needs no hash.
    first, *others = jax.random.key_data(key)
    next_key = jax.random.wrap_key_data(
        jnp.stack([first + 1, *others]), impl=jax.random.key_impl(key)
    )
    return jax.random.uniform(key, dtype=jnp.float32) < probability, next_key


def softmax(values: Array, available: Mask = None) -> Array:
    """Probabilities proportional to ``exp(values)``. Values of infinity share all of it."""
    values = _lowest_where_absent(values, available)

    def weight(value: Array, best: Array) -> Array:
        return jnp.exp(jnp.where(value == best, 0, value - best))

    if len(values) > FEW_ARMS:
        weights = weight(values, largest(values))
        return weights * (1 / total(weights))
    entries, best = _entries_and_best(values)
    few = [weight(entry, best) for entry in entries]
    share = 1 / sum(few)
    return jnp.stack([each * share for each in few])


def first_best_arm(values: Array) -> Arm:
    if len(values) > FEW_ARMS:
        arms = jnp.arange(len(values), dtype=jnp.float32)
        best_arms = jnp.where(_is_best(stop_recomputation(jnp.asarray(values))), arms, len(arms))
        return -largest(-best_arms).astype(jnp.int32)
    best, arm = values[0], jnp.int32(0)
    for other in range(1, len(values)):
        arm = jnp.where(values[other] > best, other, arm)
        best = jnp.maximum(best, values[other])
    return arm


def _lowest_where_absent(values: Array, available: Mask) -> Array:
    """An available arm comes before the others even if its own value is minus infinity."""
    if available is None:
        return values
    return jnp.where(available, jnp.maximum(values, jnp.finfo(jnp.float32).min), -jnp.inf)


def _first_wins(ties: str) -> bool:
    if ties not in ("random", "first"):
        raise ValueError(f"ties must be 'random' or 'first', not {ties!r}.")
    return ties == "first"


def _entries_and_best(values: Array) -> tuple[list[Array], Array]:
    """Work on a few arms one by one, and XLA makes a single loop over the runs of all of it."""
    entries = [values[arm] for arm in range(len(values))]
    return entries, functools.reduce(larger, entries)


def _is_best(values: Array) -> Array:
    """1.0 for each arm with the highest value, and 0.0 for the others."""
    return (values == largest(values)).astype(jnp.float32)


def _locate(fraction: Array, weights: Array) -> tuple[Array, Array]:
    """Return the arm that `arm_at` finds, and how far into its weight the point lies (0 to 1)."""
    if len(weights) <= FEW_ARMS:
        return _locate_among_few(fraction, weights)
    rows, columns = grid_shape(len(weights))
    column, fraction = map(stop_recomputation, _locate(fraction, fold(jnp.add, weights)))
    its_arms = jnp.minimum(column, columns - 1) + columns * jnp.arange(rows, dtype=jnp.int32)
    row, within = _locate_among_few(fraction, stop_recomputation(take(weights, its_arms)))
    is_left_over = column >= columns
    arm = column + columns * jnp.where(is_left_over, rows - 1, row)
    return arm, jnp.where(is_left_over, fraction, within)


def _locate_among_few(fraction: Array, weights: Array | list[Array]) -> tuple[Array, Array]:
    *ends, length = itertools.accumulate(weights[arm] for arm in range(len(weights)))
    point = fraction * length
    index, start, width = jnp.int32(0), jnp.float32(0), weights[0]
    for passed, end in enumerate(ends, 1):
        index = jnp.where(end <= point, passed, index)
        start = jnp.where(end <= point, end, start)
        width = jnp.where(end <= point, weights[passed], width)
    return index, jnp.minimum((point - start) / width, _BELOW_ONE)
