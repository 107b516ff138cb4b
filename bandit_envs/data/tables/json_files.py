"""JSON, as programs and web services write a table."""

import json
import re
from collections import Counter
from itertools import chain, islice
from typing import Any

import pandas as pd

from bandit_envs.data.tables import names
from bandit_envs.data.tables.frames import from_frame
from bandit_envs.data.tables.limits import check_filled, check_shape
from bandit_envs.data.tables.table import Table, quoted
from bandit_envs.data.tables.unpacking import File


def read_json(file: File, encoding: str | None = None) -> Table:
    """Read a JSON file as a table.

    It may hold a list of records or rows (alone or under a key), one record on each line, or an
    object of columns.
    """
    with file.open() as stream:
        data = stream.read()
    try:
        text = data.decode(encoding or json.detect_encoding(data))
        # A line break is never inside a string, so these braces end and start whole records.
        found = json.loads("[" + re.sub(r"}([ \t\r]*\n\s*){", r"},\1{", text) + "]")
    except (ValueError, RecursionError, LookupError) as error:
        raise ValueError(f"{file.name} cannot be read as JSON: {error}.") from error
    return from_frame(_frame(file.name, found[0] if len(found) == 1 else found), True, file.name)


def _frame(name: str, found: Any) -> pd.DataFrame:
    """Cells keep their Python types, so that a long id never passes through a float."""
    if _is_list_of(dict, found):
        return _from_records(name, found)
    if _is_list_of(list, found):
        return _from_rows(name, found[0], found[1:])
    if isinstance(found, dict):
        if _is_list_of(list, found.get("data")):  # as pandas writes with orient="split"
            return _from_rows(name, found.get("columns"), found["data"])
        tables = [key for key, value in found.items() if _is_list_of(dict, value)]
        if len(tables) > 1:
            raise ValueError(f"{name} holds several tables, {quoted(tables)}. Keep only one.")
        if tables:
            return _from_records(name, found[tables[0]])
        parts = list(found.values())
        if _is_list_of(dict, parts) and any(key in names.FIGURE for key in islice(parts[0], 100)):
            return _from_records(name, parts).set_axis(list(found))  # a record for each variant
        if _is_list_of(dict, parts):  # a cell for each row of each column, as pandas writes
            _check(name, len(set().union(*parts)), len(parts), sum(map(len, parts)))
            frame = pd.DataFrame(found, dtype=object)
            return frame.reset_index(drop=True) if all(map(str.isdigit, frame.index)) else frame
        if _is_list_of(list, parts) and len(set(map(len, parts))) == 1:
            return pd.DataFrame(found, dtype=object)
    raise ValueError(f'{name} holds no list of records, as in [{{"variant": "A", ...}}, ...].')


def _from_rows(name: str, header: Any, rows: list[list[Any]]) -> pd.DataFrame:
    if not _is_list_of(str, header) or any(len(row) != len(header) for row in rows):
        raise ValueError(f"{name}: a list of rows needs a header, and rows as long as that.")
    return pd.DataFrame(rows, columns=header, dtype=object)


def _from_records(name: str, records: list[dict[str, Any]]) -> pd.DataFrame:
    if any(isinstance(value, dict) for record in records for value in record.values()):
        records = [_flat(record) for record in records]
    _check(name, len(records), len(set().union(*records)), sum(map(len, records)))
    return pd.DataFrame(records, dtype=object)


def _check(name: str, rows: int, columns: int, filled: int) -> None:
    check_shape(name, rows, columns)
    check_filled(name, rows * columns, filled)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Flatten a record. ``{"metrics": {"clicks": 5}}`` gives the column ``clicks``.

    If that name is ambiguous, the column is called ``metrics.clicks``.
    """
    flat = {key: value for key, value in record.items() if not isinstance(value, dict)}
    parts = {outer: inner for outer, inner in record.items() if outer not in flat}
    times = Counter(chain(flat, ["id", "name", "type", "value"], *parts.values()))
    for outer, inner in parts.items():
        flat |= {key if times[key] == 1 else f"{outer}.{key}": inner[key] for key in inner}
    return flat


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)
