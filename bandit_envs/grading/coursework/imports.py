"""Imports within a student's folder, which work as they did on the student's own machine.

The folder becomes a package, so relative imports work. A plain ``import statistics`` in the
student's code finds their own ``statistics.py``, while NumPy and JAX still get the standard one.
"""

import builtins
import functools
import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

_PACKAGE = "_submission"


def new_module(path: Path, root: Path) -> ModuleType:
    """An empty module for the file at ``path``, inside a package for each folder from ``root``."""
    name, folders = _PACKAGE, {}
    for folder in [*reversed(path.relative_to(root).parents)]:
        name = f"{name}.{folder.name.replace('.', '_')}" if folder.name else name
        sys.modules[name] = package = ModuleType(name)
        package.__path__, folders[name] = [str(root / folder)], root / folder
        vars(package)["__getattr__"] = functools.partial(_from_init_file, package)
    module = ModuleType(f"{name}.{path.stem.replace('.', '_')}")
    module.__file__, module.__package__ = str(path), name
    if path.suffix.lower() != ".py":  # a notebook may have the name of a module beside it
        module.__name__ += "_notebook"
    sys.modules[module.__name__] = module
    sys.path.append(str(path.parent))  # for importlib.import_module
    builtins.__import__ = functools.partial(_import, builtins.__import__, folders)
    return module


def is_submission(its_globals: dict[str, Any]) -> bool:
    return str(its_globals.get("__name__")).partition(".")[0] == _PACKAGE


def _from_init_file(package: ModuleType, name: str) -> Any:
    """A folder's ``__init__.py`` is run only if something asks for a name that it may hold."""
    folder = Path(package.__path__[0])
    path = folder / "__init__.py"
    if name.startswith("__") or _holds_module(folder, name) or not path.is_file():
        raise AttributeError(name)
    del vars(package)["__getattr__"]
    package.__package__ = package.__name__
    exec(compile(path.read_bytes(), path, "exec"), vars(package))
    return getattr(package, name)


def _import(
    original: Any,
    folders: dict[str, Path],
    name: str,
    globals: Any = None,
    locals: Any = None,
    fromlist: Any = (),
    level: int = 0,
) -> Any:
    importer, first = str((globals or {}).get("__name__")), name.partition(".")[0]
    if level or not is_submission(globals or {}):
        return original(name, globals, locals, fromlist, level)
    for package, folder in reversed(folders.items()):
        is_itself = f"{package}.{first}" == importer  # as when random.py imports random
        if not is_itself and _holds_module(folder, first):
            module = original(name, {"__package__": package}, None, fromlist, 1)
            if first in sys.stdlib_module_names:  # they may have meant the standard one
                own = vars(sys.modules[f"{package}.{first}"])
                own.setdefault("__getattr__", functools.partial(_from_standard, first))
            return module
    return original(name, globals, locals, fromlist, level)


@functools.cache
def _holds_module(folder: Path, name: str) -> bool:
    return (folder / f"{name}.py").is_file() or any((folder / name).glob("*.py"))


def _from_standard(module: str, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(importlib.import_module(module), name)
