"""Results as a file: a NumPy archive of arrays, with a JSON header that names them."""

import dataclasses
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bandit_envs.engine.tally import AgentResults
from bandit_envs.reports.description import Description
from bandit_envs.saving import replacing

FORMAT_VERSION = 1
_FORMAT = "bandit-envs results"
_ALWAYS = ("steps", "reward", "total_reward", "pulls")
_WITH_REGRET = ("regret", "optimal", "optimal_pulls")


def write(
    path: str | os.PathLike[str], agents: Mapping[str, AgentResults], env: Description
) -> None:
    """All or nothing, so that an interrupted save leaves an earlier file as it was."""
    header = {
        "format": _FORMAT,
        "version": FORMAT_VERSION,
        "env": dataclasses.asdict(env),
        "agents": [{"name": name, "visitors": agent.visitors} for name, agent in agents.items()],
    }
    arrays: dict[str, Any] = {
        f"{number}_{field}": getattr(agent, field)
        for number, agent in enumerate(agents.values())
        for field in (*_ALWAYS, *_WITH_REGRET)
        if getattr(agent, field) is not None
    }
    try:
        with replacing(Path(path)) as file:
            np.savez(file, header=json.dumps(header), **arrays)
    except OSError as error:
        raise type(error)(f"Cannot write to {path}: {error.strerror}.") from error


def read(path: str | os.PathLike[str]) -> tuple[dict[str, AgentResults], Description]:
    with Path(path).open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(archive["header"].item())
            version = header["version"] if header["format"] == _FORMAT else None
            if version == FORMAT_VERSION:
                return _contents(header, archive)
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
            version = None
    if version is None:
        raise ValueError(f"{path} is not a file from results.save(), or it is damaged.")
    raise ValueError(
        f"{path} has format version {version}, and this release reads version {FORMAT_VERSION}. "
        "Upgrade bandit-envs to read it."
    )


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
