"""The results of a test, from a report of totals or from a log."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_envs.data import columns, shapes
from bandit_envs.data.grouping.arm_columns import arm_names
from bandit_envs.data.grouping.arms import group, without_leftovers
from bandit_envs.data.grouping.circumstances import within_columns
from bandit_envs.data.grouping.grouped import Grouped
from bandit_envs.data.grouping.rows import Figures, are_bits
from bandit_envs.data.grouping.selection import split
from bandit_envs.data.log.events import find_events
from bandit_envs.data.log.reading import load_selected, log_figures, refuse_summed_amounts
from bandit_envs.data.log.rewards import named_reward
from bandit_envs.data.options import TOTALS_OPTIONS, ReadOptions
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.sources import Source
from bandit_envs.data.tables.table import Table
from bandit_envs.data.totals import questions, report
from bandit_envs.data.totals.running_totals import by_period
from bandit_envs.data.totals.wide import read_wide
from bandit_envs.text import count, one_line


class Totals(Grouped):
    """The results of one test, as `read_totals` returns them.

    Its ``rows`` hold the numbers, ``labels`` name the variants, ``name`` names the source, and
    ``report`` says what was read.
    """

    @property
    def amount(self) -> str | None:
        """The heading of the rewards if they are amounts, and None if they are clicks."""
        return self.figures.outcome if self.figures.are_amounts else None

    @cached_property
    def impressions(self) -> NDArray[np.int64]:
        """Each variant's number of impressions."""
        return self.rows.sum_by_arm(self.rows.impressions).astype(np.int64)

    @cached_property
    def clicks(self) -> NDArray[np.int64] | NDArray[np.float64]:
        """Each variant's clicks (rounded, if the file gives rates), or the sum of its amounts."""
        total = self.rows.sum_by_arm(self.rows.rewards)
        return total if self.amount else total.round().astype(np.int64)

    @property
    def rates(self) -> NDArray[np.float64]:
        """Each variant's mean reward per impression, or NaN if it has no impressions."""
        shown = self.impressions
        return self.rows.sum_by_arm(self.rows.rewards) / np.where(shown > 0, shown, np.nan)


def read_totals(source: Source, *, amounts: bool = False, **options: Any) -> Totals:
    """Read the results of one test, from a report of totals or from a log.

    Args:
        source: a path, a DataFrame or a 2-D array.
        amounts: whether a log's rewards may be any numbers, such as revenue, and not just clicks.
        **options: the `ReadOptions` for totals or a log.

    Returns:
        A `Totals`.
    """
    reading = ReadOptions.passed_to(read_totals, options, TOTALS_OPTIONS)
    table = load_selected(source, reading)
    if questions.is_wide(table, reading):
        return Totals.of(*read_wide(table, amounts), reading)
    return _one_test(table, _figures(table, reading, [], amounts), reading)


def read_tests(
    source: Source, by: str | Sequence[str], **options: Any
) -> tuple[dict[Any, Totals], str]:
    """Read every test in a file that holds several.

    Args:
        source: a path, a DataFrame or a 2-D array.
        by: the column or columns that say which test a row belongs to.
        **options: the `ReadOptions` for totals or a log.

    Returns:
        A dict with a `Totals` for each test, and one line that says what was read. The key of a
            test is its value in the column ``by``, or a tuple of values for several columns.
    """
    reading = ReadOptions.passed_to(read_tests, options, TOTALS_OPTIONS)
    if not (headings := arm_names(by)):
        raise ValueError("by= needs the name of a column.")
    if reading.wide:
        raise ValueError("wide=True reads one test. Pick it with where= in place of by=.")
    table = load_selected(source, reading, headings)
    test_columns = [columns.by_name(table, heading, "by") for heading in headings]
    figures = _figures(table, reading, test_columns, amounts=True)
    if clash := [c for c in test_columns if c in (*figures.keys, *figures.columns)]:
        raise table.error(f"by= names {table.headings(clash)}, the arm or its outcome")
    sums = table.test(figures.keys[0], _names_a_total)
    sums &= np.any([table.test(column, _names_a_total) for column in test_columns], axis=0)
    table.set_aside(sums, "total row")
    figures = figures.take(~sums)
    for column in test_columns:
        table.require(table.test(column, bool), column, "the name of a test")
    if figures.impressions is not None:  # every test looks for totals in every column of text
        for column in table.columns:
            table.distinct(column)
    tests = {}
    for texts, rows in split(table, test_columns):
        part = table.part(rows, one_line(f"{table.name} ({' / '.join(texts)})"))
        name: tuple[Any, ...] = texts
        if isinstance(source, pd.DataFrame):  # its ids may be numbers or dates
            name = tuple(_plain(part.values[column][0]) for column in test_columns)
        tests[name if len(name) > 1 else name[0]] = _one_test(part, figures.take(rows), reading)
    used = [
        f"tests from {table.headings(test_columns)}",
        f"arm from {table.headings(figures.keys)}, {figures.used}",
    ]
    return tests, table.report(count(len(tests), "test"), used)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_) else value


def _names_a_total(text: str) -> bool:
    return text in cells.DASHES or names.is_total(text)


def _figures(table: Table, options: ReadOptions, by: list[int], amounts: bool) -> Figures:
    """The numbers of a report or of a log."""
    reward, impressions, clicks = options.reward, options.impressions, options.clicks
    if reward is not None and (impressions is not None or clicks is not None):
        raise ValueError(
            "Pass reward= for a log, or impressions= and clicks= for totals, not both."
        )
    if options.arm is None and not table.named(names.ARM):
        shapes.refuse_variants_side_by_side(table)
    shapes.refuse_counts_by_outcome(table)
    not_arms = by + within_columns(table, options.within)
    shape = shapes.shape_of(table)
    has_totals = shape == "totals" or (shape != "log" and shapes.impression_columns(table))
    if reward is None and (impressions is not None or has_totals):
        if options.propensity:
            raise table.error("propensity= is for a log, and this is a table of totals")
        if impressions is None:
            questions.refuse_rows_that_may_be_visitors(table)
        return report.report_figures(table, options, not_arms, by)

    if options.cumulative:
        raise table.error("cumulative= is for a table of totals, and this is not one")
    is_unnamed = reward is None and clicks is None and shape != "log"
    if is_unnamed and not (find_events(table, None) or named_reward(table, None) is not None):
        raise questions.no_outcome(table, amounts)
    figures = log_figures(table, replace(options, reward=reward or clicks), not_arms)
    if are_bits(figures.rewards):
        return figures
    column, rewards = figures.columns[0], figures.rewards
    if reward is None and clicks is None and table.heading(column) in names.CONVERTED | names.DEED:
        raise questions.no_outcome(table, amounts=False)  # it may count a row's conversions
    if not amounts or (reward is None and (clicks or table.heading(column) in names.CLICKS)):
        others = "for amounts pass reward=" if amounts else "other rewards fit LogReplay-v0"
        expected = f"0 or 1, as in a log of clicks (for totals pass impressions=; {others})"
        table.require((rewards == 0) | (rewards == 1), column, expected)
    refuse_summed_amounts(table, figures)
    return replace(figures, are_amounts=True)


def _one_test(table: Table, figures: Figures, options: ReadOptions) -> Totals:
    within = within_columns(table, options.within)
    if figures.impressions is None:
        figures = without_leftovers(table, figures, options)
        return Totals.of(table, figures, group(table, figures, options, within), options)
    figures = without_leftovers(table, report.without_totals(table, figures), options)
    arms = group(table, figures, options, within)
    questions.refuse_unexplained_rows(table, figures, arms, options)
    figures = by_period(table, figures, arms, options.cumulative)
    figures = report.with_late_clicks_moved(table, figures, arms.of_row)
    return Totals.of(table, figures, arms, options)
