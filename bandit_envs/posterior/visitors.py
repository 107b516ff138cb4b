"""Visitors who come back. Their rows are not independent: one who clicked may click again."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bandit_envs.data import Grouped, Rows
from bandit_envs.data.columns import name_of
from bandit_envs.data.grouping.grouped import saw_several
from bandit_envs.data.grouping.visitors import ids
from bandit_envs.data.tables import names
from bandit_envs.posterior.splits import Splits
from bandit_envs.posterior.strata import shares_differ

#: Visitors stay with one variant if those who saw several are under this part of the number
#: that a fresh draw at every visit would give.
_FEW_CHANGE = 0.1
_FEWEST_IDS = 20
#: It does little harm if this part of the visitors is counted in the wrong period.
_FEW_BY_LOT = 0.02


def ask_about_other_ids(test: Grouped) -> None:
    """Raise a question if a column that was not taken for the visitors may name them."""
    table, known, is_log = test.table, test.figures.visitor, test.rows.impressions is None
    if known is not None and table.heading(known) in names.PERSON_ID:
        return
    if not is_log and table.named(names.CIRCUMSTANCE):
        return  # a report's row for each day or segment may have an id too
    units = len(table) if test.rows.visitors is None else test.rows.visitors.max() + 1
    taken = (*test.arms.columns, *test.figures.columns, known)
    for column in table.named(names.ANY_ID | names.MAYBE_VISITOR if is_log else names.PLAIN_ID):
        if column in taken or table.heading(column) in names.NAME | names.CIRCUMSTANCE:
            continue
        rows = replace(test.rows, visitors=(found := ids(table, column)))
        if is_log:
            is_doubtful = _FEWEST_IDS <= found.max() + 1 < 0.95 * units
        else:
            is_doubtful = found.max() > _FEWEST_IDS * rows.num_arms
        if is_doubtful and stay_with_one_variant(rows):
            name = name_of(table, column)
            raise table.ask(
                f"each value of {name!r} has several impressions, all of one variant, so they may "
                "be the visitors. Pass visitor= to say whether they are",
                [{"visitor": name}, {"visitor": known is not None and name_of(table, known)}],
            )


def stay_with_one_variant(rows: Rows) -> bool:
    assert rows.visitors is not None
    shares = rows.sum_by_arm(None) / len(rows.arms)
    visits, visitors = np.unique(np.bincount(rows.visitors), return_counts=True)
    by_chance = visitors @ (1 - (shares ** visits[:, None]).sum(axis=1))
    changed = np.count_nonzero(saw_several(rows.visitors, rows.arms))
    return not changed or changed <= _FEW_CHANGE * by_chance


def first_rows(visitors: np.ndarray, times: np.ndarray | None) -> np.ndarray:
    """Each visitor's earliest row. The order of the rows is not time, so ties are drawn by lot."""
    rows = np.arange(len(visitors))
    if times is not None:
        times = np.nan_to_num(times, nan=np.inf)
        earliest = np.full(visitors.max() + 1, np.inf)
        np.minimum.at(earliest, visitors, times)
        rows = np.flatnonzero(times == earliest[visitors])
    np.random.default_rng(0).shuffle(rows)
    first = np.zeros(visitors.max() + 1, np.int64)
    first[visitors[rows]] = rows
    return first


def require_first_periods(
    test: Grouped, splits: Splits, times: np.ndarray | None, first: np.ndarray
) -> None:
    """Raise an error if the shares changed over periods in which ``first`` was drawn by lot."""
    visitors, arms = test.rows.visitors, test.rows.arms
    assert visitors is not None
    for split in (split for split in splits.known if split.is_period):
        periods = split.of_row[first]
        if not shares_differ(arms[first], periods):
            continue
        could_be_first = True if times is None else ~(times > times[first][visitors])
        by_lot = np.bincount(visitors, (split.of_row != periods[visitors]) & could_be_first) > 0
        if by_lot.mean() > _FEW_BY_LOT:
            raise test.table.error(
                f"the variants' shares differ with {split.name}, so each visitor must count where "
                "they first came, but the order in time is not known. Head that column date, and "
                "write its cells as dates such as 2026-03-25"
            )


def one_row_a_visitor(rows: Rows, first: np.ndarray) -> Rows:
    """Each visitor's first variant, with whether they ever clicked, or the sum of their amounts."""
    assert rows.visitors is not None
    earned = np.bincount(rows.visitors, rows.rewards)
    return Rows(
        rows.num_arms,
        rows.arms[first],
        np.minimum(earned, 1) if rows.are_clicks else earned,
        propensities=None if rows.propensities is None else rows.propensities[first],
    )


def design_effects(rows: Rows, residuals: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """For each arm, how many times the variance of its lead grows because of repeat visitors.

    An arm's lead is its mean less the mean of all rows. That is a sum of terms, one for each row.
    Independent rows would give it the variance Σ term². Here each visitor's terms are summed before
    they are squared, which is the cluster-robust variance. A keen visitor who saw every variant
    adds nothing to it. ``squares`` are the squared residuals, summed over each row's impressions.
    """
    assert rows.visitors is not None
    shown = rows.sum_by_arm(rows.impressions)
    own, every = 1 / np.maximum(shown, 1), 1 / shown.sum()
    by_row = rows.sum_by_arm(squares) * (own**2 - 2 * own * every) + squares.sum() * every**2

    pair_of_row, pairs = pd.factorize(rows.visitors * rows.num_arms + rows.arms)
    visitor, arm = np.divmod(pairs, rows.num_arms)
    in_arm = np.bincount(pair_of_row, residuals) * own[arm]
    in_all = np.bincount(rows.visitors, residuals) * every
    by_visitor = np.bincount(arm, in_arm**2 - 2 * in_arm * in_all[visitor], rows.num_arms)
    by_visitor += in_all @ in_all
    return np.maximum(by_visitor / np.where(by_row > 0, by_row, np.inf), 1)


def shared_variance(rows: Rows, residuals: np.ndarray, counted: np.ndarray) -> float:
    """The variance that all the rates share, because the test drew keen visitors or dull ones.

    It is the cluster-robust variance of the mean of all rows, less ``counted``, which is the
    variance that the scaled counts already give to each arm's sum.
    """
    assert rows.visitors is not None
    by_visitor = np.bincount(rows.visitors, residuals)
    extra = max(round(by_visitor @ by_visitor - counted.sum(), 9), 0)  # equal amounts leave 1e-30
    return float(extra / rows.sum_by_arm(rows.impressions).sum() ** 2)
