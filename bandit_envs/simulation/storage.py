"""Results as a file: a NumPy archive of arrays, with a JSON header that names them."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from bandit_agents.archives import Format
from bandit_envs.simulation.description import Description
from bandit_envs.simulation.engine.tally import AgentResults

FORMAT = Format("bandit-envs results", version=1, writer="results.save()")
_ALWAYS = ("steps", "reward", "total_reward", "pulls")
_WITH_REGRET = ("regret", "optimal", "optimal_pulls")


def write(
    path: str | os.PathLike[str], agents: Mapping[str, AgentResults], env: Description
) -> None:
    header = {
        "env": dataclasses.asdict(env),
        "agents": [{"name": name, "visitors": agent.visitors} for name, agent in agents.items()],
    }
    arrays: dict[str, Any] = {
        f"{number}_{field}": getattr(agent, field)
        for number, agent in enumerate(agents.values())
        for field in (*_ALWAYS, *_WITH_REGRET)
        if getattr(agent, field) is not None
    }
    FORMAT.write(path, header, arrays)


def read(path: str | os.PathLike[str]) -> tuple[dict[str, AgentResults], Description]:
    header, arrays = FORMAT.read(path)
    with FORMAT.expecting_contents(path):
        return _contents(header, arrays)


def _contents(header: dict[str, Any], archive: Any) -> tuple[dict[str, AgentResults], Description]:
    agents = {}
    for number, agent in enumerate(header["agents"]):
        fields = _ALWAYS + _WITH_REGRET * (f"{number}_regret" in archive)
        arrays = {field: archive[f"{number}_{field}"] for field in fields}
        agents[agent["name"]] = AgentResults(visitors=agent["visitors"], **arrays)
    env: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in header["env"].items()
    }
    return agents, Description(**env)
