"""What to do next: how to share the traffic, and how much of it a verdict will take."""

import math

import numpy as np

from bandit_envs.advice.verdict import log_growth, log_target

#: By default, no variant gets less than this fraction of an even share.
FLOOR = 0.7

_FUTURES = 300  # the draws of the true rates to look at
_PERIOD = 1e9  # a large number of impressions, over which the growth per impression is found


def next_shares(probability_best: np.ndarray, min_share: float | None) -> np.ndarray:
    """Give every variant ``min_share``, and divide the rest by the probability of being best.

    With no minimum this is Thompson sampling. That earns the most clicks, but it gives too little
    traffic to the rivals that the leader has to be measured against.
    """
    variants = len(probability_best)
    floor = FLOOR / variants if min_share is None else min_share
    return floor + max(1 - variants * floor, 0) * probability_best


def impressions_to_verdict(
    stakes: np.ndarray, ratios: np.ndarray, leader: int, draws: np.ndarray, shares: np.ndarray
) -> float:
    """Estimate how many more impressions a verdict will take, if the leader is the best.

    For each posterior draw in which the leader is best, the bets of `verdict` grow at a steady
    pace. A rival is beaten when the first bet against it reaches the target, and the verdict waits
    for the last rival. The result is the median over the draws. ``stakes`` are the leader's
    `log_stakes`, and ``shares`` say how the traffic will be split.
    """
    leads = np.flatnonzero(draws[:, leader] == draws.max(axis=1))
    if not len(leads):
        return np.inf
    futures = draws[leads[:: math.ceil(len(leads) / _FUTURES)]]
    shown = _PERIOD * shares
    ours = shown[leader], shown[leader] * futures[:, [leader]]
    theirs = np.delete(shown, leader), np.delete(shown * futures, leader, axis=1)
    pace = log_growth(*ours, *theirs, ratios[:, None, None]) / _PERIOD  # ratio, future, rival
    missing = (log_target(len(shares)) - stakes)[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        waits = np.where(missing > 0, missing / pace.clip(0), 0)
    return float(np.sort(waits.min(axis=0).max(axis=1))[len(futures) // 2])
