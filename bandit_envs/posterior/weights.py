"""The weights that follow from a log's propensities.

A row's propensity is the probability with which its arm was chosen, and its weight is 1 over that.
The rows need weights where the arms were not shown to the same kinds of visitor.
"""

from dataclasses import replace

import numpy as np

from bandit_envs.data import Grouped, Rows
from bandit_envs.posterior.fit import absent_arms, require_fit
from bandit_envs.posterior.splits import Splits, splits_of
from bandit_envs.posterior.strata import Strata, log_strata, shares_differ

#: The rows that a stratum needs for each unit of weight. An arm with weight 100 is shown in only 1
#: row out of 100.
_ROWS_FOR_A_WEIGHT = 20


def strata_for_weights(rows: Rows, splits: Splits, rows_needed: float) -> Strata:
    """The strata within which to compare rows that have propensities."""
    assert rows.propensities is not None
    # Weights add noise. If the propensities change only over time, comparing within periods makes
    # the weights unnecessary.
    only_periods = Splits([split for split in splits.known if split.is_period])
    periods = log_strata(rows, only_periods, rows_needed)
    if _follow_the_strata(rows, periods):
        return periods
    if not absent_arms(rows, Strata.single(rows)).any():
        return Strata.single(rows)
    # Weights make up for any difference in shares, unless an arm was not shown at all. So merge
    # the strata in which the same arms were shown.
    large = _large_strata(rows, splits)
    line_up = np.unique(large.sum_by_cell(rows, None) > 0, axis=0, return_inverse=True)[1].ravel()
    return Strata(line_up[large.of_row], large.name if line_up.any() else "")


def measured_shares(log: Grouped) -> tuple[np.ndarray, Strata]:
    """For each row, its arm's share of its stratum. That stands in for a missing propensity."""
    strata = log_strata(log.rows, splits_of(log), _ROWS_FOR_A_WEIGHT * log.rows.num_arms)
    shown = strata.sum_by_cell(log.rows, None)
    return (shown / shown.sum(axis=1, keepdims=True))[strata.of_row, log.rows.arms], strata


def replay_weights(log: Grouped) -> tuple[np.ndarray | None, list[str]]:
    """Each row's weight, or None if the arms were shown alike; and notes for the report."""
    rows, strata, notes = log.rows, None, []
    if rows.propensities is None:
        shares, strata = measured_shares(log)
        if not (strata.name and shares_differ(rows.arms, strata.of_row)):
            return None, strata.notes
        rows = replace(rows, propensities=shares)
        notes = [*strata.notes, f"weighted by each arm's share of each {strata.name}"]
    else:
        require_fit(log, rows, splits_of(log))
    assert rows.propensities is not None
    weights, absent = 1 / rows.propensities, absent_arms(rows, Strata.single(rows))
    if absent.any():
        strata = strata or _large_strata(rows, splits_of(log))
        all_ran = strata.sum_by_cell(rows, None)[:, absent].min(axis=1)[strata.of_row] > 0
        if rows.sum_by_arm(all_ran).all() and not all_ran.all():
            notes.append(f"used only the {all_ran.sum():,} rows from when every arm ran")
            return weights * all_ran, notes
        notes.append("some arms did not run throughout, so their means may not be comparable")
    return weights, notes


def _large_strata(rows: Rows, splits: Splits) -> Strata:
    """Strata so large that even the heavy rows turn up in each."""
    assert rows.propensities is not None
    weights = 1 / rows.propensities
    return log_strata(rows, splits, _ROWS_FOR_A_WEIGHT * float(weights @ weights / weights.sum()))


def _follow_the_strata(rows: Rows, strata: Strata) -> bool:
    """Whether an arm's propensity is nearly constant in each stratum, as with daily shares."""
    assert rows.propensities is not None
    weights, shown = 1 / rows.propensities, strata.sum_by_cell(rows, None)
    means = (strata.sum_by_cell(rows, weights) / np.maximum(shown, 1))[strata.of_row, rows.arms]
    return bool(np.sum((weights / means - 1) ** 2) < 0.1 * (len(weights) - np.sum(shown > 0)))
