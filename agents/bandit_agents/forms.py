"""The two forms of agent, JAX and plain Python: telling them apart, and making a Python one."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

from bandit_agents.errors import AgentError, explained

_NUM_ARMS = re.compile(r"(n|nb|num|number_of)_?(arms|actions)", re.IGNORECASE)


def is_jax_agent(candidate: Any) -> bool:
    methods = ("init", "act", "update")  # the class first: Equinox is slow to bind a method
    return all(hasattr(type(candidate), name) or hasattr(candidate, name) for name in methods)


def is_jax_class(candidate: Any) -> bool:
    if isinstance(candidate, functools.partial):
        return is_jax_class(candidate.func)
    return isinstance(candidate, type) and is_jax_agent(candidate)


def is_python_agent(candidate: Any) -> bool:
    """Whether it is a class of Python agents, or a function that is given num_arms to make one."""
    if is_jax_agent(candidate) or is_jax_class(candidate) or not callable(candidate):
        return False
    if isinstance(getattr(candidate, "func", candidate), type):
        return True
    parameters = inspect.signature(candidate).parameters
    return any(meaning_of(name) in ("num_arms", "horizon", "rng") for name in parameters)


def build(factory: Callable[..., Any], name: str, **offered: Any) -> Any:
    """Make a new Python agent, and check that it has ``act`` and ``update``."""
    with explained(name, "__init__"):
        agent = construct(factory, name, offered)
    for method in ("act", "update"):
        if not callable(getattr(agent, method, None)):
            raise AgentError(
                f"{name} has no {method} method. A Python agent needs act(self, obs) and "
                "update(self, obs, arm, reward). If yours have other names, wrap the class in "
                "bandit_agents.peers.adapt."
            )
    return agent


def meaning_of(parameter: str) -> str:
    """Return "num_arms" for ``n_arms`` and similar names, and any other name unchanged."""
    return "num_arms" if _NUM_ARMS.fullmatch(parameter) else parameter


def construct(factory: Callable[..., Any], name: str, offered: dict[str, Any]) -> Any:
    """Pass num_arms, horizon and rng to the factory, where it has a parameter of that name.

    ``**kwargs`` takes the rest.
    """
    by_name: dict[str, Any] = {}
    by_place, rest = [], dict(offered)
    for parameter in inspect.signature(factory).parameters.values():
        meaning = meaning_of(parameter.name)
        if parameter.kind is parameter.VAR_KEYWORD:
            by_name |= rest
        elif meaning in rest and parameter.kind is parameter.POSITIONAL_ONLY:
            by_place.append(rest.pop(meaning))
        elif meaning in rest:
            by_name[parameter.name] = rest.pop(meaning)
        elif parameter.default is parameter.empty and parameter.kind != parameter.VAR_POSITIONAL:
            raise AgentError(
                f"{name}: __init__ needs {parameter.name!r}, but a Python agent is only given "
                "num_arms, horizon and rng, by those names. Rename the parameter if it is one of "
                f"them. Otherwise give it a default, or set it with functools.partial({name}, "
                f"{parameter.name}=...) or, in the command, file.py:Name:{parameter.name}=..."
            )
    return factory(*by_place, **by_name)
