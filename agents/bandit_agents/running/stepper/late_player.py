"""One run of a JAX agent whose rewards may come late, and in any order."""

import math
from typing import Any

import numpy as np

from bandit_agents.checks.tracing import needs_propensity
from bandit_agents.errors import require_room
from bandit_agents.running.late import Pull, Queue
from bandit_agents.running.stepper.planner import Planner

_FEWEST_FOR_SHARES = 20  # rows


class LatePlayer:
    """A `Planner`, with the queue of its pulls that await their rewards.

    While any do, it acts on a second state, in which the agent has noted those pulls.
    """

    def __init__(self, planner: Planner) -> None:
        self.planner, self._frozen, self._queue = planner, planner.frozen, Queue()
        self._notes_pulls = hasattr(self._frozen.agent, "note_pulls")
        self._needs_propensity = needs_propensity(self._frozen.agent)
        self._acting: Any = None  # that second state, packed. It is kept until a reward comes
        # The latest pull. It is not yet in the queue, because its reward may come next.
        self._latest: tuple[bytes, int] | None = None
        if not (self._notes_pulls or self._needs_propensity):  # then no pull has to be queued
            self.act, self.update = planner.act, planner.update  # type: ignore[method-assign,assignment]

    def act(self, obs: bytes) -> int:
        if self._latest or self._queue.groups:
            arm = self.planner.act_on(self.acting, obs)
        else:
            arm = self.planner.act(obs)
        self._latest = obs, arm
        return arm

    def update(self, obs: bytes, arm: int, reward: float) -> None:
        if self._queue.groups:
            self.planner.update(obs, arm, reward, self._settle(obs, arm))
        else:  # the reward is on time
            self.planner.update(obs, arm, reward)
            self._latest = None

    def learn(
        self,
        obs: np.ndarray,
        arms: np.ndarray,
        rewards: np.ndarray,
        propensities: np.ndarray | None,
        pending: bool | None,
    ) -> None:
        """Learn the rows in their order. ``propensities`` overrule those in the queue.

        A row that the agent did not choose has no propensity. Its arm's share of such rows serves.
        A few such rows show no shares, and count as the agent's own choices.
        """
        require_room(self.planner.learned + len(arms))
        awaited = self._awaited(obs, arms, pending)
        is_log = self._needs_propensity and len(arms) - len(awaited) >= _FEWEST_FOR_SHARES
        if (
            is_log
            and propensities is None
            and (arms == arms[0]).all()
            and self._frozen.spec.num_arms > 1
        ):
            raise ValueError(
                f"{self._frozen.name} needs the probability with which each logged arm was chosen, "
                "and rows of one arm do not show it. Pass the whole log at once, or propensities=."
            )
        noted = np.full(len(arms), np.nan, np.float32)
        for row in awaited:
            noted[row] = self._settle(obs[row].tobytes(), int(arms[row]))
        if is_log:
            logged = arms[np.isnan(noted)]
            noted[np.isnan(noted)] = np.bincount(logged)[logged] / len(logged)
        columns = obs, arms, rewards, noted if propensities is None else propensities
        self.planner.go_on_from(self._frozen.learn_rows(self.planner.packed, *columns))
        self.planner.learned += len(arms)

    def _awaited(self, obs: np.ndarray, arms: np.ndarray, pending: bool | None) -> list[int]:
        """The rows that report on pending pulls. The others are a log from elsewhere."""
        waiting = len(self.queue)
        if pending is False or not waiting:
            return []
        if pending:
            return list(range(min(len(arms), waiting)))
        seen = {pulls[0].obs for pulls in self.queue.groups.values()}
        rows = [row for row, row_obs in enumerate(obs) if row_obs.tobytes() in seen]
        if waiting < len(rows) <= 2 * waiting:
            raise ValueError(
                f"There are {len(rows):,} rows that could report on the {waiting:,} pending pulls. "
                "Pass pending=True if they do, or pending=False if they are a log from elsewhere."
            )
        return rows if len(rows) <= waiting else []

    @property
    def queue(self) -> Queue:
        """The pulls that await their rewards. The latest joins them, as its reward is not next."""
        if self._latest:
            (obs, arm), chosen_on = self._latest, self._state_with_queue()
            propensity, self._acting = self._frozen.note(self._as_array(obs), arm, *chosen_on)
            propensity = float(propensity) if self._needs_propensity else 1.0
            self._queue.add(Pull(obs, arm, propensity=propensity), group=(arm, obs))
            self._latest = None
        return self._queue

    @property
    def acting(self) -> Any:
        """The packed state on which the next choice is made."""
        return self._state_with_queue() if self.queue else self.planner.packed

    def wait_for(self, pulls: list[Pull], acting: Any = None) -> None:
        """Take over the pending pulls of another run, and its state with them noted, if known."""
        for pull in pulls:
            self._queue.add(pull, group=(pull.arm, pull.obs))
        self._acting = None if acting is None else self._frozen.pack(acting)

    def _settle(self, obs: bytes, arm: int) -> float:
        """Remove a pull from the queue. Return its propensity, or NaN if that is unknown."""
        pull, self._acting = self.queue.take(arm, group=(arm, obs)), None
        return pull.propensity if pull.arm == arm else math.nan

    def _state_with_queue(self) -> Any:
        if not (self._notes_pulls and self._queue):
            return self.planner.packed
        if self._acting is None:
            groups: Any = self._queue.groups
            arms, observations = zip(*groups, strict=True)
            obs = np.frombuffer(b"".join(observations), np.float32)
            obs = obs.reshape(-1, *self._frozen.obs_shape)
            pulls = np.fromiter(map(len, groups.values()), np.int32)
            packed = self.planner.packed
            self._acting = self._frozen.note_rows(packed, obs, np.array(arms, np.int32), pulls)
        return self._acting

    def _as_array(self, obs: bytes) -> np.ndarray:
        return np.frombuffer(obs, np.float32).reshape(self._frozen.obs_shape)
