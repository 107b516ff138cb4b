"""Named columns of cells, which remember the line each came from and what was set aside."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_envs.data.asking import Choice, Question
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.limits import MAX_CELL_LENGTH
from bandit_envs.text import count, one_line

Mask = NDArray[np.bool_]
Codes = NDArray[np.integer]
Numbers = NDArray[Any]
#: The cells of a column: a NumPy array, or one of pandas' own, such as a Categorical.
Values: TypeAlias = Any

#: The number of rows by which a column is judged.
SAMPLE = 200
_BLOCK = 100_000  # rows


def quoted(texts: Iterable[str], limit: int = 12) -> str:
    """A list for a message, cut short if it is long."""
    texts = list(texts)
    shown = [repr(text if len(text) <= 60 else f"{text[:59]}…") for text in texts[:limit]]
    return ", ".join(shown) + (f" and {len(texts) - limit:,} more" if len(texts) > limit else "")


@dataclass
class Table:
    """A user's table. Columns go by their place, as names may be blank or repeated.

    Cells are interpreted once for each distinct value, not once for each row, which is what
    lets a forgiving reader keep up with ``pandas.read_csv``.
    """

    name: str
    #: Cells as they came, under the columns 0, 1, ... Never written to.
    values: dict[int, Values]
    #: The names of the columns, or None if there is no header.
    header: list[str] | None
    #: Each row's place in its source.
    places: pd.Index
    #: From such a place to "line 7" or "row 7".
    locate: Callable[[int], str]
    comma_separated: bool = False
    notes: list[str] = field(default_factory=list)
    #: For a workbook, the names of its sheets.
    sheets: Sequence[str] = ()
    #: The table before ``where=`` picked some of its rows.
    whole: "Table | None" = None
    #: What a column is in the source: "ad", once a click table is transposed.
    column_word: str = "column"
    #: Whether it came from a bare array, which holds nothing but its numbers.
    is_array: bool = False
    #: The columns that `dates.times_of` has read, so that it reads none twice.
    iso_times: dict[int, np.ndarray] = field(default_factory=dict)
    _distinct: dict[int, tuple[Codes, list[str]]] = field(default_factory=dict)
    _top: dict[int, list[str]] = field(default_factory=dict)
    _named: dict[names.Usual, list[int]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.places)

    @property
    def columns(self) -> list[int]:
        return list(self.values)

    def heading(self, column: int) -> str:
        return (self.header[column] if self.header else "") or f"column {column + 1}"

    def headings(self, columns: Iterable[int]) -> str:
        return quoted(map(self.heading, columns))

    def named(self, usual: names.Usual) -> list[int]:
        if usual not in self._named:
            self._named[usual] = usual.places(self._words)
        return [column for column in self._named[usual] if column in self.values]

    @cached_property
    def _words(self) -> list[str]:
        return [*map(names.words, self.header or [])]

    def cell(self, row: int, column: int) -> str:
        return cells.text(self.values[column][row])

    def is_numeric(self, column: int) -> bool:
        """Whether the cells came as numbers, with no text to interpret."""
        return self.values[column].dtype.kind in "biuf"

    def distinct(self, column: int) -> tuple[Codes, list[str]]:
        """Each row's place among a column's different texts, and those texts as they came."""
        if column not in self._distinct:
            self._distinct[column] = codes, texts = _distinct(self.values[column])
            if len(longest := max(texts, key=len)) > MAX_CELL_LENGTH:
                row = int((codes == texts.index(longest)).argmax())
                limit = f"a cell is above the limit of {MAX_CELL_LENGTH:,} characters"
                raise self.error_at(row, column, limit)
        return self._distinct[column]

    def blank(self, column: int) -> Mask:
        """The rows whose cell is empty or a dash."""
        if self.is_numeric(column):
            return np.asarray(pd.isna(self.values[column]))
        return self.test(column, cells.DASHES.__contains__)

    def test(self, column: int, holds: Callable[[str], bool]) -> Mask:
        """For each row, whether something holds of its text in a column."""
        codes, texts = self.distinct(column)
        answers = np.array([holds(text) for text in texts], bool)
        return np.full(len(codes), answers[0]) if len(set(answers)) == 1 else answers[codes]

    def top(self, column: int) -> list[str]:
        if column not in self._top:
            self._top[column] = [*map(cells.text, self.values[column][:SAMPLE].tolist())]
        return self._top[column]

    def sample(self, column: int) -> list[str]:
        """The different texts near the top of a column."""
        return list(dict.fromkeys(self.top(column)))

    def bits(self, column: int) -> NDArray[np.uint8]:
        """A column as 0 and 1, with 2 for each cell that is neither."""
        if self.is_numeric(column):
            values = self.numbers(column, narrow=True)
            if values.dtype == np.uint8:
                return values
            return np.where((values == 0) | (values == 1), values, 2).astype(np.uint8)
        codes, texts = self.distinct(column)
        return np.array([b if b >= 0 else 2 for b in map(cells.bit, texts)], np.uint8)[codes]

    def numbers(self, column: int, *, whole: bool = False, narrow: bool = False) -> Numbers:
        """A column as numbers, with NaN for each cell that is not one.

        ``narrow`` allows a byte a row where all are 0 or 1, which is faster to sort.
        """
        raw = self.values[column]
        if self.is_numeric(column):
            if not isinstance(raw, np.ndarray):
                return raw.to_numpy(float, na_value=np.nan)
            narrow = narrow and raw.dtype.kind != "f" and 0 <= np.bitwise_or.reduce(raw) <= 1
            return raw.astype(np.uint8 if narrow else float, copy=narrow)
        if raw.dtype != object or pd.api.types.infer_dtype(raw) in ("string", "empty"):
            codes, texts = self.distinct(column)
            values = self._parse(column, texts, whole)
            narrow = narrow and set(values) <= {0, 1}
            return values.astype(np.uint8 if narrow else float)[codes]
        # Workbooks mix numbers and text, and only the text has a decimal mark.
        codes, found = pd.factorize(raw, use_na_sentinel=False)
        numbers = np.array([cells.typed_number(cell) for cell in found])
        texts = [*map(cells.text, found[np.isnan(numbers)])]
        numbers[np.isnan(numbers)] = self._parse(column, texts, whole)
        return numbers[codes]

    def _parse(self, column: int, texts: list[str], whole: bool) -> Numbers:
        mark = cells.decimal_mark(texts) or self._settle_mark(column, texts, whole)
        return np.array(
            [cells.YES_NO.get(t.casefold(), cells.number(t, mark)) for t in texts], float
        )

    def _settle_mark(self, column: int, texts: list[str], whole: bool) -> str:
        """The decimal mark of a column that does not show it, from the rest of the table."""
        doubtful = [t for t in texts if ("." in t or "," in t) and cells.is_ambiguous(t)]
        if not doubtful:
            return "."
        seen, other = (".", ",") if "." in doubtful[0] else (",", ".")
        if whole:  # a count has no fraction, unless every number is padded, as in 12.000
            if any(map(str.isdigit, self._some_cells)) or not all(
                t.endswith("000") for t in doubtful
            ):
                return other
        elif seen == "." and self.comma_separated:
            return "."
        if mark := cells.decimal_mark(self._some_cells):
            return mark
        row = int(self.test(column, cells.is_ambiguous).argmax())
        cell = self.cell(row, column)
        raise self.error_at(
            row,
            column,
            f"{cell!r} may be {cells.number(cell, seen):g} or {cells.number(cell, other):g}, and "
            "nothing else in the table says which. Save the numbers with no thousands separator, "
            "and with more or fewer than three decimals",
        )

    @cached_property
    def _some_cells(self) -> list[str]:
        """Cells that show how the table writes its numbers."""
        return [
            text
            for column in self.columns[:SAMPLE]
            for text in self.sample(column)
            if not self.is_numeric(column) or text.isdigit()
        ]

    def counts_rows(self, column: int) -> bool:
        """Whether a column starts 0, 1, 2, ... or 1, 2, 3, ..., as an index does."""
        top = self.top(column)
        top = top[:-1] if len(top) > 3 and not top[-1].isdigit() else top  # a total row
        return len(top) >= 3 and any(
            top == [str(row + start) for row in range(len(top))] for start in (0, 1)
        )

    def holds_text(self, column: int) -> bool:
        """Whether a column starts with words: no number, and not just spellings of 0 and 1."""
        if self.is_numeric(column):
            return False
        texts = [t for t in self.sample(column) if not cells.is_missing(t)]
        if any(map(cells.is_number, texts)):
            return False
        return cells.are_letters(texts) or not all(cells.bit(text) >= 0 for text in texts)

    def set_aside(self, rows: Mask, noun: str, detail: str = "") -> None:
        """Drop rows, and say so in the report."""
        if rows.any():
            self.notes.append(f"set aside {count(int(rows.sum()), noun)} {detail}".rstrip())
            self.keep(~rows)

    def keep(self, rows: Mask) -> None:
        if not rows.any():
            raise self.error(f"no rows are left: {'; '.join(self.notes)}")
        self.values = {column: values[rows] for column, values in self.values.items()}
        self.places, self._distinct, self._top, self.iso_times = self.places[rows], {}, {}, {}

    def part(self, rows: Codes, name: str) -> "Table":
        """Some of the rows, as a table with a report of its own."""
        distinct: dict[int, tuple[Codes, list[str]]] = {}
        for column, (codes, texts) in self._distinct.items():
            own_codes, present = pd.factorize(codes[rows])
            distinct[column] = own_codes, [texts[code] for code in present.tolist()]
        return replace(
            self,
            name=name,
            values={column: values[rows] for column, values in self.values.items()},
            places=self.places[rows],
            notes=list(self.notes),
            _distinct=distinct,
            _top={},
            iso_times={},
        )

    def only(self, row: int) -> Mask:
        rows = np.zeros(len(self), bool)
        rows[row] = True
        return rows

    def require(self, good: Mask, column: int, expected: str) -> None:
        """Raise at the first row of a column that is not good."""
        if not good.all():
            row = int(good.argmin())
            missing = "an empty cell or NaN" if self.is_numeric(column) else "an empty cell"
            found = quoted([cell]) if (cell := self.cell(row, column)) else missing
            raise self.error_at(row, column, f"expected {expected}, found {found}")

    def error(self, message: str) -> ValueError:
        return ValueError(f"{self.name}: {message}.")

    def ask(
        self, question: str, choices: Sequence[Choice], for_advise: Sequence[Choice] = ()
    ) -> Question:
        return Question(f"{self.name}: {question}{':' if choices else '.'}", choices, for_advise)

    def error_at(self, row: int, column: int, message: str) -> ValueError:
        heading = f" ({self.header[column]!r})" if self.header and self.header[column] else ""
        line = self.locate(int(self.places[row]))
        place = f"{line}, {self.column_word} {column + 1}{heading}"
        return ValueError(f"{self.name}, {place}: {message}.")

    def report(self, found: str, used: Sequence[str]) -> str:
        """One line on what was read."""
        parts = [f"Read {self.name}: {count(len(self), 'row')}, {found}", *used, *self.notes]
        return one_line("; ".join(parts)) + "."


def _distinct(values: Values) -> tuple[Codes, list[str]]:
    places: dict[str, int] = {}

    def places_of(some: list[Any]) -> list[int]:
        return [places.setdefault(text, len(places)) for text in map(cells.text, some)]

    if len(values) <= SAMPLE:
        return np.array(places_of(values.tolist()), np.int16), list(places)
    # Blocks stay in the processor's cache, and their codes seldom need more than a byte.
    blocks = []
    for start in range(0, len(values), _BLOCK):
        codes, found = pd.factorize(values[start : start + _BLOCK])
        # pandas codes a missing cell as -1, which is the last place.
        recode = places_of([*found.tolist(), None] if codes.min() < 0 else found.tolist())
        blocks.append(np.array(recode, np.min_scalar_type(-len(places) - 1)).take(codes))
    return np.concatenate(blocks), list(places)
