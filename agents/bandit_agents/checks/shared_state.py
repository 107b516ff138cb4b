"""Data that a Python agent keeps outside its own object, where every run can reach it."""

import contextlib
import copy
import io
import pickle
import random
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_agents.checks.snapshots import Snapshot, is_generator
from bandit_agents.errors import AgentError

_RECORDED_STEPS = 10_000
_REPEATS = 3  # of a difference, before it is put down to shared data and not to chance


class SharedState:
    """Tells whether the data that a run shares with the others has changed since now."""

    def __init__(self, run: Any) -> None:
        self._code = run.factory, type(run.inner)
        self._before = Snapshot(self._code)

    def changed(self) -> bool:
        return not Snapshot(self._code).matches(self._before)


class Recording:
    """A first run, which remembers its steps so that a new agent can be shown the same ones."""

    def __init__(self, start: Callable[[int], Any], seed: int) -> None:
        self._run, self._seed = start(seed), seed
        self.inner, self.act, self.recommend = self._run.inner, self._run.act, self._run.recommend
        self._code = start, type(self.inner)
        self._before = Snapshot(self._code)
        self._generators = copy.deepcopy(generators_of(self.inner))
        self._steps: list[tuple[Any, float]] = []

    def update(self, obs: Any, arm: int, reward: float) -> None:
        if len(self._steps) < _RECORDED_STEPS:
            self._steps.append((obs, reward))
        self._run.update(obs, arm, reward)

    def check_nothing_is_left(self) -> None:
        """Raise `AgentError` if the run left shared data that changes a new agent's choices.

        Shared data alone is not a fault, since it may be a log or a cache.
        """
        before, after = self._before, Snapshot(self._code)
        if after.matches(before):
            return
        try:
            for snapshot in (before, after):
                snapshot.new_copy()
        except Exception as error:
            warnings.warn(
                f"{self._run.name}: the data that its runs share cannot be copied ({error!r}), so "
                "nothing has checked that the runs are independent.",
                stacklevel=2,
            )
            return
        arms_before, arms_after = self._replay(before), self._replay(after)
        if arms_before == arms_after:
            return
        for _ in range(_REPEATS):
            if self._replay(before) != arms_before or self._replay(after) != arms_after:
                return  # the agent has a hidden source of randomness
        raise AgentError(
            f"{self._run.name}: one run leaves what it learned to the next, so the runs are not "
            "independent. All runs share what is made on a class, in the module, in an enclosing "
            "function or as a default argument, and an array that is passed to each of them. Make "
            "it anew, or copy it, in __init__."
        )

    def _replay(self, snapshot: Snapshot) -> list[int]:
        """A new agent's choices on the recorded steps. It works on a copy of the user's data."""
        start, agent_class = snapshot.new_copy()
        with contextlib.ExitStack() as afterwards:
            afterwards.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
            afterwards.callback(random.setstate, random.getstate())
            afterwards.enter_context(contextlib.redirect_stdout(io.StringIO()))
            afterwards.enter_context(contextlib.redirect_stderr(io.StringIO()))
            module, name = sys.modules.get(agent_class.__module__), agent_class.__name__
            if getattr(module, name, None) is type(self.inner):  # a factory may import the class
                afterwards.callback(setattr, module, name, type(self.inner))
                setattr(module, name, agent_class)

            run, arms = start(self._seed), []
            for name, generator in copy.deepcopy(self._generators).items():
                setattr(run.inner, name, generator)  # in case it has made its own
            for obs, reward in self._steps:
                arms.append(run.act(obs))
                run.update(obs, arms[-1], reward)
        return arms


def generators_of(value: object) -> dict[str, Any]:
    """The random generators among an object's attributes."""
    attributes = getattr(value, "__dict__", {})
    return {name: each for name, each in attributes.items() if is_generator(each)}


def global_random_state() -> bytes:
    return pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002
