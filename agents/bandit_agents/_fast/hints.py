"""Hints to XLA. None changes a result, so each stays correct where it stops helping.

Agents are written for one run and batched with vmap. XLA's CPU back end turns the batch into
vector instructions only if the runs are the last axis, and it likes to fuse a cheap value into
every place that reads it, which recomputes a chosen arm once for each arm.
"""

import functools
import logging
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_batching import custom_vmap

_Tree = TypeVar("_Tree")

_OPTIONS = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
}


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def one_thread_options() -> dict[str, Any]:
    """XLA options for AVX-512 where available, and one thread: a step is too short to split."""
    return accepted(**_OPTIONS) if on_cpu() else {}


@functools.cache
def accepted(**options: Any) -> dict[str, Any]:
    """The options, or none if XLA refuses them. It may drop an option in any release."""
    try:
        jax.jit(lambda: 0, compiler_options=options).lower().compile()
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        logging.getLogger("bandit_envs").info("XLA runs with its default options: %s", error)
        return {}
    return options


def same_rounding_options() -> dict[str, Any]:
    """The options of `one_thread_options` that decide in which order a matrix product is summed."""
    return {name: value for name, value in one_thread_options().items() if "vector" in name}


def runs_last(batched: Callable[..., Array]) -> Callable[..., Array]:
    """Turn a function of arrays whose last axis is the runs into a function of one run.

    Under vmap it is called once, on the whole batch.
    """

    @custom_vmap
    def one_run(*arrays: Array) -> Array:
        return batched(*(array[..., None] for array in arrays))[..., 0]

    @one_run.def_vmap
    def many_runs(runs: int, is_batched: list[bool], *arrays: Array) -> tuple[Array, bool]:
        moved = (
            jnp.moveaxis(array, 0, -1) if flag else jnp.repeat(array[..., None], runs, -1)
            for array, flag in zip(arrays, is_batched, strict=True)
        )
        return jnp.moveaxis(batched(*moved), -1, 0), True

    return one_run


def stop_recomputation(array: Array) -> Array:
    """Return the same values, but make XLA compute them only once.

    XLA never duplicates a division, so this divides by a 1 that XLA cannot see is one. LLVM can,
    and drops it. ``lax.optimization_barrier`` does not have this effect on the CPU.
    """
    if not on_cpu():
        return array
    any_bit = lax.convert_element_type(lax.gt(array, np.ones((), array.dtype)), jnp.uint32)
    one = lax.bitwise_and(lax.bitwise_or(any_bit, np.uint32(1)), np.uint32(1))
    return lax.div(array, lax.convert_element_type(one, array.dtype))


def replaced_if(condition: Array, old: _Tree, compute: Callable[[], _Tree]) -> _Tree:
    """``compute()`` if ``condition`` holds, and else ``old``. Both may be pytrees.

    Unlike ``jnp.where`` or ``lax.cond``, it computes nothing while the condition holds in no run.
    """

    def replace() -> _Tree:
        return jax.tree.map(functools.partial(jnp.where, condition), compute(), old)

    return lax.cond(in_any_run(condition), replace, lambda: old)


@jax.jit
def in_any_run(flag: Array) -> Array:
    """Return ``flag``, or under vmap whether it is set in any run.

    vmap turns a branch on a batched flag into both branches and a select. A branch on this result
    stays a real branch. So the code in that branch must not change the runs whose flag is not set.
    """
    return _pooled(flag)


@custom_vmap
def _pooled(flag: Array) -> Array:
    return flag


@_pooled.def_vmap
def _pooled_over_runs(runs: int, batched: list[bool], flag: Array) -> tuple[Array, bool]:
    return _pooled(flag.any(0)), False


def in_callers_thread(count: Array) -> Array:
    """Return ``count``, which must not be negative, and keep the program in the calling thread.

    XLA hands all but the smallest programs to another thread, which takes longer than a step of
    an agent does. It keeps those that can call back into Python, though this one never will.
    """
    if not on_cpu():
        return count
    call_back = functools.partial(jax.pure_callback, np.asarray, jax.typeof(count))
    return lax.cond(count < 0, call_back, lambda count: count, count)
