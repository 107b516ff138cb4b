"""The numbers in the rows of a report or a log."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bandit_envs.data.grouping.arms import Arms
from bandit_envs.data.grouping.strata import Strata
from bandit_envs.data.tables.table import Codes, Mask, Numbers, Table


@dataclass(frozen=True, eq=False)
class Rows:
    """The numbers of one test, as the statistics need them.

    Each array has an entry for each row.
    """

    num_arms: int
    arms: Codes
    strata: Strata
    #: A report's clicks, or a log's reward.
    rewards: Numbers
    #: None for a log, where each row is one impression.
    impressions: Numbers | None = None
    propensities: Numbers | None = None

    @cached_property
    def are_clicks(self) -> bool:
        """Whether the rewards are clicks, and not amounts such as revenue."""
        return self.impressions is not None or are_bits(self.rewards)

    def sum_by_arm(self, values: Numbers | None) -> Numbers:
        """The sum of the values in each arm's rows. None counts the rows."""
        return np.bincount(self.arms, values, self.num_arms).astype(float)

    def sum_by_cell(self, values: Numbers | None) -> Numbers:
        """Sum the values in each stratum and arm, as [strata, arms]. None counts the rows."""
        strata = self.strata.size
        cell = self.arms
        if strata > 1:
            cell = self.strata.of_row.astype(np.int64) * self.num_arms + self.arms
        return np.bincount(cell, values, strata * self.num_arms).reshape(strata, -1).astype(float)

    def grouped_by_arm(self, values: Numbers) -> Numbers:
        """The first arm's values in the order logged, then the second's, and so on.

        They are sorted in blocks, so that no index as long as the log is needed.
        """
        size = 4096 * max(self.num_arms, 32)
        blocks = []
        for start in range(0, len(values), size):
            arms = self.arms[start : start + size]
            in_order = values[start : start + size].take(np.argsort(arms, kind="stable"))
            blocks.append(np.split(in_order, np.bincount(arms, None, self.num_arms).cumsum()[:-1]))
        by_arm = zip(*blocks, strict=True)
        return np.concatenate([piece for pieces in by_arm for piece in pieces], dtype=float)


@dataclass(frozen=True, eq=False)
class Figures:
    """A table's numbers, before its rows are grouped into arms and strata."""

    #: The columns that name the arms.
    keys: list[int]
    #: The column of the rewards, and then that of the impressions or the propensities.
    columns: list[int]
    #: Which columns were used, for the report.
    used: str
    rewards: Numbers
    impressions: Numbers | None = None
    propensities: Numbers | None = None
    from_rates: bool = False

    def take(self, rows: Codes | Mask) -> "Figures":
        return replace(
            self,
            rewards=self.rewards[rows],
            impressions=None if self.impressions is None else self.impressions[rows],
            propensities=None if self.propensities is None else self.propensities[rows],
        )

    def sources(self, table: Table, arm_columns: list[int]) -> str:
        return f"arm from {table.headings(arm_columns)}, {self.used}"

    def rows(self, arms: Arms, strata: Strata) -> Rows:
        numbers = self.rewards, self.impressions, self.propensities
        return Rows(len(arms.labels), arms.of_row, strata, *numbers)


def are_bits(rewards: Numbers) -> bool:
    return bool(((rewards == 0) | (rewards == 1)).all())
