"""``bandit-envs list``."""

import inspect

from bandit_envs.cli.output import print_table
from bandit_envs.look.text_table import TextTable
from bandit_envs.problems import PROBLEMS, option_names


def list_all() -> None:
    """List the environments and agents, with their options."""
    from bandit_agents import AGENTS

    envs = [(key, _about(cls), ", ".join(option_names(key))) for key, cls in PROBLEMS.items()]
    print_table("Environments", TextTable(["id", "what it is", "options for --set"], envs, names=3))
    print()
    agents = [(key, _about(cls), _settings(cls)) for key, cls in AGENTS.items()]
    print_table("Agents", TextTable(["name", "what it does", "settings"], agents, names=3))


def _about(cls: object) -> str:
    return (cls.__doc__ or "").partition("\n")[0].replace("`", "")


def _settings(cls: type) -> str:
    def show(parameter: inspect.Parameter) -> str:
        default = parameter.default
        if default is parameter.empty or callable(default):
            return parameter.name
        text = f"{default:.4g}" if type(default) is float else default
        return f"{parameter.name}={text}"

    return ", ".join(map(show, inspect.signature(cls).parameters.values()))
