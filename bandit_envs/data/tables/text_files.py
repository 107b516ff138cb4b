"""CSV and its relatives, in any encoding and with any separator."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import clevercsv
import pandas as pd

from bandit_envs.data.options import Header
from bandit_envs.data.tables import cells
from bandit_envs.data.tables.encodings import encoding_of
from bandit_envs.data.tables.header import Record, split_head, take_head, too_wide
from bandit_envs.data.tables.limits import MAX_CELL_LENGTH, check_rows_fill, check_shape
from bandit_envs.data.tables.parsing import parse
from bandit_envs.data.tables.table import Table
from bandit_envs.data.tables.unpacking import File

_SEPARATORS = ",;\t|"
#: Lines such as numpy.savetxt writes. In any others, a space is part of a name.
_SPACED = re.compile(r"(?:[^,;\t|\n ]*+ [^,;\t|\n]*+\n?)+")
_SPELLED_OUT = {"tab": "\t", r"\t": "\t", "space": " ", r"\s+": " "}


def read_text(
    file: File,
    as_text: Collection[str],
    encoding: str | None = None,
    sep: str | None = None,
    header: Header = "auto",
) -> Table:
    codec = _encoding(file, encoding)
    try:
        table = _read(file, codec, sep, header, as_text)
    except UnicodeError as error:
        raise _not_text(file, encoding or codec) from error
    except csv.Error as error:
        raise ValueError(
            f"{file.name} has a cell above the limit of {MAX_CELL_LENGTH:,} characters, or a "
            "quote that is never closed."
        ) from error
    if encoding is None and not codec.startswith("utf"):
        table.notes.append(f"text decoded as {codec} (if names look wrong, pass encoding=)")
    return table


def holds_whole_lines(head: Sequence[Record]) -> bool:
    """Whether each row is one cell with separators in it, as when Excel expected another one."""
    if any(any(record[1:]) for record in head):
        return False
    lines = [record[0] for record in head if any(record)]
    split = [line for line in lines if set(line) & set(_SEPARATORS)]
    return len(split) > max(1, len(lines) / 2) and not all(map(cells.is_number, split))


def read_lines(name: str, lines: Sequence[str], header: Header) -> Table:
    file = File(name, "text", "\n".join(lines).encode())
    table = _read(file, "utf-8", None, header, (), may_split=False)
    table.notes.append("split each quoted line into its cells")
    return table


def _encoding(file: File, given: str | None) -> str:
    if not (encoding := given):
        with file.open() as stream:
            encoding = encoding_of(stream.read())
    if encoding is None:
        raise _not_text(file, "any usual encoding")
    try:
        "text".encode(encoding)
    except (LookupError, TypeError) as error:
        raise ValueError(f'encoding= must be a name such as "cp1252", not {given!r}.') from error
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name in ("ascii", "utf-8") else name


def _not_text(file: File, encoding: str) -> ValueError:
    return ValueError(
        f"{file.name} is not text in {encoding}. Pass the right encoding=, or if it is a file of "
        "another kind, give it its ending: .xlsx, .json, .parquet, .gz or .zip."
    )


def _separator(text: TextIO, given: str | None) -> str:
    if given is None:
        sample = "".join(islice(filter(str.strip, text), 40))[:20_000].replace("\0", "")
        choices = " " if _SPACED.fullmatch(sample) else _SEPARATORS
        dialect = clevercsv.Sniffer().sniff(sample, delimiters=choices)
        return (dialect and dialect.delimiter) or ","  # a file of one column has none
    separator = _SPELLED_OUT.get(given, given)
    if not (isinstance(separator, str) and re.fullmatch(r"[\t !#-~]", separator)):
        raise ValueError(f'sep= must be one character, such as ";", or "tab", not {given!r}.')
    return separator


def _read(
    file: File,
    encoding: str,
    sep: str | None,
    header: Header,
    as_text: Collection[str],
    may_split: bool = True,
) -> Table:
    def open_text() -> io.TextIOWrapper:
        return io.TextIOWrapper(file.open(), encoding)

    def records(text: TextIO) -> Any:
        text.seek(0)
        return csv.reader(text, delimiter=separator, skipinitialspace=True)

    def locate(record: int) -> str:
        """A quoted cell may span lines, so the line of a record is counted, when it is needed."""
        with open_text() as text:
            reader = records(text)
            try:
                next(islice(reader, record, record), None)
            except csv.Error:  # a very long cell lies above it
                return f"row {record + 1}"
            return f"line {reader.line_num + 1}"

    with open_text() as text:
        separator = _separator(text, sep)
        head = take_head(file.name, records(text))
        if may_split and sep is None and holds_whole_lines(head):
            return read_lines(file.name, [separator.join(r) for r in records(text)], header)
        headings, start, notes = split_head(file.name, head, locate, header)
        width = max(map(len, [*head[start:], headings or []]))
        headings = headings and headings + [""] * (width - len(headings))
        with file.open() as stream:
            check_rows_fill(file.name, stream, width)

        # pandas reads only a path on all cores, and finds the lines there by their LF.
        by_path = isinstance(file.contents, Path) and text.newlines in ("\n", "\r\n")
        text.seek(0)
        try:
            values = parse(
                file.contents if by_path else text,
                head[start:],
                headings or [""] * width,
                as_text,
                start=start,
                sep=separator,
                encoding=encoding,
            )
        except pd.errors.ParserError as error:
            text.seek(0)
            _refuse_bad_record(file.name, text, separator, start, width)
            raise ValueError(f"{file.name} cannot be read as a table: {error}") from error
    check_shape(file.name, len(values[0]), width)
    places = pd.RangeIndex(start, start + len(values[0]))
    return Table(file.name, values, headings, places, locate, separator == ",", notes)


def _refuse_bad_record(name: str, text: TextIO, separator: str, start: int, width: int) -> None:
    """Find the record at which pandas gave up: one that is too wide, or has an open quote."""
    # A quote that is never closed takes in all that follows it, and so this last line too.
    reader = csv.reader(chain(text, ["end"]), delimiter=separator, skipinitialspace=True)
    record, line, next_line = ["end"], 1, 1
    try:
        for place, record in enumerate(reader):
            line, next_line = next_line, reader.line_num + 1
            if place >= start and len(record) > width:
                raise too_wide(name, f"line {line}", len(record), width)
    except csv.Error as error:
        raise ValueError(
            f"{name}, line {next_line}: a quote is never closed, or a cell is above the limit of "
            f"{MAX_CELL_LENGTH:,} characters."
        ) from error
    if record != ["end"]:
        raise ValueError(f"{name}, line {line}: a quote is never closed.")
