"""Playing plain Python agents: a new object for each run."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from bandit_agents.checks.shared_state import Recording, SharedState
from bandit_agents.errors import (
    NOT_AVAILABLE,
    TakesNoMask,
    checked_arm,
    crashed,
    explained,
    none_available,
    takes_no_mask,
)
from bandit_agents.forms import build
from bandit_agents.masks import Masked, insists_on_mask, split, takes_mask
from bandit_agents.running.late import LateClicks, Pull, Queue


class PythonPlayer:
    """One run of a Python agent. It checks each arm, and turns errors into `AgentError`.

    The agent gets its rewards every ``batch`` steps, in their order. With a ``delay`` and a
    ``wait``, it gets them as `LateClicks`. Its observations may be `Masked`.
    """

    def __init__(
        self,
        factory: Callable[..., Any],
        name: str,
        num_arms: int,
        horizon: int,
        batch: int,
        seed: int,
        delay: int = 0,
        wait: int = 0,
    ) -> None:
        self.factory, self.name, self._num_arms = factory, name, num_arms
        self._batch, self._waiting = batch, Queue()
        self.rng = rng = np.random.default_rng(seed)
        self.agent = build(factory, name, num_arms=num_arms, horizon=horizon, rng=rng)
        #: The user's own object, where ``agent`` is only an adapter around it.
        self.inner = getattr(self.agent, "adapted", self.agent)
        self._late_clicks = LateClicks(delay, wait, seed) if delay else None
        self._act, self._takes_mask = self.agent.act, takes_mask(self.agent.act)
        if insists_on_mask(self._act):
            self._act = lambda obs: self.agent.act(obs, available=np.ones(num_arms, bool))

    def act(self, obs: Any) -> int:
        if type(obs) is Masked:
            return self._act_among(*obs)
        try:
            arm = self._act(obs)
        except (Exception, SystemExit) as error:
            raise crashed(self.name, "act", error) from error
        if type(arm) is np.int64:  # as from argmax
            arm = int(arm)
        if type(arm) is int and 0 <= arm < self._num_arms:
            return arm
        return checked_arm(self.name, arm, self._num_arms)

    def _act_among(self, obs: Any, available: np.ndarray) -> int:
        if not self._takes_mask:
            raise takes_no_mask(self.name, "def act(self, obs, available)")
        if 1 not in available.tobytes():  # faster than .any()
            raise none_available()
        try:
            arm = self.agent.act(obs, available=available.copy())
        except TakesNoMask:  # from an adapter
            raise
        except (Exception, SystemExit) as error:
            raise crashed(self.name, "act", error) from error
        arm = checked_arm(self.name, arm, self._num_arms)
        return checked_arm(self.name, arm if available[arm] else NOT_AVAILABLE, self._num_arms)

    def update(self, obs: Any, arm: int, reward: float) -> None:
        if type(obs) is Masked:
            obs = obs.obs
        try:
            if self._late_clicks:
                for pull in self._late_clicks.after(obs, arm, reward):
                    self.agent.update(pull.obs, pull.arm, pull.reward)
            elif self._batch == 1:
                self.agent.update(obs, arm, reward)
            else:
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
    """Several runs that take each step together. Arrays have the runs as their first axis.

    ``spec`` has the fields of a `Spec`. If it has a mask, each observation is joined with one.
    """

    def __init__(self, runs: Sequence[Any], spec: dict[str, Any]) -> None:
        self._runs, self._steps, self._spec = runs, 0, spec
        self._shared = SharedState(runs[0]) if len(runs) > 1 else None

    def act(self, observations: np.ndarray) -> np.ndarray:
        self._seen = list(observations)
        if self._spec["has_mask"]:
            self._seen = [split(row, self._spec["obs_shape"]) for row in observations]
        return np.array([run.act(obs) for run, obs in zip(self._runs, self._seen, strict=True)])

    def update(self, observations: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        steps = zip(self._runs, self._seen, arms.tolist(), rewards.tolist(), strict=True)
        for run, obs, arm, reward in steps:
            run.update(obs, arm, reward)
        self._steps += 1
        if self._shared and (self._steps < 10 or self._steps % 50 == 0) and self._shared.changed():
            raise SharesState
