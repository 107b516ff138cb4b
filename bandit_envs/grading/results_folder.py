"""The folder of a class's results. Each grade is on the disk as soon as it is known."""

from collections.abc import Iterable
from pathlib import Path

from bandit_envs.grading import reports
from bandit_envs.grading.assignment import Assignment
from bandit_envs.grading.gradebook import GRADEBOOK, Entry, Gradebook, plain_id
from bandit_envs.grading.grades import Grade
from bandit_envs.grading.rosters import UPLOAD, Roster

_UNFINISHED = "unfinished"


class ResultsFolder:
    def __init__(
        self,
        path: Path,
        assignment: Assignment,
        roster: Roster | None,
        update: bool,
        after_deadline: bool,
    ) -> None:
        self._roster, self._updates = roster, update
        self.path, self._assignment, self._after_deadline = path, assignment, after_deadline
        book = path / GRADEBOOK
        if update and _spare(book).exists():
            raise ValueError(
                f"{_spare(book)} was written while {book} was open. Keep the one with the right "
                f"grades as {GRADEBOOK}, and delete the other."
            )
        if update and (path / _UNFINISHED / GRADEBOOK).exists():
            raise ValueError(
                "A run with --overwrite stopped early. Run it again, or delete "
                f"{path / _UNFINISHED} to go on with the grades from before it."
            )
        self._book = Gradebook(assignment, book if update else None, self._id_of)
        #: Where grades go as they come. Results that are being replaced stay whole until the end.
        self.current = path / _UNFINISHED if book.exists() and not update else path
        self._grades: list[Grade] = []
        self._newcomers: list[str] = []
        self._spares: set[Path] = set()

    def outputs(self, students: Iterable[reports.Named]) -> list[Path]:
        """All the files that the results of these students may take up."""
        folders, students = {self.path, self.current}, list(students)
        own = [p for folder in folders for each in students for p in reports.paths_of(each, folder)]
        return [*own, *(folder / GRADEBOOK for folder in folders)]

    def require_one_each(self, students: Iterable[reports.Named]) -> None:
        """Raise an error if two submissions would replace the same earlier grade."""
        taken: dict[int, reports.Named] = {}
        for each in students:
            for row in self._book.rows_of(each)[:1]:
                if (other := taken.setdefault(row, each)) is not each:
                    name = f"{other.student} ({other.id})" if other.id else other.student
                    raise ValueError(f"There are two submissions of {name}. Pass only one of them.")

    def add(self, grade: Grade) -> float | None:
        """Save a grade. If it replaces an earlier one, return that."""
        self._grades.append(grade := self._book.under_known_name(grade))
        earlier = self._book.enter(grade)
        if self._updates and earlier is None:
            self._newcomers.append(grade.student)
        self._save(self.current / GRADEBOOK, self._book.sheet.to_bytes())
        reports.write_student(self.current, self._assignment, grade, self._after_deadline)
        return earlier

    def finish(self) -> list[str]:
        """Put the results in the place of any earlier ones, and return notes for the instructor."""
        if self.current != self.path:
            for grade in self._grades:
                reports.write_student(self.path, self._assignment, grade, self._after_deadline)
            self._save(self.path / GRADEBOOK, self._book.sheet.to_bytes())
            self._remove_unfinished()
        notes, upload = [], self.path / UPLOAD
        if self._newcomers:
            notes.append(f"Added as new students: {'; '.join(self._newcomers)}")
        if roster := self._roster:
            notes += roster.fill(self._book.entries(), self._assignment.title, self._feedback_of)
            notes.append(
                f"Import {self._save(upload, roster.sheet.to_bytes())} into the course system."
            )
        elif upload.exists():
            notes.append(f"{upload} is now out of date. Run this with --roster to write it again.")
        return notes

    def warnings(self) -> list[str]:
        return [
            f"{path.name} could not be replaced, so the new one is {_spare(path)}. If the old one "
            "is open in a spreadsheet, close it, and then rename the new one."
            for path in sorted(self._spares)
        ]

    def _save(self, path: Path, contents: bytes) -> Path:
        """Windows cannot replace a file that a spreadsheet has open, so then write beside it."""
        try:
            reports.write(path, contents)
        except PermissionError:
            reports.write(_spare(path), contents)
            self._spares.add(path)
            return _spare(path)
        if path in self._spares:
            self._spares.remove(path)
            _spare(path).unlink(missing_ok=True)
        return path

    def _id_of(self, name: str, own_id: str) -> str:
        student = self._roster and self._roster.find(name, own_id)
        return plain_id(student.id if student else own_id)

    def _feedback_of(self, entry: Entry) -> str:
        path = reports.paths_of(entry, self.path)[0]
        return path.read_text("utf-8", "replace") if path.is_file() else ""

    def _remove_unfinished(self) -> None:
        """Remove our own files there, and the folders that they leave empty."""
        folder, self.current = self.current, self.path
        own = [path for grade in self._grades for path in reports.paths_of(grade, folder)]
        for path in (*own, folder / GRADEBOOK):
            path.unlink()
        for path in sorted([folder, *folder.rglob("*")], reverse=True):  # contents come first
            if path.is_dir() and not path.is_symlink() and not any(path.iterdir()):
                path.rmdir()


def _spare(path: Path) -> Path:
    return path.with_stem(f"{path.stem}-new")
