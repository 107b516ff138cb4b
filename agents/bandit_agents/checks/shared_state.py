"""Data that a Python agent keeps outside its own object, where every run can reach it."""

import contextlib
import copy
import functools
import io
import pickle
import random
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from bandit_agents.errors import AgentError, is_users_code

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_MOST_BYTES = 10**7  # of one value; more than this is a data set, and not what an agent learns
_RECORDED_STEPS = 10_000

#: An object, and the name of one of its attributes.
Place = tuple[Any, str]


class SharedState:
    """Watches the class attributes, globals, closures and defaults that a run's code uses."""

    def __init__(self, run: Any) -> None:
        self._roots = type(run.inner), run.factory
        self._start = self._contents()

    def changed(self) -> list[str]:
        """Return the names of the shared values that have changed since this object was made."""
        return [name for name, now in self._contents().items() if self._start.get(name) != now]

    @contextlib.contextmanager
    def copied(self) -> Iterator[None]:
        """Put copies in place of the changed values, and the originals back afterwards."""
        changed = self.changed()
        places = [place for name, place in _places(*self._roots).items() if name in changed]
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
        for name, place in _places(*self._roots).items():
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
        self._shared = SharedState(self._run)
        self._generators = copy.deepcopy(generators_of(self.inner))
        self._steps: list[tuple[Any, int, float]] = []

    def update(self, obs: Any, arm: int, reward: float) -> None:
        if len(self._steps) < _RECORDED_STEPS:
            self._steps.append((obs, arm, reward))
        self._run.update(obs, arm, reward)

    def check_nothing_is_left(self) -> None:
        """Raise `AgentError` if the run left shared data that changes a new agent's choices.

        Shared data alone is not a fault, since it may be a log or a cache.
        """
        if not (changed := self._shared.changed()):
            return
        arms = self._replay()
        # An agent with a hidden source of randomness never repeats itself, whatever it shares.
        if arms != [arm for _, arm, _ in self._steps] and arms == self._replay():
            raise AgentError(
                f"{self._run.name}: one run leaves {' and '.join(changed)} to the next, so the "
                "runs are not independent. All runs share what is made on a class, in the module "
                "or as a default argument, and an array that is passed to each of them. Make it "
                "anew, or copy it, in __init__."
            )

    def _replay(self) -> list[int]:
        """A new agent's choices on the recorded steps. The user's own data is left as it was."""
        arms, random_state = [], _global_generators()
        _set_global_generators(self._random_state)
        try:
            with self._shared.copied(), contextlib.redirect_stdout(io.StringIO()):
                run = self._start(self._seed)
                for name, generator in copy.deepcopy(self._generators).items():
                    setattr(run.inner, name, generator)  # in case it has made its own
                for obs, _, reward in self._steps:
                    arms.append(run.act(obs))
                    run.update(obs, arms[-1], reward)
        finally:
            _set_global_generators(random_state)
        return arms


def generators_of(value: object) -> dict[str, Any]:
    """The random generators among an object's attributes."""
    return {
        name: attribute
        for name, attribute in getattr(value, "__dict__", {}).items()
        if isinstance(attribute, GENERATORS) and not isinstance(attribute, random.SystemRandom)
    }


def global_random_state() -> bytes:
    return pickle.dumps(_global_generators())


def _global_generators() -> tuple[Any, Any]:
    return np.random.get_state(), random.getstate()  # noqa: NPY002


def _set_global_generators(states: tuple[Any, Any]) -> None:
    np.random.set_state(states[0])  # noqa: NPY002
    random.setstate(states[1])


class _WithoutGenerators(pickle.Pickler):
    """A pickler that skips random generators, since runs learn nothing by sharing one."""

    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, type | FunctionType):  # pickle would refuse a local one
            return value.__qualname__
        return "generator" if isinstance(value, GENERATORS) else None


class _AsAttributes:
    """The entries of a dict, as attributes that can be set."""

    def __init__(self, entries: dict[str, Any]) -> None:
        self.__dict__ = entries


def _places(agent_class: type, factory: Any) -> dict[str, Place]:
    """Find the shared values that an agent can reach, by following the names in its code."""
    places: dict[str, Place] = {}
    code = [*agent_class.__mro__[:-1], factory]

    def add(name: str, owner: Any, attribute: str) -> None:
        with contextlib.suppress(AttributeError, ValueError):  # it has no value yet
            value = getattr(owner, attribute)
            value = getattr(value, "__func__", value)
            if not isinstance(value, type | FunctionType | functools.partial):
                places[name] = owner, attribute
            elif value not in code:
                code.append(value)

    for part in code:  # the list grows as it is read
        if isinstance(part, functools.partial):
            add("", part, "func")
            for name in part.keywords:
                add(name, _AsAttributes(part.keywords), name)
        elif isinstance(part, type):
            for name in list(vars(part)):
                if name == "__init__" or not name.startswith("__"):
                    add(f"{part.__name__}.{name}", part, name)
        elif isinstance(part, FunctionType) and _is_users(part):
            add(f"a default argument of {part.__qualname__}", part, "__defaults__")
            for name, cell in zip(part.__code__.co_freevars, part.__closure__ or (), strict=True):
                add(name, cell, "cell_contents")
            names = _names(part.__code__)
            for name in sorted(names & part.__globals__.keys()):
                add(name, _AsAttributes(part.__globals__), name)
                if _is_users(module := part.__globals__[name]) and isinstance(module, ModuleType):
                    for attribute in sorted(names & vars(module).keys()):
                        add(f"{name}.{attribute}", module, attribute)
    return places


def _is_users(value: Any) -> bool:
    if isinstance(value, FunctionType):
        return is_users_code(value.__code__.co_filename, value.__globals__)
    file = isinstance(value, ModuleType) and vars(value).get("__file__")
    return bool(file) and is_users_code(str(file), vars(value))


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)
