"""The statistics of results: intervals, tests, and a lower bound on regret."""

import math
from collections.abc import Mapping

import numpy as np
from scipy import special

SIGNIFICANCE = 0.05


def mean_and_interval(
    samples: np.ndarray, one_sample: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the mean over the first axis, and the two ends of its 95% t-interval.

    The ends are NaN for a single run, or if the runs amount to only ``one_sample``. If no value is
    below 0, as with regret, the interval is cut off at 0.
    """
    runs, mean = len(samples), samples.mean(axis=0, dtype=np.float64)
    if runs < 2 or one_sample:
        return mean, np.full_like(mean, np.nan), np.full_like(mean, np.nan)
    error = samples.std(axis=0, ddof=1, dtype=np.float64) / np.sqrt(runs)
    margin = special.stdtrit(runs - 1, 1 - SIGNIFICANCE / 2) * error
    least = 0 if samples.min() >= 0 else -np.inf
    return mean, np.maximum(mean - margin, least), mean + margin


def p_value(first: np.ndarray, second: np.ndarray, paired: bool) -> float:
    """The two-sided t-test of equal means, paired or Welch's.

    ``scipy.stats`` has both, but importing it takes longer than most comparisons do.
    """
    if min(len(first), len(second)) < 2:
        return np.nan
    if np.isclose(first.mean(), second.mean(), rtol=1e-9, atol=0):  # equal, apart from rounding
        return 1.0
    samples = [first - second] if paired else [first, second]
    variances = np.array([each.var(ddof=1, dtype=np.float64) / len(each) for each in samples])
    if not variances.any():  # every run shows the same difference
        return 0.0
    shares = variances / variances.sum()
    freedom = 1 / (shares**2 / [len(each) - 1 for each in samples]).sum()
    t = (first.mean() - second.mean()) / np.sqrt(variances.sum())
    return float(2 * special.stdtr(freedom, -abs(t)))


def corrected(p_values: Mapping[str, float]) -> dict[str, float]:
    """Correct the p-values of the other agents' tests against the best one.

    The best agent is chosen after the runs, so any pair of agents could have been the one that is
    tested. Each p-value is therefore multiplied by the number of pairs (Bonferroni). The clearest
    loser is tested first and then leaves the count, as in Holm's method, so that agents which are
    far behind do not blunt the test between the leaders. Two agents are one pair, and their
    p-value stays as it is.
    """
    tested = sorted((p, name) for name, p in p_values.items() if not math.isnan(p))
    results, largest = dict(p_values), 0.0
    for gone, (p, name) in enumerate(tested):
        agents_left = 1 + len(tested) - gone
        largest = max(largest, p * math.comb(agents_left, 2))  # if one stays, so do all after it
        results[name] = min(largest, 1.0)
    return results


def lai_robbins(rates: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return the Lai-Robbins lower bound on regret, at each of these steps.

    At step t it is ``ln t`` times the sum of gap / KL(rate, best rate) over the worse arms. It
    holds only as t grows without limit (Lai & Robbins, 1985), so good agents often lie under it at
    real horizons.
    """
    best = rates.max()
    worse = rates[rates < best]
    divergence = special.rel_entr(worse, best) + special.rel_entr(1 - worse, 1 - best)
    return np.sum((best - worse) / divergence) * np.log(steps)
