"""Playing plain Python agents: a new object for each run."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from bandit_agents.checks.shared_state import Recording, SharedState
from bandit_agents.errors import checked_arm, crashed, explained
from bandit_agents.forms import build
from bandit_agents.running.late import Pull, Queue


class PythonPlayer:
    """One run of a Python agent. It checks each arm, and turns errors into `AgentError`.

    The agent gets its rewards every ``batch`` steps, in their order.
    """

    def __init__(
        self,
        factory: Callable[..., Any],
        name: str,
        num_arms: int,
        horizon: int,
        batch: int,
        seed: int,
    ) -> None:
        self.factory, self.name, self._num_arms = factory, name, num_arms
        self._batch, self._waiting = batch, Queue()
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
            if self._batch == 1:
                self.agent.update(obs, arm, reward)
                return
            self._waiting.add(Pull(obs, arm, reward))
            if len(self._waiting) == self._batch:
                self._learn_batch()
        except (Exception, SystemExit) as error:
            raise crashed(self.name, "update", error) from error

    def recommend(self) -> int | None:
        """The agent's answer once all its rewards have come, or None if it has no such method."""
        if not hasattr(self.inner, "recommend"):
            return None
        with explained(self.name, "update"):
            self._learn_batch()
        with explained(self.name, "recommend"):
            return checked_arm(self.name, self.inner.recommend(), self._num_arms, "recommend")

    def _learn_batch(self) -> None:
        for pull in self._waiting.take_all():
            self.agent.update(pull.obs, pull.arm, pull.reward)


def one_at_a_time(start: Callable[[int], PythonPlayer], seeds: Sequence[int]) -> Iterator[Any]:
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
