"""The leader against each rival, with the counts on which a verdict rests."""

from typing import NamedTuple

import numpy as np

from bandit_envs.posterior.counts import Counts


class Pairs(NamedTuple):
    """Each array is [strata, rivals]. For the leader to win, a's rate must be above b's."""

    shown_a: np.ndarray
    clicks_a: np.ndarray
    shown_b: np.ndarray
    clicks_b: np.ndarray


def pairs_of(counts: Counts, leader: int, lower_is_better: bool, finished: bool = False) -> Pairs:
    """The leader is a, and each rival is b. Where lower is better, it is the other way round."""
    a, b = sides(len(counts.worth), leader, lower_is_better)
    # A test that is looked at every day would stop just when b has not yet had its large orders.
    of_b = (
        (counts.impressions[:, b], counts.clicks[:, b])
        if finished
        else counts.with_a_large_order(b, a)
    )
    return Pairs(counts.impressions[:, a], counts.clicks[:, a], *of_b)


def sides(variants: int, leader: int, lower_is_better: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, which variant is a and which is b."""
    leaders, rivals = np.full(variants - 1, leader), np.delete(np.arange(variants), leader)
    return (rivals, leaders) if lower_is_better else (leaders, rivals)
