"""The lines at the foot of a page that say how it was made."""

import re
import reprlib
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

_SHORT = reprlib.Repr()
_SHORT.maxlist = _SHORT.maxtuple = 50
_SHORT.maxstring = _SHORT.maxother = 200


def around_home(text: str) -> list[str]:
    """The parts of a text before and after each path of the user's home folder."""
    home = Path.home()
    pattern = rf"(?:^|(?<=[=,:])){re.escape(str(home))}(?=[/\\]|$)"
    return re.split(pattern, text) if home.name else [text]


def option_lines(options: Mapping[str, Any]) -> tuple[str, ...]:
    """A line for each option. Of data it gives only the file's name, since a report is shared."""

    def text(name: str, value: Any) -> str:
        if isinstance(value, PurePath) or (name == "data" and isinstance(value, str)):
            return PurePath(value).name
        if name == "data":
            return f"a {type(value).__name__}"
        value = "~".join(around_home(value)) if isinstance(value, str) else value
        return _SHORT.repr(value.tolist() if hasattr(value, "tolist") else value)

    return tuple(f"{name}: {text(name, value)}" for name, value in options.items())
