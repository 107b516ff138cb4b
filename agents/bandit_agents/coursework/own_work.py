"""Refusing this package's own agents as a student's answer."""

from typing import Any, NoReturn

import bandit_agents
from bandit_agents.errors import AgentError


def forbid_built_in_agents() -> None:
    """From now on in this process, a built-in agent that is asked to play raises an error.

    So it makes no difference whether it is renamed, subclassed or wrapped, and importing one
    for a plot costs nothing.
    """

    def refuse(agent: Any, *arguments: Any) -> NoReturn:
        raise AgentError(
            "This hands back an agent that comes with bandit_agents. The task is to write the "
            "algorithm yourself."
        )

    for agent_class in bandit_agents.AGENTS.values():
        for method in ("act", "probabilities"):
            if hasattr(agent_class, method):
                setattr(agent_class, method, refuse)
