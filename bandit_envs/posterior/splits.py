"""The ways to split a test's rows into periods and segments."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bandit_envs.data import Grouped
from bandit_envs.data.grouping import circumstances
from bandit_envs.data.grouping.selection import varies_within
from bandit_envs.data.tables import cells, dates, names
from bandit_envs.data.tables.table import Codes, Table, quoted

#: A column of steps or scores with more values than this is cut into stretches, of these numbers.
_MOST_STEPS, _STRETCHES = 400, (16, 256, 4096, 65_536)
_MOST_VALUES = 50  # of a column that may be a segment of an unusual name


@dataclass(frozen=True)
class Split:
    """One way to split the rows, such as by the day of a timestamp."""

    column: int
    of_row: Codes
    name: str
    is_period: bool


@dataclass(frozen=True)
class Splits:
    """All the ways to split a test's rows."""

    #: Its periods and segments, from coarse to fine.
    known: list[Split] = field(default_factory=list)
    #: Whether ``within=`` named those.
    are_given: bool = False
    #: A log's other columns of few values. Only the user knows whether they are segments.
    others: list[Split] = field(default_factory=list)


def splits_of(test: Grouped) -> Splits:
    """The splits by the columns that ``within=`` names, or else by the usual ones."""
    table, taken = test.table, (*test.arms.columns, *test.figures.columns)
    if test.options.within is not None:
        given = circumstances.within_columns(table, test.options.within)
        if clash := [column for column in given if column in taken]:
            raise table.error(f"within= names {table.headings(clash)}, the arm or its outcome")
        return Splits(_coarse_first([s for c in given for s in _splits_by(test, c)]), True)
    known, others = list[Split](), list[Split]()
    for column in sorted({*table.columns} - {*taken, test.figures.visitor}):
        if usual := _usual_splits(test, column):
            known += usual
        elif test.rows.impressions is None and _may_be_a_segment(table, column):
            others.append(_splits_by(test, column)[0])
    return Splits(_coarse_first(known), False, others)


def _coarse_first(splits: list[Split]) -> list[Split]:
    return sorted(splits, key=lambda split: int(split.of_row.max()))


def _usual_splits(test: Grouped, column: int) -> list[Split]:
    table, top = test.table, test.table.top(column)
    if not (circumstances.is_period(table, column) or circumstances.is_segment(table, column)):
        return []
    if test.rows.impressions is None and 2 * sum(map(cells.is_missing, top)) > len(top):
        return []  # it was likely filled in only after a click
    splits = _splits_by(test, column)
    is_headed = table.heading(column) in names.PERIOD | names.CLOCK | names.SEGMENT
    # Any other column that is the same on all of a variant's rows describes the variant.
    return splits if is_headed or varies_within(splits[-1].of_row, test.rows.arms) else []


def _may_be_a_segment(table: Table, column: int) -> bool:
    if table.heading(column) in names.FIGURE | names.AFTER_THE_VISIT:
        return False
    is_few = 1 < len(table.sample(column)) <= _MOST_VALUES
    return is_few and len(table.distinct(column)[1]) <= _MOST_VALUES


def _splits_by(test: Grouped, column: int) -> list[Split]:
    """The ways to split by one column, from coarse to fine."""
    table, rows, heading = test.table, test.rows, test.table.heading(column)
    is_log = rows.impressions is None
    name, is_period = quoted([heading]), heading in names.PERIOD | names.CLOCK
    if dates.holds_dates(table, column):
        days, hours = _days_and_hours(table, column)
        if hours.max() == days.max():
            return [Split(column, days, name, True)]
        splits = [Split(column, days, f"day of {name}", True)]
        # A report's rows of one day may be stamped 9:58 and 10:01.
        if is_log or varies_within(hours, days * rows.num_arms + rows.arms):
            splits.append(Split(column, hours, f"hour of {name}", True))
        return splits
    is_scale = is_period or any(cells.number(t, ".") % 1 > 0 for t in table.sample(column))
    if is_log and is_scale and not table.holds_text(column):
        steps, ranks = np.unique(table.numbers(column), return_inverse=True)
        if len(steps) > _MOST_STEPS:
            cuts = [ranks * parts // len(steps) for parts in _STRETCHES if parts < len(steps)]
            return [Split(column, cut, f"stretch of {name}", is_period) for cut in cuts]
    codes, texts = table.distinct(column)
    in_any_case = pd.factorize(np.array([text.casefold() for text in texts], object))[0]
    return [Split(column, in_any_case[codes], name, is_period)]


def _days_and_hours(table: Table, column: int) -> tuple[Codes, Codes]:
    """For each row, a number for its day and one for its hour. Later ones are higher."""
    times = dates.times_of(table, column, exactly=False)
    unread = np.isnat(times)
    hours = np.empty(len(times), np.int64)
    milliseconds = times[~unread].astype("datetime64[ms]", copy=False).view(np.int64)
    hours[~unread], distinct = pd.factorize(milliseconds // 3_600_000, sort=True)
    day_of_hour = distinct // 24
    if unread.any():
        # A date that pandas cannot read is still the same date wherever it is spelled the same.
        codes, spellings = dates.cut_to_the_hour(pd.Series(table.values[column][unread]))
        dates_alone = spellings.str.replace(r"\d+:00( ?[AaPp][Mm])?", "", n=1, regex=True)
        hours[unread] = len(distinct) + codes
        day_of_hour = np.append(day_of_hour, 10**9 + pd.factorize(dates_alone)[0])
    return pd.factorize(day_of_hour, sort=True)[0][hours], hours
