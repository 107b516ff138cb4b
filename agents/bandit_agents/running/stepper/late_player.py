"""One run of a JAX agent whose rewards may come late, and in any order."""

from collections import Counter
from typing import Any

import numpy as np

from bandit_agents.checks.tracing import needs_propensity
from bandit_agents.errors import require_room
from bandit_agents.running.late import REFRESHES, Pull, Queue, TimedQueue
from bandit_agents.running.stepper.only_clicks import OnlyClicks
from bandit_agents.running.stepper.planner import Planner

_FEWEST_FOR_SHARES = 20  # rows


class LatePlayer:
    """A `Planner`, with the queue of its pulls that await their rewards.

    While any do, it acts on a second state, in which the agent has noted those pulls. `act` and
    `update` take what the planner does: the bytes of the observation, and then those of any mask.
    A ``wait`` of 0 stands for an endless one.
    """

    def __init__(self, planner: Planner, wait: int | None) -> None:
        self.planner, self._frozen, self.wait = planner, planner.frozen, wait
        self._queue: Any = TimedQueue(wait) if wait else Queue()
        self.only_clicks = OnlyClicks() if wait is None else None
        self._notes_pulls = hasattr(self._frozen.agent, "note_pulls")
        self._needs_propensity = needs_propensity(self._frozen.agent)
        self._acting: Any = None  # that second state, packed. It is kept until a reward comes
        self.staleness = 0.0  # with ``wait``: the share of its pending pulls that has been settled
        # The latest pull. It is not yet in the queue, because its reward may come next.
        self._latest: tuple[bytes, int, int] | None = None
        if not (
            self._notes_pulls or self._needs_propensity or wait or self._frozen.learns_from_mask
        ):
            self.act, self.update = planner.act, planner.update  # type: ignore[method-assign,assignment]

    def act(self, seen: bytes) -> int:
        step = self.planner.acts
        if (self._latest or self._queue.groups) and self.queue and self._notes_pulls:
            arm = self.planner.act_on(self.acting, seen)
        else:
            arm = self.planner.act(seen)
        self._latest = seen, arm, step
        if self.wait:
            self._write_off(step)
        return arm

    def update(self, seen: bytes, arm: int, reward: float) -> None:
        if self._queue.groups or self.wait or self._frozen.learns_from_mask:
            obs = seen[: len(self._frozen.no_obs)]
            if pull := self._settle(obs, arm, reward):
                self._learn(pull._replace(obs=obs), reward)
        else:  # the reward is on time
            self.planner.update(seen, arm, reward)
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
        awaited = self._awaited(obs, rewards, pending)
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
        width = self._frozen.spec.num_arms if self._frozen.learns_from_mask else 0
        masks = np.ones((len(arms), width), bool)
        is_new = np.ones(len(arms), bool)
        for row in awaited:
            pull = self._settle(obs[row].tobytes(), int(arms[row]), rewards[row])
            is_new[row], noted[row] = pull is not None, pull.propensity if pull else 1
            if pull and pull.mask:
                masks[row] = np.frombuffer(pull.mask, np.float32)
        if is_log:
            logged = arms[np.isnan(noted)]
            noted[np.isnan(noted)] = np.bincount(logged)[logged] / len(logged)
        columns = obs, masks, arms, rewards, noted if propensities is None else propensities
        if is_new.any():
            new = (column[is_new] for column in columns)
            self.planner.go_on_from(self._frozen.learn_rows(self.planner.packed, *new))
        self.planner.learned += int(is_new.sum())
        self._acting = None

    def _awaited(self, obs: np.ndarray, rewards: np.ndarray, pending: bool | None) -> list[int]:
        """The rows that report on pending pulls. The others are a log from elsewhere."""
        waiting = len(self.queue)
        are_new_clicks = pending is None and self.planner.acts > 0 and rewards.all()
        if self.wait and (pending or are_new_clicks):
            return list(range(len(rewards)))
        if pending is False or not waiting:
            return []
        if pending:
            return list(range(min(len(rewards), waiting)))
        seen = {pulls[0].obs for pulls in self.queue.groups.values()}
        rows = [row for row, row_obs in enumerate(obs) if row_obs.tobytes() in seen]
        may_be_written_off = self.wait and waiting < len(rewards) <= self.planner.acts
        if may_be_written_off or waiting < len(rows) <= 2 * waiting:
            raise ValueError(
                f"{waiting:,} pulls are pending, and these {len(rewards):,} rows could report on "
                "this Stepper's own pulls. Pass pending=True if they do, or pending=False if they "
                "are a log from elsewhere."
            )
        return rows if len(rows) <= waiting else []

    @property
    def queue(self) -> Queue:
        """The pulls that await their rewards. The latest joins them, as its reward is not next."""
        if self._latest:
            (seen, arm, step), size, propensity = self._latest, len(self._frozen.no_obs), 1.0
            if self._notes_pulls or self._needs_propensity:
                numbers, chosen_on = np.frombuffer(seen, np.float32), self._state_with_queue()
                chance, self._acting = self._frozen.note(numbers, arm, *chosen_on)
                propensity = float(chance) if self._needs_propensity else 1.0
            obs, mask = seen[:size], seen[size:] if self._frozen.learns_from_mask else b""
            self._queue.add(Pull(obs, arm, propensity=propensity, mask=mask, step=step), (arm, obs))
            self._latest = None
        return self._queue

    @property
    def acting(self) -> Any:
        """The packed state on which the next choice is made."""
        return self._state_with_queue() if self.queue else self.planner.packed

    @property
    def late_clicks(self) -> Counter[int]:
        return self._queue.late_clicks if self.wait else Counter()

    def wait_for(self, pulls: list[Pull], late_clicks: dict[int, int], acting: Any = None) -> None:
        """Take over the pending pulls of another run, and its state with them noted, if known."""
        for pull in sorted(pulls, key=lambda pull: pull.step) if self.wait else pulls:
            self._queue.add(pull, group=(pull.arm, pull.obs))
        self.late_clicks.update(late_clicks)
        self._acting = None if acting is None else self._frozen.pack(acting)

    def _learn(self, pull: Pull, reward: float) -> None:
        seen = pull.obs + (pull.mask or self._frozen.no_mask)
        self.planner.update(seen, pull.arm, reward, pull.propensity)

    def _write_off(self, step: int) -> None:
        share = 1 / max(len(self.queue), 1)
        for pull in self._queue.write_off(step):
            self._learn(pull, 0.0)
            self._grow_stale(share)

    def _settle(self, obs: bytes, arm: int, reward: float) -> Pull | None:
        """Remove a pull from the queue. Return it, or a blank one if it was of another arm.

        Return None for a miss that has been counted already, when its pull was written off.
        """
        if not (self.queue or (self.wait and self.planner.acts)):
            return Pull(obs, arm)
        if self.wait and not reward and not self._queue.has_pull_of(arm):
            return None
        pull = self._queue.take(arm, group=(arm, obs))
        # With few groups, noting them afresh is quick, so a click is acted on at once.
        self._grow_stale(1 / max(len(self._queue.groups), 1) if self.wait else 1)
        return pull if pull.arm == arm else Pull(obs, arm)

    def _grow_stale(self, share: float) -> None:
        """Noting all pending pulls afresh takes long, so under ``wait`` a few changes add up."""
        self.staleness += share
        if self.staleness * REFRESHES >= 1:
            self._acting, self.staleness = None, 0.0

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
