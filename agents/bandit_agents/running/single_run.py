"""One run of a JAX agent from Python, with few calls into JAX.

A call into JAX costs far more than a step does. So a reward is only stored, and is learned in the
call that makes the next choice. That call also plans many choices ahead, assuming that each gets
the usual reward, which is mostly no click. While the assumption holds, `act` only reads the plan.
The choices are the same as with one call for every step.
"""

from typing import Any

import numpy as np

from bandit_agents.errors import out_of_range
from bandit_agents.protocol import Agent, Spec
from bandit_agents.running.keys import key_words
from bandit_agents.running.planning import LONGEST_PLAN, Planner
from bandit_agents.running.reuse import reused

_NO_PULL = (b"", -1, 0.0)


class SingleRun:
    """One run, with each observation given as its float32 bytes. Call `start` before stepping."""

    _packed: Any  # the plan, with the state before it
    _arms: list[int]  # the plan's choices
    _obs: bytes | None  # the observation that the plan assumes, or None once the plan is stale
    _reward: float  # the reward that the plan assumes
    _used: int  # how many of its choices were handed out
    _confirmed: int  # how many of its steps came true
    # a pull after the confirmed steps that did not match the plan
    _unplanned: tuple[bytes, int, float]
    _state: Any  # the unpacked state, or None until it is asked for

    def __init__(self, agent: Agent, name: str, spec: Spec) -> None:
        self._planner = reused(Planner, agent, name, spec)
        self._name, self._num_arms = name, spec.num_arms
        self._request: Any = np.zeros(self._planner.request.size // 4, np.int32)

    def start(self, seed: np.ndarray) -> None:
        self.words, self.acts = key_words(seed), 0
        self.state = self._planner.first_state(self.words)
        self._usual_reward, self._usual_use = 0.0, 1.0  # moving averages, which shape the plans

    @property
    def state(self) -> Any:
        if self._confirmed or self._unplanned is not _NO_PULL:
            self._advance(None, 0)
        if self._state is None:
            self._state = self._planner.state_in(*self._packed)
        return self._state

    @state.setter
    def state(self, state: Any) -> None:
        self._follow(self._planner.empty_plan(state, self.words), [], None, 0.0)
        self._state = state

    def act(self, obs: bytes) -> int:
        used = self._used
        if not (used == self._confirmed < len(self._arms) and obs == self._obs):
            self._plan(obs)
            used = 0
        arm, self._used = self._arms[used], used + 1
        self.acts += 1
        if not 0 <= arm < self._num_arms:
            raise out_of_range(self._name, arm, self._num_arms)
        return arm

    def count_act(self) -> int:
        """Count a choice that is made outside this class, and return its number. The plan ends."""
        self.acts, self._obs = self.acts + 1, None
        return self.acts % 2**32

    def update(self, obs: bytes, arm: int, reward: float) -> None:
        step = self._confirmed
        is_next = reward == self._reward and obs == self._obs and step < self._used
        if is_next and arm == self._arms[step]:
            self._confirmed = step + 1
            return
        if self._unplanned is not _NO_PULL:
            self._advance(None, 0)
        self._unplanned, self._obs = (obs, arm, reward), None  # which ends the plan
        if not self._planner.looks_ahead:  # the agent may refuse the reward, and must do so now
            try:
                self._advance(None, 0)
            finally:
                self._unplanned = _NO_PULL

    def _plan(self, obs: bytes) -> None:
        """Make a new plan, about twice as long as the part of recent plans that was used."""
        was_too_short = obs == self._obs and self._used == self._confirmed
        self._usual_use += (self._used + was_too_short - self._usual_use) / 8
        if self._confirmed:
            self._usual_reward += (self._reward - self._usual_reward) * self._confirmed / 64
        if self._unplanned is not _NO_PULL:
            self._usual_reward += (self._unplanned[2] - self._usual_reward) / 64
        if not self._planner.looks_ahead:
            self._advance(obs, 1)
            self._obs = None
            return
        length = int(2 * self._usual_use - 0.5)
        self._advance(obs, LONGEST_PLAN if length > LONGEST_PLAN else length if length > 1 else 1)

    def _advance(self, obs: bytes | None, length: int) -> None:
        planner, reward = self._planner, 1.0 if self._usual_reward > 0.5 else 0.0
        asked = self._confirmed, self.acts % 2**32, length, obs or b"", reward, *self._unplanned
        planner.request.pack_into(self._request, 0, *asked)
        packed = planner.advance(self._request, *self._packed)
        self._follow(packed, np.asarray(packed[0])[:length].tolist(), obs, reward)

    def _follow(self, packed: Any, arms: list[int], obs: bytes | None, reward: float) -> None:
        """Take up a new plan."""
        self._packed, self._arms, self._obs, self._reward = packed, arms, obs, reward
        self._used, self._confirmed, self._unplanned, self._state = 0, 0, _NO_PULL, None
