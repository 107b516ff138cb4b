"""What one cell says: a name, a number in any locale's spelling, a yes or no, or nothing."""

import functools
import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

_YES = "true yes y t on clicked click wahr ja vrai oui verdadero verdadeiro vero sí si sim waar"
_NO = "false no n f off falsch nein faux non falso não onwaar nee"
YES_NO = dict.fromkeys([*_YES.split(), "истина", "да"], 1.0) | dict.fromkeys(
    [*_NO.split(), "ложь", "нет", "not clicked", "no click", "not_clicked", "no_click"], 0.0
)
#: What reports print where they have no figure.
DASHES = frozenset(["", "-", "--", "–", "—"])
#: What programs print where a number is missing. In a column of names these are names.
NOT_A_NUMBER = DASHES | {"nan", "na", "n/a", "#n/a", "null", "none", "?", "nat", "(not set)"}

_NUMBER_WITH = {
    mark: re.compile(
        rf"""[+-]? (?=[{mark}]?\d)
        ( \d*
        | (?!.*e) [1-9]\d{{0,2}} (?:[{other} '’]\d{{3}})+           # 1,234,567
        | (?!.*e) [1-9]\d? (?:[{other}]\d\d)+ [{other}]\d{{3}} )  # 12,34,567 in India
        ([{mark}]\d*)? (e[+-]?\d+)?""",
        re.VERBOSE | re.ASCII,
    )
    for mark, other in [(".", ","), (",", ".")]
}


def text(cell: Any) -> str:
    """A cell as a person would read it: no padding, one form of each accent, 3 for 3.0."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell).strip("\0").strip()
    if isinstance(cell, bytes):
        return text(cell.decode(errors="backslashreplace"))
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    return "" if pd.isna(cell) is True else str(cell)


def number(cell: str, mark: str) -> float:
    """The number in a cell whose decimal mark is ``mark``, or NaN. ``4.2%`` is 0.042."""
    if cell.isdecimal():
        return float(cell)
    cell = unicodedata.normalize("NFKC", cell).lower().replace("−", "-").strip(" $€£¥")
    digits = cell.removesuffix("%").rstrip()
    match = _NUMBER_WITH[mark].fullmatch(digits)
    if not match:
        return math.nan
    whole, fraction, exponent = match.groups("")
    value = float(re.sub(r"\D", "", whole) + fraction.replace(",", ".") + exponent)
    return (-value if digits[0] == "-" else value) / (1 if digits == cell else 100)


def typed_number(cell: Any) -> float:
    """A cell that is a number already, as in a workbook, or NaN."""
    if not isinstance(cell, int | float | Decimal | np.integer | np.floating):
        return math.nan
    return math.inf if isinstance(cell, int) and abs(cell) > 1e300 else float(cell)


def is_missing(cell: str) -> bool:
    return cell.casefold() in NOT_A_NUMBER


@functools.lru_cache(maxsize=1024)
def is_number(cell: str) -> bool:
    return not (math.isnan(number(cell, ".")) and math.isnan(number(cell, ",")))


def is_ambiguous(cell: str) -> bool:
    """Whether a cell, such as ``1.234``, is one number in London and another in Berlin."""
    return abs(number(cell, ".") - number(cell, ",")) > 0


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first cell, such as ``4,2`` or ``1,234.5``, that allows only one."""
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark in ".," if not math.isnan(number(cell, mark))]
            if len(marks) == 1:
                return marks[0]
    return None


@functools.lru_cache(maxsize=1024)
def bit(cell: str) -> float:
    """0 or 1 for any spelling of them, and NaN for everything else."""
    value = YES_NO.get(cell.casefold(), number(cell, decimal_mark([cell]) or "."))
    return value if value in (0, 1) else math.nan


def are_letters(texts: Collection[str]) -> bool:
    """Whether the cells are single letters that name things, and not just Y and N or T and F."""
    letters = {text.casefold() for text in texts}
    are_bits = letters <= {"y", "n"} or letters <= {"t", "f"}
    return not are_bits and all(len(letter) == 1 and letter.isalpha() for letter in letters)
