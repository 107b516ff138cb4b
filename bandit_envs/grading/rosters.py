"""A course system's own list of the class, filled in so that the system can import it again.

Canvas and Blackboard export a gradebook, with a column for each assignment. Moodle gives a grading
worksheet for one assignment.
"""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from bandit_envs.data.asking import Question
from bandit_envs.data.tables.names import words
from bandit_envs.grading.gradebook import Entry, plain_id
from bandit_envs.grading.sheets import Sheet
from bandit_envs.text import for_spreadsheet

UPLOAD = "upload.csv"
_END = "End of the automatic feedback"

#: Quiz 1 (77)
_CANVAS_COLUMN = re.compile(r"(?P<title>.+) \(\d+\)", re.DOTALL)
#: Quiz 1 [Total Pts: 10 Score] |77. A calculated column says "up to 10", and takes no grades.
_BLACKBOARD_COLUMN = re.compile(r"(?P<title>.+) \[Total Pts: (?P<most>\d[^]]*?)( Score)?\] *\|\d+")
_NUMBER = re.compile(r"\d+([.,]\d+)?")
#: The other columns by which a student may have named their file or folder.
_OTHER_NAMES = ("SIS User ID", "SIS Login ID", "Student ID", "Email address")


@dataclass(frozen=True)
class Student:
    row: int
    #: As in the names of the downloaded files.
    id: str
    name: str
    #: The highest grade, as it is written.
    most: str
    #: Their group, where Moodle takes one submission for each.
    group: str = ""


@dataclass(frozen=True)
class Roster:
    sheet: Sheet
    students: list[Student]
    column: int
    feedback_column: int | None = None

    def fill(
        self, entries: Iterable[Entry], title: str, feedback_of: Callable[[Entry], str]
    ) -> list[str]:
        """Write the grades into the sheet, and return notes for the instructor."""
        entries_of = defaultdict(list)
        for entry in entries:
            for student in self._members(entry.student) or [self.find(entry.student, entry.id)]:
                entries_of[student].append(entry)
        notes, filled = defaultdict(list), 0
        for student in self.students:
            own, earlier = entries_of[student], self.sheet.get(student.row, self.column)
            if not own:
                notes["Handed in nothing, so left as they were"].append(student.name)
            elif len(own) > 1:
                notes["In the gradebook twice, so left as they were"].append(student.name)
            elif earlier.upper() == "EX":
                notes["Excused, so left as they were"].append(student.name)
            else:
                self._write_grade(student, own[0])
                # A spreadsheet may have dropped the zeros in front of the gradebook's id.
                feedback = feedback_of(own[0]) or feedback_of(own[0]._replace(id=student.id))
                self._write_feedback(student, title, feedback)
                filled += 1
                if _number(earlier) not in (
                    None,
                    _number(self.sheet.get(student.row, self.column)),
                ):
                    notes["Had another grade, which is replaced"].append(student.name)
                if not own[0].adds_up:
                    notes["Got their total, which is not the sum of their tasks"].append(
                        student.name
                    )
        for entry in entries_of[None]:
            name = entry.student if entry.id in entry.student else f"{entry.student} ({entry.id})"
            notes[f"Not on the roster, so not in {UPLOAD}"].append(name)
        heading = self.sheet.get(0, self.column)
        return [
            f"Filled in {filled:,} of {len(self.students):,} in the column {heading!r}.",
            *(f"{note}: {'; '.join(names)}" for note, names in notes.items()),
        ]

    def find(self, name: str, own_id: str) -> Student | None:
        """A download gives an id. Otherwise the work may be named by a login or a full name."""
        others = [n for n, heading in enumerate(self.sheet.row(0)) if heading in _OTHER_NAMES]
        wanted, found = plain_id(own_id or name), []
        for student in self.students:
            names = [] if own_id else [self.sheet.get(student.row, column) for column in others]
            is_named = not own_id and _in_any_order(name) == _in_any_order(student.name)
            if is_named or wanted in map(plain_id, [student.id, *names]):
                found.append(student)
        return found[0] if len(found) == 1 else None

    def _members(self, name: str) -> list[Student | None]:
        """Moodle names a group's work by the group, with a number that is no participant's."""
        return [each for each in self.students if each.group and words(each.group) == words(name)]

    def _write_grade(self, student: Student, entry: Entry) -> None:
        part = entry.total / entry.out_of if entry.out_of else 0
        grade = f"{part * float(student.most.replace(',', '.')):.2f}"
        self.sheet.set(
            student.row, self.column, grade.replace(".", ",") if "," in student.most else grade
        )

    def _write_feedback(self, student: Student, title: str, feedback: str) -> None:
        """Both systems show it as HTML. A comment that someone else wrote stays above it."""
        if self.feedback_column is not None and feedback:
            earlier = self.sheet.get(student.row, self.feedback_column)
            ours = rf"(?s)(<br ?/?>)?{re.escape(html.escape(title))}<br.*?>{_END}"
            comment = re.sub(ours, "", earlier).removeprefix("<br>")
            lines = [*filter(None, [comment]), *map(html.escape, feedback.splitlines()), _END]
            self.sheet.set(student.row, self.feedback_column, for_spreadsheet("<br>".join(lines)))


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _in_any_order(name: str) -> list[str]:
    """Canvas has "Doe, Jane" for Jane Doe, and macOS spells an accent as two characters."""
    return sorted(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold()))


def read_roster(path: Path, title: str, column: str | None) -> Roster:
    """Read a roster, and find the assignment's column: the one given, or the one of its title."""
    sheet = Sheet.read(path)
    headings = sheet.row(0)
    if {"Identifier", "Grade"} <= set(headings):
        roster = _from_moodle(sheet)
    elif {"ID", "Section"} <= set(headings) and headings[0] in ("Student", "LastName"):
        roster = _from_canvas(sheet, path, title, column)
    elif "Username" in headings:
        roster = _from_blackboard(sheet, path, title, column)
    else:
        raise ValueError(
            f"{path.name} is not a gradebook from Canvas or Blackboard, nor a grading worksheet "
            "from Moodle. Download it with the system set to English, and keep its headings."
        )
    if not roster.students:
        raise ValueError(f"{path.name} lists no student.")
    if not all(_NUMBER.fullmatch(s.most) and s.most.strip("0.,") for s in roster.students):
        raise ValueError(
            f"{path.name} gives no maximum for {sheet.get(0, roster.column)!r}. Give the "
            "assignment its points in the course system, show it as a score, and download the "
            "file again."
        )
    return roster


def _from_moodle(sheet: Sheet) -> Roster:
    students = [
        Student(
            row,
            number[0],
            _cell(sheet, row, "Full name") or number.string,
            _cell(sheet, row, "Maximum Grade", "Maximum grade"),
            _cell(sheet, row, "Group"),
        )
        for row in range(1, len(sheet.cells))
        if (number := re.search(r"\d+$", _cell(sheet, row, "Identifier")))
    ]
    return Roster(sheet, students, sheet.row(0).index("Grade"), _place(sheet, "Feedback comments"))


def _from_canvas(sheet: Sheet, path: Path, title: str, given: str | None) -> Roster:
    rows = range(1, len(sheet.cells))
    points = next((row for row in rows if "Points Possible" in sheet.get(row, 0)), len(sheet.cells))
    most = sheet.row(points) if points in rows else []
    column = _column(sheet, _CANVAS_COLUMN, path, title, given)
    students = [
        Student(row, _cell(sheet, row, "ID"), _name(sheet, row), "".join(most[column : column + 1]))
        for row in rows
        if _cell(sheet, row, "ID")
    ]
    return Roster(sheet, students, column)


def _from_blackboard(sheet: Sheet, path: Path, title: str, given: str | None) -> Roster:
    column = _column(sheet, _BLACKBOARD_COLUMN, path, title, given)
    most = _BLACKBOARD_COLUMN.sub(r"\g<most>", sheet.get(0, column))
    students = [
        Student(row, username, _name(sheet, row) or username, most)
        for row in range(1, len(sheet.cells))
        if (username := _cell(sheet, row, "Username"))
    ]
    # The columns for comments, if any, follow the grades that they belong to.
    following = sheet.row(0)[column + 1 : column + 5]
    places = [n for n, each in enumerate(following, column + 1) if each.startswith("Feedback to ")]
    return Roster(sheet, students, column, places[0] if places else None)


def _column(
    sheet: Sheet, pattern: re.Pattern[str], path: Path, title: str, given: str | None
) -> int:
    matches = {
        n: found for n, each in enumerate(sheet.row(0)) if (found := pattern.fullmatch(each))
    }
    if not matches:
        raise ValueError(
            f"{path.name} has no column for an assignment with points. Make the assignment in the "
            "course system, and download the file again."
        )
    wanted = words(title if given is None else given)
    named = [
        n for n, found in matches.items() if wanted in (words(found[0]), words(found["title"]))
    ]
    if len(named) == 1:
        return named[0]
    if len(matches) == 1 and given is None and not _holds_grades(sheet, only := min(matches)):
        return only
    raise Question(
        f"{path.name}: which column is for this assignment? Pass --column:",
        [{"column": matches[n][0]} for n in named or matches],
    )


def _holds_grades(sheet: Sheet, column: int) -> bool:
    rows = (row for row in range(len(sheet.cells)) if "Points Possible" not in sheet.get(row, 0))
    return any(_NUMBER.fullmatch(sheet.get(row, column)) for row in rows)


def _name(sheet: Sheet, row: int) -> str:
    parts = (
        _cell(sheet, row, "Student", "LastName", "Last Name"),
        _cell(sheet, row, "FirstName", "First Name"),
    )
    return ", ".join(filter(None, parts))


def _place(sheet: Sheet, *headings: str) -> int | None:
    return next((n for n, heading in enumerate(sheet.row(0)) if heading in headings), None)


def _cell(sheet: Sheet, row: int, *headings: str) -> str:
    column = _place(sheet, *headings)
    return "" if column is None else sheet.get(row, column)
