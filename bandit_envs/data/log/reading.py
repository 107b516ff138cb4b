"""Reading a log, which has a row for each impression, with the arm shown and its reward."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandit_envs.data import columns
from bandit_envs.data.grouping.arm_columns import arm_columns, arm_names
from bandit_envs.data.grouping.arms import group
from bandit_envs.data.grouping.rows import Figures, Rows
from bandit_envs.data.grouping.selection import conditions, select
from bandit_envs.data.grouping.strata import Strata, log_strata, within_columns
from bandit_envs.data.log.events import find_events, one_row_a_view
from bandit_envs.data.log.propensities import (
    ROWS_FOR_A_WEIGHT,
    absent_arms,
    propensity_column,
    read_propensities,
    rows_needed,
)
from bandit_envs.data.log.rewards import named_reward, read_rewards, unnamed_reward
from bandit_envs.data.log.visitors import note_visitors_of_two_arms
from bandit_envs.data.options import LOG_OPTIONS, ReadOptions
from bandit_envs.data.tables import names
from bandit_envs.data.tables.sources import Source, load
from bandit_envs.data.tables.table import Numbers, Table, count

#: A row of a log stands for one visitor, who has seldom seen this many pages.
_MANY_IMPRESSIONS = 20


@dataclass(frozen=True, eq=False)
class Log:
    """A log, as `read_log` returns it.

    Its ``rows`` hold the numbers, ``labels`` name the arms, ``name`` names the source, and
    ``report`` says what was read.
    """

    rows: Rows
    labels: tuple[str, ...]
    name: str
    report: str
    table: Table
    reward_column: int
    #: The columns that say nothing of the arm or the reward.
    context_columns: list[int]


def read_log(source: Source, **options: Any) -> Log:
    """Read a log, which has a row for each impression, with the arm shown and its reward.

    If the log has no propensities, its rows are grouped into strata (periods and segments) that are
    large enough to measure each arm's share.

    Args:
        source: a path, a DataFrame or a 2-D array.
        **options: the `ReadOptions` for a log.

    Returns:
        A `Log`.
    """
    return log_of(source, ReadOptions.passed_to(read_log, options, LOG_OPTIONS))


def log_of(source: Source, reading: ReadOptions, context: Sequence[str] = ()) -> Log:
    """Read a log. The columns named in ``context`` are never taken for its arms or rewards."""
    arm, reward = reading.arm, reading.reward
    table = load_selected(source, reading)
    shape = columns.shape_of(table)
    if reward is None and (shape == "totals" or (shape == "click table" and arm is None)):
        raise columns.wrong_shape(table, shape, "a log")
    given = within_columns(table, reading.within)
    not_arms = [*(given or ()), *(columns.by_name(table, name, "context") for name in context)]
    figures = log_figures(table, reading, not_arms)
    arms = group(table, figures.keys, given=arm is not None, is_log=True, within=given or ())
    note_visitors_of_two_arms(table, arms)
    rows = figures.rows(arms, Strata.single(len(table)))
    if (known := figures.propensities) is None or absent_arms(rows, known).any():
        needed = ROWS_FOR_A_WEIGHT * len(arms.labels) if known is None else rows_needed(known)
        strata = log_strata(table, arms, given, figures.columns, figures.rewards, needed)
        rows = figures.rows(arms, strata)
        table.notes += strata.notes
    return Log(
        rows=rows,
        labels=arms.labels,
        name=table.name,
        report=table.report(count(len(arms.labels), "arm"), [figures.sources(table, arms.columns)]),
        table=table,
        reward_column=figures.columns[0],
        context_columns=[c for c in table.columns if c not in (*arms.columns, *figures.columns)],
    )


def load_selected(source: Source, options: ReadOptions, by: Sequence[str] = ()) -> Table:
    """Load the rows that ``where=`` picks. The columns that options name are kept as text."""
    picked_by = [name for name, _ in conditions(options.where)]
    named = [str(name) for name in (options.impressions, options.clicks, *picked_by) if name]
    as_text = [*arm_names(options.arm), *by, *named]
    table = load(source, options, as_text=as_text, with_index=True)
    select(table, options.where)
    return table


def log_figures(table: Table, options: ReadOptions, not_arms: Collection[int]) -> Figures:
    """Each row's reward, and its propensity if the log has them."""
    arm, reward, propensity = options.arm, options.reward, options.propensity
    events = find_events(table, reward)
    column = events.column if events else named_reward(table, reward)
    weights = propensity_column(table, propensity, [] if column is None else [column])
    if column is None:
        column = unnamed_reward(table, arm, [*not_arms, *([] if weights is None else [weights])])
    taken = [column] if weights is None else [column, weights]
    keys = arm_columns(table, arm, taken, not_arms, is_log=True)
    if events:
        rewards = one_row_a_view(table, events, keys, not_arms)
        used = f"reward from each {events.click!r} in {table.heading(column)!r}"
    else:
        rewards, used = read_rewards(table, column)
        for row in (-1, 0):
            if _is_total_row(table, row, keys[0], rewards):
                table.set_aside(table.only(row), "total row")
                rewards = rewards[1:] if row == 0 else rewards[:-1]
        table.require(np.isfinite(rewards), column, "a finite number")
    propensities = None
    if weights is not None:
        propensities = read_propensities(table, weights, keys[0], given=propensity is not None)
        used += f", propensity from {table.heading(weights)!r}" * (propensities is not None)
    return Figures(keys, taken, used, rewards, propensities=propensities)


def refuse_summed_amounts(table: Table, amounts: int) -> None:
    """Raise an error if each row sums many visitors, as in a report, and so is not a log's row."""
    for column in columns.impression_columns(table):
        if column == amounts or table.counts_rows(column):
            continue
        if np.median(table.numbers(column, whole=True)) >= _MANY_IMPRESSIONS:
            raise table.error(
                f"{table.heading(column)!r} shows that a row sums many visitors, and a sum does "
                f"not tell how much {table.heading(amounts)!r} varies between them. Pass a log "
                "with a row a visitor. If this is one, delete that column"
            )


def _is_total_row(table: Table, row: int, key: int, rewards: Numbers) -> bool:
    """A first or last row that alone is called Total, or is unnamed and holds the sum."""
    name = table.cell(row, key)
    if len(table) < 3 or name not in names.MAYBE_TOTAL or table.test(key, name.__eq__).sum() > 1:
        return False
    labelled = any(names.is_total(table.cell(row, column)) for column in table.columns)
    holds_sum = np.isclose(2 * rewards[row], rewards.sum(), rtol=1e-9) and abs(rewards[row]) > 1
    return labelled or bool(holds_sum)
