"""Threefry-2x32-20 (Salmon et al., 2011), JAX's own generator, as straight-line code.

JAX runs its rounds as a loop on the CPU, which XLA can neither fuse nor vectorise.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))
_PARITY = np.uint32(0x1BD11BDA)


@jax.jit
def threefry(key0: ArrayLike, key1: ArrayLike, x0: ArrayLike, x1: ArrayLike) -> tuple[Array, Array]:
    """Two random words from a two-word key and a two-word counter, element by element."""
    key0, key1, x0, x1 = jnp.broadcast_arrays(
        *(jnp.asarray(word, jnp.uint32) for word in (key0, key1, x0, x1))
    )
    keys = (key0, key1, key0 ^ key1 ^ _PARITY)
    x0, x1 = x0 + key0, x1 + key1
    for group in range(1, 6):
        for bits in _ROTATIONS[(group - 1) % 2]:
            x0 = lax.add(x0, x1)
            left = lax.shift_left(x1, np.uint32(bits))
            right = lax.shift_right_logical(x1, np.uint32(32 - bits))
            x1 = lax.bitwise_xor(lax.bitwise_or(left, right), x0)
        x0 = lax.add(x0, keys[group % 3])
        x1 = lax.add(x1, lax.add(keys[(group + 1) % 3], np.uint32(group)))
    return x0, x1
