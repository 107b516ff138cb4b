"""``bandit-envs check``."""

from typing import Annotated

from typer import Argument

from bandit_envs.text import one_line


def check(agent: Annotated[str, Argument(help="`file.py:Name` or `module:Name`.")]) -> None:
    """Try an agent on an easy problem, and say in plain words what to mend."""
    from bandit_agents import check_agent
    from bandit_envs.simulation.loading import load_agent

    check_agent(load_agent(agent))
    print(f"{one_line(agent)} keeps the protocol and learns an easy problem.")
