"""Sending the user's code to another process, as it is now.

A worker could not import a notebook's class, and might import another version of a file.
"""

import contextlib
import functools
import io
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from bandit_agents.checks.shared_state import GENERATORS
from bandit_agents.errors import is_users_code

_CACHED_FUNCTION: Any = type(functools.cache(len))


def pack(value: Any) -> bytes:
    """Pickle the value, together with a list of the random generators inside it."""
    with _users_code_by_value():
        pickler = _Pickler(file := io.BytesIO())
        pickler.dump([value, pickler.generators])  # pickling the value fills the list first
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.generators: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, GENERATORS):
            self.generators.append(value)
        if type(value) is _CACHED_FUNCTION and _is_users_function(value.__wrapped__):
            return _cached, (value.__wrapped__, value.cache_parameters())  # and not just its name
        return super().reducer_override(value)


def _cached(function: Any, settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


@contextlib.contextmanager
def _users_code_by_value() -> Iterator[None]:
    registered, loaded = cloudpickle.list_registry_pickle_by_value(), list(sys.modules.items())
    modules = [each for name, each in loaded if name not in registered and _is_users(name, each)]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _is_users_function(function: Any) -> bool:
    is_python = isinstance(function, FunctionType)
    return is_python and is_users_code(function.__code__.co_filename, function.__globals__)


def _is_users(name: str, module: Any) -> bool:
    names = vars(module) if type(module) is ModuleType else {}
    file = str(names.get("__file__"))
    return file.endswith(".py") and names["__name__"] == name and is_users_code(file, names)
