"""The one way in: a path, a DataFrame or an array becomes a Table."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from bandit_envs.data.tables import cells
from bandit_envs.data.tables.files import read_file
from bandit_envs.data.tables.table import Mask, Table

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | np.ndarray | Sequence[Sequence[Any]]

MAX_CELLS = 1_000_000_000


def load(source: Source, *, as_text: Collection[str] = (), with_index: bool = False) -> Table:
    """Read any source. ``with_index`` makes columns of a DataFrame's index, if it has names."""
    if isinstance(source, str | os.PathLike):
        table = read_file(Path(source).expanduser(), as_text)
        table.set_aside(_blank_rows(table), "blank row")
        if not table.header:  # a margin, or a separator that ends each line
            _drop_empty(table, [table.columns[0], table.columns[-1]])
    elif isinstance(source, pd.DataFrame):
        table = _from_frame(source, with_index)
    else:
        table = _from_array(source)
    if table.header:
        _drop_empty(table, [column for column in table.columns if not table.header[column]])
    if not table.columns:
        raise table.error("there are no cells with data")
    return table


def _from_frame(frame: pd.DataFrame, with_index: bool) -> Table:
    _check_size("The DataFrame", frame.shape)
    index = frame.index
    if with_index and (any(index.names) or index.inferred_type == "string"):
        levels = [name or "" for name in index.names]
        frame = frame.reset_index(names=levels, allow_duplicates=True)
    # pandas.read_csv calls a column with no name "Unnamed: 0".
    header = [re.sub(r"^Unnamed: \d+$", "", cells.text(name)) for name in frame.columns]
    numbered = header == [str(column) for column in range(len(header))]
    return Table(
        "a DataFrame",
        frame.set_axis(range(len(header)), axis="columns").reset_index(drop=True),
        None if numbered else header,
        lambda row: f"row {row + 1} (index {cells.text(index[row])})",
    )


def _from_array(source: Any) -> Table:
    # NumPy would turn the numbers of a list that also holds names into text.
    array = np.asarray(source, dtype=object if isinstance(source, Sequence) else None)
    if array.ndim != 2:
        raise ValueError(
            "data must be a path, a DataFrame, or a 2-D array with rows of equal length, not "
            f"a {type(source).__name__} of shape {array.shape}."
        )
    _check_size("The array", array.shape)
    frame = pd.DataFrame(array, copy=False).infer_objects()
    return Table("an array", frame, None, lambda row: f"row {row + 1}")


def _check_size(name: str, shape: tuple[int, ...]) -> None:
    rows, columns = shape
    if not rows or not columns:
        raise ValueError(f"{name} is empty: it has {rows} rows and {columns} columns.")
    if rows * columns > MAX_CELLS:
        raise ValueError(f"{name} has {rows * columns:,} cells, above the limit of {MAX_CELLS:,}.")


def _blank(column: pd.Series) -> Mask:
    if column.dtype.kind in "biuf":
        return column.isna().to_numpy()
    if isinstance(column.dtype, pd.CategoricalDtype):
        blanks = [text for text in column.cat.categories.tolist() if not cells.text(text)]
        return (column.isin(blanks) if blanks else column.isna()).to_numpy()
    return np.array([not cells.text(cell) for cell in column.tolist()], bool)


def _blank_rows(table: Table) -> Mask:
    """Cheap columns come first, and each later one is asked only of the rows still blank."""
    first, *rest = sorted(table.columns, key=lambda column: table.frame[column].dtype == object)
    blank = _blank(table.frame[first]).copy()
    for column in rest:
        if blank.any():
            blank[blank] = _blank(table.frame[column][blank])
    return blank


def _drop_empty(table: Table, columns: list[int]) -> None:
    empty = [c for c in columns if not table.cell(0, c) and _blank(table.frame[c]).all()]
    table.frame = table.frame.drop(columns=empty)
