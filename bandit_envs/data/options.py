"""The options that say how to read the user's data.

This file imports no pandas, so that a problem can list its options without reading anything.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

from bandit_envs.text import unknown

Arm: TypeAlias = str | Sequence[str]
Propensity: TypeAlias = str | Literal[False] | None
Visitor: TypeAlias = str | Literal[False] | None
Within: TypeAlias = str | Sequence[str] | None
Where: TypeAlias = Mapping[str, object] | Sequence[str] | str | int | float
Header: TypeAlias = bool | int | Literal["auto"] | None

#: The options that any file takes, and those that each shape of data takes.
FILE_OPTIONS = ("encoding", "sep", "sheet", "header")
CLICK_TABLE_OPTIONS = ("transpose", *FILE_OPTIONS)
LABELLED_OPTIONS = ("label", *FILE_OPTIONS)
LOG_OPTIONS = ("arm", "reward", "propensity", "visitor", "within", "where", *FILE_OPTIONS)
TOTALS_OPTIONS = ("impressions", "clicks", "cumulative", "percent", "wide", *LOG_OPTIONS)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read the user's data. Whatever is left out is worked out from the data.

    Pass these as keywords to `advise`, `evaluate`, a reader, or an environment that takes ``data``.
    Each of those takes the four options for files, and the options for its shape of data. Whatever
    reads totals also reads a log.

    Args:
        arm: for a log or totals, the column or columns that name the arm.
        reward: for a log, the column that holds the rewards.
        impressions: for totals, the column that holds the impressions.
        clicks: for totals, the column that holds the clicks, or the click-through rate.
        propensity: for a log, the column that holds the probability with which each row's arm was
            chosen. None looks for such a column, and False ignores it.
        visitor: for a log or totals, the column that holds the visitors' ids. None looks for such a
            column, and False takes the rows as independent.
        within: for a log or totals, the columns of periods and segments within which the arms are
            compared. None looks for the usual ones, and ``[]`` treats all rows alike.
        where: for a log or totals, which rows to keep. It may be ``{"test": 7}``, ``"test=7"``, a
            list of such texts, or just a value of the column that names the tests. ``"test!=7"``
            keeps all the other rows.
        cumulative: for totals, whether the rows are running totals. With None, rows that look like
            running totals are refused.
        percent: for totals, True if rates with no % sign are percentages, and False if they are
            fractions.
        wide: for totals, True if each variant has a column of its own, with a row for each visitor.
        transpose: for a click table, True if its rows are the ads.
        label: for a labelled table, the column that holds the class.
        encoding: for a file, the encoding of its text.
        sep: for a file, the character between the cells, or "tab".
        sheet: for a file, the sheet of a workbook or the file in a zip, by its name or its position
            from 0.
        header: for a file, True if it has a header row, False or None if it has none, or the
            header's row number, counted from 0 without blank rows. "auto" detects it.
    """

    arm: Arm | None = None
    reward: str | None = None
    impressions: str | None = None
    clicks: str | None = None
    propensity: Propensity = None
    visitor: Visitor = None
    within: Within = None
    where: Where | None = None
    cumulative: bool | None = None
    percent: bool | None = None
    wide: bool | None = None
    transpose: bool | None = None
    label: str | None = None
    encoding: str | None = None
    sep: str | None = None
    sheet: str | int | None = None
    header: Header = "auto"

    def __post_init__(self) -> None:
        for name in ("cumulative", "percent", "wide"):
            if (value := getattr(self, name)) not in (None, True, False):
                raise ValueError(f"{name}= must be True or False, not {value!r}.")

    @classmethod
    def passed_to(
        cls, function: Callable[..., Any], keywords: Mapping[str, Any], allowed: Sequence[str]
    ) -> Self:
        """Collect the ``**keywords`` of a function, and refuse any that is not ``allowed``."""
        for name in keywords:
            if name not in allowed:
                parameters = inspect.signature(function).parameters.values()
                own = [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]
                raise TypeError(unknown(f"{function.__qualname__} option", name, [*own, *allowed]))
        return cls(**keywords)

    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        return {
            name: value
            for name, value in vars(self).items()
            if (value != "auto" if name == "header" else value is not None)
        }
