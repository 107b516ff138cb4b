"""Running plain Python agents: a new object for each run."""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from bandit_agents.checks.shared_state import Recording, SharedState
from bandit_agents.errors import AgentError, checked_arm, crashed, explained

_NUM_ARMS = re.compile(r"(n|nb|num|number_of)_?(arms|actions)", re.IGNORECASE)


class PythonRun:
    """One run of a Python agent. It checks each arm, and turns errors into `AgentError`."""

    def __init__(
        self, factory: Callable[..., Any], name: str, num_arms: int, horizon: int, seed: int
    ) -> None:
        self.factory, self.name, self._num_arms = factory, name, num_arms
        self.rng = rng = np.random.default_rng(seed)
        self.agent = build(factory, name, num_arms=num_arms, horizon=horizon, rng=rng)
        #: The user's own object, where ``agent`` is only an adapter around it.
        self.inner = getattr(self.agent, "adapted", self.agent)

    def act(self, obs: Any) -> int:
        try:
            arm = self.agent.act(obs)
        except (Exception, SystemExit) as error:
            raise crashed(self.name, "act", error) from error
        if type(arm) is np.int64:  # as from argmax
            arm = int(arm)
        if type(arm) is int and 0 <= arm < self._num_arms:
            return arm
        return checked_arm(self.name, arm, self._num_arms)

    def update(self, obs: Any, arm: int, reward: float) -> None:
        try:
            self.agent.update(obs, arm, reward)
        except (Exception, SystemExit) as error:
            raise crashed(self.name, "update", error) from error


class BatchedRun(PythonRun):
    """A `PythonRun` whose agent gets its rewards only every ``size`` steps, in their order."""

    def __init__(self, size: int, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._size = size
        self._waiting: list[tuple[Any, int, float]] = []

    def update(self, obs: Any, arm: int, reward: float) -> None:
        self._waiting.append((obs, arm, reward))
        if len(self._waiting) == self._size:
            for step in self._waiting:
                super().update(*step)
            self._waiting.clear()


def run_for(batch: int) -> Callable[..., PythonRun]:
    """Return the constructor of runs whose rewards arrive every ``batch`` steps."""
    return PythonRun if batch == 1 else partial(BatchedRun, batch)


def one_at_a_time(start: Callable[[int], PythonRun], seeds: Sequence[int]) -> Iterator[Any]:
    """Yield a run for each seed. Play each to its end before you ask for the next.

    It raises `AgentError` if data left by the first run would change the choices of the second.
    """
    first = Recording(start, seeds[0])
    yield first
    if len(seeds) > 1:
        first.check_nothing_is_left()
    yield from map(start, seeds[1:])


class SharesState(Exception):
    """Raised when runs share data and so disturb each other. They must be played one at a time."""


class SideBySide:
    """Several runs that take each step together. Arrays have the runs as their first axis."""

    def __init__(self, runs: Sequence[Any]) -> None:
        self._runs, self._steps = runs, 0
        self._shared = SharedState(runs[0]) if len(runs) > 1 else None

    def act(self, observations: np.ndarray) -> np.ndarray:
        self._seen = list(observations)
        return np.array([run.act(obs) for run, obs in zip(self._runs, self._seen, strict=True)])

    def update(self, observations: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        steps = zip(self._runs, self._seen, arms.tolist(), rewards.tolist(), strict=True)
        for run, obs, arm, reward in steps:
            run.update(obs, arm, reward)
        self._steps += 1
        if self._shared and (self._steps < 10 or self._steps % 50 == 0) and self._shared.changed():
            raise SharesState


def build(factory: Callable[..., Any], name: str, **offered: Any) -> Any:
    """Make a new Python agent, and check that it has ``act`` and ``update``."""
    with explained(name, "__init__"):
        agent = construct(factory, name, offered)
    for method in ("act", "update"):
        if not callable(getattr(agent, method, None)):
            raise AgentError(
                f"{name} has no {method} method. A Python agent needs act(self, obs) and "
                "update(self, obs, arm, reward). If yours have other names, wrap the class in "
                "bandit_agents.peers.adapt."
            )
    return agent


def meaning_of(parameter: str) -> str:
    """Return "num_arms" for ``n_arms`` and similar names, and any other name unchanged."""
    return "num_arms" if _NUM_ARMS.fullmatch(parameter) else parameter


def construct(factory: Callable[..., Any], name: str, offered: dict[str, Any]) -> Any:
    """Pass num_arms, horizon and rng to the factory, where it has a parameter of that name.

    ``**kwargs`` takes the rest.
    """
    by_name: dict[str, Any] = {}
    by_place, rest = [], dict(offered)
    for parameter in inspect.signature(factory).parameters.values():
        meaning = meaning_of(parameter.name)
        if parameter.kind is parameter.VAR_KEYWORD:
            by_name |= rest
        elif meaning in rest and parameter.kind is parameter.POSITIONAL_ONLY:
            by_place.append(rest.pop(meaning))
        elif meaning in rest:
            by_name[parameter.name] = rest.pop(meaning)
        elif parameter.default is parameter.empty and parameter.kind != parameter.VAR_POSITIONAL:
            raise AgentError(
                f"{name}: __init__ needs {parameter.name!r}, but a Python agent is only given "
                "num_arms, horizon and rng, by those names. Rename the parameter if it is one of "
                f"them. Otherwise give it a default, or set it with functools.partial({name}, "
                f"{parameter.name}=...) or, in the command, file.py:Name:{parameter.name}=..."
            )
    return factory(*by_place, **by_name)
