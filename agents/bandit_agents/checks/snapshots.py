"""Snapshots of a user's code with all the data that it can reach. cloudpickle finds that data."""

import contextlib
import copy
import io
import pickle
import random
import sys
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from bandit_agents.errors import is_users_code

_MOST_BYTES = 10**7  # of one array; more than this is a data set, and not what an agent learns
_PYTHONS_OWN = ("__builtins__", "__loader__", "__spec__", "__warningregistry__")


class Snapshot:
    """A value as it is now, with the class attributes, globals, closures and defaults it uses."""

    def __init__(self, value: Any) -> None:
        pickler = _SnapshotPickler(file := io.BytesIO())
        self._error: Exception | None = None
        try:
            pickler.dump(value)
        except pickle.PicklingError as error:  # as for data that is nested too deeply
            self._error = error
        self._data, self._left_out = file.getvalue(), pickler.left_out
        self.generators = [each for each in self._left_out if is_generator(each)]
        self.large_arrays = [each for each in self._left_out if isinstance(each, np.ndarray)]

    def matches(self, other: "Snapshot") -> bool:
        """Whether the two are known to hold the same data. Generators are not compared."""
        return not self._error and self._data == other._data

    def new_copy(self) -> Any:
        """Return a copy of the value. Its generators start where the originals are by now."""
        if self._error:
            raise self._error
        left_out = [copy.deepcopy(each) if is_generator(each) else each for each in self._left_out]

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                found = super().find_class(module, name)
                return left_out.__getitem__ if found is _left_out else found

        return Unpickler(io.BytesIO(self._data)).load()


def is_generator(value: Any) -> bool:
    """Whether the value is a random generator with a state that can be copied."""
    kinds = np.random.Generator, np.random.RandomState, random.Random
    return isinstance(value, kinds) and not isinstance(value, random.SystemRandom)


def is_users_module(module: Any) -> bool:
    names = vars(module) if type(module) is ModuleType else {}
    file = str(names.get("__file__"))
    return file.endswith((".py", ".ipynb")) and is_users_code(file, names)


class CodePickler(cloudpickle.Pickler):
    """Pickles the user's code itself, where cloudpickle would write only the name to import."""

    def dump(self, value: Any) -> None:
        with contextlib.ExitStack() as self._afterwards:
            super().dump(value)

    def reducer_override(self, value: Any) -> Any:
        module = value
        if isinstance(value, type | FunctionType):
            module = sys.modules.get(value.__module__)
        is_loaded = is_users_module(module) and module.__name__ in sys.modules
        if is_loaded and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self._afterwards.callback(cloudpickle.unregister_pickle_by_value, module)
        return super().reducer_override(value)


class _SnapshotPickler(CodePickler):
    """Leaves out generators, data sets, and objects such as locks that cannot be pickled."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.left_out: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if is_users_module(value):
            its_globals = self.globals_ref.setdefault(id(vars(value)), {})
            names = {name: each for name, each in vars(value).items() if name not in _PYTHONS_OWN}
            return _CopiedModule, (its_globals,), names
        recipe = super().reducer_override(value)
        if isinstance(value, type) and recipe is not NotImplemented and len(recipe) > 2:
            # Without its tracking id, a class is loaded as a new one and not over the original.
            make, (*arguments, _tracking_id, extra), *rest = recipe
            return make, (*arguments, None, extra), *rest
        if isinstance(value, type | FunctionType):
            return recipe
        if isinstance(recipe := self._recipe_for_data(value), tuple):
            return recipe
        self.left_out.append(value)
        return _left_out, (len(self.left_out) - 1,)

    def _recipe_for_data(self, value: Any) -> Any:
        """How to pickle the value, or None if it is to be left out."""
        if hasattr(type(value), "__del__") and not isinstance(value, io.StringIO):
            return None  # a copy would close the file or the process that the original uses
        try:
            if is_generator(value) or getattr(value, "nbytes", 0) > _MOST_BYTES:
                return None
            reducer = self.dispatch_table.get(type(value))
            return reducer(value) if reducer else value.__reduce_ex__(self.proto)
        except Exception:  # each library has its own error for "this cannot be pickled"
            return None


class _CopiedModule:
    """Stands in for a module. Its attributes are the globals of the module's copied functions."""

    def __init__(self, its_globals: dict[str, Any]) -> None:
        self.__dict__ = its_globals


def _left_out(index: int) -> Any:
    """Marks the place of an object that was left out. `Snapshot.new_copy` puts the object back."""
