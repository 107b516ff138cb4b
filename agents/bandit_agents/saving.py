"""The one way to write a file: all of it or nothing."""

import contextlib
import errno
import io
import os
import secrets
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


class _Rehearsal(Exception):
    """Ends a `writing` before it changes the file."""


@contextlib.contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a binary file whose contents go to ``path`` once the block ends without an error.

    The contents are written to a draft, which then takes the place of the old file in one step.
    So a full disk, Ctrl-C or a second writer cannot leave half a file.

    The file keeps its mode, and a symbolic link to it still leads to it. Another hard link keeps
    the old contents. A read-only file is refused. A pipe or a device is written to, not replaced.
    """
    try:
        if is_stream(Path(path)):
            contents = io.BytesIO()
            yield contents
            with Path(path).open("ab") as stream:
                stream.write(contents.getbuffer())
        else:
            with _draft_of(Path(os.path.realpath(path))) as file:
                yield file
    except OSError as error:  # it should name the user's path, and not the draft
        named = type(error)(f"Cannot write to {path}: {error.strerror or error}.")
        named.errno = error.errno
        raise named from error


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now the error that `writing` would raise after a long run. No file is changed."""
    with contextlib.suppress(_Rehearsal), writing(path):
        raise _Rehearsal


def is_stream(path: Path) -> bool:
    """Whether this is a pipe, a device, or a file that is open already, such as /dev/stdout."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    folder = Path(os.path.realpath(path.parent, strict=True))
    if not path.exists():
        return False
    return not path.is_file() or folder in (Path("/dev"), Path("/dev/fd").resolve())


@contextlib.contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    old = target.stat() if os.path.lexists(target) else None
    if old:
        os.close(os.open(target, os.O_WRONLY))  # replacing alone would ignore that it is read-only
    # Each writer has its own draft. The target's name is left out, since it may be very long.
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    mode = 0o600 if old else 0o666  # the system takes the umask from this
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # some disks report only now that they are full
        if old:
            _copy_permissions(old, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(old: os.stat_result, draft: Path) -> None:
    mode, new = stat.S_IMODE(old.st_mode), draft.stat()
    if new.st_gid != old.st_gid:
        try:
            os.chown(draft, -1, old.st_gid)
        except PermissionError:  # the file gets our group, which had only the rights of everyone
            everyone = mode & stat.S_IRWXO
            mode = (mode & ~stat.S_IRWXG) | (everyone << 3)
    if new.st_uid != old.st_uid:
        with contextlib.suppress(PermissionError):  # only root may give a file away
            os.chown(draft, old.st_uid, -1)
    if mode != stat.S_IMODE(new.st_mode):  # a disk with no modes, such as FAT, may refuse chmod
        draft.chmod(mode)
