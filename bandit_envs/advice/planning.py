"""What to do next: how to share the traffic, and how much of it a verdict will take."""

import math

import numpy as np

from bandit_envs.advice.pairs import pairs_of, sides
from bandit_envs.advice.verdict import RATIOS, log_growth, log_stakes, log_target
from bandit_envs.posterior.counts import Counts

#: By default, no variant gets less than this fraction of an even share.
FLOOR = 0.7

_FUTURES = 300  # the draws of the true rates to look at
_PERIOD = 1e9  # a large number of impressions, over which the growth per impression is found


def next_shares(probability_best: np.ndarray, min_share: float | None) -> np.ndarray:
    """Give every variant ``min_share``, and divide the rest by the probability of being best.

    With no minimum this is Thompson sampling. That earns the most clicks, but it gives too little
    traffic to the rivals that the leader has to be measured against.
    """
    variants, is_unknown = len(probability_best), np.isnan(probability_best)
    # A variant that cannot be compared yet is as likely to be the best as any other.
    chances = np.where(is_unknown, 1 / variants, probability_best * (1 - is_unknown.mean()))
    floor = FLOOR / variants if min_share is None else min_share
    return floor + max(1 - variants * floor, 0) * chances


def impressions_to_verdict(
    counts: Counts, draws: np.ndarray, leader: int, shares: np.ndarray, lower_is_better: bool
) -> int | None:
    """Estimate how many more impressions a verdict will take, if the leader is the best.

    For each posterior draw in which the leader is best, the bets of `verdict` grow at a steady
    pace. A rival is beaten when the first bet against it reaches the target, and the verdict waits
    for the last rival. The result is the median over the draws. ``shares`` say how the traffic will
    be split.
    """
    best = draws.min(axis=1) if lower_is_better else draws.max(axis=1)
    if not len(leads := np.flatnonzero(draws[:, leader] == best)):
        return None
    futures = draws[leads[:: math.ceil(len(leads) / _FUTURES)]]
    shown, (a, b) = _PERIOD * shares * counts.worth, sides(len(shares), leader, lower_is_better)
    clicks, ratios = shown * futures, RATIOS[:, None, None] ** counts.sensitivity
    growth = log_growth(shown[a], clicks[:, a], shown[b], clicks[:, b], ratios)
    stakes = log_stakes(pairs_of(counts, leader, lower_is_better), counts.sensitivity)
    missing = (log_target(len(shares)) - stakes)[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        waits = np.where(missing > 0, _PERIOD * missing / growth.clip(0), 0)  # ratio, future, rival
    median = np.sort(waits.min(axis=0).max(axis=1))[len(futures) // 2]
    # Two digits are all that a forecast has.
    return int(float(f"{max(median, 1):.2g}") + 0.5) if median < 1e15 else None
