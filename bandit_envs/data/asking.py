"""The error for a table that can be read in several ways. It offers the options that settle it."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

#: Options that answer a question, such as ``{"arm": "headline"}``.
Choice: TypeAlias = Mapping[str, Any]


class Question(ValueError):
    """Its message ends with a line for each choice. Only `advise` takes those ``for_advise``."""

    def __init__(
        self, text: str, choices: Sequence[Choice], for_advise: Sequence[Choice] = ()
    ) -> None:
        super().__init__(text, choices, for_advise)
        self.text, self.choices, self.for_advise = text, list(choices), list(for_advise)
        self.spell(as_keywords)

    def spell(self, write: Callable[[Choice], str]) -> None:
        """Write the choices so that they can be pasted. The caller knows best into what."""
        self.lines = [write(choice) for choice in self.choices]

    def __str__(self) -> str:
        return "\n  ".join([self.text, *self.lines])


def as_keywords(options: Choice) -> str:
    """Options as they are typed in a call."""
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def as_call(function: str, data: object, options: Choice) -> str:
    """A whole call. A table in memory is called ``data``."""
    source = repr(os.fspath(data)) if isinstance(data, str | os.PathLike) else "data"
    return f"{function}({source}, {as_keywords(options)})"
