"""``bandit-envs check``."""

from typing import Annotated

from typer import Argument, Option

from bandit_envs.cli import experiment
from bandit_envs.text import one_line


def check(
    agent: Annotated[str, Argument(help="`file.py:Name` or `module:Name`.")],
    env: Annotated[
        str | None, Option(help="The env to try it on, for an agent that reads the observation.")
    ] = None,
    settings: experiment.Settings = None,
) -> None:
    """Try an agent on an easy problem or on your env, and say in plain words what to mend."""
    from bandit_agents import check_agent
    from bandit_envs.problems.registry import look_up
    from bandit_envs.simulation.loading import load_agent

    options = experiment.env_options(settings or [])
    check_agent(load_agent(agent), env=env and look_up(env), env_kwargs=options)
    print(one_line(f"{agent} keeps the protocol and learns {env or 'an easy problem'}."))
