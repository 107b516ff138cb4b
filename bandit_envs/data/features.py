"""A table's columns as features: numbers stay numbers, and each value of a text gets a column."""

import re

import numpy as np
from numpy.typing import NDArray

from bandit_envs.data.grouping.arms import in_order
from bandit_envs.data.tables import cells
from bandit_envs.data.tables.limits import MAX_CELLS
from bandit_envs.data.tables.table import Codes, Mask, Numbers, Table
from bandit_envs.text import count

#: The most classes, and the most values of a text feature.
MAX_CATEGORIES = 1000

#: Several codes in one cell, as in ``4; 8``, ``1 or 2`` and ``10 - 19``.
_SEVERAL_CODES = re.compile(r"\d+(\s*([;,/|&+–-]|or|and|to|\s)\s*\d+)+")


def features_of(table: Table, used: list[int]) -> tuple[NDArray[np.float32], tuple[str, ...]]:
    feature_names: list[str] = []
    numeric: dict[int, Numbers] = {}
    one_hot: dict[int, Codes] = {}
    gaps: dict[int, int] = {}
    for column in used:
        heading, place = table.heading(column), len(feature_names)
        if (numbers := _as_numbers(table, column)) is not None:
            if (missing := np.isnan(numbers)).all():
                raise table.error(f"{heading!r} is empty, so it cannot be a feature")
            if missing.any():
                numbers = np.where(missing, np.nanmedian(numbers), numbers)
                gaps[column] = int(missing.sum())
            numeric[place] = numbers
            feature_names.append(heading)
        else:
            one_hot[place], values = categories_of(
                table, column, "Leave it out, or make it a number"
            )
            feature_names += [f"{heading}={value or 'blank'}" for value in values]
            if blanks := int(table.test(column, "".__eq__).sum()):
                table.notes.append(f"kept {count(blanks, 'gap')} in {heading!r} as a value")
    if gaps:
        filled = f"{count(sum(gaps.values()), 'gap')} in {table.headings(gaps)}"
        table.notes.append(f"filled {filled} with the column's median")
    if len(table) * len(feature_names) > MAX_CELLS:
        raise table.error(
            f"{len(table):,} rows of {len(feature_names):,} features are above the limit of "
            f"{MAX_CELLS:,} cells"
        )
    features = np.zeros((len(table), len(feature_names)), np.float32, order="F")
    for place, numbers in numeric.items():
        is_far_from_zero = np.abs(numbers).min() > 100 * np.ptp(numbers) > 0
        features[:, place] = numbers - numbers.min() if is_far_from_zero else numbers
    for place, codes in one_hot.items():
        features[np.arange(len(table)), place + codes] = 1
    return features, tuple(feature_names)


def _as_numbers(table: Table, column: int) -> Numbers | None:
    """A column that is mostly numbers, with NaN for its gaps. None for one of text."""
    numbers = table.numbers(column)
    good = np.abs(numbers) <= np.finfo(np.float32).max
    if not good.all() and not table.is_numeric(column):
        figures = table.test(column, cells.is_number).sum()
        words = table.test(column, lambda text: not cells.is_missing(text)).sum()
        # As in 2, 3, 4, 5more. A word that comes only once or twice is a slip.
        are_grades = len(table.distinct(column)[1]) <= 10 and words - figures > max(2, words / 10)
        are_codes = (table.test(column, _is_several_codes) & ~good).any() and not (
            numbers % 1 > 0
        ).any()
        if words and (figures <= words / 2 or are_grades or are_codes):
            return None
    if not good.all():
        table.require(good | gaps_in(table, column), column, "a finite number")
    return numbers


def _is_several_codes(text: str) -> bool:
    return bool(_SEVERAL_CODES.fullmatch(text))


def categories_of(table: Table, column: int, advice: str) -> tuple[Codes, list[str]]:
    """Each row's place among the sorted values of a column that must have few."""
    codes, values = table.distinct(column)
    nearly_unique = len(values) == len(table) > 3 or len(values) > max(20, len(table) / 2)
    if nearly_unique or len(values) > MAX_CATEGORIES:
        raise table.error(
            f"{table.heading(column)!r} has {len(values):,} different values in {len(table):,} "
            f"rows, so it holds ids or measurements, not categories. {advice}"
        )
    order = in_order(values, alphabetical=True)
    return np.argsort(order)[codes], [values[place] for place in order]


def gaps_in(table: Table, column: int) -> Mask:
    if table.is_numeric(column):
        return table.blank(column)
    return table.test(column, cells.is_missing)
