"""What to grade in a student's folder: every version of the class, in every file."""

import functools
import json
import os
import re
import site
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from itertools import zip_longest
from pathlib import Path

from bandit_envs.grading.coursework.loading import Code
from bandit_envs.grading.coursework.statements import Statement
from bandit_envs.grading.coursework.versions import versions_of
from bandit_envs.grading.rules import Rules

#: At most this many versions of a class are tried on a task.
MOST_CANDIDATES = 12

_INSTALLED = [*site.getsitepackages(), site.getusersitepackages()]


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

    def candidates(self, rules: Rules) -> dict[str, Code]:
        """What to try for a task, the likeliest answer first, under the words for where it is."""
        name, files = (
            rules.class_name,
            sorted(self._files, key=lambda c: (len(c.path.parts), c.path)),
        )
        files = [
            code for code in files if rules.file and _is_called(code.path, rules.file)
        ] or files
        kinds: list[list[list[tuple[str, Code]]]] = [[], [], [], []]
        for code in files:
            if not (len(files) == 1 or any(name in cell for cell in code.cells)):
                continue
            statements = code.statements()
            stars = [place for place, each in enumerate(statements) if "*" in each.binds][-1:]
            versions = versions_of(name, statements)
            for kind, places in zip(
                kinds, [*versions, [] if any(versions) else stars], strict=True
            ):
                kind.append([(_where(code, statements[p]), code._replace(until=p)) for p in places])
        in_turn = (each for kind in kinds for turn in zip_longest(*kind) for each in turn if each)
        return dict(list(in_turn)[:MOST_CANDIDATES])

    def lack_of(self, rules: Rules) -> str:
        """The feedback where there is no candidate."""
        shown = ", ".join(self._names[:10]) + ", ..." * (len(self._names) > 10)
        lack = (
            f"No .py file or notebook defines {rules.class_name}. Handed in: {shown or 'no file'}."
        )
        return "\n".join([*self._faults, lack])


def _where(code: Code, statement: Statement) -> str:
    """Such as ``src/agents.py, line 7`` or ``hw.ipynb, code cell 2, line 1``."""
    cell = statement.file.removeprefix(str(code.path)).removeprefix(code.path.name)
    return f"{code.path.relative_to(code.root).as_posix()}{cell}, line {statement.line}"


def _is_called(path: Path, expected: str) -> bool:
    return path.as_posix().casefold().endswith(f"/{expected.casefold()}")


def working_folder(code: Code) -> Path:
    """The file's own folder, unless the data that it names is relative to one further up."""
    names = [name for name in names_in("\n".join(code.cells)) if not is_code(name)]
    folders = [folder for folder in code.path.parents if folder.is_relative_to(code.root)]
    return max(
        folders, key=lambda folder: sum(_is_file_within(folder / name, folder) for name in names)
    )
