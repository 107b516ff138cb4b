"""Whose file is whose, in a download from Canvas, Moodle or Blackboard."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from bandit_envs.grading.candidates import is_code
from bandit_envs.grading.uploads import Upload, is_archive

_LATE = r"(?P<late>(?:LATE|late)_)?"
_FILE = r"(?:(?P<number>\d{3,})_|(?=(?:text|link)\.html$))(?P<file>.+)"
#: doejane_LATE_1002_5002_agents-1.py, or doejane_1002_text.html for an answer typed in
_CANVAS = re.compile(rf"(?P<student>[^/]+?)_{_LATE}(?P<id>\d{{2,}})_{_FILE}")
#: team_12_1002_5002_agents.py. A group's name may end in a number, and a file's may start with one.
_CANVAS_TEAM = re.compile(rf"(?P<student>[^/]+?_(?P<team>\d+))_{_LATE}(?P<id>\d{{2,}})_{_FILE}")
#: LATE_anon_Ab3xZ_5002_agents.py
_CANVAS_ANONYMOUS = re.compile(rf"{_LATE}(?P<student>anon_(?P<id>[A-Za-z0-9]{{5}}))_{_FILE}")
_TEAM_WORD = re.compile(r"(team|group|gruppe|groupe|grupo|equipe|equipo)_\d+$", re.IGNORECASE)
#: Jane Doe_2001_assignsubmission_file/agents.py, with or without the folder
_MOODLE = re.compile(
    r"(?P<student>[^/]+?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?/?(?P<file>.+)"
)
#: Homework 1_jdoe_attempt_2026-03-02-10-15-00_agents.py, and the receipt ...-00.txt
_BLACKBOARD = re.compile(
    r"(?P<head>[^/]+)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
_RECEIPT = re.compile(r"^\W*\w+: *(?P<student>.*?) *\((?P<id>\S+)\)\s*$", re.MULTILINE)
_CANVAS_COUNTER = re.compile(r"-\d+(?=\.\w+$)")


@dataclass(frozen=True)
class Submission:
    student: str
    #: Under the names that the student gave them.
    files: tuple[Upload, ...]
    #: The student's id in the course system, if the download tells it.
    id: str = ""
    late: bool = False
    #: If the submission is one file in a shared folder, this is its name. The other files are its
    #: helpers.
    main_file: str | None = None


def from_download(uploads: Iterable[Upload]) -> tuple[list[Submission], list[Upload]]:
    """A submission for each student, and the files whose names no course system made."""
    canvas, moodle, blackboard = defaultdict(list), defaultdict(list), defaultdict(list)
    uploads, others = list(uploads), []
    read_canvas = _canvas_reader([str(upload.name) for upload in uploads])
    for upload in uploads:
        name = str(upload.name)
        if found := _MOODLE.fullmatch(name):
            moodle[found["id"]].append((found, upload))
        elif found := _BLACKBOARD.fullmatch(name):
            blackboard[found["head"]].append((found, upload))
        elif found := read_canvas(name):
            canvas[found["student"], found["id"]].append((found, upload))
        else:
            others.append(upload)
    submissions = [*map(_from_canvas, canvas.values()), *map(_from_moodle, moodle.values())]
    title = os.path.commonprefix(list(blackboard)).rpartition("_")[0]  # noqa: RUF071 (no paths)
    return submissions + [_from_blackboard(files, title) for files in blackboard.values()], others


def _canvas_reader(names: list[str]) -> Callable[[str], re.Match[str] | None]:
    """Return a function that splits a name from Canvas, given all the names of the download.

    Of three numbers in a row, the first is a group's if the name says so, or if it has under four
    digits and is shorter than all plain ids. Otherwise the third is part of the file's name.
    """
    plain = [
        found
        for name in names
        if (found := _CANVAS.fullmatch(name)) and not _CANVAS_TEAM.fullmatch(name)
    ]
    shortest = min([4, *(len(found["id"]) for found in plain)])

    def read(name: str) -> re.Match[str] | None:
        team = _CANVAS_TEAM.fullmatch(name)
        is_team = team and (len(team["team"]) < shortest or _TEAM_WORD.search(team["student"]))
        return _CANVAS_ANONYMOUS.fullmatch(name) or (team if is_team else _CANVAS.fullmatch(name))

    return read


Files = list[tuple[re.Match[str], Upload]]


def _renamed(upload: Upload, name: str) -> Upload:
    return replace(upload, name=PurePosixPath(name))


def _holds_code(name: str) -> bool:
    return is_code(name) or is_archive(name)


def _from_canvas(files: Files) -> Submission:
    """Make a submission from one student's Canvas files, with their original names restored.

    Canvas adds -1 to a name that the student has used before, so the latest upload gets the name
    without it. But task-1.py or day-1.csv may also be a real name. So a file keeps its numbered
    name too, unless it is code and would then be there twice.
    """
    files = sorted(files, key=lambda file: int(file[0]["number"] or 0))
    restored = {_CANVAS_COUNTER.sub("", found["file"]): upload for found, upload in files}
    by_name = {
        found["file"]: upload
        for found, upload in files
        if not (_holds_code(found["file"]) and upload in restored.values())
    } | restored
    first, is_late = files[0][0], any(found["late"] for found, _ in files)
    renamed = tuple(_renamed(upload, name) for name, upload in by_name.items())
    return Submission(first["student"], renamed, first["id"], is_late)


def _from_moodle(files: Files) -> Submission:
    renamed = tuple(_renamed(upload, found["file"]) for found, upload in files)
    return Submission(files[0][0]["student"], renamed, files[0][0]["id"])


def _from_blackboard(files: Files, title: str) -> Submission:
    """The last attempt with code counts. ``title`` is what all students' files start with."""
    head = files[0][0]["head"]
    student = username = head.removeprefix(f"{title}_")
    for receipt in (upload for found, upload in files if not found["file"]):
        with receipt.open() as file:
            named = _RECEIPT.search(file.read(1_000).decode(errors="replace"))
        if named and head.endswith(f"_{named['id']}"):
            student, username = named["student"] or named["id"], named["id"]
    attempts = [(_holds_code(found["file"]), found["time"]) for found, _ in files if found["file"]]
    last = max(attempts, default=(False, None))[1]
    work = (
        _renamed(up, found["file"])
        for found, up in files
        if found["file"] and found["time"] == last
    )
    return Submission(student, tuple(work), username)
