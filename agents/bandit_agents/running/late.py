"""The queue of pulls whose rewards an agent has yet to learn."""

import itertools
import math
from collections import OrderedDict, defaultdict, deque
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple


class Pull(NamedTuple):
    obs: Any
    arm: int
    reward: float = math.nan  # NaN until it is known
    propensity: float = math.nan  # the probability with which the arm was chosen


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
