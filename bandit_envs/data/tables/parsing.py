"""The one call of ``pandas.read_csv``, and how it should keep each column.

Any column could be kept as plain text, for `Table` to interpret. But pandas is much faster at
numbers and at categories, so it gets the columns whose first rows show that this is safe.
"""

import re
import warnings
from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.frames import columns_of
from bandit_envs.data.tables.header import Record
from bandit_envs.data.tables.table import Values

#: A table with fewer rows and fewer cells than these is quick however it is kept.
_FEW_ROWS, _FEW_CELLS = 500, 5000
#: More different cells than this in the first rows are measurements, and not names.
_FEW_VALUES = 20
#: Categories cost time for each column, and pay only in a long, narrow table.
_MOST_CATEGORY_COLUMNS = 100

_WHOLE = re.compile(r"-?(0|[1-9]\d{0,14})")
_FRACTION = {mark: re.compile(rf"-?(0|[1-9]\d*)([{mark}]\d+)?([eE][+-]?\d+)?") for mark in ".,"}


def parse(
    source: Any,
    head: Sequence[Record],
    header: Record,
    as_text: Collection[str],
    *,
    start: int,
    sep: str,
    encoding: str,
) -> dict[int, Values]:
    """The columns, from the record ``start`` on. ``head`` is the first of those records."""
    types, decimal = _column_types(head, header, as_text, sep)
    # A column of numbers with some text far down comes back mixed, which Table expects.
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = pd.read_csv(
            source,
            encoding=encoding,
            compression=None,
            sep=sep,
            skiprows=start,
            names=range(len(header)),
            dtype=types,
            decimal=decimal,
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    return columns_of(frame)


def _column_types(
    head: Sequence[Record], header: Record, as_text: Collection[str], separator: str
) -> tuple[dict[int, str], str]:
    """The dtypes of the columns that pandas is not left to infer, and the decimal mark."""
    width = len(header)
    if len(head) < _FEW_ROWS and len(head) * width < _FEW_CELLS:
        return dict.fromkeys(range(width), "object"), "."
    tops = list(zip(*([*record, *[""] * (width - len(record))] for record in head), strict=True))
    columns = [set(top) - {""} for top in tops]
    marks = [cells.decimal_mark(sorted(texts)) for texts in columns]
    decimal = max(".,", key=marks.count)
    is_report = any(name in usual for usual in names.SHOWN for name in header[:100])
    wanted, types = set(map(names.words, as_text)), {}
    for column, texts in enumerate(columns):
        heading = header[column] or f"column {column + 1}"
        is_name = heading in names.NAME or bool(wanted & {names.words(heading), str(column + 1)})
        if marks[column] == decimal and all(map(_FRACTION[decimal].fullmatch, texts)):
            are_numbers = len(texts) > _FEW_VALUES or heading in names.FIGURE
        else:
            are_numbers = _are_plain_counts(heading, texts, separator, is_report)
        # pandas may make 7 of the category 007, but not if the column has a word in it.
        words = (
            sum(not cells.is_number(text) for text in texts) if is_name or not are_numbers else 0
        )
        if words and width <= _MOST_CATEGORY_COLUMNS and _repeats(tops[column]):
            types[column] = "category"
        elif is_name or not (are_numbers or 0 < words == len(texts)):
            types[column] = "object"
    return types, decimal


def _repeats(top: Sequence[str]) -> bool:
    """Whether few new values are still turning up. Sorted ids and times keep bringing more."""
    return len(set(top[: len(top) // 2])) > 0.75 * len(set(top))


def _are_plain_counts(heading: str, texts: set[str], separator: str, is_report: bool) -> bool:
    """Whether pandas can safely parse a column as whole numbers.

    A column that starts with numbers up to 999 may go on with 1.000, which pandas would read as 1.
    """
    if not (texts and all(map(_WHOLE.fullmatch, texts))):
        return False
    if any(len(text.lstrip("-")) > 3 for text in texts):
        return True
    if separator == ",":  # where 1.000 is 1, unless it is a count
        return not (is_report and heading in names.FIGURE)
    return texts <= {"0", "1"} and heading not in names.FIGURE
