"""Finding the submissions among the paths given."""

import os
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from bandit_envs.grading import uploads
from bandit_envs.grading.candidates import is_code, named_in, names_in
from bandit_envs.grading.downloads import Submission, from_download
from bandit_envs.grading.uploads import Upload

_START = 100_000  # the bytes of a script in which to look for its imports


def find_submissions(
    paths: Iterable[str | Path], ignore: Iterable[Path] = (), passed_over: list[str] | None = None
) -> list[Submission]:
    """The students in a course system's download, as a folder or a zip.

    In any other folder, each script, notebook, archive and subfolder is a student, and so is each
    file given. The names of the other files are added to ``passed_over``.
    """
    given = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100
    found: list[tuple[Path, Upload]] = []
    if len(given) == 1 and given[0].is_file() and (owner := _owner(given[0])):
        return [owner]
    for path in given:
        if not path.exists():
            raise FileNotFoundError(f"There is no submission {path}.")
        found += _contents(path, [each.resolve() for each in ignore], is_alone=len(given) == 1)

    submissions, others = from_download(upload for _, upload in found)
    unclaimed = set(map(id, others))
    entries: dict[Path, list[Upload]] = defaultdict(list)
    for folder, upload in found:
        if id(upload) in unclaimed and not upload.name.parts[0].startswith((".", "__")):
            entries[folder / upload.name.parts[0]].append(upload)
    for path, files in list(entries.items()):  # a folder or a zip among them may be a download
        if students := from_download(_one_level_down(files))[0]:
            submissions += students
            del entries[path]
    work = {path: files for path, files in entries.items() if path in given or _is_work(files)}
    if passed_over is not None:
        passed_over += [path.name for path in entries if path not in work]
    submissions += _plain_submissions(work)
    if not submissions:
        raise ValueError("There are no submissions: give .py files, a folder of them, or a zip.")
    return submissions


def one_submission(path: Path) -> Submission:
    """A file or a folder that is all one student's."""
    files = uploads.in_folder(path) if path.is_dir() else [uploads.on_disk(path)]
    return Submission(uploads.without_ending(path.name), tuple(files))


def _owner(file: Path) -> Submission | None:
    """If a file is from a download, all the work of its student, which may lie beside it."""
    if not from_download([uploads.on_disk(file)])[0]:
        return None
    beside = (uploads.on_disk(path) for path in file.parent.iterdir() if path.is_file())
    students = from_download(beside)[0]
    return next((each for each in students if file in [own.path for own in each.files]), None)


def _contents(path: Path, ignore: list[Path], is_alone: bool) -> list[tuple[Path, Upload]]:
    """Each file under a path, with the folder to which its name is relative."""
    if student_folder := _moodle_folder(path):
        files = uploads.in_folder(student_folder)
        return [
            (student_folder.parent, replace(each, name=student_folder.name / each.name))
            for each in files
        ]
    if path.is_dir():
        inside = [
            each.relative_to(path.resolve())
            for each in ignore
            if each.is_relative_to(path.resolve())
        ]
        files = [
            upload
            for upload in uploads.in_folder(path)
            if not any(
                each.parts and upload.name.is_relative_to(each.as_posix()) for each in inside
            )
        ]
        return [(path, upload) for upload in files]
    itself = uploads.on_disk(path)
    if is_alone and path.suffix.lower() == ".zip" and not from_download([itself])[0]:
        if not (files := _one_level_down([itself])):
            raise ValueError(f"{path.name} is empty, or cannot be unpacked.")
        if not _use_each_other(files):
            return [(path, upload) for upload in files]
    return [(path.parent, itself)]


def _moodle_folder(path: Path) -> Path | None:
    """One student's folder from Moodle, if the path is that or a file in it."""
    folder = path if path.is_dir() else path.parent
    return folder if "_assignsubmission_" in folder.name else None


def _one_level_down(files: list[Upload]) -> list[Upload]:
    """List the contents of a folder or a zip, without the outer folder that zipping adds."""
    if len(files[0].name.parts) > 1:
        inner = _without_top_folder(files)
    elif files[0].name.suffix.lower() == ".zip":
        try:
            inner = uploads.in_zip(files[0].as_zip())
        except (zipfile.BadZipFile, OSError, RuntimeError, ValueError):
            return []
    else:
        return []
    is_wrapped = (
        len({upload.name.parts[0] for upload in inner}) == 1 and len(inner[0].name.parts) > 1
    )
    return _without_top_folder(inner) if is_wrapped and not from_download(inner)[0] else inner


def _without_top_folder(files: list[Upload]) -> list[Upload]:
    return [replace(upload, name=PurePosixPath(*upload.name.parts[1:])) for upload in files]


def _use_each_other(files: list[Upload]) -> bool:
    """Whether a script imports or opens another of the files, which makes them one student's."""
    names = {str(upload.name) for upload in files}
    for upload in files:
        if len(upload.name.parts) == 1 and upload.name.suffix == ".py":
            with upload.open() as file:
                text = file.read(_START).decode(errors="replace")
            if (names - {str(upload.name)}).intersection(names_in(text)):
                return True
    return False


def _is_work(files: list[Upload]) -> bool:
    """Whether this is a folder, code or an archive. ``agents.py.txt`` counts, to get feedback."""
    name = files[0].name
    has_code = any(is_code(f"file{ending}") for ending in name.suffixes)
    return len(name.parts) > 1 or has_code or uploads.is_archive(name.name)


def _plain_submissions(work: dict[Path, list[Upload]]) -> list[Submission]:
    def short(path: Path) -> str:
        is_folder = len(work[path][0].name.parts) > 1
        return path.name if is_folder else uploads.without_ending(path.name)

    uses = Counter(short(path).casefold() for path in work)
    common = os.path.commonpath(list(work)) if work else ""
    submissions = []
    for path, files in work.items():
        name = (
            short(path)
            if uses[short(path).casefold()] == 1
            else path.relative_to(common).as_posix()
        )
        main_file = None
        if len(files[0].name.parts) > 1:
            files = _without_top_folder(files)
        elif path.is_file() and is_code(path.name):
            beside = [(each, each.relative_to(path.parent).as_posix()) for each in named_in(path)]
            files, main_file = [*files, *(uploads.on_disk(*each) for each in beside)], path.name
        submissions.append(Submission(name, tuple(files), main_file=main_file))
    return submissions
