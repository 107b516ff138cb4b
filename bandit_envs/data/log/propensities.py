"""A log's propensities, and the weights that follow from them.

A row's propensity is the probability with which its arm was chosen. The rows need weights where
the arms were not shown to the same kinds of visitor.
"""

from collections.abc import Collection

import numpy as np

from bandit_envs.data import columns
from bandit_envs.data.grouping.rows import Rows
from bandit_envs.data.grouping.strata import Strata, shares_differ
from bandit_envs.data.options import Propensity
from bandit_envs.data.tables import names
from bandit_envs.data.tables.table import Mask, Numbers, Table

_SMALLEST = 1e-12

#: The rows that a stratum needs for each unit of weight. An arm with weight 100 is shown in only 1
#: row out of 100.
ROWS_FOR_A_WEIGHT = 20


def propensity_column(table: Table, propensity: Propensity, taken: Collection[int]) -> int | None:
    if propensity is False:
        return None
    column = columns.find(table, "propensity", propensity, names.PROPENSITY, names.PROBABILITY)
    if column in taken and propensity is not None:
        raise table.error(f"propensity= names {propensity!r}, which holds the rewards")
    return None if column in taken else column


def read_propensities(table: Table, column: int, key: int, given: bool) -> Numbers | None:
    """Return the column's values, or None if it is called ``probability`` but is no propensity.

    Such a column may hold a predicted click rate. For true propensities, the mean of 1 / propensity
    is about the number of arms. The column ``key`` names the arms.
    """
    values, heading = table.numbers(column), table.heading(column)
    if not given and heading in names.PROBABILITY:
        arms = len(table.distinct(key)[1])
        if not (_are_probabilities(values).all() and 0.5 < np.mean(1 / values) / arms < 2):
            table.notes.append(f"{heading!r} does not look like propensities, and is not used")
            return None
    hint = "" if given else " (or pass propensity=False to ignore this column)"
    table.require(_are_probabilities(values), column, f"a probability above 0 and at most 1{hint}")
    return values


def _are_probabilities(values: Numbers) -> Mask:
    return (values >= _SMALLEST) & (values <= 1)


def rows_needed(propensities: Numbers) -> float:
    """The size of a stratum in which even the heavy rows turn up."""
    weights = 1 / propensities
    return ROWS_FOR_A_WEIGHT * float(weights @ weights / weights.sum())


def measured_shares(rows: Rows) -> Numbers:
    """For each row, its arm's share of its stratum. That stands in for a missing propensity."""
    shown = rows.sum_by_cell(None)
    return (shown / shown.sum(axis=1, keepdims=True))[rows.strata.of_row, rows.arms]


def follow_the_strata(rows: Rows) -> bool:
    """Whether an arm's propensity is nearly constant in each stratum, as with daily shares."""
    assert rows.propensities is not None
    weights, shown = 1 / rows.propensities, rows.sum_by_cell(None)
    means = (rows.sum_by_cell(weights) / np.maximum(shown, 1))[rows.strata.of_row, rows.arms]
    return bool(np.sum((weights / means - 1) ** 2) < 0.1 * (len(weights) - np.sum(shown > 0)))


def line_ups(rows: Rows) -> Strata:
    """Merge the strata in which the same arms were shown.

    Weights make up for any difference in shares, unless an arm was not shown at all.
    """
    line_up = np.unique(rows.sum_by_cell(None) > 0, axis=0, return_inverse=True)[1].ravel()
    name = rows.strata.name if line_up.any() else ""
    return Strata(line_up[rows.strata.of_row], name)


def absent_arms(rows: Rows, propensities: Numbers) -> Mask:
    """The arms that could not be chosen for a good part of the log.

    An arm's weights add up to about the number of rows in which it could have been chosen.
    """
    weights = 1 / propensities
    chance = 3 * np.sqrt(rows.sum_by_arm(weights**2) + weights.max() ** 2)
    return rows.sum_by_arm(weights) + chance < 0.9 * len(weights)


def replay_weights(rows: Rows) -> tuple[Numbers | None, list[str]]:
    """Each row's weight, or None if the arms were shown alike; and notes for the report."""
    propensities, strata, notes = rows.propensities, rows.strata, []
    if propensities is None:
        if not (strata.name and shares_differ(rows.arms, strata.of_row, 0 * strata.of_row)):
            return None, []
        propensities = measured_shares(rows)
        notes.append(f"weighted by each arm's share of each {strata.name}")
    weights, absent = 1 / propensities, absent_arms(rows, propensities)
    if absent.any():
        all_ran = rows.sum_by_cell(None)[:, absent].min(axis=1)[strata.of_row] > 0
        if rows.sum_by_arm(all_ran).all() and not all_ran.all():
            notes.append(f"used only the {all_ran.sum():,} rows from when every arm ran")
            return weights * all_ran, notes
        notes.append("some arms did not run throughout, so their means may not be comparable")
    return weights, notes
