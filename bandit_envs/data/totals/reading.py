"""The results of a test, from a report of totals or from a log."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_envs.data import columns
from bandit_envs.data.grouping.arm_columns import arm_names
from bandit_envs.data.grouping.arms import Arms, group
from bandit_envs.data.grouping.rows import Figures, Rows, are_bits
from bandit_envs.data.grouping.selection import split
from bandit_envs.data.grouping.strata import Strata, log_strata, report_strata, within_columns
from bandit_envs.data.log.events import find_events
from bandit_envs.data.log.propensities import absent_arms, follow_the_strata, line_ups, rows_needed
from bandit_envs.data.log.reading import load_selected, log_figures, refuse_summed_amounts
from bandit_envs.data.log.rewards import named_reward, such_as_bits
from bandit_envs.data.log.visitors import note_visitors_of_two_arms
from bandit_envs.data.options import TOTALS_OPTIONS, ReadOptions
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.sources import Source
from bandit_envs.data.tables.table import Table, count
from bandit_envs.data.totals.report import report_figures, with_late_clicks_moved, without_totals
from bandit_envs.data.totals.running_totals import by_period
from bandit_envs.text import one_line

#: The rows of a log that an average stratum needs. Comparing within a stratum costs about one row's
#: worth of information.
_ROWS_FOR_A_STRATUM = 10


@dataclass(frozen=True, eq=False)
class Totals:
    """The results of one test, as `read_totals` returns them.

    Its ``rows`` hold the numbers, ``labels`` name the variants, ``name`` names the source, and
    ``report`` says what was read.
    """

    rows: Rows
    labels: tuple[str, ...]
    name: str
    report: str
    #: The heading of the rewards if they are amounts, and None if they are clicks.
    amount: str | None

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
    figures, amount = _figures(table, reading, [], amounts)
    return _one_test(table, figures, amount, reading)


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
    table = load_selected(source, reading, headings)
    test_columns = [columns.by_name(table, heading, "by") for heading in headings]
    figures, amount = _figures(table, reading, test_columns, amounts=True)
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
        totals = _one_test(part, figures.take(rows), amount, reading)
        tests[name if len(name) > 1 else name[0]] = totals
    used = [f"tests from {table.headings(test_columns)}", figures.sources(table, figures.keys)]
    strata = {totals.rows.strata.name for totals in tests.values()} - {""}
    if strata:
        table.notes.append(f"compared like with like, within each {max(sorted(strata), key=len)}")
    return tests, table.report(count(len(tests), "test"), used)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_) else value


def _names_a_total(text: str) -> bool:
    return text in cells.DASHES or names.is_total(text)


def _figures(
    table: Table, options: ReadOptions, by: list[int], amounts: bool
) -> tuple[Figures, str | None]:
    """The numbers of a report or of a log, and the heading of the amounts if it has any."""
    arm, reward, propensity = options.arm, options.reward, options.propensity
    impressions, clicks = options.impressions, options.clicks
    if reward is not None and (impressions is not None or clicks is not None):
        raise ValueError(
            "Pass reward= for a log, or impressions= and clicks= for totals, not both."
        )
    not_arms = by + (within_columns(table, options.within) or [])
    shape = columns.shape_of(table)
    if shape == "click table" and all(o is None for o in (arm, reward, impressions, clicks)):
        raise columns.wrong_shape(table, shape, "totals or a log")
    has_totals = shape == "totals" or (shape != "log" and columns.impression_columns(table))
    if reward is None and (impressions is not None or has_totals):
        if propensity:
            raise table.error("propensity= is for a log, and this is a table of totals")
        return report_figures(table, arm, impressions, clicks, not_arms), None

    if options.cumulative:
        raise table.error("cumulative= is for a table of totals, and this is not one")
    is_unnamed = reward is None and clicks is None and shape != "log"
    if is_unnamed and not (find_events(table, None) or named_reward(table, None) is not None):
        hint = f", with clicks=, or for a log pass reward={such_as_bits(table)}"
        raise columns.missing(table, "impressions", hint)
    figures = log_figures(table, replace(options, reward=reward or clicks), not_arms)
    if are_bits(figures.rewards):
        return figures, None
    column, rewards = figures.columns[0], figures.rewards
    if not amounts or (reward is None and (clicks or table.heading(column) in names.CLICKS)):
        others = "for amounts pass reward=" if amounts else "other rewards fit LogReplay-v0"
        expected = f"0 or 1, as in a log of clicks (for totals pass impressions=; {others})"
        table.require((rewards == 0) | (rewards == 1), column, expected)
    refuse_summed_amounts(table, column)
    return figures, table.heading(column)


def _one_test(table: Table, figures: Figures, amount: str | None, options: ReadOptions) -> Totals:
    is_log, given = figures.impressions is None, within_columns(table, options.within)
    if not is_log:
        figures = without_totals(table, figures)
    arm_is_given = options.arm is not None
    arms = group(table, figures.keys, given=arm_is_given, is_log=is_log, within=given or ())
    if is_log:
        note_visitors_of_two_arms(table, arms)
    else:
        figures = by_period(table, figures, arms, options.cumulative)
        figures = with_late_clicks_moved(table, figures, arms.of_row)
    strata = _strata(table, figures, arms, given)
    table.notes += strata.notes
    if strata.name:
        table.notes.append(f"compared like with like, within each {strata.name}")
    elif not is_log and len(arms.labels) < len(table) and not options.cumulative:
        table.notes.append("summed the rows of each arm")
    report = table.report(count(len(arms.labels), "arm"), [figures.sources(table, arms.columns)])
    return Totals(figures.rows(arms, strata), arms.labels, table.name, report, amount)


def _strata(table: Table, figures: Figures, arms: Arms, given: list[int] | None) -> Strata:
    if figures.impressions is not None:
        return report_strata(table, arms, given, figures.columns)
    find = partial(log_strata, table, arms, given, figures.columns, figures.rewards)
    if figures.propensities is None or given is not None:
        return find(_ROWS_FOR_A_STRATUM)
    # Weights add noise. If the propensities change only over time, comparing within periods makes
    # the weights unnecessary.
    periods = find(_ROWS_FOR_A_STRATUM, periods_only=True)
    if follow_the_strata(figures.rows(arms, periods)):
        return periods
    if absent_arms(figures.rows(arms, periods), figures.propensities).any():
        large = find(rows_needed(figures.propensities))
        return line_ups(figures.rows(arms, large))
    return Strata.single(len(table))
