"""A sheet of an Excel or OpenDocument workbook."""

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bandit_envs.data.options import Header
from bandit_envs.data.tables import cells
from bandit_envs.data.tables.header import split_head, take_head
from bandit_envs.data.tables.table import Table, quoted
from bandit_envs.data.tables.text_files import holds_whole_lines, read_lines
from bandit_envs.data.tables.unpacking import File, pick


def read_workbook(file: File, sheet: str | int | None = None, header: Header = "auto") -> Table:
    try:
        with file.open() as stream, CalamineWorkbook.from_filelike(stream) as book:
            (found, tables), names = _sheet(file.name, book, sheet), book.sheet_names
            rows = found.to_python(skip_empty_area=False, preserve_errors=True)
    except CalamineError as error:
        raise ValueError(f"{file.name} cannot be read as a workbook: {error}.") from error

    # An error such as #REF! is not a blank, which could be read as no clicks.
    rows = [[c.value if isinstance(c, CellError) else c for c in row] for row in rows]

    def locate(record: int) -> str:
        return f"row {record + 1}"

    head = take_head(file.name, rows)
    if holds_whole_lines(head):
        return read_lines(file.name, [cells.text(row[0]) for row in rows], header)
    headings, start, notes = split_head(file.name, head, locate, header)
    if len(names) > 1:
        notes.append(f"used sheet {found.name!r} of {quoted(names, 4)} (sheet= picks another)")
    values = dict(enumerate(np.array(rows[start:], object).T))
    return Table(
        file.name,
        values,
        headings,
        pd.RangeIndex(start, len(rows)),
        locate,
        notes=notes,
        sheets=tables,
    )


def _sheet(
    name: str, book: CalamineWorkbook, given: str | int | None
) -> tuple[CalamineSheet, list[str]]:
    """The sheet given, or the first visible one that holds a table and not just a cover note.

    With it come its own name and those of the later sheets, which may hold more tables.
    """
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if given is not None:
        names = [pick(name, [each.name for each in sheets], given)]
    if not names:
        raise ValueError(f"{name} shows no sheet. Pass sheet= to read a hidden one.")
    for place, each in enumerate(names):
        sheet = book.get_sheet_by_name(each, load_merged_cells=False)
        if len(names) == 1 or (sheet.height > 1 and sheet.width > 1):
            return sheet, names[place:]
    return book.get_sheet_by_name(names[0], load_merged_cells=False), names
