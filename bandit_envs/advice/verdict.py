"""A stop rule that may be checked every day: bets against the idea that two variants are equal.

Suppose that a and b have the same rate in some stratum, and that a has the share s of their
impressions there. Whatever that rate is, each of their clicks is a's with probability s. A bet
that a's rate is really θ times b's multiplies its stake by

    θ ** a's clicks / (1 + (θ - 1) s) ** both's clicks

If a is no better than b, the bet is fair at best. Then by Ville's inequality, the chance that the
stake *ever* grows 40-fold is at most 1 in 40, however often anyone looks. Such a stake is called
an e-value. The true θ is unknown, so the stake is spread over several.
"""

from typing import TypeAlias

import numpy as np

from bandit_envs.advice.pairs import Pairs

Ratio: TypeAlias = float | np.ndarray

#: The chance that a winner is ever named which is not truly the best.
RISK = 0.05

#: The ratios to bet on, and each one's part of the stake. Most of it goes on 1.25: the median
#: ratio of two rates with a spread of 0.24, as the headlines of one Upworthy test have.
RATIOS = np.array([1.005, 1.02, 1.06, 1.12, 1.25, 1.6, 3])
STAKES = np.array([0.5, 1, 2, 2, 12, 3, 1]) / 21.5

_BLOCK = 100_000  # counts at a time


def log_growth(
    shown_a: np.ndarray,
    clicks_a: np.ndarray,
    shown_b: np.ndarray,
    clicks_b: np.ndarray,
    ratio: Ratio,
) -> np.ndarray:
    """The logarithm of the factor by which a stratum multiplies the bet on one ratio."""
    shown, clicks = shown_a + shown_b, clicks_a + clicks_b
    share = shown_a / np.where(shown > 0, shown, 1)
    # The fair price of ratio ** clicks_a is its mean for equal rates. Any upper bound on that mean
    # keeps the guarantee, so take the lower of two.
    log_price = np.minimum(
        log_price_if_rare(clicks, share, ratio), log_price_if_common(shown, clicks, share, ratio)
    )
    return clicks_a * np.log(ratio) - log_price


def log_price_if_rare(clicks: np.ndarray, share: np.ndarray, ratio: Ratio) -> np.ndarray:
    """Return the logarithm of the denominator in the module's formula, which suits rare clicks."""
    return clicks * np.log1p((ratio - 1) * share)


def log_price_if_common(
    shown: np.ndarray, clicks: np.ndarray, share: np.ndarray, ratio: Ratio
) -> np.ndarray:
    """Return the log price by Bennett's bound, which suits common clicks.

    It uses the hypergeometric variance, since no impression is clicked twice.
    """
    unclicked = np.where(shown > 1, (shown - clicks) / np.maximum(shown - 1, 1e-9), 1)
    variance = clicks * share * (1 - share) * unclicked
    return clicks * share * np.log(ratio) + variance * (ratio - 1 - np.log(ratio))


def log_stakes(pairs: Pairs, sensitivity: float) -> np.ndarray:
    """Return the logarithms of the grown stakes on the leader, as [ratios, rivals].

    ``sensitivity`` converts `RATIOS` to the scale of the counts.
    """
    (strata, rivals), ratios = pairs.shown_a.shape, RATIOS[:, None, None] ** sensitivity
    growth = np.zeros((len(RATIOS), rivals))
    for start in range(0, strata, size := 1 + _BLOCK // max(rivals, 1)):
        block = Pairs(*(counts[start : start + size] for counts in pairs))
        growth += log_growth(*block, ratios).sum(axis=1)
    return np.log(STAKES)[:, None] + growth


def log_target(num_variants: int) -> float:
    """Return the log of the stake that wins. Each variant gets an equal part of the risk."""
    return float(np.log(num_variants / RISK))


def is_beaten(stakes: np.ndarray) -> np.ndarray:
    """For each rival, whether the leader has beaten it, given the `log_stakes`."""
    return np.logaddexp.reduce(stakes) >= log_target(stakes.shape[1] + 1)
