"""Reading a labelled table, in which each row has some features and its right class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_envs.data import columns
from bandit_envs.data.grouping.arms import in_order
from bandit_envs.data.options import LABELLED_OPTIONS, ReadOptions
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.limits import MAX_CELLS
from bandit_envs.data.tables.sources import Source, load
from bandit_envs.data.tables.table import Codes, Mask, Numbers, Table, count

#: The most classes, and the most values of a text feature.
MAX_CATEGORIES = 1000

_GAPS = cells.NOT_A_NUMBER - {"none", "-"}


@dataclass(frozen=True, eq=False)
class LabelledTable:
    """A labelled table, as `read_labelled` returns it.

    Its ``labels`` name the classes, ``name`` names the source, and ``report`` says what was read.
    """

    #: [rows, features]: numbers as they are, and a 0/1 column for each value of a text column.
    #: Numbers such as timestamps, which a float32 would blur, are measured from their least.
    features: NDArray[np.float32]
    feature_names: tuple[str, ...]
    #: For each row, the place of its class in ``labels``.
    classes: NDArray[np.int32]
    labels: tuple[str, ...]
    name: str
    report: str


def read_labelled(source: Source, **options: Any) -> LabelledTable:
    """Read a table in which one column holds the class, and the others hold features.

    Text features become one-hot columns, and missing numbers are filled with the column's median.

    Args:
        source: a path, a DataFrame or a 2-D array.
        **options: the `ReadOptions` for a labelled table.

    Returns:
        A `LabelledTable`.
    """
    reading = ReadOptions.passed_to(read_labelled, options, LABELLED_OPTIONS)
    label = reading.label
    table = load(source, reading, as_text=[] if label is None else [str(label)])
    target = columns.find(table, "label", label, names.LABEL)
    if target is None:
        if (shape := columns.shape_of(table)) and (shape == "click table" or table.header):
            raise columns.wrong_shape(
                table, shape, "a labelled table, unless label= names a column"
            )
        raise columns.missing(table, "label")
    table.set_aside(_has_no_class(table, target), "row", "with no label")
    table.set_aside(_has_only_a_label(table, target), "row", "with no features")
    classes, labels = _categories(table, target, "Pass label= to name a column of classes")
    if len(labels) < 2:
        raise table.error(f"{table.heading(target)!r} has only one class, {labels[0]!r}")

    ids = [c for c in table.columns if c != target and _is_id(table, c)]
    empty = [c for c in table.columns if c != target and _is_mostly_gaps(table, c)]
    used = sorted({*table.columns} - {target, *ids, *empty})
    if not used:
        raise table.error(f"there is no feature column beside {table.heading(target)!r}")
    for found, noun in [(ids, "index column"), (empty, "nearly empty column")]:
        if found:
            table.notes.append(f"set aside {count(len(found), noun)} ({table.headings(found)})")
    features, feature_names = _features(table, used)
    report = table.report(
        f"{count(len(labels), 'arm')}, {count(len(feature_names), 'feature')}",
        [f"label from {table.heading(target)!r}, features from {table.headings(used)}"],
    )
    return LabelledTable(
        features, feature_names, classes.astype(np.int32), tuple(labels), table.name, report
    )


def _has_no_class(table: Table, column: int) -> Mask:
    """Mark the rows whose class is missing.

    ``none`` and ``-`` may be real classes. So may ``null`` if it is common, and ``NA`` among codes
    such as ``EU``.
    """
    others = [text for text in table.distinct(column)[1] if text.casefold() not in _GAPS]
    if others and all(map(cells.is_number, others)):
        return _gaps(table, column)
    words = _GAPS - {"", "na" if all(len(t) >= 2 and t.isupper() for t in others) else ""}
    spelled = table.test(column, lambda text: text.casefold() in words)
    return table.test(column, "".__eq__) | (spelled & (spelled.mean() < 0.25))


def _has_only_a_label(table: Table, target: int) -> Mask:
    """Mark the rows that have a label and nothing else, such as a footnote under the table."""
    rows = np.full(len(table), len(table.columns) > 2)
    for column in table.columns:
        if column != target and rows.any():
            rows &= table.blank(column)
    return rows


def _gaps(table: Table, column: int) -> Mask:
    if table.is_numeric(column):
        return table.blank(column)
    return table.test(column, cells.is_missing)


def _is_mostly_gaps(table: Table, column: int) -> bool:
    """Whether a column of numbers has too many gaps to fill. In text, a gap is just a value."""
    if table.holds_text(column):
        return False
    gaps = _gaps(table, column)
    return gaps.mean() > 0.5 and not table.part(np.flatnonzero(~gaps), "").holds_text(column)


def _is_id(table: Table, column: int) -> bool:
    """Whether a column is an index. In a table sorted by class, it would give the answer away."""
    if table.header is None:
        return column == 0 and len(table) > 10 and table.counts_rows(column)
    heading = table.header[column]
    if not heading:
        return column == next(iter(table.values))
    is_id = names.words(heading).endswith(" id") or (
        heading in names.ROW_ID and heading not in names.CONTEXT
    )
    return is_id and len(pd.unique(table.values[column])) == len(table)


def _features(table: Table, used: list[int]) -> tuple[NDArray[np.float32], tuple[str, ...]]:
    feature_names: list[str] = []
    numeric: dict[int, Numbers] = {}
    one_hot: dict[int, Codes] = {}
    gaps: dict[int, int] = {}
    for column in used:
        heading, place = table.heading(column), len(feature_names)
        if (numbers := _as_numbers(table, column)) is not None:
            if (missing := np.isnan(numbers)).any():
                numbers = np.where(missing, np.nanmedian(numbers), numbers)
                gaps[column] = int(missing.sum())
            numeric[place] = numbers
            feature_names.append(heading)
        else:
            one_hot[place], values = _categories(table, column, "Delete it, or make it a number")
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
        if words and (figures <= words / 2 or are_grades):
            return None
    if not good.all():
        table.require(good | _gaps(table, column), column, "a finite number")
    return numbers


def _categories(table: Table, column: int, advice: str) -> tuple[Codes, list[str]]:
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
