"""Checks on the options that problems share."""

import reprlib
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

MAX_HORIZON = 10**9
MAX_ARMS = 10_000
MAX_FEATURES = 10**7  # of all arms together, in one observation
MAX_MAGNITUDE = 1e12  # of a mean or a spread, so that float32 sums of squares stay finite


def whole_number(name: str, value: Any, least: int = 1, most: int = MAX_HORIZON) -> int:
    if not (_is_number(value) and least <= value <= most and value == int(value)):
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def number(name: str, value: Any, low: float = 0, high: float = MAX_MAGNITUDE) -> np.ndarray:
    """Check one number. It is returned as an array, so that a new value needs no compilation."""
    if not (_is_number(value) and low <= value <= high):
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return np.asarray(float(value))


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be true or false, not {value!r}.")
    return bool(value)


def numbers(
    name: str,
    values: Any,
    ndim: int | None = 1,
    low: float = -MAX_MAGNITUDE,
    high: float = MAX_MAGNITUDE,
) -> np.ndarray:
    """Check that the values are numbers from ``low`` to ``high``, and return them as an array.

    ``ndim=1`` asks for a list, ``ndim=2`` for rows of equal length, and None allows any shape.
    """
    shape = "a list of rows of numbers, all of one length" if ndim == 2 else "a list of numbers"
    malformed = ValueError(f"{name} must be {shape}, not {reprlib.repr(values)}.")
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise malformed from None
    if not array.size:
        raise ValueError(f"{name} is empty: a bandit needs at least one arm.")
    if ndim not in (array.ndim, None):
        raise malformed
    if (wrong := array[~((low <= array) & (array <= high))]).size:
        raise ValueError(f"{name} must be numbers from {low:g} to {high:g}, but one is {wrong[0]}.")
    return array


def probabilities(name: str, values: Any, ndim: int | None = 1) -> np.ndarray:
    return numbers(name, values, ndim, low=0, high=1)


def for_each(name: str, values: Any, count: int, noun: str = "arms", **limits: float) -> np.ndarray:
    """Check an option that is one number or a list of ``count``, and return it as that list."""
    array = numbers(name, [values] * count if _is_number(values) else values, 1, **limits)
    if len(array) != count:
        raise ValueError(
            f"{name} must be one number, or one for each of the {count} {noun}, but has "
            f"{len(array)}."
        )
    return array


def arm_count(num_arms: Any, given: np.ndarray | None, name: str) -> int:
    """Return the number of arms: ``num_arms``, or else the length of ``given``, or else 10.

    If both are set, they must agree. ``name`` is the option that ``given`` came from.
    """
    if num_arms is None:
        return 10 if given is None else len(given)
    num_arms = whole_number("num_arms", num_arms, most=MAX_ARMS)
    if given is not None and len(given) != num_arms:
        raise ValueError(f"num_arms is {num_arms}, but {name} has {len(given)} entries.")
    return num_arms


def arm_labels(labels: Iterable[Any] | None, num_arms: int, noun: str = "Arm") -> tuple[str, ...]:
    """The given names, or ``Arm 1``, ``Arm 2`` and so on."""
    if num_arms > MAX_ARMS:
        raise ValueError(f"There are {num_arms:,} arms, and the limit is {MAX_ARMS:,}.")
    if labels is None:
        return tuple(f"{noun} {arm + 1}" for arm in range(num_arms))
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise ValueError(f"labels must be a list of names, not {labels!r}.")
    names = tuple(map(str, labels))
    if len(names) != num_arms:
        raise ValueError(f"labels has {len(names)} names for {num_arms} arms.")
    return names


def described_arms(num_arms: int, features: int) -> tuple[int, int]:
    """Return the shape of an observation that has a row of features for each arm."""
    if num_arms > MAX_ARMS or num_arms * features > MAX_FEATURES:
        raise ValueError(
            f"There are {num_arms:,} arms with {features:,} features each. The limits are "
            f"{MAX_ARMS:,} arms, and {MAX_FEATURES:,} features in all."
        )
    return num_arms, features


def horizon_within(horizon: Any, longest: int, reason: str) -> int:
    """Check the horizon of a problem that replays data. ``longest`` is its default and limit."""
    horizon = whole_number("horizon", longest if horizon is None else horizon)
    if horizon > longest:
        raise ValueError(f"horizon={horizon} is too long: {reason}, so the most is {longest}.")
    return horizon


def not_both(**options: Any) -> None:
    given = [name for name, value in options.items() if value is not None]
    if len(given) > 1:
        raise ValueError(f"Give {given[0]} or {given[1]}, not both.")


def only_with_data(**reading: Any) -> None:
    if reading:
        raise ValueError(f"{next(iter(reading))} says how to read a file, so it needs data= too.")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
