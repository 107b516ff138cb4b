"""Visitors who come back. Their rows are not independent: one who clicked may click again."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bandit_envs.data import Grouped, Rows
from bandit_envs.data.columns import name_of
from bandit_envs.data.grouping.grouped import saw_several
from bandit_envs.data.grouping.visitors import ids
from bandit_envs.data.tables import names

#: Visitors stay with one variant if those who saw several are under this part of the number
#: that a fresh draw at every visit would give.
_FEW_CHANGE = 0.1
_FEWEST_IDS = 20


def ask_about_other_ids(test: Grouped) -> None:
    """Raise a question if ids of an unusual heading come back, each to one variant."""
    table, taken = test.table, (*test.arms.columns, *test.figures.columns)
    for column in table.named(names.ANY_ID | names.EMAIL) if test.rows.impressions is None else ():
        if column in taken or table.heading(column) in names.NAME | names.CIRCUMSTANCE:
            continue
        rows = replace(test.rows, visitors=(found := ids(table, column)))
        if _FEWEST_IDS <= found.max() + 1 < 0.95 * len(found) and stay_with_one_variant(rows):
            name = name_of(table, column)
            raise table.ask(
                f"the values of {name!r} come back, each to one variant, so they may be the "
                "visitors. Pass visitor= to say whether they are",
                [{"visitor": name}, {"visitor": False}],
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
    rows = np.random.default_rng(0).permutation(len(visitors))
    if times is not None:
        times = np.nan_to_num(times, nan=np.inf)
        earliest = np.full(visitors.max() + 1, np.inf)
        np.minimum.at(earliest, visitors, times)
        rows = rows[(times == earliest[visitors])[rows]]
    first = np.zeros(visitors.max() + 1, np.int64)
    first[visitors[rows]] = rows
    return first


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
