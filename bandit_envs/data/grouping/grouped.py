"""One test as it was read: what a log and a table of totals have in common."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bandit_envs.data.grouping.arms import Arms
from bandit_envs.data.grouping.rows import Figures, Rows
from bandit_envs.data.grouping.visitors import ask_about_a_placeholder, ids
from bandit_envs.data.options import ReadOptions
from bandit_envs.data.tables.table import Table
from bandit_envs.text import count


@dataclass(frozen=True, eq=False)
class Grouped:
    """A table whose rows are grouped into arms."""

    rows: Rows
    #: One line that says what was read.
    report: str
    table: Table
    figures: Figures
    arms: Arms
    options: ReadOptions

    @classmethod
    def of(cls, table: Table, figures: Figures, arms: Arms, options: ReadOptions) -> Self:
        visitors = None if figures.visitor is None else ids(table, figures.visitor)
        if visitors is not None and figures.impressions is None:
            if options.visitor is None:
                ask_about_a_placeholder(table, figures.visitor or 0, visitors, options.where)
            if visitors.max() + 1 == len(table):
                visitors = None
            elif mixed := int(saw_several(visitors, arms.of_row).sum()):
                heading = table.heading(figures.visitor or 0)
                table.notes.append(
                    f"{count(mixed, 'visitor')} ({heading!r}) saw more than one variant"
                )
        numbers = figures.rewards, figures.impressions, figures.propensities
        rows = Rows(len(arms.labels), arms.of_row, *numbers, visitors)
        used = [f"arm from {table.headings(arms.columns)}"] if arms.columns else []
        used.append(figures.used)
        report = table.report(count(rows.num_arms, "arm"), [", ".join(used)])
        return cls(rows, report, table, figures, arms, options)

    @property
    def labels(self) -> tuple[str, ...]:
        """The name of each arm."""
        return self.arms.labels

    @property
    def name(self) -> str:
        """The name of the source, for messages."""
        return self.table.name


def saw_several(visitors: np.ndarray, arms: np.ndarray) -> np.ndarray:
    """For each visitor, whether their rows have more than one arm."""
    one_arm = np.zeros(int(visitors.max()) + 1, arms.dtype)
    one_arm[visitors] = arms
    return np.bincount(visitors[one_arm[visitors] != arms], minlength=len(one_arm)) > 0
