"""The numbers in the rows of a report or a log."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bandit_envs.data.tables.table import Codes, Mask, Numbers


@dataclass(frozen=True, eq=False)
class Figures:
    """A table's numbers, before its rows are grouped into arms."""

    #: The columns that name the arms.
    keys: list[int]
    #: The column of the rewards, and then that of the impressions or the propensities.
    columns: list[int]
    #: Which columns were used, for the report.
    used: str
    #: The heading or the event that is counted.
    outcome: str
    rewards: Numbers
    impressions: Numbers | None = None
    propensities: Numbers | None = None
    #: The column of the visitors' ids.
    visitor: int | None = None
    from_rates: bool = False
    are_amounts: bool = False

    def take(self, rows: Codes | Mask) -> Self:
        return replace(
            self,
            rewards=self.rewards[rows],
            impressions=None if self.impressions is None else self.impressions[rows],
            propensities=None if self.propensities is None else self.propensities[rows],
        )


@dataclass(frozen=True, eq=False)
class Rows:
    """The numbers of one test. Each array has an entry for each row."""

    num_arms: int
    arms: Codes
    #: A report's clicks, or a log's reward.
    rewards: Numbers
    #: None for a log, where each row is one impression.
    impressions: Numbers | None = None
    propensities: Numbers | None = None
    #: Each row's visitor, numbered from 0. None if no visitor is known to have two impressions.
    visitors: Codes | None = None

    @cached_property
    def are_clicks(self) -> bool:
        """Whether the rewards are clicks, and not amounts such as revenue."""
        return self.impressions is not None or are_bits(self.rewards)

    def sum_by_arm(self, values: Numbers | None) -> Numbers:
        """The sum of the values in each arm's rows. None counts the rows."""
        return np.bincount(self.arms, values, self.num_arms).astype(float)


def are_bits(rewards: Numbers) -> bool:
    return bool(((rewards == 0) | (rewards == 1)).all())
