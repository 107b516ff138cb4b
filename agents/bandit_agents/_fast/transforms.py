"""Faster replacements for JAX's transformations, used only on tested versions of JAX.

`batching` and `keys` rely on JAX's internals, so they are imported only on those versions.
"""

from collections.abc import Callable
from typing import Any

import jax


def is_tested() -> bool:
    return jax.__version__.startswith(("0.10.", "0.11."))


def with_fast_hashes(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of one run that draws the same numbers, only faster."""
    if not is_tested():
        return function
    from bandit_agents._fast.batching import Value, evaluate

    def faster(*arguments: Any) -> Any:
        traced, shapes = jax.make_jaxpr(function, return_shape=True)(*arguments)
        results = evaluate(traced, [Value(leaf, False) for leaf in jax.tree.leaves(arguments)], 1)
        return jax.tree.unflatten(jax.tree.structure(shapes), [value.array for value in results])

    return faster


def vmap_last(function: Callable[..., Any]) -> Callable[..., Any]:
    """``jax.vmap(function, in_axes=-1, out_axes=-1)``, which XLA can vectorise over the runs."""
    if not is_tested():
        return jax.vmap(function, -1, -1)
    from bandit_agents._fast.batching import Value, evaluate

    def for_many(*arguments: Any) -> Any:
        leaves = jax.tree.leaves(arguments)
        runs, one_run = leaves[0].shape[-1], jax.tree.map(lambda leaf: leaf[..., 0], arguments)
        traced, shapes = jax.make_jaxpr(function, return_shape=True)(*one_run)
        results = evaluate(traced, [Value(leaf, True) for leaf in leaves], runs)
        arrays = [value.for_each(runs) for value in results]
        return jax.tree.unflatten(jax.tree.structure(shapes), arrays)

    return for_many
