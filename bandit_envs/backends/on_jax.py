"""The JAX back end. It describes one run, and vmap makes many."""

import functools
import itertools
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np

from bandit_envs.problems.base import Array, Problem, State

_FEW_ARMS = 16  # up to here, a chain of selects vectorises over runs and beats a gather


class JaxBackend:
    """The backend of one step. Make a new one, with a new key, for every step."""

    xp = jnp

    def __init__(self, key: jax.Array) -> None:
        # Most steps draw only once, and need no second key. Later keys fold in numbers from 2**31
        # up, which the counter of the first draw never reaches.
        later = (jax.random.fold_in(key, np.uint32(n)) for n in itertools.count(2**31))
        self._keys = itertools.chain([key], later)

    def uniform(self, shape: tuple[int, ...] = ()) -> Array:
        # jax.random.uniform steps by 2**-23, which would overpay a click rate of 1e-6 by 7%.
        bits = jax.random.bits(next(self._keys), shape, jnp.uint32)
        return jnp.minimum((bits >> 1).astype(jnp.int32).astype(jnp.float32) * 2.0**-31, 1 - 2**-24)

    def normal(self, shape: tuple[int, ...] = ()) -> Array:
        return jax.random.normal(next(self._keys), shape, jnp.float32)

    def exponential(self, shape: tuple[int, ...] = ()) -> Array:
        return jax.random.exponential(next(self._keys), shape, jnp.float32)

    def gamma(self, a: Array, shape: tuple[int, ...] = ()) -> Array:
        return jax.random.gamma(next(self._keys), a, shape or None, jnp.float32)

    def beta(self, a: Array, b: Array, shape: tuple[int, ...] = ()) -> Array:
        return jax.random.beta(next(self._keys), a, b, shape or None, jnp.float32)

    def poisson(self, mean: Array, shape: tuple[int, ...] = ()) -> Array:
        # JAX draws these only with Threefry, which need not be the kind of a user's key.
        key_data = jax.random.bits(next(self._keys), (2,), jnp.uint32)
        key = jax.random.wrap_key_data(key_data, impl="threefry2x32")
        return jax.random.poisson(key, mean, shape or None, jnp.int32)

    def integer(self, high: int) -> Array:
        return (self.uniform() * high).astype(jnp.int32)

    def words(self, count: int) -> Sequence[Array]:
        bits = jax.random.bits(next(self._keys), (count,), jnp.uint32)
        return tuple((bits >> 2).astype(jnp.int32))

    def pick(self, values: Array, index: Array) -> Array:
        if len(values) > _FEW_ARMS:
            return values[index]
        picked = values[0]
        for other in range(1, len(values)):
            picked = jnp.where(index == other, values[other], picked)
        return picked

    def largest(self, values: Array) -> Array:
        if len(values) > _FEW_ARMS:
            return values.max()
        return functools.reduce(jnp.maximum, [values[arm] for arm in range(len(values))])

    def dot(self, rows: Array, vector: Array) -> Array:
        return (rows * vector).sum(axis=-1)

    def one_hot(self, index: Array, size: int) -> Array:
        return (jnp.arange(size, dtype=jnp.int32) == index).astype(jnp.int32)

    def changed_if(self, condition: Array, state: State, change: Callable[[], State]) -> State:
        return jax.lax.cond(condition, lambda: like(state, change()), lambda: state)


def first_state(problem: Problem, key: jax.Array) -> State:
    """Return the problem's first state. Integers become floats if a step would make them so."""
    state = jax.tree.map(jnp.asarray, problem.start(JaxBackend(key)))
    if all(map(_is_float, jax.tree.leaves(state))):
        return state
    after = jax.eval_shape(lambda: problem.step(JaxBackend(key), state, *jnp.zeros(2, "int32"))[0])
    return jax.tree.map(lambda old, new: jnp.float32(old) if _is_float(new) else old, state, after)


def like(before: State, after: State) -> State:
    """Convert ``after`` to the dtypes of ``before``, since a loop's state must keep its dtypes."""
    return jax.tree.map(lambda old, new: jnp.asarray(new, old.dtype), before, after)


def _is_float(array: Array) -> bool:
    return jnp.issubdtype(array.dtype, jnp.floating)


def in_32_bits(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A problem's arrays in 32 bits at most, whatever ``jax_enable_x64`` says."""
    narrow = {np.dtype(np.float64): np.float32, np.dtype(np.int64): np.int32}
    return {
        name: value.astype(narrow.get(value.dtype, value.dtype), copy=False)
        for name, value in arrays.items()
    }
