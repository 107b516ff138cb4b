"""An agent's settings: fields that are checked when the agent is made.

``c: float | None = positive(None, textbook=2.0)`` declares a setting that must be above 0. Its
default is None, which means that the agent works it out from the data. ``textbook`` is the fixed
value that an assignment uses in its place.
"""

import dataclasses
import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import equinox as eqx
import jax
import numpy as np

_FLOAT32 = np.finfo(np.float32)


class Settings(eqx.Module):
    """An Equinox module that checks the fields declared with the functions below."""

    def __check_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name, None)
            if "rule" not in field.metadata or value is field.default:
                continue
            holds, wanted = field.metadata["rule"]
            if not isinstance(value, jax.core.Tracer) and not holds(value):  # a tracer has no value
                name = type(self).__name__
                raise ValueError(f"{name}: {field.name} must be {wanted}, not {value!r}.")


def finite(default: float | None, **textbook: float) -> Any:
    return _number(default, lambda value: True, "a finite number", textbook)


def positive(default: float | None, **textbook: float) -> Any:
    return _number(default, lambda value: value > 0, "a number above 0", textbook)


def positive_for_each_arm(default: float) -> Any:
    """A setting that is one number for all arms, or a list with one for each."""
    one = positive(default)
    holds, wanted = one.metadata["rule"]

    def converted(value: Any) -> Any:
        is_list = isinstance(value, list | tuple) or hasattr(value, "to_numpy")
        return np.array(value) if is_list else one.metadata["converter"](value)

    def all_hold(value: Any) -> bool:
        return np.ndim(value) <= 1 and np.size(value) > 0 and all(map(holds, np.ravel(value)))

    rule = all_hold, f"{wanted}, or a list with one for each arm"
    return eqx.field(default=default, converter=converted, metadata={"rule": rule})


def not_negative(default: float | None, **textbook: float) -> Any:
    return _number(default, lambda value: value >= 0, "a number, 0 or more", textbook)


def probability(default: float) -> Any:
    return _number(default, lambda value: 0 <= value <= 1, "a number from 0 to 1", {})


def fraction(default: float | None, **textbook: float) -> Any:
    return _number(
        default, lambda value: 0 < value <= 1, "a number above 0 and at most 1", textbook
    )


def count(default: Any = dataclasses.MISSING, *, most: int, **textbook: float) -> Any:
    wanted = f"a whole number from 1 to {most:,}"
    return _number(default, lambda value: 1 <= value <= most and value % 1 == 0, wanted, textbook)


def one_of(*choices: Any, **textbook: Any) -> Any:
    """A setting that must be one of ``choices``. The first is the default."""
    rule = choices.__contains__, " or ".join(map(repr, choices))
    return eqx.field(default=choices[0], static=True, metadata={"rule": rule} | textbook)


def textbook_settings(agent_class: Any) -> dict[str, float]:
    """A fixed value for each setting that would otherwise follow the data."""
    fields = dataclasses.fields(agent_class) if dataclasses.is_dataclass(agent_class) else ()
    return {each.name: each.metadata["textbook"] for each in fields if "textbook" in each.metadata}


def _number(
    default: Any, allowed: Callable[[float], bool], wanted: str, textbook: dict[str, float]
) -> Any:
    """A checked numeric setting. ``2`` is stored as ``2.0``, so that both share a compilation."""

    def as_float(value: Any) -> Any:
        return float(value) if isinstance(value, Real) and not isinstance(value, bool) else value

    def holds(value: Any) -> bool:
        array = np.asarray(value)
        number = float(array) if array.dtype.kind in "fiu" and not array.ndim else math.nan
        fits = number == 0 or float(_FLOAT32.tiny) <= abs(number) <= float(_FLOAT32.max)
        return fits and allowed(number)

    rule = holds, f"{wanted} (and fit in a float32)"
    return eqx.field(default=default, converter=as_float, metadata={"rule": rule} | textbook)
