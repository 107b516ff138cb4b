"""Rows that are running totals. Summing them would count the first day's visitors every day."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bandit_envs.data.grouping.arms import Arms
from bandit_envs.data.grouping.rows import Figures
from bandit_envs.data.grouping.selection import split_by
from bandit_envs.data.grouping.splits import usual_splits
from bandit_envs.data.tables import dates, names
from bandit_envs.data.tables.table import Codes, Mask, Numbers, Table


@dataclass(frozen=True, eq=False)
class _Series:
    """The figures of each variant in each segment, one series after another and in time order."""

    rows: Codes
    #: For each entry, whether it follows another of the same series.
    follows: Mask
    shown: Numbers
    clicks: Numbers

    def steps(self, values: Numbers) -> tuple[Numbers, Numbers]:
        """The values before and after each step in time."""
        return values[np.roll(self.follows, -1)], values[self.follows]


def by_period(table: Table, figures: Figures, arms: Arms, cumulative: bool | None) -> Figures:
    """Turn running totals into each period's own figures, if ``cumulative`` is True.

    If it is None, rows that look like running totals are refused.
    """
    if not (cumulative is None or isinstance(cumulative, bool | np.bool_)):
        raise ValueError(f"cumulative= must be True or False, not {cumulative!r}.")
    if len(table) == len(arms.labels) or (cumulative is not None and not cumulative):
        return figures
    orders = _possible_orders(table, figures, arms)
    if not orders[0].follows.any():
        return figures
    series = max(orders, key=lambda series: _share_not_falling(series, figures.from_rates))
    if cumulative is None:
        _refuse_rising_figures(table, figures, series)
        return figures

    before, after = series.steps(series.shown)
    if (falls := after < 0.9 * before).any():  # a little may be taken back, as for robots
        step = int(falls.argmax())
        fall = f"it falls from {before[step]:,.0f} to {after[step]:,.0f}"
        row = int(series.rows[series.follows][step])
        raise table.error_at(row, figures.columns[1], f"{fall}, so cumulative=True cannot be right")
    table.notes.append("read the rows as running totals")
    shown, clicks = _rises(series, series.shown), _rises(series, series.clicks)
    return replace(figures, impressions=shown, rewards=clicks)


def _refuse_rising_figures(table: Table, figures: Figures, series: _Series) -> None:
    """Raise an error if the figures look like running totals.

    Separate periods seldom rise five times in a row, or by a tenth at every step.
    """
    before, after = series.steps(series.shown)
    lengths = np.bincount((~series.follows).cumsum())
    rises_long = lengths.max() >= 5 and (after > before).sum() >= 2 * (lengths > 1).sum()
    rises_fast = (after > 1.1 * before).mean() > 0.75
    rises = (rises_long or rises_fast) and _share_not_falling(series, figures.from_rates) >= 0.9
    is_named = any(table.heading(column) in names.RUNNING_TOTAL for column in figures.columns)
    if is_named or (rises and lengths.max() > 2):
        raise table.error(
            "each variant's figures keep rising, so they may be running totals, which must not be "
            "summed. Pass cumulative=True if they are, or cumulative=False if each row counts only "
            "its own visitors"
        )
    if rises and after.sum() > 1.5 * before.sum():  # or the test started at noon
        table.notes.append("if each arm's two rows are running totals, pass cumulative=True")


def _share_not_falling(series: _Series, from_rates: bool) -> float:
    shown, clicks = series.steps(series.shown), series.steps(series.clicks)
    slack = 1.02 if from_rates else 1  # a rate is rounded
    return float(np.mean((shown[1] >= shown[0]) & (clicks[1] * slack >= clicks[0])))


def _rises(series: _Series, totals: Numbers) -> Numbers:
    """What each row adds, in the table's order. A correction is taken from the rows before it."""
    backwards = pd.Series(totals[::-1]).groupby((~series.follows).cumsum()[::-1])
    corrected = backwards.cummin().to_numpy()[::-1]
    rises = corrected - np.where(series.follows, np.roll(corrected, 1), 0)
    return rises[np.argsort(series.rows)]


def _possible_orders(table: Table, figures: Figures, arms: Arms) -> list[_Series]:
    """Return the possible time orders. With no times, a file may run forwards or backwards."""
    assert figures.impressions is not None
    keys, times = _keys_and_times(table, figures, arms)
    orders = []
    for direction in (1, -1):
        rows = np.lexsort([direction * np.arange(len(table)), *reversed(times), keys])
        follows = np.append(False, keys[rows][1:] == keys[rows][:-1])
        orders.append(_Series(rows, follows, figures.impressions[rows], figures.rewards[rows]))
        if times and np.any([np.diff(time[rows]) for time in times], axis=0)[follows[1:]].all():
            break  # no two rows of a series have the same time
    return orders


def _keys_and_times(table: Table, figures: Figures, arms: Arms) -> tuple[Codes, list[Numbers]]:
    """A number for each variant in each segment, and the columns that order the rows in time."""
    free = sorted({*table.columns} - {*arms.columns, *figures.columns})
    splits = {split.column: split for split in usual_splits(table, arms, free, None)}
    keys, times = arms.of_row, list[Numbers]()
    for column in free:
        split = splits.get(column)
        if split and dates.holds_dates(table, column):
            times.insert(0, split.of_row)
        elif split and split.is_period:
            times += _period_numbers(table, column)
        elif split or column in arms.pooled:
            finer = split_by(keys, table.distinct(column)[0])
            is_segment = table.heading(column) in names.SEGMENT | names.VISITOR
            if is_segment or finer.max() + 1 < len(table):  # and not, say, "after week 2"
                keys = finer
    return keys, times


def _period_numbers(table: Table, column: int) -> list[Numbers]:
    """The numbers of periods such as ``Week 3``, unless they start again, as 52, 1, 2 do."""
    codes, texts = table.distinct(column)
    digits = [re.findall(r"\d+", text) for text in texts]
    if any(len(each) != 1 for each in digits) or len({re.sub(r"\d", "", t) for t in texts}) > 1:
        return []
    numbers = np.array([float(each[0][:15]) for each in digits])
    gaps = np.diff(np.sort(numbers))
    return [] if len(gaps) and gaps.max() > 3 * max(np.median(gaps), 1) else [numbers[codes]]
