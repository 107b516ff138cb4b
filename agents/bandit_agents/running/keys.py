"""The JAX key of each step of a run."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bandit_agents.protocol import Key


def key_words(seeds: np.ndarray) -> np.ndarray:
    """Each 64-bit seed as two 32-bit words, along a new first axis."""
    return np.array(np.divmod(seeds, np.uint64(2**32))).astype(np.uint32)


def step_key(words: Any, step: Any) -> Key:
    """An ordinary Threefry key. Step 0 starts the run, and step t chooses the t-th arm.

    The words are random already, so adding the step gives a new key without the cost of a hash.
    """
    second = words[1] + jnp.asarray(step).astype(jnp.uint32)
    return jax.random.wrap_key_data(jnp.stack([words[0], second], axis=-1), impl="threefry2x32")
