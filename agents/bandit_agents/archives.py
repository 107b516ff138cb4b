"""The file format of saved results and steppers."""

import contextlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bandit_agents.saving import is_stream, writing


@dataclass(frozen=True)
class Format:
    """A NumPy archive of arrays with no pickle. Its entry ``header`` is JSON, with the version."""

    name: str
    version: int
    writer: str  # the call that makes such a file, for messages

    def write(
        self, path: str | os.PathLike[str], header: dict[str, Any], arrays: dict[str, Any]
    ) -> None:
        text = json.dumps({"format": self.name, "version": self.version} | header)
        self.check_path(path)
        with writing(path) as file:
            np.savez(file, header=text, **arrays)

    def check_path(self, path: str | os.PathLike[str]) -> None:
        """Refuse to replace anything but an earlier save of this format, or a broken ``.npz``.

        An archive may have any name, so a wrong ending does not show a slip, as it does for a plot.
        """
        path = Path(path)
        if not path.is_file() or is_stream(path) or path.stat().st_size == 0:
            return
        if path.resolve().suffix.lower() == ".npz" and not zipfile.is_zipfile(path):
            return
        try:
            with path.open("rb") as file, self.expecting_contents(path):
                self._header(np.lib.npyio.NpzFile(file))
        except ValueError as error:
            raise ValueError(
                f"Cannot write to {path}: it holds something else, which would be lost. "
                "Choose a new name."
            ) from error

    def _header(self, archive: Any) -> dict[str, Any]:
        header = json.loads(archive["header"].item())
        if header["format"] != self.name:
            raise ValueError(header["format"])
        return header

    def read(self, path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Read a file of this version or an earlier one. The caller migrates an earlier one."""
        with Path(path).open("rb") as file, self.expecting_contents(path):
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = self._header(archive)
            if (version := header["version"]) in range(1, self.version + 1):
                return header, {name: archive[name] for name in archive if name != "header"}
        raise ValueError(
            f"{path} has format version {version}, and this release reads up to version "
            f"{self.version}. Upgrade bandit-envs to read it."
        )

    @contextlib.contextmanager
    def expecting_contents(self, path: str | os.PathLike[str]) -> Iterator[None]:
        """Report any missing or malformed content in this block as a wrong or damaged file."""
        try:
            yield
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise ValueError(
                f"{path} is not a file from {self.writer}, or it is damaged."
            ) from error
