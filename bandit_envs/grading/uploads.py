"""Files as they were handed in, on the disk or in an archive, and copying them out safely."""

import functools
import lzma
import os
import re
import shutil
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

#: The limits on one student's unpacked work, without any virtual environment in it.
MOST_BYTES, MOST_FILES = 200_000_000, 5_000

_MOST_TAR_BYTES = 10 * MOST_BYTES  # to pass over even unwanted files, a tar must be unpacked
_DEEPEST = 3  # archives within archives
_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar(-\d+)?\.(gz|bz2|xz))$", re.IGNORECASE)
_LIBRARY_FOLDERS = {"site-packages", "dist-packages", "node_modules", "__MACOSX", "__pycache__"}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_ENVIRONMENT_FOLDERS = {
    "bin",
    "Scripts",
    "lib",
    "Lib",
    "lib64",
    "Library",
    "DLLs",
    "include",
    "Include",
    "share",
    "pkgs",
    "conda-meta",
}
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)


class Refused(Exception):
    """A student's work is too large. The message is for them."""


@dataclass(frozen=True)
class Upload:
    name: PurePosixPath  # within the folder or archive
    size: int
    open: Callable[[], IO[bytes]]
    path: Path | None = None  # if it is on the disk

    def as_zip(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(self.path or self.open())


def is_archive(name: str) -> bool:
    return bool(_ARCHIVE.search(name))


def without_ending(name: str) -> str:
    return _ARCHIVE.sub("", name) if is_archive(name) else PurePosixPath(name).stem


def on_disk(path: Path, name: str | None = None) -> Upload:
    size = path.stat().st_size
    return Upload(PurePosixPath(name or path.name), size, lambda: path.open("rb"), path)


def in_folder(folder: Path) -> list[Upload]:
    found = []
    for parent, folders, files in os.walk(folder):
        is_environment = not _ENVIRONMENT_MARKS.isdisjoint([*files, *folders])
        unwanted = _ENVIRONMENT_FOLDERS if is_environment else ()
        folders[:] = sorted(name for name in folders if _is_wanted(name) and name not in unwanted)
        for path in (Path(parent, name) for name in sorted(files)):
            if path.is_file() and not path.is_symlink():
                found.append(on_disk(path, path.relative_to(folder).as_posix()))
    return _work_among(found)


def in_zip(archive: zipfile.ZipFile) -> list[Upload]:
    """A zip's files. A code page may have spelled two names the same, so a repeat gets a number."""
    uploads, times = [], Counter[PurePosixPath]()
    for entry in archive.infolist():
        if not entry.filename.endswith(("/", "\\")):
            times[name := _inside(_zip_name(entry))] += 1
            if times[name] > 1 and name.parts:
                name = name.with_stem(f"{name.stem} ({times[name]})")
            uploads.append(Upload(name, entry.file_size, functools.partial(archive.open, entry)))
    return _work_among(uploads)


def plain_name(name: str) -> str:
    """A name that any file system takes, in any locale."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name)[-120:]
    try:
        os.fsencode(name)
    except UnicodeError:
        return name.encode("ascii", "xmlcharrefreplace").decode()[-120:]
    return name


class Unpacking:
    """Copies one student's work into a folder, and unpacks its archives, within the limits."""

    def __init__(self) -> None:
        self._bytes = self._files = 0
        #: A message for each file that is damaged. The rest of the work may not need it.
        self.faults: list[str] = []

    def copy(self, uploads: Iterable[Upload], folder: Path, depth: int = 0) -> None:
        uploads = list(uploads)
        self._files += len(uploads)
        self._bytes += sum(upload.size for upload in uploads)
        if self._bytes > MOST_BYTES or self._files > MOST_FILES:
            raise Refused(_TOO_BIG)
        for upload in uploads:
            path = folder.joinpath(*map(plain_name, upload.name.parts))
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with upload.open() as source, path.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                if is_archive(path.name) and depth < _DEEPEST:
                    self._unpack(path, depth + 1)
            except (*_DAMAGED, RuntimeError, ValueError) as error:  # a password is a RuntimeError
                reason = str(error).partition("\n")[0].rstrip(":")
                self.faults.append(f"{upload.name} cannot be unpacked: {reason}.")

    def _unpack(self, path: Path, depth: int) -> None:
        """Unpack an archive beside itself, but never over an existing file."""
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                self._copy_new(in_zip(archive), path, depth)
        else:
            with tarfile.open(path) as tar:
                self._copy_new(_work_among(_in_tar(tar)), path, depth)

    def _copy_new(self, uploads: list[Upload], archive: Path, depth: int) -> None:
        clashes = any((archive.parent / upload.name.parts[0]).exists() for upload in uploads)
        self.copy(uploads, Path(f"{archive} unpacked") if clashes else archive.parent, depth)


_TOO_BIG = (
    f"Unpacked, this is more than the limit of {MOST_BYTES // 10**6} MB or {MOST_FILES:,} files. "
    "Hand in only your code and the data that it reads."
)


def _in_tar(tar: tarfile.TarFile) -> Iterator[Upload]:
    for entry in tar:
        if entry.offset_data + entry.size > _MOST_TAR_BYTES:
            raise Refused(_TOO_BIG)
        if entry.isfile():  # and so no link, which could lead anywhere
            extract: Any = functools.partial(tar.extractfile, entry)
            yield Upload(_inside(entry.name), entry.size, extract)


def _zip_name(entry: zipfile.ZipInfo) -> str:
    """Without the flag for UTF-8, zipfile reads a name as cp437, which keeps all names apart."""
    try:  # many programs write UTF-8 without that flag
        return (
            entry.filename if entry.flag_bits & 0x800 else entry.filename.encode("cp437").decode()
        )
    except UnicodeError:  # in Japanese and Chinese, the second byte of a letter may be a backslash
        return re.sub(r"(?<=[^\x00-\x7f])\\", "%5C", entry.filename)


def _inside(name: str) -> PurePosixPath:
    """A path that cannot leave its folder: ``../../a.py`` and ``/a.py`` are both ``a.py``."""
    return PurePosixPath(*(part for part in re.split(r"[/\\]", name) if part.strip(". ")))


def _is_wanted(folder: str) -> bool:
    return not folder.startswith(".") and folder not in _LIBRARY_FOLDERS


def _work_among(uploads: Iterable[Upload]) -> list[Upload]:
    """Leave out hidden folders, the files that macOS adds, and virtual environments' contents."""
    uploads = [upload for upload in uploads if upload.name.parts]
    environments = {
        upload.name.parts[:place]
        for upload in uploads
        for place, part in enumerate(upload.name.parts)
        if part in _ENVIRONMENT_MARKS
    }

    def is_work(path: PurePosixPath) -> bool:
        return not path.name.startswith(("._", ".DS_Store")) and all(
            _is_wanted(folder)
            and not (folder in _ENVIRONMENT_FOLDERS and path.parts[:place] in environments)
            for place, folder in enumerate(path.parts[:-1])
        )

    return [upload for upload in uploads if is_work(upload.name)]
