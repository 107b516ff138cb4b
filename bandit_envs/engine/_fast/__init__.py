"""The tuned engine. It gives the answers of `bandit_envs.engine.plain`, several times faster.

It leans on JAX's internals, so its modules are imported only where `is_tested` says so.
"""

import jax


def is_tested() -> bool:
    """Whether the tests have been run on this version of JAX."""
    return jax.__version__.startswith(("0.10.", "0.11."))
