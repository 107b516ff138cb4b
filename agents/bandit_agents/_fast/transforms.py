"""Faster replacements for JAX's transformations, used only on tested versions of JAX.

`batching` and `keys` rely on JAX's internals, so they are imported only on those versions.
"""

from collections.abc import Callable
from typing import Any

import jax

from bandit_agents.traces import Trace


def is_tested() -> bool:
    return jax.__version__.startswith(("0.10.", "0.11."))


def with_fast_hashes(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of one run that draws the same numbers, only faster."""
    if not is_tested():
        return function
    from bandit_agents._fast.batching import Value, evaluate

    def faster(*arguments: Any) -> Any:
        trace, leaves = Trace(function, *arguments), jax.tree.leaves(arguments)
        results = evaluate(trace.program, [Value(leaf, False) for leaf in leaves], 1)
        return trace.like_result([value.array for value in results])

    return faster


def vmap_last(function: Callable[..., Any]) -> Callable[..., Any]:
    """``jax.vmap(function, in_axes=-1, out_axes=-1)``, which XLA can vectorise over the runs."""
    if not is_tested():
        return jax.vmap(function, -1, -1)
    from bandit_agents._fast.batching import Value, evaluate

    def for_many(*arguments: Any) -> Any:
        leaves = jax.tree.leaves(arguments)
        runs, one_run = leaves[0].shape[-1], jax.tree.map(lambda leaf: leaf[..., 0], arguments)
        trace = Trace(function, *one_run)
        results = evaluate(trace.program, [Value(leaf, True) for leaf in leaves], runs)
        return trace.like_result([value.for_each(runs) for value in results])

    return for_many
