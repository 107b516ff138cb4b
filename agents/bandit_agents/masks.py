"""Masks of the available arms, on their way from an environment to an agent."""

import inspect
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Masked(NamedTuple):
    """What an env with a mask shows to a player, in place of the bare observation."""

    obs: Any
    available: Any


def joined(obs: Any, available: np.ndarray) -> np.ndarray:
    """One row of float32 for each run: the observation, and then the mask.

    In this form a mask passes through all the code that carries observations.
    """
    rows = np.reshape(obs, (*available.shape[:-1], -1))
    return np.concatenate([rows, available], axis=-1, dtype=np.float32)


def joined_shape(obs_shape: tuple[int, ...], num_arms: int) -> tuple[int]:
    return (math.prod(obs_shape) + num_arms,)


def split(row: Any, obs_shape: tuple[int, ...]) -> Masked:
    """Undo `joined` for one run, in NumPy or JAX."""
    size = math.prod(obs_shape)
    return Masked(row[:size].reshape(obs_shape), row[size:] > 0)


def takes_mask(method: Callable[..., Any]) -> bool:
    return _parameter(method) is not None


def insists_on_mask(method: Callable[..., Any]) -> bool:
    """Whether ``available`` has no default. Where a problem has no mask, it then gets all true."""
    parameter = _parameter(method)
    return parameter is not None and parameter.default is parameter.empty


def _parameter(method: Callable[..., Any]) -> inspect.Parameter | None:
    try:
        return inspect.signature(method).parameters.get("available")
    except ValueError:  # a compiled extension's method may have no signature
        return None
