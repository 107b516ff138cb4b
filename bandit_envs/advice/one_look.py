"""The verdict on a test that ran to its planned end, and is looked at once.

If a and b are equal, a's clicks in a stratum are a hypergeometric draw from the clicks of both.
The Cochran-Mantel-Haenszel test sums their means and variances over the strata.
"""

import numpy as np
from scipy import special

from bandit_envs.advice.pairs import Pairs
from bandit_envs.advice.verdict import RISK


def is_beaten(pairs: Pairs, variants: int) -> np.ndarray:
    """For each rival, whether the leader has beaten it.

    Each variant gets an equal part of the risk. For two, this is a two-sided test at 5%.
    """
    return p_values(pairs) <= RISK / variants


def p_values(pairs: Pairs) -> np.ndarray:
    """For each pair, the chance that a would lead by this much if it were no better than b."""
    shown_a, clicks_a, shown_b, clicks_b = pairs
    are_common = (clicks_a + clicks_b).sum(axis=0) > (shown_a + shown_b).sum(axis=0) / 2
    of_misses = _p_values(shown_b, shown_b - clicks_b, shown_a, shown_a - clicks_a)
    return np.where(are_common, of_misses, _p_values(*pairs))


def _p_values(
    shown_a: np.ndarray, clicks_a: np.ndarray, shown_b: np.ndarray, clicks_b: np.ndarray
) -> np.ndarray:
    """The tail is that of a binomial with the same mean and variance, and not the usual normal.

    That keeps the skew which few clicks and an uneven split give. Half of the chance of a tie
    counts, as in a mid-p value.
    """
    met = (shown_a > 0) & (shown_b > 0)
    shown, clicks = np.where(met, shown_a + shown_b, 2), met * (clicks_a + clicks_b)
    shares = shown_a / shown
    unclicked = np.where(shown > 1, (shown - clicks) / np.maximum(shown - 1, 1e-9), 1)
    variance = (clicks * shares * (1 - shares) * unclicked).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = (clicks * shares).sum(axis=0) / clicks.sum(axis=0)
        scale = clicks.sum(axis=0) * share * (1 - share) / variance
        ours, theirs = scale * (met * clicks_a).sum(axis=0), scale * (met * clicks_b).sum(axis=0)
        at_least = np.where(ours > 0, special.betainc(ours, theirs + 1, share), 1)
        more = np.where(theirs > 0, special.betainc(ours + 1, theirs, share), 0)
    return np.where(variance > 0, (at_least + more) / 2, 1)
