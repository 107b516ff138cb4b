"""A table whose numbers are already written out. The terminal and the pages both show these."""

from collections.abc import Sequence
from typing import NamedTuple


class TextTable(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[str | Sequence[str]]]  # a list in a cell holds its lines
    notes: Sequence[str] = ()  # to go under it
    names: int = 1  # how many of the first columns hold names, and not numbers
