"""Checking what an agent's method ``belief`` returns."""

import contextlib
from typing import Any

import numpy as np

from bandit_agents.errors import AgentError
from bandit_envs.text import unknown

#: The keys of a belief that each hold a pair of arrays, and all the keys.
POSTERIORS = ("beta", "normal")
_KEYS = ("estimate", "bound", "index", "probability", *POSTERIORS)


def as_belief(stated: Any, name: str) -> dict[str, Any]:
    """A bare array is taken for the estimates."""
    if stated is None or (isinstance(stated, dict) and not stated):
        raise AgentError(
            f"{name}: belief returned nothing. End it with a line such as "
            'return {"estimate": means}.'
        )
    return stated if isinstance(stated, dict) else {"estimate": stated}


def checked_belief(belief: dict[str, Any], name: str, num_arms: int) -> dict[str, np.ndarray]:
    arrays = {}
    for key, value in belief.items():
        if key not in _KEYS:
            raise AgentError(f"{name}: {unknown('key of a belief', key, _KEYS)}")
        shape = (2, num_arms) if key in POSTERIORS else (num_arms,)
        with contextlib.suppress(TypeError, ValueError):
            arrays[key] = np.array(value, np.float64)  # a copy, since the agent will change its own
        if key not in arrays or arrays[key].shape != shape:
            what = "two arrays, each" if key in POSTERIORS else "an array"
            raise AgentError(
                f"{name}: the belief's {key!r} must be {what} with a number for each of the "
                f"{num_arms} arms."
            )
        if rule := _broken_rule(key, arrays[key]):
            shown = np.array2string(arrays[key], threshold=10, precision=3).replace("\n", "")
            raise AgentError(f"{name}: the belief's {key!r} is {shown}, but {rule}.")
    return arrays


def _broken_rule(key: str, values: np.ndarray) -> str:
    """NaN breaks no rule, since it stands for a value that the agent does not have yet."""
    if key == "beta" and ((values <= 0) | np.isinf(values)).any():
        return "a Beta's shapes are finite and above 0. Add the prior, as in 1 + clicks"
    if key == "normal" and (values[1] < 0).any():
        return "a standard deviation cannot be negative"
    if key == "probability" and (
        ((values < -1e-4) | (values > 1.01)).any() or abs(values.sum() - 1) > 0.02
    ):
        return "probabilities lie from 0 to 1, and add up to 1"
    return ""
