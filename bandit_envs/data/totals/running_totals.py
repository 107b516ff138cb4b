"""Rows that are running totals. Summing them would count the first day's visitors every day."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bandit_envs.data.grouping import circumstances
from bandit_envs.data.grouping.arms import Arms, in_order
from bandit_envs.data.grouping.rows import Figures
from bandit_envs.data.grouping.selection import split_by
from bandit_envs.data.tables import dates, names
from bandit_envs.data.tables.table import Codes, Mask, Numbers, Table


class _Series(NamedTuple):
    """The rows of each variant in each segment, one series after another and in time order."""

    rows: Codes
    #: For each entry, whether it follows another of the same series.
    follows: Mask

    def steps(self, values: Numbers) -> tuple[Numbers, Numbers]:
        """The values before and after each step in time."""
        return values[self.rows[np.roll(self.follows, -1)]], values[self.rows[self.follows]]

    def rises(self, totals: Numbers) -> Numbers:
        """What each row adds, in the table's order. A correction comes off the rows before it."""
        backwards = pd.Series(totals[self.rows][::-1]).groupby((~self.follows).cumsum()[::-1])
        corrected = backwards.cummin().to_numpy()[::-1]
        return (corrected - np.where(self.follows, np.roll(corrected, 1), 0))[np.argsort(self.rows)]


def by_period(table: Table, figures: Figures, arms: Arms, cumulative: bool | None) -> Figures:
    """Turn running totals into each period's own figures, if ``cumulative`` is True.

    If it is None, rows that look like running totals are refused.
    """
    if len(table) == len(arms.labels) or figures.visitor is not None or cumulative is False:
        return figures
    shown, clicks, orders = figures.impressions, figures.rewards, _orders(table, figures, arms)
    if shown is None or not orders[0].follows.any():
        return figures

    def share_not_falling(series: _Series) -> float:
        (before, after), (clicks_before, clicks_after) = series.steps(shown), series.steps(clicks)
        slack = 1.02 if figures.from_rates else 1  # a rate is rounded
        return float(np.mean((after >= before) & (clicks_after * slack >= clicks_before)))

    series = max(orders, key=share_not_falling)
    before, after = series.steps(shown)
    if cumulative:
        if (falls := after < 0.9 * before).any():  # a little may be taken back, as for robots
            step = int(falls.argmax())
            fall = f"it falls from {before[step]:,.0f} to {after[step]:,.0f}"
            row = int(series.rows[series.follows][step])
            raise table.error_at(row, figures.columns[1], f"{fall}, so cumulative=True is wrong")
        table.notes.append("read the rows as running totals")
        return replace(figures, impressions=series.rises(shown), rewards=series.rises(clicks))

    # Separate periods seldom rise five times in a row, or by a tenth at every step.
    lengths = np.bincount((~series.follows).cumsum())
    rises_long = lengths.max() >= 5 and (after > before).sum() >= 2 * (lengths > 1).sum()
    rises = (rises_long or (after > 1.1 * before).mean() > 0.75) and share_not_falling(
        series
    ) >= 0.9
    is_named = any(table.heading(column) in names.RUNNING_TOTAL for column in figures.columns)
    if is_named or (rises and lengths.max() > 2):
        raise table.ask(
            "each variant's figures keep rising, so they may be running totals, which must not be "
            "summed. Pass cumulative=True if they are, or cumulative=False if each row counts only "
            "its own visitors",
            [{"cumulative": True}, {"cumulative": False}],
        )
    if rises and after.sum() > 1.5 * before.sum():  # or the test started at noon
        table.notes.append("if each arm's two rows are running totals, pass cumulative=True")
    return figures


def _orders(table: Table, figures: Figures, arms: Arms) -> list[_Series]:
    """The possible time orders: by any dates, or else by the periods' names, or as in the file."""
    keys, dated, named = arms.of_row, list[Numbers](), list[Numbers]()
    for column in sorted({*table.columns} - {*arms.columns, *figures.columns}):
        if circumstances.is_period(table, column):
            if dates.holds_dates(table, column):
                dated.append(dates.times_of(table, column, exactly=False))
            else:
                codes, texts = table.distinct(column)
                named.append(np.argsort(in_order(texts, alphabetical=True))[codes])
        elif circumstances.is_segment(table, column):
            keys = split_by(keys, table.distinct(column)[0])
        elif circumstances.holds_other_names(table, column):
            finer = split_by(keys, table.distinct(column)[0])
            keys = finer if finer.max() + 1 < len(table) else keys  # as for "after week 2"
    place = np.arange(len(table))
    ways = [np.lexsort([*last, *dated[::-1], keys]) for last in ([place], [-place])]
    if named:  # if the file runs in the order of the names, or against it, then they are the order
        by_name = np.lexsort([*named[::-1], *dated[::-1], keys])
        ways = [by_name] + ways * (not any(np.array_equal(by_name, rows) for rows in ways))
    return [_Series(rows, np.append(False, keys[rows][1:] == keys[rows][:-1])) for rows in ways]
