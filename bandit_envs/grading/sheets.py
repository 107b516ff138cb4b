"""A CSV file whose cells can be changed, while every other byte stays as it was."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bandit_envs.data.tables.encodings import encoding_of

_QUOTED = r'"(?:[^"]|"")*"'


@dataclass
class Sheet:
    #: Each cell as it is written, with any quotes.
    cells: list[list[str]]
    line_ends: list[str]
    separator: str = ","
    encoding: str = "utf-8-sig"  # Excel needs the mark at the start, for accents

    @classmethod
    def read(cls, path: Path) -> Self:
        data = path.read_bytes()
        if not (encoding := encoding_of(data)) or data.startswith(b"PK\x03\x04"):
            raise ValueError(f"{path.name} is not a CSV file. Save or download it as one.")
        text = data.decode(encoding, errors="replace")
        separator = max(",;\t", key=re.sub(_QUOTED, "", text.lstrip().partition("\n")[0]).count)
        sheet = cls([], [], separator, encoding)
        cell = re.compile(rf"({_QUOTED}|[^{separator}\r\n]*)({separator}|\r\n|\r|\n|\Z)")
        row: list[str] = []
        for found in cell.finditer(text):
            row.append(found[1])
            if found[2] != separator and (row != [""] or found[2]):
                sheet.cells.append(row)
                sheet.line_ends.append(found[2])
                row = []
        if not sheet.cells:
            raise ValueError(f"{path.name} is empty.")
        return sheet

    def row(self, row: int) -> list[str]:
        return [self.get(row, column) for column in range(len(self.cells[row]))]

    def get(self, row: int, column: int) -> str:
        cell = self.cells[row][column] if column < len(self.cells[row]) else ""
        return (cell[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, cell) else cell).strip()

    def set(self, row: int, column: int, text: str) -> None:
        cells = self.cells[row]
        cells += [""] * (column + 1 - len(cells))
        needs_quotes = cells[column].startswith('"') or re.search(rf'["{self.separator}\r\n]', text)
        cells[column] = '"{}"'.format(text.replace('"', '""')) if needs_quotes else text

    def insert(self, row: int, texts: list[str]) -> None:
        line_end = next(filter(None, self.line_ends), "\r\n")
        self.line_ends = [end or line_end for end in self.line_ends]
        self.cells.insert(row, [])
        self.line_ends.insert(row, line_end)
        for column, text in enumerate(texts):
            self.set(row, column, text)

    def to_bytes(self) -> bytes:
        lines = zip(map(self.separator.join, self.cells), self.line_ends, strict=True)
        return "".join(map("".join, lines)).encode(self.encoding, errors="xmlcharrefreplace")
