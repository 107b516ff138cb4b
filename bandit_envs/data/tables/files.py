"""A path as a table: a text file or a workbook, if it is within the size limit."""

import csv
from collections.abc import Collection
from pathlib import Path

import clevercsv
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from bandit_envs.data.tables import cells
from bandit_envs.data.tables.header import HEAD, split_head
from bandit_envs.data.tables.table import Table, quoted
from bandit_envs.data.tables.text_files import read_text

MAX_TEXT_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 100_000_000

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_file(path: Path, as_text: Collection[str]) -> Table:
    if not path.exists():
        raise FileNotFoundError(f"No such file: {path}")
    if not path.is_file():
        raise ValueError(f"{path} is not a file. Pass a CSV file or an .xlsx workbook.")
    is_workbook = path.suffix.lower() in _WORKBOOKS
    size, limit = path.stat().st_size, MAX_WORKBOOK_BYTES if is_workbook else MAX_TEXT_BYTES
    if size > limit:
        raise ValueError(
            f"{path.name} is {size / 1e6:,.0f} MB, above the limit of {limit / 1e6:,.0f} MB for a "
            f"{'workbook' if is_workbook else 'text file'}. Keep only the rows and columns needed."
        )
    try:
        return _read_workbook(path) if is_workbook else read_text(path, as_text)
    except (CalamineError, csv.Error, clevercsv.Error, UnicodeError) as error:
        raise ValueError(f"{path.name} cannot be read as a table: {error}.") from error


def _read_workbook(path: Path) -> Table:
    """The first sheet that holds a table, and not just a cover note."""
    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = next((sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1), None)
        sheet = sheet or book.get_sheet_by_index(0, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False)

    def locate(record: int) -> str:
        return f"row {record + 1}"

    head = [[cells.text(cell) for cell in row] for row in rows[:HEAD]]
    header, start, notes = split_head(path.name, head, locate)
    if len(names) > 1:
        notes.append(f"used sheet {sheet.name!r} of {quoted(names, 4)}")
    frame = pd.DataFrame(rows[start:], index=range(start, len(rows)))
    return Table(path.name, frame, header, locate, notes=notes)
