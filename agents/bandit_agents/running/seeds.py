"""Where all randomness comes from: one 64-bit seed for each run and purpose.

A run's seed starts a NumPy generator, resets a Gymnasium env, or is the data of a JAX key.
"""

import hashlib

import numpy as np


def run_seeds(seed: int | str, purpose: str, runs: range) -> np.ndarray:
    """Return a seed for each run. Run i's seed depends only on ``seed``, ``purpose`` and i.

    The hash is one-way, so an agent cannot work out the visitors' seed from its own.
    """
    entropy = int.from_bytes(hashlib.sha256(f"{seed}/{purpose}".encode()).digest())
    generator = np.random.PCG64(entropy)
    generator.advance(runs.start)
    return generator.random_raw(len(runs))


def key_data_of(seeds: np.ndarray) -> np.ndarray:
    """Each 64-bit seed as the two 32-bit numbers of a JAX key, along a new first axis."""
    return np.array(np.divmod(seeds, np.uint64(2**32))).astype(np.uint32)
