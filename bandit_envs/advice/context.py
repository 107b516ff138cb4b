"""What a log knew of each visitor before it chose an arm, for a policy or an agent to read."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bandit_envs.data import columns
from bandit_envs.data.features import features_of
from bandit_envs.data.tables import cells
from bandit_envs.data.tables.table import Table, quoted
from bandit_envs.problems.standardising import as_observations

_BLOCK = 10_000  # rows at a time, so that memory does not grow with the log


class Row(dict[str, Any]):
    """One row of a log, without its arm, reward and propensity. ``row.device`` works too."""

    def __missing__(self, name: str) -> Any:
        raise KeyError(self._lacks(name))

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(self._lacks(name))
        return self[name]

    def _lacks(self, name: str) -> str:
        return (
            f"a row has no {name!r}. It has {quoted(self) or 'nothing'}, since a policy cannot "
            "see the arm, the reward or the propensity"
        )


def context_rows(table: Table, allowed: Sequence[int], from_file: bool) -> Iterator[Row]:
    headings = [table.heading(column) for column in allowed]
    values = [_typed(table, c) if from_file else table.values[c] for c in allowed]
    for start in range(0, len(table), _BLOCK):
        block = [column[start : start + _BLOCK].tolist() for column in values]
        for _, *row in zip(range(min(_BLOCK, len(table) - start)), *block, strict=True):
            yield Row(zip(headings, row, strict=True))


def observations_of(table: Table, allowed: Sequence[int], names: Sequence[str]) -> np.ndarray:
    """The named columns as observations, in the form that ``ClassificationBandit-v0`` has.

    With no names there is just one observation, the constant 1.
    """
    if not names:
        return np.ones((1, 1), np.float32)
    wanted = [columns.by_name(table, name, "context") for name in names]
    if forbidden := [column for column in wanted if column not in allowed]:
        raise table.error(
            f"context= names {table.headings(forbidden)}, but an agent cannot see the arm, the "
            "reward or the propensity"
        )
    return as_observations(features_of(table, wanted)[0])


def _typed(table: Table, column: int) -> np.ndarray:
    """A file's column as whole numbers, numbers, True and False, or else text."""
    if table.is_numeric(column):
        return table.values[column]
    codes, texts = table.distinct(column)
    filled = [text for text in texts if not cells.is_missing(text)]
    if filled and all(text.casefold() in ("true", "false") for text in filled):
        return np.array([text.casefold() == "true" for text in texts])[codes]
    if all(text.isascii() and text.isdigit() and len(text) < 100 for text in texts):
        return np.array([int(text) for text in texts], object)[codes]
    if filled and all(map(cells.is_number, filled)):
        return table.numbers(column)
    return np.array(texts, object)[codes]
