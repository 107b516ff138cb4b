"""``gradebook.csv``: a row for each student, and a column for each task."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bandit_envs.grading.assignment import Assignment
from bandit_envs.grading.grades import Grade
from bandit_envs.grading.reports import Named
from bandit_envs.grading.sheets import Sheet
from bandit_envs.text import for_spreadsheet

GRADEBOOK = "gradebook.csv"


class Entry(NamedTuple):
    student: str
    id: str
    total: float
    out_of: float
    #: Whether the total is still the sum of the tasks' points.
    adds_up: bool


def plain_id(text: str) -> str:
    """An id without what a spreadsheet drops from it, which is any zeros in front of a number."""
    return text.lstrip("0") or text if text.isdecimal() else text.casefold()


class Gradebook:
    def __init__(
        self, assignment: Assignment, earlier: Path | None, id_of: Callable[[str, str], str]
    ) -> None:
        """Start a new gradebook, or go on with an earlier one. What was typed into that stays.

        ``id_of`` gives the course system's id for a student's name and id, or "" if it is unknown.
        """
        self._id_of = id_of
        tasks = [for_spreadsheet(task.rules.name) for task in assignment.tasks]
        headings = ["student", "id", "late", *tasks, "total", "out of"]
        self._assignment, self.sheet = assignment, Sheet.read(earlier) if earlier else Sheet([], [])
        if not earlier:
            self.sheet.insert(0, headings)
        found, self._columns = self.sheet.row(0), list[int]()
        for heading in headings:  # a task may be called "total"
            places = [
                n for n, each in enumerate(found) if each == heading and n not in self._columns
            ]
            if not places:
                raise ValueError(
                    f"{earlier} has no column {heading!r}, so it is not this assignment's "
                    "gradebook. Name another folder with --out, or use --overwrite."
                )
            self._columns.append(places[0])
        self._names = [self._name_in(row) for row in range(1, len(self.sheet.cells))]
        self._earlier_ids = {name: id_of(*name) for name in self._names}
        list(self.entries())  # a number that cannot be read should stop us now, and not at the end

    def under_known_name(self, grade: Grade) -> Grade:
        """Work that is named by a login gets the name and id of that student's earlier row."""
        rows = [] if grade.id else self.rows_of(grade)
        student, own_id = self._names[rows[0] - 1] if rows else (grade.student, grade.id)
        return replace(grade, student=student, id=own_id)

    def rows_of(self, who: Named) -> list[int]:
        name = who.student.strip(), who.id
        own_id = self._id_of(*name)
        return [row for row, each in enumerate(self._names, 1) if each == name] or [
            row  # the name may have changed since the earlier grading, but the id has not
            for row, each in enumerate(self._names, 1)
            if own_id and self._earlier_ids.get(each) == own_id
        ]

    def enter(self, grade: Grade) -> float | None:
        """Write a student's row. If they had one, return the total that it held."""
        name, earlier = (grade.student.strip(), grade.id), None
        if rows := self.rows_of(grade):
            row, earlier = rows[0], self._number(rows[0], self._columns[-2])
        else:
            row = 1 + sum(each < name for each in self._names)
            self.sheet.insert(row, [""] * len(self.sheet.cells[0]))
            self._names.insert(row - 1, name)
        self._names[row - 1] = name
        points = [*(task.points for task in grade.tasks), grade.points, self._assignment.points]
        mark = "," if self.sheet.separator == ";" else "."  # as the spreadsheet that saved it
        texts = [*map(for_spreadsheet, name), "late" if grade.late else ""]
        texts += [f"{value:g}".replace(".", mark) for value in points]
        for column, text in zip(self._columns, texts, strict=True):
            self.sheet.set(row, column, text)
        return earlier

    def entries(self) -> Iterator[Entry]:
        for row, name in enumerate(self._names, 1):
            *tasks, total, out_of = (self._number(row, column) for column in self._columns[3:])
            if any(name) and total is not None:
                adds_up = abs(sum(filter(None, tasks)) - total) < 0.01
                yield Entry(*name, total, out_of or self._assignment.points, adds_up)

    def _name_in(self, row: int) -> tuple[str, str]:
        student, own_id = (self.sheet.get(row, column) for column in self._columns[:2])
        return _as_typed(student), _as_typed(own_id)

    def _number(self, row: int, column: int) -> float | None:
        text = self.sheet.get(row, column)
        try:
            return float(text.replace(",", ".")) if text else None
        except ValueError:
            raise ValueError(f"{GRADEBOOK}, row {row + 1}: {text!r} is no number.") from None


def _as_typed(text: str) -> str:
    """Undo `for_spreadsheet`."""
    return text[1:] if text and for_spreadsheet(text[1:]) == text else text
