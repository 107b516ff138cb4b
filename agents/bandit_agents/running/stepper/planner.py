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
        self._usual_reward, self._usual_use = 0.0, 1.0  # moving averages, which shape the plans
        self.go_on_from(frozen.pack(frozen.first_state(key_data)))

    @property
    def packed(self) -> Any:
        """The state, packed, with every stored pull learned."""
        if self._stored:
            self._advance(None, 0)
        return self._packed

    @property
    def state(self) -> Any:
        return self.frozen.unpack(*self.packed)

    def go_on_from(self, packed: Any, obs: bytes | None = None, length: int = 0) -> None:
        """Go on from this packed state, and take up the first ``length`` arms of its plan."""
        self._arms: list[int] = np.asarray(packed[0])[:length].tolist()
        self._packed = packed
        self._obs = obs  # the observation that the plan assumes, or None once the plan is stale
        self._used = 0  # how many of its arms were handed out
        self._stored = 0  # how many pulls the request holds
        self._reward = self._likely_reward()

    def act(self, obs: bytes) -> int:
        used = self._used
        if not (used == self._stored < len(self._arms) and obs == self._obs):
            self._plan(obs)
            used = 0
        arm, self._used = self._arms[used], used + 1
        self.acts += 1
        if not 0 <= arm < self._num_arms:
            raise out_of_range(self.frozen.name, arm, self._num_arms)
        return arm

    def act_on(self, packed: Any, obs: bytes) -> int:
        """Make the next choice on another packed state than the run's own."""
        arm = np.asarray(self.frozen.advance(self._asking(0, obs, 1), *packed)[0]).item(0)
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
            self._advance(None, 0)
        self._store(self._bytes, self._places[self._stored], arm, reward, propensity, obs)
        self._stored, self._obs = self._stored + 1, None
        self._usual_reward += (reward - self._usual_reward) / 64
        if not self.frozen.looks_ahead:  # the agent may refuse the reward, and must do so now
            try:
                self._advance(None, 0)
            finally:
                self._stored = 0

    def _plan(self, obs: bytes) -> None:
        """Make a new plan, about twice as long as the part of recent plans that was used."""
        require_room(self.learned)
        if not self.frozen.looks_ahead:
            self._advance(obs, 1)
            self._obs = None
            return
        was_too_short = obs == self._obs and self._used == self._stored
        came_true = max(self._used - (self._obs is None), 0)
        self._usual_reward += (self._reward - self._usual_reward) * came_true / 64
        self._usual_use += (self._used + was_too_short - self._usual_use) / 8
        length, longest = int(2 * self._usual_use - 0.5) or 1, self.frozen.longest
        self._advance(obs, length if length < longest else longest)
        as_planned = self.frozen.row.pack(-1, self._reward, math.nan, obs)
        self._bytes[self._places[0] :] = as_planned * longest

    def _advance(self, obs: bytes | None, length: int) -> None:
        request = self._asking(self._stored, obs or b"", length)
        packed = self.frozen.advance_in_place(request, *self._packed)
        self.learned += self._stored
        if self.frozen.works_in_place:  # the old state is gone, so keep this one before any Ctrl-C
            self._packed, self._stored = packed, 0
        self.go_on_from(packed, obs, length)

    def _asking(self, rows: int, obs: bytes, length: int) -> np.ndarray:
        """The request to learn its first rows, and then to plan this many choices."""
        head = *self.key_data, self.acts % 2**32, rows, length, self._likely_reward(), obs
        self.frozen.head.pack_into(self._bytes, 0, *head)
        return self._request

    def _likely_reward(self) -> float:
        return 1.0 if self._usual_reward > 0.5 else 0.0
