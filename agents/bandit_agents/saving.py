"""Writing a file atomically."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces ``path`` once it is complete.

    An error or Ctrl-C therefore cannot leave a half-written file.
    """
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Like `replacing`, but an error names the user's path and not the draft."""
    try:
        with replacing(Path(path)) as file:
            yield file
    except OSError as error:
        raise type(error)(f"Cannot write to {path}: {error.strerror}.") from error
