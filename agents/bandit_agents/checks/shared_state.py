"""Data that a Python agent keeps outside its own object, where every run can reach it."""

import contextlib
import copy
import io
import pickle
import random
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from bandit_agents.checks.faults import AgentError

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_MOST_BYTES = 10**7  # of one value; more than this is a data set, and not what an agent learns
_RECORDED_STEPS = 10_000

#: An object, and the name of one of its attributes.
Place = tuple[Any, str]


class SharedState:
    """An agent's class attributes, and the globals, closures and defaults of its methods."""

    def __init__(self, agent: object) -> None:
        self._class = type(agent)
        self._start = self._contents()

    def changed(self) -> list[str]:
        """The names of those that have changed since this object was made."""
        return [name for name, now in self._contents().items() if self._start.get(name) != now]

    @contextlib.contextmanager
    def copied(self) -> Iterator[None]:
        """Put copies in place of the changed values, and the originals back afterwards."""
        changed = self.changed()
        places = [place for name, place in _places(self._class).items() if name in changed]
        originals = [getattr(*place) for place in places]
        try:
            for place, value in zip(places, copy.deepcopy(originals), strict=True):
                setattr(*place, value)
            yield
        finally:
            for place, value in zip(places, originals, strict=True):
                setattr(*place, value)

    def _contents(self) -> dict[str, bytes]:
        contents = {}
        for name, place in _places(self._class).items():
            with contextlib.suppress(Exception):  # what cannot be pickled is not watched
                value, file = getattr(*place), io.BytesIO()
                if not isinstance(value, ModuleType) and getattr(value, "nbytes", 0) < _MOST_BYTES:
                    _WithoutGenerators(file).dump(value)
                    contents[name] = file.getvalue()
        return contents


class Recording:
    """A first run, which remembers its steps so that a new agent can be shown the same ones."""

    def __init__(self, start: Callable[[int], Any], seed: int) -> None:
        self._start, self._seed, self._random_state = start, seed, _global_generators()
        self._run = start(seed)
        self.inner, self.act = self._run.inner, self._run.act
        self._shared = SharedState(self.inner)
        self._steps: list[tuple[Any, int, float]] = []

    def update(self, obs: Any, arm: int, reward: float) -> None:
        if len(self._steps) < _RECORDED_STEPS:
            self._steps.append((obs, arm, reward))
        self._run.update(obs, arm, reward)

    def check_nothing_is_left(self) -> None:
        """Shared data may be a log or a cache. It is a fault only if it changes the choices."""
        if not (changed := self._shared.changed()):
            return
        arms = self._replay()
        # An agent with an unseeded generator never repeats itself, whatever it shares.
        if arms != [arm for _, arm, _ in self._steps] and arms == self._replay():
            raise AgentError(
                f"{self._run.name}: one run leaves {' and '.join(changed)} to the next, so the "
                "runs are not independent. What is made on the class, in the module or as a "
                "default argument is shared by all runs. Make it anew in __init__, on self."
            )

    def _replay(self) -> list[int]:
        """A new agent's choices on the recorded steps. The user's own data is left as it was."""
        arms, random_state = [], _global_generators()
        _set_global_generators(self._random_state)
        try:
            with self._shared.copied(), contextlib.redirect_stdout(io.StringIO()):
                run = self._start(self._seed)
                for obs, _, reward in self._steps:
                    arms.append(run.act(obs))
                    run.update(obs, arms[-1], reward)
        finally:
            _set_global_generators(random_state)
        return arms


def global_random_state() -> bytes:
    return pickle.dumps(_global_generators())


def _global_generators() -> tuple[Any, Any]:
    return np.random.get_state(), random.getstate()  # noqa: NPY002


def _set_global_generators(states: tuple[Any, Any]) -> None:
    np.random.set_state(states[0])  # noqa: NPY002
    random.setstate(states[1])


class _WithoutGenerators(pickle.Pickler):
    """Runs may share a random generator: they get other draws, but learn nothing from it."""

    def persistent_id(self, value: Any) -> str | None:
        return "generator" if isinstance(value, GENERATORS) else None


class _Globals:
    """A function's globals, as attributes."""

    def __init__(self, function: FunctionType) -> None:
        self.__dict__ = function.__globals__


def _places(cls: type) -> dict[str, Place]:
    places: dict[str, Place] = {}
    functions: list[FunctionType] = []

    def add(name: str, owner: Any, attribute: str, value: Any) -> None:
        value = getattr(value, "__func__", value)
        if not isinstance(value, FunctionType):
            places[name] = owner, attribute
        elif value not in functions and value.__module__ in modules:
            functions.append(value)

    modules = {base.__module__ for base in cls.__mro__}
    for base in cls.__mro__[:-1]:
        for name, value in list(vars(base).items()):
            if callable(value) or not name.startswith("__"):
                add(f"{base.__name__}.{name}", base, name, value)
    for function in functions:  # the list grows with the helpers that they call
        places[f"a default argument of {function.__qualname__}"] = function, "__defaults__"
        for name in sorted(_names(function.__code__) & function.__globals__.keys()):
            add(name, _Globals(function), name, function.__globals__[name])
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        places |= {name: (cell, "cell_contents") for name, cell in cells}
    return places


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)
