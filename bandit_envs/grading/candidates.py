"""What to grade in a student's folder: every version of the class, in every file."""

import functools
import json
import os
import re
import site
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from bandit_envs.grading.coursework.loading import Code
from bandit_envs.grading.coursework.versions import MOST_VERSIONS, Kind, Version, versions_of
from bandit_envs.grading.rules import Rules

_INSTALLED = [*site.getsitepackages(), site.getusersitepackages()]
_LAST_RESORTS = {Kind.WHOLE_FILE: ", with the whole file", Kind.ALL_ABOVE: ", with all above it"}


class Unreadable(Exception):
    """A student's file cannot be read. The message is for the student."""


def is_code(name: str) -> bool:
    return name.lower().endswith((".py", ".ipynb"))


def read_cells(path: Path) -> list[str]:
    """A notebook's code cells, or a script as one cell."""
    text = path.read_text("utf-8-sig", "replace")
    if path.suffix.lower() != ".ipynb" and not text.startswith("{"):  # or one renamed to .py
        return [text]
    import nbformat

    try:
        notebook = nbformat.reader.parse_json(text)
        for part in (notebook, *notebook.get("cells", [])):  # notebooks typed by hand lack it
            part.setdefault("metadata", {})
        cells = nbformat.convert(nbformat.reader.reads(json.dumps(notebook)), 4).cells
        return [cell.source or "" for cell in cells if cell.cell_type == "code"]
    except Exception as error:  # nbformat raises many kinds, by what is missing
        raise Unreadable(f"{path.name} cannot be read as a notebook.") from error


def named_in(path: Path) -> list[Path]:
    """Return the files beside a script that it imports or names in quotes, recursively."""
    found = [path]
    for each in found:  # the list grows as it is read
        if is_code(each.name):
            for name in names_in(_text(each)):
                other = path.parent / name
                if other not in found and _is_file_within(other, path.parent):
                    found.append(other)
    return found[1:]


def _text(path: Path) -> str:
    try:
        return "\n".join(read_cells(path))
    except (Unreadable, OSError):
        return ""


def names_in(text: str) -> Iterator[str]:
    """The files that some code may import or open."""
    for modules in re.findall(r"^\s*(?:from +\.*(?: import +)?|import +)([\w., ]+)", text, re.M):
        for module in re.findall(r"\w[\w.]*", modules):
            if not _is_library(module.partition(".")[0]):  # else a classmate's numpy.py would count
                yield f"{module.replace('.', '/')}.py"
    yield from re.findall(r"""["']([\w ./-]{1,100}\.\w{1,8})["']""", text)


@functools.cache
def _is_library(module: str) -> bool:
    return module in sys.stdlib_module_names or bool(PathFinder.find_spec(module, _INSTALLED))


def _is_file_within(path: Path, folder: Path) -> bool:
    is_file = os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises on a name that is too long)
    return is_file and ".." not in path.parts and path.resolve().is_relative_to(folder.resolve())


class Work:
    """A student's unpacked folder."""

    def __init__(self, root: Path, main_file: str | None, faults: list[str]) -> None:
        """``main_file`` is set if the submission is one file, and the others are its helpers."""
        self._files, self._faults = [], list(faults)
        paths = [root / main_file] if main_file else sorted(root.rglob("*"))
        self._names = [path.relative_to(root).as_posix() for path in paths if path.is_file()]
        for path in (path for path in paths if is_code(path.name) and path.is_file()):
            try:
                self._files.append(Code(root, path, read_cells(path)))
            except Unreadable as fault:
                self._faults.append(str(fault))

    def candidates(self, rules: Rules) -> list[tuple[str, Code]]:
        """What to try for a task, the likeliest answer first, with the words for where it is."""
        name = rules.class_name
        files = sorted(self._files, key=lambda code: (len(code.path.parts), code.path))
        named = [code for code in files if rules.file and _is_called(code.path, rules.file)]
        files, found = named or files, []
        for code in files:
            if len(files) == 1 or any(name in cell for cell in code.cells):
                distinct: dict[tuple[int, ...], Version] = {}
                for version in versions_of(name, code.statements()):
                    distinct.setdefault(version.places, version)
                found += [(each, turn, code) for turn, each in enumerate(distinct.values())]
        found.sort(key=lambda each: (each[0].kind, each[1]))  # so that the files take turns
        last_resorts = [each for each in found[MOST_VERSIONS:] if each[0].kind in _LAST_RESORTS]
        return [
            (_where(code, version), code._replace(places=version.places))
            for version, _, code in found[:MOST_VERSIONS] + last_resorts[:2]
        ]

    def lack_of(self, rules: Rules) -> str:
        """The feedback where there is no candidate."""
        shown = ", ".join(self._names[:10])
        if len(self._names) > 10:
            shown += ", ..."
        lack = (
            f"No .py file or notebook defines {rules.class_name}. Handed in: {shown or 'no file'}."
        )
        return "\n".join([*self._faults, lack])


def _where(code: Code, version: Version) -> str:
    """Such as ``src/agents.py, line 7`` or ``hw.ipynb, code cell 2, line 1``."""
    statement = version.made_by
    cell = statement.file.removeprefix(str(code.path)).removeprefix(code.path.name)
    where = f"{code.path.relative_to(code.root).as_posix()}{cell}, line {statement.line}"
    return where + _LAST_RESORTS.get(version.kind, "")


def _is_called(path: Path, expected: str) -> bool:
    return path.as_posix().casefold().endswith(f"/{expected.casefold()}")


def working_folder(code: Code) -> Path:
    """The file's own folder, unless the data that it names is relative to one further up."""
    names = [name for name in names_in("\n".join(code.cells)) if not is_code(name)]
    folders = [folder for folder in code.path.parents if folder.is_relative_to(code.root)]
    return max(
        folders, key=lambda folder: sum(_is_file_within(folder / name, folder) for name in names)
    )
