"""Telling the two forms of agent apart: JAX agents and plain Python agents."""

import functools
from typing import Any

from bandit_agents.errors import AgentError, explained
from bandit_agents.peers.trained_model import from_trained_model, is_trained_model


def is_jax_agent(candidate: Any) -> bool:
    methods = ("init", "act", "update")  # the class first: Equinox is slow to bind a method
    return all(hasattr(type(candidate), name) or hasattr(candidate, name) for name in methods)


def is_jax_class(candidate: Any) -> bool:
    if isinstance(candidate, functools.partial):
        return is_jax_class(candidate.func)
    return isinstance(candidate, type) and is_jax_agent(candidate)


def as_agent(candidate: Any, name: str) -> Any:
    """Return the candidate as a JAX agent or as a factory of Python agents, or raise an error.

    The class of a JAX agent is called with no arguments.
    """
    if is_jax_class(candidate):
        with explained(name, "creating it with no arguments"):
            return candidate()
    if is_trained_model(candidate):
        return from_trained_model(candidate)
    if is_jax_agent(candidate) or callable(candidate):
        return candidate
    if hasattr(candidate, "act") and hasattr(candidate, "update"):
        raise AgentError(
            f"{name} is an object with no init method. For a JAX agent, add init(key, spec). For "
            "a Python agent, pass the class and not an object of it: each run needs a new one."
        )
    raise AgentError(
        f"{name} is not an agent. Pass an object with init, act and update (JAX), or a class "
        "with __init__(num_arms, horizon, rng), act and update (Python). For other method names, "
        "see bandit_agents.peers.adapt."
    )
