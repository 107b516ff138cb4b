"""Refusing an answer that only hands back one of our own agents, or a copy of its file."""

import builtins
import functools
from typing import Any, NoReturn

import bandit_agents
from bandit_agents.errors import AgentError
from bandit_envs.grading.coursework.imports import is_submission
from bandit_envs.grading.coursework.loading import Code


class HandsBack(AgentError):
    def __init__(self) -> None:
        super().__init__(
            "This hands back an agent that comes with bandit_agents, or is built from its "
            "estimates. The task is to write the algorithm yourself."
        )


def forbid_built_in(code: Code) -> None:
    """From now on in this process, a built-in agent that is asked to play raises an error.

    So it makes no difference whether it is renamed, subclassed or wrapped, and importing one for a
    plot costs nothing. Our agents' files all import the estimates, which a student's may not.
    """
    others = (path.read_bytes() for path in code.root.rglob("*.py") if path.is_file())
    if "bandit_agents" not in "".join(code.cells) and not any(
        b"bandit_agents" in x for x in others
    ):
        return  # there is no need to load the agents, and JAX with them
    for agent_class in bandit_agents.AGENTS.values():
        for method in ("act", "probabilities"):
            if hasattr(agent_class, method):
                setattr(agent_class, method, _refuse)
    builtins.__import__ = functools.partial(_import, builtins.__import__)


def _refuse(*arguments: Any) -> NoReturn:
    raise HandsBack


def _import(
    original: Any,
    name: str,
    globals: Any = None,
    locals: Any = None,
    fromlist: Any = (),
    level: int = 0,
) -> Any:
    names = [f"{name}.{each}" for each in fromlist or ("",)]
    if is_submission(globals or {}) and any(n.startswith("bandit_agents.estimates") for n in names):
        raise HandsBack
    return original(name, globals, locals, fromlist, level)
