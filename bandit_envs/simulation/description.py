"""What a table or a plot needs to know of the environment."""

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from bandit_agents.naming import without_folder


@dataclass(frozen=True, kw_only=True)
class Description:
    """Plain values only, so that saved results can be read without the environment."""

    name: str
    labels: tuple[str, ...]
    horizon: int
    fingerprint: str  # differs where the options or the data do
    origin: str = ""  # where the numbers come from
    bernoulli_rates: tuple[float, ...] | None = None  # if every pull is an independent click
    rewards_are_wrapped: bool = False  # if so, regret is that of the env inside the wrappers
    batch: int = 1  # the steps between the agents' reports of rewards
    one_order: bool = False  # whether all runs meet the same visitors, and so are one sample
    settings: tuple[str, ...] = ()  # lines that say how the experiment was set up

    def with_run(self, batch: int, settings: Iterable[str]) -> "Description":
        """The description of an experiment on this environment."""
        lines = [f"environment: {self.name}", *self.settings, f"horizon: {self.horizon}"]
        lines += [*[f"batch: {batch}"] * (batch > 1), *settings]
        return replace(self, batch=batch, settings=tuple(dict.fromkeys(lines)))


def option_lines(options: Mapping[str, Any]) -> tuple[str, ...]:
    """A line for each option. Of data it gives only the file's name, since a report is shared."""

    def text(name: str, value: Any) -> str:
        if isinstance(value, PurePath) or (name == "data" and isinstance(value, str)):
            return PurePath(value).name
        if name == "data":
            return f"a {type(value).__name__}"
        value = without_folder(value) if isinstance(value, str) else value
        return _SHORT.repr(value.tolist() if hasattr(value, "tolist") else value)

    return tuple(f"{name}: {text(name, value)}" for name, value in options.items())


_SHORT = reprlib.Repr()
_SHORT.maxlist = _SHORT.maxtuple = 50
_SHORT.maxstring = _SHORT.maxother = 200
