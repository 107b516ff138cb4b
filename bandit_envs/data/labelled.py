"""Reading a labelled table, in which each row has some features and its right class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_envs.data import columns, shapes
from bandit_envs.data.features import categories_of, features_of, gaps_in
from bandit_envs.data.options import LABELLED_OPTIONS, ReadOptions
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.sources import Source, load
from bandit_envs.data.tables.table import Mask, Table
from bandit_envs.text import count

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
        if (shape := shapes.shape_of(table)) and (shape == "click table" or table.header):
            raise shapes.wrong_shape(table, shape, "a labelled table, unless label= names a column")
        few = [
            c
            for c in table.columns[::-1][:100]
            if 1 < len(table.sample(c)) <= len(table.top(c)) / 2
        ]
        raise columns.missing(table, "label", columns.choices(table, "label", few))
    table.set_aside(_has_no_class(table, target), "row", "with no label")
    table.set_aside(_has_only_a_label(table, target), "row", "with no features")
    classes, labels = categories_of(table, target, "Pass label= to name a column of classes")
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
    features, feature_names = features_of(table, used)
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
        return gaps_in(table, column)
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


def _is_mostly_gaps(table: Table, column: int) -> bool:
    """Whether a column of numbers has too many gaps to fill. In text, a gap is just a value."""
    if table.holds_text(column):
        return False
    gaps = gaps_in(table, column)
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
