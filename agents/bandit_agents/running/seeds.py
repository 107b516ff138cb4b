"""Where all randomness comes from: one 64-bit seed for each run and purpose.

A run's seed starts a NumPy generator, resets a Gymnasium env, or is the two words of a JAX key.
"""

import hashlib

import numpy as np


def run_seeds(seed: int | str, purpose: str, runs: range) -> np.ndarray:
    """The seeds of these runs. That of run i depends only on ``seed``, ``purpose`` and i.

    The hash is one-way, so an agent's seed does not give away that of its visitors.
    """
    entropy = int.from_bytes(hashlib.sha256(f"{seed}/{purpose}".encode()).digest())
    generator = np.random.PCG64(entropy)
    generator.advance(runs.start)
    return generator.random_raw(len(runs))
