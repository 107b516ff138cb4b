"""Intervals and tests over runs."""

import warnings

import numpy as np
from scipy import special

SIGNIFICANCE = 0.05


def mean_and_margin(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean over the first axis, and the half-width of its 95% interval (NaN for one run)."""
    runs, mean = len(samples), samples.mean(axis=0, dtype=np.float64)
    if runs < 2:
        return mean, np.full_like(mean, np.nan)
    error = samples.std(axis=0, ddof=1, dtype=np.float64) / np.sqrt(runs)
    return mean, special.stdtrit(runs - 1, 1 - SIGNIFICANCE / 2) * error


def p_value(first: np.ndarray, second: np.ndarray, paired: bool) -> float:
    """The two-sided t-test of equal means, paired or Welch's."""
    from scipy import stats

    if min(len(first), len(second)) < 2:
        return np.nan
    if np.isclose(first.mean(), second.mean(), rtol=1e-9, atol=0):  # but for the order of a sum
        return 1.0
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # runs that all agree
        if paired:
            return float(stats.ttest_rel(first, second).pvalue)
        return float(stats.ttest_ind(first, second, equal_var=False).pvalue)
