"""The contents of a path, out of any gzip or zip around them."""

import functools
import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from bandit_envs.data.asking import Question
from bandit_envs.data.tables import cells, limits
from bandit_envs.data.tables.table import quoted

_ENDINGS = {
    "Excel": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "JSON": (".json", ".jsonl", ".ndjson"),
    "Parquet": (".parquet", ".pq", ".parquet.gzip"),
    "text": (".csv", ".tsv"),  # and any other
}
#: zipfile raises RuntimeError for a password, and for a kind of compression that it lacks.
_DAMAGED = (zipfile.BadZipFile, OSError, zlib.error, EOFError, RuntimeError)


@dataclass(frozen=True)
class File:
    """A file on disk, or one that was unpacked into memory."""

    name: str
    kind: str
    contents: Path | bytes

    def open(self) -> IO[bytes]:
        contents = self.contents
        return contents.open("rb") if isinstance(contents, Path) else io.BytesIO(contents)


def unpack(path: Path, options: dict[str, Any]) -> File:
    """Find the file behind a path, unpacking any gzip or zip.

    If ``sheet`` is used to pick a file from a zip, it is removed from ``options``.
    """
    try:
        if path.suffix.lower() == ".gz":
            return _unpacked(path.name, path.stem, functools.partial(gzip.open, path))
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                inner = _member(path.name, archive, options)
                opener = functools.partial(archive.open, inner)
                return _unpacked(f"{path.name} ({inner})", inner, opener)
    except _DAMAGED as error:
        raise ValueError(f"{path.name} cannot be unpacked: {error}.") from error
    file = File(path.name, _kind(path.name), path)
    limits.check_size(file.name, file.kind, path.stat().st_size)
    with file.open() as stream:
        limits.check_contents(file.name, file.kind, stream)
    return file


def pick(name: str, choices: Sequence[str], sheet: str | int) -> str:
    """The choice of that name, in any letter case; or else at that place, from 0 as in pandas."""
    wanted = cells.text(sheet)
    alike = [choice for choice in choices if choice.strip().casefold() == wanted.casefold()]
    if alike:
        return wanted if wanted in alike else alike[0]
    if isinstance(sheet, int) and 0 <= sheet < len(choices):
        return choices[sheet]
    raise ValueError(f"{name}: sheet= names {wanted!r}, but it holds only {quoted(choices)}.")


def _kind(name: str) -> str:
    return next((kind for kind, ends in _ENDINGS.items() if name.lower().endswith(ends)), "text")


def _unpacked(name: str, inner: str, opener: Callable[[], Any]) -> File:
    with opener() as stream:
        limits.check_contents(name, _kind(inner), stream)
    with opener() as stream:
        return File(name, _kind(inner), stream.read())


def _member(name: str, archive: zipfile.ZipFile, options: dict[str, Any]) -> str:
    """The one table in a zip, beside any notes and the hidden files that macOS adds."""
    files = [each.filename for each in archive.infolist() if not each.is_dir()]
    files = [file for file in files if not PurePosixPath(file).name.startswith(".")]
    tables = [file for file in files if file.lower().endswith(sum(_ENDINGS.values(), ()))] or files
    if not tables:
        raise ValueError(f"{name} is empty.")
    if "sheet" in options and not (len(tables) == 1 and _kind(tables[0]) == "Excel"):
        return pick(name, files, options.pop("sheet"))
    if len(tables) > 1:
        text = f"{name} holds {quoted(tables)}. Pass sheet= to name the file to read:"
        raise Question(text, [{"sheet": table} for table in tables[:12]])
    return tables[0]
