"""The one way in: a path, a DataFrame or an array becomes a Table."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from bandit_envs.data.options import FILE_OPTIONS, ReadOptions
from bandit_envs.data.tables import cells
from bandit_envs.data.tables.frames import from_array, from_frame, read_parquet
from bandit_envs.data.tables.json_files import read_json
from bandit_envs.data.tables.table import Mask, Table, Values
from bandit_envs.data.tables.text_files import read_text
from bandit_envs.data.tables.unpacking import unpack
from bandit_envs.data.tables.workbooks import read_workbook

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | np.ndarray | Sequence[Sequence[Any]]

#: The options that each kind of file takes.
_OPTIONS = {
    "text": ("encoding", "sep", "header"),
    "Excel": ("sheet", "header"),
    "JSON": ("encoding",),
    "Parquet": (),
}


def load(
    source: Source, options: ReadOptions, *, as_text: Collection[str] = (), with_index: bool = False
) -> Table:
    """Read any source. Columns named in ``as_text`` hold names, even if they look like numbers."""
    given = {name: value for name, value in options.given().items() if name in FILE_OPTIONS}
    if isinstance(source, str | os.PathLike):
        table = _read_file(Path(source).expanduser(), as_text, given)
        table.set_aside(_blank_rows(table), "blank row")
        if not table.header:  # a margin, or a separator that ends each line
            _drop_empty(table, [table.columns[0], table.columns[-1]])
    elif given:
        raise ValueError(f"{next(iter(given))}= says how to read a file, and this is no file.")
    elif isinstance(source, pd.DataFrame):
        table = from_frame(source, with_index)
    else:
        table = from_array(source)
    if table.header:
        _drop_empty(table, [column for column in table.columns if not table.header[column]])
    if not table.columns:
        raise table.error("there are no cells with data")
    return table


def _empty(values: Values) -> Mask:
    if values.dtype.kind in "biuf":
        return np.asarray(pd.isna(values))
    if isinstance(values, pd.Categorical):
        empty = [not cells.text(cell) for cell in values.categories.tolist()]
        return np.array([*empty, True])[values.codes] if any(empty) else values.isna()
    texts = (
        cell.strip() if isinstance(cell, str) else cells.text(cell) for cell in values.tolist()
    )
    return ~np.fromiter(map(bool, texts), bool, len(values))


def _is_slow_to_search(values: Values) -> bool:
    return not (values.dtype.kind in "biuf" or isinstance(values, pd.Categorical))


def _blank_rows(table: Table) -> Mask:
    """Mark the blank rows. Cheap columns go first, and later ones check only rows still blank."""
    first, *rest = sorted(table.values.values(), key=_is_slow_to_search)
    blank = _empty(first)
    for values in rest:
        if not blank.any():
            break
        blank[blank] = _empty(values[blank])
    return blank


def _drop_empty(table: Table, columns: list[int]) -> None:
    for column in set(columns):
        if not table.cell(0, column) and _empty(table.values[column]).all():
            del table.values[column]


def _read_file(path: Path, as_text: Collection[str], options: dict[str, Any]) -> Table:
    if not path.exists():
        raise FileNotFoundError(f"No such file: {path}")
    if not path.is_file():
        raise ValueError(f"{path} is not a file. Pass a CSV file or an .xlsx workbook.")
    file = unpack(path, options)
    if unused := [name for name in options if name not in _OPTIONS[file.kind]]:
        raise ValueError(f"{file.name} is read as {file.kind}, where {unused[0]}= has no meaning.")
    if file.kind == "text":
        return read_text(file, as_text, **options)
    if file.kind == "Excel":
        return read_workbook(file, **options)
    return read_json(file, **options) if file.kind == "JSON" else read_parquet(file)
