"""The queue of pulls whose rewards an agent has yet to learn."""

import itertools
import math
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

#: An agent that notes pending pulls catches up with the write-offs this often within one ``wait``.
REFRESHES = 16


class Pull(NamedTuple):
    obs: Any
    arm: int
    reward: float = math.nan  # NaN until it is known
    propensity: float = math.nan  # the probability with which the arm was chosen
    mask: bytes = b""  # of the arms that were available, if the agent learns from that
    step: int = 0  # the number of choices that came before it


class Queue:
    """Pulls that wait, in groups. Within each group, the oldest comes first.

    In a simulation the rewards come in order, so all pulls share one group. A `Stepper` gets them
    in any order, so it groups its pulls by arm and observation, to find each one again.
    """

    def __init__(self) -> None:
        self.groups: OrderedDict[Hashable, deque[Pull]] = OrderedDict()
        self._groups_of_arm: dict[int, OrderedDict[Hashable, None]] = defaultdict(OrderedDict)
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Pull]:
        return itertools.chain.from_iterable(self.groups.values())

    def add(self, pull: Pull, group: Hashable = None) -> None:
        self.groups.setdefault(group, deque()).append(pull)
        self._groups_of_arm[pull.arm][group] = None
        self._length += 1

    def take(self, arm: int, group: Hashable) -> Pull:
        """Remove the oldest pull of a group.

        If there is no such group, the user played another arm, or reports another observation,
        than `act` knew of. Then it removes another pull, of that arm if possible, since that one
        would otherwise wait for ever.
        """
        if group not in self.groups:
            group = next(iter(self._groups_of_arm[arm] or self.groups))
        pull = self.groups[group].popleft()
        if not self.groups[group]:
            del self.groups[group], self._groups_of_arm[pull.arm][group]
        self._length -= 1
        return pull

    def take_all(self) -> list[Pull]:
        pulls, self._length = list(self), 0
        self.groups.clear()
        self._groups_of_arm.clear()
        return pulls


class TimedQueue(Queue):
    """A queue whose pulls are written off as misses after ``wait`` steps.

    A miss cannot be unlearned. So a click that comes after the write-off takes the place of another
    miss of its arm, and the arm's clicks and pulls both come out right.
    """

    def __init__(self, wait: int) -> None:
        super().__init__()
        self.wait = wait
        self.late_clicks: Counter[int] = Counter()  # of each arm, that have yet to cancel a miss
        self._order: deque[tuple[int, Hashable]] = deque()  # the step and group of each pull

    def add(self, pull: Pull, group: Hashable = None) -> None:
        super().add(pull, group)
        self._order.append((pull.step, group))

    def has_pull_of(self, arm: int) -> bool:
        return bool(self._groups_of_arm[arm])

    def take(self, arm: int, group: Hashable) -> Pull:
        if self.has_pull_of(arm):
            return super().take(arm, group)
        self.late_clicks[arm] += 1
        return Pull(None, arm)

    def write_off(self, step: int) -> Iterator[Pull]:
        """Remove the pulls that have waited too long by this step, and yield the misses."""
        while self._order and self._order[0][0] <= step - self.wait:
            made_at, group = self._order.popleft()
            if group in self.groups and self.groups[group][0].step == made_at:
                pull = self.take(self.groups[group][0].arm, group)
                if self.late_clicks[pull.arm]:
                    self.late_clicks[pull.arm] -= 1
                else:
                    yield pull


class LateClicks:
    """What a Python agent is told in a simulation with delays. `Delayed` explains the places."""

    def __init__(self, delay: int, wait: int, seed: int) -> None:
        self._delay, self._pending, self._step = delay, TimedQueue(wait), 0
        self._generator = np.random.default_rng([seed, delay])
        self._on_the_way: dict[int, Pull] = {}
        self._free_place = 0

    def after(self, obs: Any, arm: int, reward: float) -> Iterator[Pull]:
        """Send this pull on its way, and yield the click and the miss that are due, if any."""
        self._on_the_way[self._free_place] = Pull(obs, arm, reward, step=self._step)
        self._pending.add(Pull(obs, arm, 0.0, step=self._step), group=self._step)
        self._free_place = int(self._generator.random() * self._delay)
        arrived = self._on_the_way.get(self._free_place)
        if arrived and arrived.reward:
            self._pending.take(arrived.arm, group=arrived.step)
            yield arrived
        self._step += 1
        yield from self._pending.write_off(self._step)
