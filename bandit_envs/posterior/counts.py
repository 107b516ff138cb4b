"""Turning any rows into clicks and impressions, so that one model and stop rule serve them all.

Plain clicks are just counted. An amount becomes a fraction of a click: with orders of up to $200,
one of $50 is a quarter of a click. Weighted rows, amounts and the rows of repeat visitors vary more
or less than clicks would, so each variant's counts are scaled until their binomial variance is the
true one. Survey statistics calls the scaled number of impressions the effective sample size.
"""

import math
from dataclasses import dataclass

import numpy as np

from bandit_envs.data import Rows
from bandit_envs.posterior.strata import Strata
from bandit_envs.posterior.visitors import design_effects, shared_variance


@dataclass(frozen=True, eq=False)
class Counts:
    #: These have a row for each stratum and a column for each variant. They may be fractional.
    impressions: np.ndarray
    clicks: np.ndarray
    #: For each variant, the counted impressions that one real impression is worth.
    worth: np.ndarray
    #: The amounts that count as no click and as one click.
    lowest: float = 0.0
    highest: float = 1.0
    are_clicks: bool = True
    #: A lift of 1% in the amounts is a lift of this many percent in the rates. It is below 1 where
    #: there are losses, so that the amount that counts as no click is below 0.
    sensitivity: float = 1.0
    #: The variance of an error that moves all the rates together, and so decides no comparison.
    shared_variance: float = 0.0

    def as_amounts(self, rates: np.ndarray) -> np.ndarray:
        return self.lowest + (self.highest - self.lowest) * rates

    def with_a_large_order(self, variant: np.ndarray, beside: np.ndarray) -> tuple[np.ndarray, ...]:
        """The impressions and clicks of the first variant of each pair, as [strata, pairs].

        A variant whose amounts are rare and large looks low until the first one arrives. So with
        amounts, it is granted one more at the top of the range, where the pair had most traffic.
        """
        impressions, clicks = self.impressions[:, variant], self.clicks[:, variant]
        if not self.are_clicks:
            busiest = np.minimum(impressions, self.impressions[:, beside]).argmax(axis=0)
            for counts in (impressions, clicks):
                counts[busiest, np.arange(len(variant))] += self.worth[variant]
        return impressions, clicks

    def met(self, variant: int) -> np.ndarray:
        """Which variants were ever shown in the same stratum as this one."""
        shown = self.impressions > 0
        return shown[shown[:, variant]].sum(axis=0) > 0


def count(rows: Rows, strata: Strata) -> Counts:
    impressions = strata.sum_by_cell(rows, rows.impressions)
    if not (rows.are_clicks and rows.propensities is None):
        return _count_weighted(rows, strata, impressions)
    clicks, worth = strata.sum_by_cell(rows, rows.rewards), np.ones(rows.num_arms)
    if rows.visitors is None:
        return Counts(impressions, clicks, worth)
    level = (clicks.sum(axis=1) / np.maximum(impressions.sum(axis=1), 1))[strata.of_row]
    shown = 1 if rows.impressions is None else rows.impressions
    residuals = rows.rewards - shown * level
    squares = rows.rewards * (1 - level) ** 2 + (shown - rows.rewards) * level**2
    worth /= design_effects(rows, residuals, squares)
    shared = shared_variance(rows, residuals, rows.sum_by_arm(squares) / worth)
    return Counts(worth * impressions, worth * clicks, worth, shared_variance=shared)


def _count_weighted(rows: Rows, strata: Strata, impressions: np.ndarray) -> Counts:
    cell = strata.of_row, rows.arms
    lowest, highest = reward_range(rows.rewards)
    parts = (rows.rewards - lowest) / (highest - lowest)
    weights = np.ones(len(parts)) if rows.propensities is None else 1 / rows.propensities
    weights *= (
        impressions[cell] / strata.sum_by_cell(rows, weights)[cell]
    )  # so they average 1 in a cell
    rates = strata.sum_by_cell(rows, weights * parts) / np.maximum(impressions, 1)
    squares = weights * (parts - rates[cell]) ** 2
    if_clicks = (impressions * rates * (1 - rates)).sum(axis=0)

    # How the variance compares with that of clicks. A variant that has had no large order yet
    # looks steadier than it is, so none is taken to be steadier than all are together.
    together = dispersion(squares.sum(), if_clicks.sum())
    own = (rows.sum_by_arm(weights * squares) + together) / (if_clicks + 1)
    from_weights = np.maximum(rows.sum_by_arm(weights**2) / np.maximum(rows.sum_by_arm(None), 1), 1)
    worth = 1 / np.maximum(own, together * from_weights)
    shared = 0.0
    if rows.visitors is not None:
        level = (impressions * rates).sum(axis=1) / np.maximum(impressions.sum(axis=1), 1)
        residuals = weights * (parts - level[strata.of_row])
        worth /= design_effects(rows, residuals, residuals**2)
        shared = shared_variance(rows, residuals, if_clicks / worth)
    return Counts(
        impressions=worth * impressions,
        clicks=worth * impressions * rates.clip(0, 1),
        worth=worth,
        lowest=lowest,
        highest=highest,
        are_clicks=rows.are_clicks,
        sensitivity=_sensitivity(rows.rewards, lowest),
        shared_variance=shared,
    )


def _sensitivity(rewards: np.ndarray, lowest: float) -> float:
    """Return `Counts.sensitivity`.

    A lift relative to a mean near 0 means little, so the mean counts as at least a twentieth of the
    standard deviation.
    """
    size = max(abs(rewards.mean()), rewards.std() / 20)
    return float(size / max(rewards.mean() - lowest, size)) if size else 1.0


def reward_range(rewards: np.ndarray) -> tuple[float, float]:
    """The lowest and the highest reward to reckon with, which may lie beyond those seen."""
    least, highest = float(rewards.min()), _largest_to_expect(rewards[rewards > 0])
    if least < 0:
        return -_largest_to_expect(-rewards[rewards < 0]), highest
    if least == highest:
        return 0.0, highest or 1.0
    # Amounts such as 1,000 ± 1 will not fall to 0. Allow as much room below them as they span.
    return max(least - (highest - least), 0.0), highest


def _largest_to_expect(amounts: np.ndarray) -> float:
    """Estimate the largest amount that a log five times as long would hold.

    Hill's estimate of the tail says how fast the largest amount grows with the number of amounts.
    That growth is 0 for clicks and ratings, whose top values are all equal.
    """
    if len(amounts) < 2:
        return float(amounts.sum())
    tail = min(max(5, math.isqrt(len(amounts))), len(amounts) - 1)
    threshold, *top = np.partition(amounts, -tail - 1)[-tail - 1 :].tolist()
    growth = np.mean(np.log(top)) - np.log(threshold)
    return float(max(top) * 5 ** min(growth, 1.5))


def dispersion(squares: float, if_clicks: float) -> float:
    """Divide a sum of squared deviations by what it would be for clicks with the same means.

    Both sums gain 1, as if there were one more reward at the top of the range. Skewed amounts need
    that margin.
    """
    return (squares + 1) / (if_clicks + 1)
