"""Running a user's Python file to get at the agent or the problem in it."""

import importlib
import importlib.util
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from bandit_agents.errors import explained


def load_module(source: str, folder: Path) -> Any:
    """Load ``file.py`` or import a module by its name. Both are looked for in ``folder``."""
    if source.endswith(".py"):
        return run_file(folder / source)
    _make_importable(folder.resolve())
    if importlib.util.find_spec(source.partition(".")[0]) is None:
        raise ModuleNotFoundError(f"There is no module {source!r}.", name=source)
    with explained(source, "importing it"):
        return importlib.import_module(source)


def run_file(path: Path) -> Any:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    path = path.resolve()
    name = f"_user_file_{abs(hash(path))}"  # never its own name, which may be "random"
    spec = importlib.util.spec_from_loader(name, SourceFileLoader(name, str(path)))
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    _make_importable(path.parent)
    with explained(path.name, "loading it"):
        spec.loader.exec_module(module)
    return module


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that a student's random.py hides nothing
