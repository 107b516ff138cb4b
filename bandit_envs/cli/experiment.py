"""The options that ``compare`` and ``watch`` share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from bandit_envs.cli import output

if TYPE_CHECKING:
    from bandit_envs.simulation.environments import Environment

Env = Annotated[
    str,
    Argument(
        help="An id from `bandit-envs list`, any Gymnasium or gymnax id, "
        "`module:Id` for one that a package registers, or `file.py:Name`."
    ),
]
Agents = Annotated[
    list[str] | None,
    Option(
        help="`ucb1`, `epsilon-greedy:epsilon=0.05`, `file.py:Name` or `module:Name`. "
        "Repeat it for more. By default, a line-up that suits the environment."
    ),
]
Data = Annotated[Path | None, Option(help="A file of your own clicks.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", help="An option of the environment, as `click_rates=0.1,0.2`."),
]
Horizon = Annotated[int | None, Option(help="Steps in a run.")]
Batch = Annotated[int, Option(help="Give agents their rewards in batches of this size.")]
Seed = Annotated[int, Option(help="The same seed gives the same results.")]

#: Options whose values are names, even where they look like numbers.
_NAMES = {"data", "arm", "reward", "impressions", "clicks", "where", "label", "labels"}
_NAMES |= {"encoding", "sep", "sheet"}


def env_options(settings: list[str], **flags: Any) -> dict[str, Any]:
    from bandit_envs.simulation.loading import parse_value, split_setting

    options = {name: value for name, value in flags.items() if value is not None}
    for name, text in map(split_setting, settings):
        if name in options:
            raise ValueError(f"{name} is given twice.")
        value = parse_value(text)
        if name in _NAMES and not isinstance(value, list | dict):
            value = text
            if name == "labels" or (name == "arm" and "," in text):
                value = [part.strip() for part in text.strip("[]").split(",")]
        options[name] = value
    return options


def load(
    env: str,
    options: dict[str, Any],
    horizon: int | None,
    agent_texts: list[str] | None,
    outputs: Sequence[Path | None],
) -> tuple["Environment", list[Any] | None]:
    """Load the environment and the agents, and check that no output replaces a file of theirs."""
    from bandit_envs.simulation.environments import environment_of

    environment = environment_of(env, dict(options), horizon)
    if environment.problem and environment.problem.report:
        output.note(environment.problem.report)
    inputs = [value for value in options.values() if isinstance(value, str | Path)]
    return environment, load_agents(agent_texts or [], outputs, inputs) or None


def load_agents(
    texts: list[str], outputs: Sequence[Path | None], inputs: Sequence[str | Path] = ()
) -> list[Any]:
    """Load agents, and check that no output replaces an input, or a file that a setting names."""
    from bandit_envs.simulation.loading import load_agent

    agents = [load_agent(text) for text in texts]
    settings = [value.strip("()'\" ") for text in texts for value in re.findall(r"=([^,]+)", text)]
    output.check_nothing_is_replaced(outputs, [*inputs, *settings])
    return agents
