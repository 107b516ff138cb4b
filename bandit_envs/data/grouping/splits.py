"""The ways to split a table's rows into periods and segments.

Only what was settled before a variant was shown will do. Comparing within the time of a click, or
within paying and free customers, would erase the very difference that a test looks for.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bandit_envs.data.grouping.arms import Arms, holds_names
from bandit_envs.data.grouping.selection import varies_within
from bandit_envs.data.tables import cells, dates, names
from bandit_envs.data.tables.table import Codes, Table, quoted

#: A column with up to this many different numbers has one period for each. With more, the numbers
#: are taken as steps, and grouped into stretches.
_MOST_NUMBERED_PERIODS = 400


@dataclass(frozen=True)
class Split:
    """One way to split the rows, such as by the day of a timestamp."""

    column: int | None  # None for the order of the rows
    of_row: Codes
    name: str
    is_period: bool

    @property
    def parts(self) -> int:
        return int(self.of_row.max()) + 1


def usual_splits(table: Table, arms: Arms, free: list[int], stretch: int | None) -> Iterator[Split]:
    """The splits by any of the ``free`` columns. ``stretch`` is None for a report of totals."""
    for column in free:
        heading, is_log = table.heading(column), stretch is not None
        if heading in names.STATUS or (is_log and _is_mostly_blank(table, column)):
            continue
        is_clock = heading in names.CLOCK and _tells_the_time(table, column)
        if heading in names.PERIOD or heading in names.SEGMENT or is_clock:
            yield from splits_by(table, column, arms, stretch)
        elif len(table) == len(arms.labels):
            continue  # with a row a variant, any other column describes the variant
        elif _describes_the_visit(table, column, is_log):
            splits = splits_by(table, column, arms, stretch)
            yield from splits if varies_within(splits[-1].of_row, arms.of_row) else []
        elif not is_log and (holds_names(table, column) or dates.holds_dates(table, column)):
            yield from (s for s in splits_by(table, column, arms, None) if _is_shared(s, arms))


def splits_by(table: Table, column: int, arms: Arms, stretch: int | None) -> list[Split]:
    """The ways to split by one column, from coarse to fine."""
    heading = table.heading(column)
    name, is_period = quoted([heading]), heading in names.PERIOD or heading in names.CLOCK
    if dates.holds_dates(table, column):
        days, hours = dates.days_and_hours(table, column)
        splits = [Split(column, days, f"day of {name}", True)]
        if hours.max() == days.max():
            return [Split(column, days, name, True)]
        # A report's rows of one day may be stamped 9:58 and 10:01.
        if stretch or varies_within(hours, days * len(arms.labels) + arms.of_row):
            splits.append(Split(column, hours, f"hour of {name}", True))
        return splits
    if stretch and is_period and not table.holds_text(column):
        steps, ranks = np.unique(table.numbers(column), return_inverse=True)
        if len(steps) > _MOST_NUMBERED_PERIODS:
            steps_a_stretch = max(1, round(stretch * len(steps) / len(table)))
            return [Split(column, ranks // steps_a_stretch, f"stretch of {name}", True)]
    codes, texts = table.distinct(column)
    in_any_case = pd.factorize(np.array([text.casefold() for text in texts], object))[0]
    return [Split(column, in_any_case[codes], name, is_period)]


def row_order(arms: Arms, rewards: np.ndarray, stretch: int) -> Split | None:
    """Split a log into stretches of rows.

    Return None if it is short, or sorted by arm or reward.
    """
    rows = len(rewards) // stretch * stretch
    if (
        rows < 2 * stretch
        or (rewards[1:] >= rewards[:-1]).all()
        or (rewards[1:] <= rewards[:-1]).all()
    ):
        return None
    blocks = arms.of_row[:rows].reshape(-1, stretch)
    neighbours_differ = np.count_nonzero(blocks[:, 1:] != blocks[:, :-1])
    far_rows_differ = np.count_nonzero(blocks != np.roll(blocks, stretch // 2, axis=1))
    if neighbours_differ < max(far_rows_differ / 2, 20):
        return None
    of_row = np.arange(len(blocks) + 1, dtype=np.int32).repeat(stretch)[: len(rewards)]
    return Split(None, of_row, f"stretch of {stretch:,} rows", True)


def _describes_the_visit(table: Table, column: int, is_log: bool) -> bool:
    heading = table.heading(column)
    if heading in names.AFTER_THE_VISIT:
        return False
    if heading in names.VISITOR:  # but a position of 5.3 is an average
        return not any(cells.is_number(t) and not t.isdigit() for t in table.sample(column))
    return (is_log or heading not in names.OF_THE_VARIANT) and dates.holds_dates(table, column)


def _is_mostly_blank(table: Table, column: int) -> bool:
    """Whether a column is mostly blank.

    In a log, it is then likely filled in only after a click.
    """
    top = table.top(column)
    return 2 * sum(map(cells.is_missing, top)) > len(top)


def _tells_the_time(table: Table, column: int) -> bool:
    """Whether a column holds times of day, and not, say, the seconds that a visitor stayed."""
    if dates.holds_dates(table, column):
        return True
    if table.holds_text(column):
        return all(":" in text for text in table.sample(column))
    return len(table) > 20 and bool((np.diff(table.numbers(column)) >= 0).all())


def _is_shared(split: Split, arms: Arms) -> bool:
    """Whether it splits some variant's rows, and every variant meets another in some part."""
    num_arms = len(arms.labels)
    pairs = pd.unique(split.of_row.astype(np.int64) * num_arms + arms.of_row)
    part, arm = np.divmod(pairs, num_arms)
    meets_another = np.bincount(part)[part] > 1
    return len(arm) > num_arms and len(set(arm[meets_another])) == num_arms
