"""Telling whether two results are of the same environment, so that they may be merged."""

import hashlib
import re
from types import FunctionType
from typing import Any

import numpy as np

from bandit_envs.problems import Problem

_INNER = ("env", "_env")  # where a wrapper of Gymnasium or of gymnax keeps the env inside it


def fingerprint(*values: Any) -> str:
    """A short hash that is the same in every process."""
    digest = hashlib.sha256()
    for value in values:
        if isinstance(value, Problem):
            value = f"{type(value).__name__} {value.structure[1:]}", *value.parameters.values()
        elif isinstance(value, FunctionType):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            value = value.__code__.co_names, value.__code__.co_consts, repr(cells)
        if isinstance(value, dict):
            value = sorted(value.items(), key=lambda item: str(item[0]))
        if isinstance(value, tuple | list) and not _is_flat(value):
            value = fingerprint(*value)
        if isinstance(value, np.ndarray) and value.dtype != object:
            digest.update(np.ascontiguousarray(value).view(np.uint8).data)
        else:
            digest.update(re.sub(r" at 0x[^>]+", "", repr(value)).encode(errors="replace"))
    return digest.hexdigest()[:16]


def settings_of(env: Any, depth: int = 0) -> dict[str, str]:
    """A fingerprint of each public attribute of an env and of its wrappers."""
    settings = {f"{depth}": type(env).__name__}
    for name, value in vars(env).items():
        if name in _INNER and hasattr(value, "step"):
            settings |= settings_of(value, depth + 1)
        elif not name.startswith("_"):
            settings[f"{depth}.{name}"] = fingerprint(value)
    return settings


def _is_flat(values: Any) -> bool:
    return all(value is None or isinstance(value, int | float | str) for value in values)
