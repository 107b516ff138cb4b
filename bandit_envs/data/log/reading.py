"""Reading a log, which has a row for each impression, with the arm shown and its reward."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from bandit_envs.data import columns, shapes
from bandit_envs.data.grouping.arm_columns import arm_columns, arm_names
from bandit_envs.data.grouping.arms import group, without_leftovers
from bandit_envs.data.grouping.circumstances import within_columns
from bandit_envs.data.grouping.grouped import Grouped
from bandit_envs.data.grouping.rows import Figures
from bandit_envs.data.grouping.selection import conditions, select
from bandit_envs.data.grouping.visitors import visitor_column
from bandit_envs.data.log.events import find_events, one_row_a_view
from bandit_envs.data.log.rewards import named_reward, read_rewards, unnamed_reward
from bandit_envs.data.options import LOG_OPTIONS, Propensity, ReadOptions
from bandit_envs.data.tables import names
from bandit_envs.data.tables.sources import Source, load
from bandit_envs.data.tables.table import Numbers, Table

#: A row of a log stands for one visitor, who has seldom seen this many pages.
_MANY_IMPRESSIONS = 20
_SMALLEST_PROPENSITY = 1e-12


class Log(Grouped):
    """A log, as `read_log` returns it.

    Its ``rows`` hold the numbers, ``labels`` name the arms, ``name`` names the source, and
    ``report`` says what was read.
    """

    @property
    def context_columns(self) -> list[int]:
        """The columns that say nothing of the arm or the reward."""
        taken = *self.arms.columns, *self.figures.columns
        return [column for column in self.table.columns if column not in taken]


def read_log(source: Source, **options: Any) -> Log:
    """Read a log, which has a row for each impression, with the arm shown and its reward.

    Args:
        source: a path, a DataFrame or a 2-D array.
        **options: the `ReadOptions` for a log.

    Returns:
        A `Log`.
    """
    return log_of(source, ReadOptions.passed_to(read_log, options, LOG_OPTIONS))


def log_of(source: Source, options: ReadOptions, context: Sequence[str] = ()) -> Log:
    """Read a log. The columns named in ``context`` are never taken for its arms or rewards."""
    table = load_selected(source, options)
    shape = shapes.shape_of(table)
    if options.reward is None and (
        shape == "totals" or (shape == "click table" and not options.arm)
    ):
        raise shapes.wrong_shape(table, shape, "a log")
    shapes.refuse_counts_by_outcome(table)
    within = within_columns(table, options.within)
    not_arms = [*within, *(columns.by_name(table, name, "context") for name in context)]
    figures = without_leftovers(table, log_figures(table, options, not_arms), options)
    return Log.of(table, figures, group(table, figures, options, within), options)


def load_selected(source: Source, options: ReadOptions, by: Sequence[str] = ()) -> Table:
    """Load the rows that ``where=`` picks. The columns that options name are kept as text."""
    picked_by = [condition.column for condition in conditions(options.where)]
    named = [str(name) for name in (options.impressions, options.clicks, *picked_by) if name]
    as_text = [*arm_names(options.arm), *by, *named]
    table = load(source, options, as_text=as_text, with_index=True)
    select(table, options.where)
    return table


def log_figures(table: Table, options: ReadOptions, not_arms: Collection[int]) -> Figures:
    """Each row's reward, and its propensity if the log has them."""
    events = find_events(table, options.reward)
    column = events.column if events else named_reward(table, options.reward)
    weights = _propensity_column(table, options.propensity, column)
    others = [] if weights is None else [weights]
    if options.visitor:
        not_arms = [*not_arms, columns.by_name(table, options.visitor, "visitor")]
    if column is None:
        column = unnamed_reward(table, options.arm, [*not_arms, *others])
    if events and events.amounts is not None:
        column, not_arms = events.amounts, [*not_arms, events.column]
    taken = [column, *others]
    keys = arm_columns(table, options.arm, taken, not_arms, is_log=True)
    visitor = visitor_column(table, options.visitor, [*keys, *taken], not_arms)
    outcome = table.heading(column)
    if events:
        rewards = one_row_a_view(table, events, keys, not_arms, visitor)
        used = f"reward from each {events.click!r} in {table.heading(events.column)!r}"
        if events.amounts is not None:
            used += f", worth its {outcome!r}"
        outcome = events.click if events.amounts is None else outcome
    else:
        rewards, used = read_rewards(table, column)
        for row in (-1, 0):
            if _is_total_row(table, row, keys[0], rewards):
                table.set_aside(table.only(row), "total row")
                rewards = rewards[1:] if row == 0 else rewards[:-1]
        table.require(np.isfinite(rewards), column, "a finite number")
    propensities = None
    if weights is not None:
        propensities = _read_propensities(table, weights)
        used += f", propensity from {table.heading(weights)!r}"
    return Figures(keys, taken, used, outcome, rewards, None, propensities, visitor)


def refuse_summed_amounts(table: Table, figures: Figures) -> None:
    """Raise an error if each row sums many visitors, as in a report, and so is not a log's row."""
    for column in shapes.impression_columns(table) if figures.visitor is None else ():
        if column == figures.columns[0] or table.counts_rows(column):
            continue
        if np.median(table.numbers(column, whole=True)) >= _MANY_IMPRESSIONS:
            raise table.error(
                f"{table.heading(column)!r} shows that a row sums many visitors, and a sum does "
                f"not tell how much {figures.outcome!r} varies between them. Pass a log "
                "with a row a visitor. If this is one, delete that column"
            )


def _propensity_column(table: Table, propensity: Propensity, rewards: int | None) -> int | None:
    if propensity is False:
        return None
    column = columns.find(table, "propensity", propensity, names.PROPENSITY, names.PROBABILITY)
    if column == rewards and propensity is not None:
        raise table.error(f"propensity= names {propensity!r}, which holds the rewards")
    return None if column == rewards else column


def _read_propensities(table: Table, column: int) -> Numbers:
    values = table.numbers(column)
    are_good = (values >= _SMALLEST_PROPENSITY) & (values <= 1)
    expected = "a probability above 0 and at most 1 (propensity=False ignores this column)"
    table.require(are_good, column, expected)
    return values


def _is_total_row(table: Table, row: int, key: int, rewards: Numbers) -> bool:
    """A first or last row that alone is called Total, or is unnamed and holds the sum."""
    name = table.cell(row, key)
    if len(table) < 3 or name not in names.MAYBE_TOTAL or table.test(key, name.__eq__).sum() > 1:
        return False
    labelled = any(names.is_total(table.cell(row, column)) for column in table.columns)
    holds_sum = np.isclose(2 * rewards[row], rewards.sum(), rtol=1e-9) and abs(rewards[row]) > 1
    return labelled or bool(holds_sum)
