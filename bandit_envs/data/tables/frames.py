"""Tables that come with their columns named and typed: DataFrames, arrays and Parquet files."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.data.tables import cells
from bandit_envs.data.tables.limits import check_shape
from bandit_envs.data.tables.table import Table, Values
from bandit_envs.data.tables.unpacking import File


def from_frame(frame: pd.DataFrame, with_index: bool, name: str = "a DataFrame") -> Table:
    """Make a table of a DataFrame. ``with_index`` keeps an index that is named or holds text."""
    check_shape(name, *frame.shape)
    index = frame.index
    numbered = [*map(cells.text, frame.columns)] == [*map(str, range(frame.shape[1]))]
    if with_index and (any(index.names) or index.inferred_type == "string"):
        levels = [level or "" for level in index.names]
        frame, numbered = frame.reset_index(names=levels, allow_duplicates=True), False
    # pandas.read_csv calls a column with no name "Unnamed: 0".
    header = [re.sub(r"^Unnamed: \d+$", "", cells.text(heading)) for heading in frame.columns]

    def locate(row: int) -> str:
        if name == "a DataFrame":
            return f"row {row + 1} (index {cells.text(index[row])})"
        return f"row {row + 1}"

    values = {place: _plain(column) for place, column in columns_of(frame).items()}
    return Table(name, values, None if numbered else header, pd.RangeIndex(len(frame)), locate)


def from_array(source: Any) -> Table:
    # NumPy would turn the numbers of a list that also holds names into text.
    array = np.asarray(source, dtype=object if isinstance(source, Sequence) else None)
    if array.ndim != 2:
        raise ValueError(
            "data must be a path, a DataFrame, or a 2-D array with rows of equal length, not "
            f"a {type(source).__name__} of shape {array.shape}."
        )
    check_shape("an array", *array.shape)
    table = from_frame(pd.DataFrame(array, copy=False).infer_objects(), False, "an array")
    table.is_array = True
    return table


def columns_of(frame: pd.DataFrame) -> dict[int, Values]:
    """Each column's cells, under its place. Nothing is copied."""
    values: dict[int, Values] = {}
    for place, (_, column) in enumerate(frame.items()):
        is_numpy = isinstance(column.dtype, np.dtype) and column.dtype.kind not in "Mm"
        values[place] = column.to_numpy() if is_numpy else column.array
    return values


def read_parquet(file: File) -> Table:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise ValueError(
            f"{file.name} is a Parquet file, which needs the parquet extra, "
            "bandit-envs[parquet]. Run: pip install pyarrow"
        ) from error
    with file.open() as stream:
        try:
            parquet = pyarrow.parquet.ParquetFile(stream)
            check_shape(file.name, parquet.metadata.num_rows, parquet.metadata.num_columns)
            frame = parquet.read().to_pandas(strings_to_categorical=True)
        except Exception as error:  # damage shows as anything from a KeyError to an OSError
            raise ValueError(f"{file.name} cannot be read as Parquet: {error}") from error
    return from_frame(frame, True, file.name)


def _plain(values: Values) -> Values:
    """Convert the cells that are lists or dicts to text."""
    if values.dtype != object or not pd.api.types.infer_dtype(values).startswith(("mixed", "unk")):
        return values
    return np.array([c if pd.api.types.is_scalar(c) else str(c) for c in values], object)
