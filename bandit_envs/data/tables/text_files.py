"""CSV and its relatives, in any encoding and with any separator."""

import csv
import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import chardet
import clevercsv
import pandas as pd

from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.header import HEAD, Record, split_head, too_wide
from bandit_envs.data.tables.table import Table


def read_text(path: Path, as_text: Collection[str]) -> Table:
    """Read a text file. Columns named in ``as_text`` hold names, even if they look like numbers."""
    encoding = chardet.detect(
        path.read_bytes(),
        max_bytes=path.stat().st_size + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=["cp874", "tis-620", "cp1257", "cp1258"],  # they win over short cp1252
        prefer_superset=False,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise ValueError(f"{path.name} is not text. Pass a CSV file or an .xlsx workbook.")
    encoding = "utf-8" if encoding == "ascii" else encoding  # the same text, read faster

    def locate(record: int) -> str:
        """A quoted cell may span lines, so the line of a record is counted, when it is needed."""
        with path.open(encoding=encoding) as file:
            reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
            next(islice(reader, record, record), None)
            return f"line {reader.line_num + 1}"

    with path.open(encoding=encoding) as file:
        separator = _separator(list(islice(file, 60)))
        file.seek(0)
        records = csv.reader(file, delimiter=separator, skipinitialspace=True)
        head = [[cells.text(cell) for cell in record] for record in islice(records, HEAD)]
        line_ends = file.newlines
    header, start, notes = split_head(path.name, head, locate)
    width = max(map(len, [*head[start:], header or []]))
    header = header and header + [""] * (width - len(header))
    storage = _storage(head[start:], header or [""] * width, as_text)

    def parse() -> pd.DataFrame:
        with path.open(encoding=encoding) as file:
            # Only a path is read on all cores, but there pandas miscounts lines that end in CR.
            source = path if line_ends in ("\n", "\r\n") else file
            return _parse(source, encoding, separator, start, storage)

    try:
        frame = parse()
        # Whole numbers may go on as 999, 1.000, where the point could be either mark.
        if unsure := [column for column in storage.whole if frame[column].dtype.kind != "i"]:
            storage.as_text.update(dict.fromkeys(unsure, "category"))
            frame = parse()
    except pd.errors.ParserError as error:
        if wide := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise too_wide(path.name, locate(int(wide[1]) - 1), int(wide[2]), width) from error
        if unclosed := re.search(r"inside string starting at row (\d+)", str(error)):
            line = locate(int(unclosed[1]))
            raise ValueError(f"{path.name}, {line}: a quote is never closed.") from error
        raise ValueError(f"{path.name} cannot be read as a table: {error}") from error
    if not encoding.startswith("utf"):
        notes.append(f"text decoded as {encoding}")
    frame.index = pd.RangeIndex(start, start + len(frame))
    return Table(path.name, frame, header, locate, separator == ",", notes)


def _separator(lines: list[str]) -> str:
    sample = "".join(line for line in lines if line.strip()).replace("\0", "")[:50_000]
    choices = [mark for mark in ",;\t|" if mark in sample]
    if not choices and all(" " in line for line in sample.splitlines()):  # as numpy.savetxt writes
        choices = [" "]
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=choices) if sample and choices else None
    return (dialect and dialect.delimiter) or ","


@dataclass
class _Storage:
    """How pandas should keep each column. This is for speed alone.

    A column of few values is kept as categories of text, to be interpreted later. One of many
    plain numbers, such as revenue or an index, is left to the number parser of pandas.
    """

    width: int
    decimal: str
    #: The dtypes of the columns that stay text.
    as_text: dict[int, str]
    #: Figures that start as whole numbers.
    whole: list[int]


def _storage(head: Sequence[Record], header: Record, as_text: Collection[str]) -> _Storage:
    storage = _Storage(len(header), ".", dict.fromkeys(range(len(header)), "category"), [])
    if len(head) < HEAD // 2:
        return storage
    columns = [{r[c] for r in head if c < len(r)} - {""} for c in range(len(header))]
    marks = [cells.decimal_mark(sorted(texts)) for texts in columns]
    storage.decimal = max(".,", key=marks.count)
    fraction = re.compile(rf"-?(0|[1-9]\d*)([{storage.decimal}]\d+)?([eE][+-]?\d+)?")
    whole = re.compile(r"-?(0|[1-9]\d{0,14})")
    wanted = set(map(names.words, as_text))
    for column, texts in enumerate(columns):
        heading = header[column] or f"column {column + 1}"
        varied = len(texts) > 20
        if names.words(heading) in wanted or names.is_arm(heading) or heading in names.TEST:
            continue
        if marks[column] == storage.decimal and all(map(fraction.fullmatch, texts)):
            if varied or names.is_figure(heading):
                del storage.as_text[column]
        elif varied and all(map(whole.fullmatch, texts)):
            del storage.as_text[column]
            if not (any(header) and (not header[column] or heading in names.ROW_ID)):
                storage.whole.append(column)
        elif len(texts) > len(head) // 2:
            storage.as_text[column] = "object"
    return storage


def _parse(
    source: Path | TextIO, encoding: str, separator: str, start: int, storage: _Storage
) -> pd.DataFrame:
    columns = range(storage.width)
    empty_is_nan: dict[Any, list[str]] = {c: [""] for c in columns if c not in storage.as_text}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # Table reads mixed columns
        frame = pd.read_csv(
            source,
            encoding=encoding,
            compression=None,
            sep=separator,
            skiprows=start,
            names=columns,
            dtype=storage.as_text,
            decimal=storage.decimal,
            # Without a thousands mark, pandas 3.1 makes the categories 007 and 12.000 into 7 and
            # 12. With one it keeps them as text, so it gets a mark that no number holds.
            thousands="\x1f",
            keep_default_na=False,
            na_values=empty_is_nan,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    if any(d.categories.dtype.kind in "iuf" for d in frame.select_dtypes("category").dtypes):
        raise RuntimeError(f"pandas {pd.__version__} made numbers of text. Install pandas 3.1.")
    return frame
