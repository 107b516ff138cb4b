"""One run of a JAX agent from Python, with few calls into JAX.

A call into JAX costs far more than a step does. So a reward is only stored, and is learned in the
call that makes the next choice. That call also plans many choices ahead, assuming that each gets
the usual reward, which is mostly no click. While the assumption holds, `act` only reads the plan.
The choices are the same as with one call for every step.
"""

import math
from typing import Any

import numpy as np

from bandit_agents.errors import out_of_range, require_room
from bandit_agents.running.stepper.planning_agent import PlanningAgent

_MEMORY = 8  # plans, over which the expected length is averaged
_REWARD_MEMORY = 64  # pulls


class Planner:
    """The player of one run. It takes each observation as the bytes of a float32 array."""

    def __init__(self, frozen: PlanningAgent, key_data: np.ndarray) -> None:
        self.frozen, self.key_data, self.acts = frozen, key_data.tolist(), 0
        self.learned = 0  # pulls, without those that are only stored
        self._num_arms, self._store = frozen.spec.num_arms, frozen.row.pack_into
        end = frozen.head.size + frozen.longest * frozen.row.size
        self._request: Any = np.zeros(end // 4, np.int32)
        self._bytes = self._request.data.cast("B")
        self._places = list(range(frozen.head.size, end, frozen.row.size))  # of the request's rows
        self._mean_reward, self._mean_arms_used = 0.0, 1.0  # moving averages, which shape the plans
        self._reward = 0.0  # the one that the plan assumes
        self.go_on_from(frozen.pack(frozen.first_state(key_data)))

    @property
    def packed(self) -> Any:
        """The state, packed, with every stored pull learned."""
        if self._stored:
            self._advance(b"", 0)
        return self._packed

    @property
    def state(self) -> Any:
        return self.frozen.unpack(*self.packed)

    def go_on_from(self, packed: Any) -> None:
        """Take this packed state for the run's own, with no plan and no stored pull."""
        self._packed = packed
        self._arms: list[int] = []  # those of the plan
        self._obs: bytes | None = None  # the one that the plan assumes, or None once it is stale
        self._used = 0  # how many of its arms were handed out
        self._stored = 0  # how many pulls the request holds

    def act(self, obs: bytes) -> int:
        used = self._used
        if not (obs == self._obs and used == self._stored < len(self._arms)):
            self._plan(obs)
            used = 0
        arm = self._arms[used]
        self._used = used + 1
        self.acts += 1
        if not 0 <= arm < self._num_arms:
            raise out_of_range(self.frozen.name, arm, self._num_arms)
        return arm

    def act_on(self, packed: Any, obs: bytes) -> int:
        """Make the next choice on another packed state than the run's own."""
        arm = np.asarray(self.frozen.advance(self._asking(0, obs, 1, 0.0), *packed)[0]).item(0)
        self.acts, self._obs = self.acts + 1, None
        if not 0 <= arm < self._num_arms:
            raise out_of_range(self.frozen.name, arm, self._num_arms)
        return arm

    def update(self, obs: bytes, arm: int, reward: float, propensity: float = math.nan) -> None:
        step = self._stored
        is_next = reward == self._reward and obs == self._obs and step < self._used
        if is_next and arm == self._arms[step]:
            self._stored = step + 1  # the request has this row already
            return
        require_room(self.learned)
        if step == len(self._places):
            self._advance(b"", 0)
        self._store(self._bytes, self._places[self._stored], arm, reward, propensity, obs)
        self._stored += 1
        self._obs = None
        self._mean_reward += (reward - self._mean_reward) / _REWARD_MEMORY
        if not self.frozen.may_run_ahead:  # the agent may refuse the reward, and must do so now
            try:
                self._advance(b"", 0)
            finally:
                self._stored = 0

    def _plan(self, obs: bytes) -> None:
        """Make a new plan, about twice as long as the part of recent plans that was used."""
        require_room(self.learned)
        frozen = self.frozen
        if frozen.longest == 1:
            self._advance(obs, 1)
            return
        used, is_stale = self._used, self._obs is None
        rewards_as_planned = used - 1 if is_stale and used else used
        move = (self._reward - self._mean_reward) / _REWARD_MEMORY
        self._mean_reward += move * rewards_as_planned
        was_too_short = obs == self._obs and used == self._stored
        self._mean_arms_used += (used + was_too_short - self._mean_arms_used) / _MEMORY
        length = int(2 * self._mean_arms_used - 0.5) or 1
        reward = 1.0 if self._mean_reward > 0.5 else 0.0
        self._advance(obs, length if length < frozen.longest else frozen.longest, reward)
        self._bytes[self._places[0] :] = frozen.row.pack(-1, reward, math.nan, obs) * frozen.longest
        self._obs, self._reward = obs, reward

    def _advance(self, obs: bytes, length: int, reward: float = 0.0) -> None:
        """Learn the stored pulls, and plan this many choices."""
        stored = self._stored
        request = self._asking(stored, obs, length, reward)
        self.go_on_from(self.frozen.advance_in_place(request, *self._packed))
        self.learned += stored
        self._arms = np.asarray(self._packed[0])[:length].tolist()

    def _asking(self, rows: int, obs: bytes, length: int, reward: float) -> np.ndarray:
        """The request to learn its first rows, and then to plan this many choices."""
        first, second = self.key_data
        head = self.frozen.head
        head.pack_into(self._bytes, 0, first, second, self.acts % 2**32, rows, length, reward, obs)
        return self._request
