"""The results of grading."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TypeAlias

from bandit_agents.running.loop import Player
from bandit_envs.grading.playing import Setting
from bandit_envs.grading.rules import Rules

#: Starts a student's agent in a setting, and gives its players.
Start: TypeAlias = Callable[[Setting], AbstractContextManager[Iterator[Player]]]


@dataclass(frozen=True)
class TaskGrade:
    rules: Rules
    #: The part of the points that it earned, from 0 to 1.
    credit: float
    feedback: str
    #: Whether the agent played to the end.
    ran: bool = True
    regret: float | None = None
    #: In a word or two, why it lost points, such as "timeout". It is empty if it lost none.
    cause: str = ""

    @property
    def passed(self) -> bool:
        return self.credit == 1

    @property
    def points(self) -> float:
        return self.rules.points if self.passed else round(self.credit * self.rules.points, 2)


@dataclass(frozen=True)
class Grade:
    student: str
    tasks: tuple[TaskGrade, ...]
    #: The student's id in the course system, if the download tells it.
    id: str = ""
    late: bool = False

    @property
    def points(self) -> float:
        return sum(task.points for task in self.tasks)
