"""The lines at the foot of a page that say how it was made."""

import reprlib
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from bandit_agents.naming import without_folder

_SHORT = reprlib.Repr()
_SHORT.maxlist = _SHORT.maxtuple = 50
_SHORT.maxstring = _SHORT.maxother = 200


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
