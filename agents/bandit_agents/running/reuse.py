"""Using a compiled program again, and letting old ones go."""

import dataclasses
import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import equinox as eqx
import jax

from bandit_agents._fast.kernel import is_being_traced, jit_as_one_kernel
from bandit_agents.traces import Trace

_Compiled = TypeVar("_Compiled")

#: A program takes some hundred memory mappings. Linux allows 65,530, and then XLA crashes.
_MOST_PROGRAMS = 64
_JAX_SETTINGS = ("enable_x64", "disable_jit", "default_device", "threefry_partitionable")

_programs: OrderedDict[Hashable, Any] = OrderedDict()
_lock = threading.RLock()


def reused(key: Hashable | None, build: Callable[[], _Compiled]) -> _Compiled:
    """Return what ``build`` gave for an equal key, if that was recently. None equals no key.

    JAX keeps a compiled program for as long as the jitted function lives. So ``build`` must jit a
    new function, and the program is freed when it leaves this cache.
    """
    if key is None:
        return build()
    key = key, *(getattr(jax.config, f"jax_{name}") for name in _JAX_SETTINGS)
    with _lock:
        _programs[key] = program = _programs.pop(key) if key in _programs else build()
        if len(_programs) > _MOST_PROGRAMS:
            _programs.popitem(last=False)
    return program


def is_number(leaf: Any) -> bool:
    return isinstance(leaf, float) or eqx.is_array(leaf)


def is_built_in(agent: Any) -> bool:
    """Whether all of the agent's code is ours, so that its fields tell all that it does.

    A user's code may read a global that has changed since, so it has to be traced again.
    """

    def is_plain(value: Any) -> bool:
        is_value = value is None or isinstance(value, int | str) or is_number(value)
        return is_value or is_built_in(value)

    if not (isinstance(agent, eqx.Module) and type(agent).__module__.startswith("bandit_agents.")):
        return False
    return all(is_plain(getattr(agent, field.name)) for field in dataclasses.fields(agent))


def key_of(purpose: Any, agent: Any, *details: Hashable) -> Hashable | None:
    """A key for `reused` that equal built-in agents share. Any other agent gets None."""
    is_known = is_built_in(agent) and not any(map(eqx.is_array, jax.tree.leaves(agent)))
    return (purpose, agent, *details) if is_known else None


def digest_of(function: Callable[..., Any], *arguments: Any) -> str | None:
    """Hash what a function computes. Return None if it calls back into Python, which is unseen."""
    text = jax.jit(function, keep_unused=True).lower(*arguments).as_text()
    return None if "callback" in text else hashlib.sha256(text.encode()).hexdigest()


def call_compiled(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call ``function(*arguments)``. It is traced each time, but compiled only if it changed."""
    trace = Trace(function, *arguments)
    given = trace.program.consts, *arguments

    def run(*given: Any) -> list[Any]:
        return jax.tree.leaves(trace.replay(*given))

    # Under grad or vmap, rules that the digest does not show would matter too.
    if is_being_traced(given):
        return trace.like_result(jax.jit(run)(*given))
    # JAX 0.11 never frees the program of a function that was also lowered, so hash a twin.
    key = digest_of(lambda *given: run(*given), *given)
    return trace.like_result(reused(key, lambda: jit_as_one_kernel(run))(*given))
