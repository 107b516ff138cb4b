"""JAX's own random bits, computed faster.

On the CPU, JAX runs Threefry's rounds as a loop, which XLA can neither fuse nor vectorise. Here
the same hash is straight-line code. Child i of a key is the hash of the counter (0, i), whether it
comes from ``split`` or ``fold_in``, and word i of a draw is that hash's two halves xor-ed.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.random import define_prng_impl

from bandit_agents._fast.hints import stop_recomputation
from bandit_agents._fast.threefry import threefry

THREEFRY = jax.eval_shape(lambda: jax.random.key(0, impl="threefry2x32"))
#: The operations that hash. Their first argument is a key.
HASHING = frozenset({"random_bits", "random_split", "random_fold_in", "random_gamma"})


def is_known_key(value: Any) -> bool:
    """Whether this file computes the bits that JAX would for it."""
    is_threefry = isinstance(value, UnpackedKeys) or getattr(value, "dtype", None) == THREEFRY.dtype
    return is_threefry and jax.threefry_partitionable.value


class UnpackedKeys(NamedTuple):
    """The keys of many runs, as two words that are never packed into one array.

    XLA does not vectorise a hash whose input was packed and sliced. A split is not hashed until
    a child is used, for the same reason: till then, ``children`` says which children these are.
    """

    key_data: tuple[Any, Any]  # each [runs]
    children: Array | None = None

    def hashed(self) -> tuple[Any, Any]:
        if self.children is None:
            return self.key_data
        return _child(self.key_data, self.children[..., None])

    def split(self, children: Array) -> "UnpackedKeys":
        return UnpackedKeys(self.hashed(), children)

    def bits(self, width: int, shape: tuple[int, ...]) -> Array:
        if self.children is None or math.prod(shape) > 1:
            key_data = self.hashed()
        else:  # for a single draw, both hashes make one loop
            key_data = threefry(*self.key_data, 0, self.children)
        return _bits(key_data, width, indices(shape)[..., None])

    def packed(self) -> Array:
        """As an array of keys, with the runs last."""
        return jax.random.wrap_key_data(jnp.stack(self.hashed(), -1), impl="threefry2x32")


def with_fast_hash(operation: Callable[..., list[Any]], key: Array, *others: Any) -> list[Any]:
    """Apply one of the `HASHING` operations to packed keys, and return ordinary keys."""
    (result,) = operation(_rewrapped(key, _STRAIGHT_LINE), *others)
    is_key = jnp.issubdtype(result.dtype, jax.dtypes.prng_key)
    return [_rewrapped(result, "threefry2x32") if is_key else result]


def indices(shape: tuple[int, ...]) -> Array:
    return lax.iota(jnp.uint32, math.prod(shape)).reshape(shape)


def _rewrapped(key: Array, implementation: Any) -> Array:
    return jax.random.wrap_key_data(jax.random.key_data(key), impl=implementation)


def _child(key: Any, index: Array) -> tuple[Array, Array]:
    first, second = threefry(key[0], key[1], 0, index)
    return stop_recomputation(first), stop_recomputation(second)


def _bits(key: Any, width: int, indices: Array) -> Array:
    first, second = threefry(key[0], key[1], 0, indices)
    if width == 64:
        return first.astype(jnp.uint64) << np.uint64(32) | second.astype(jnp.uint64)
    return (first ^ second).astype(f"uint{width}")


_STRAIGHT_LINE = define_prng_impl(
    name="straight_line_threefry",
    tag="straight",
    key_shape=(2,),
    seed=lambda seed: jax.random.key_data(jax.random.key(seed, impl="threefry2x32")),
    split=lambda key, shape: jnp.stack(_child(key, indices(tuple(shape))), -1),
    fold_in=lambda key, data: jnp.stack(_child(key, jnp.asarray(data, jnp.uint32)), -1),
    random_bits=lambda key, width, shape: _bits(key, width, indices(tuple(shape))),
)
