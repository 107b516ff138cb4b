"""The order in which to learn the rows of a log."""

import numpy as np


def learning_order(arms: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """Return the rows' numbers: in their order, unless the rows are sorted by reward.

    Rows that are made from daily totals have all of a day's misses, and then all of its clicks. To
    an agent that forgets, that would look like a change of rates. So each day's rows are shuffled,
    and the days keep their order.
    """
    arms = arms.astype(np.int16)  # which sorts faster
    shuffled = np.random.RandomState(0).permutation(len(arms))  # NumPy has frozen this stream
    by_chance = len(_falls(arms[shuffled], rewards[shuffled]))
    falls = min(_falls(arms, rewards), _falls(arms, -rewards), key=len)
    if by_chance < 2 * len(falls) + 4:
        return np.arange(len(arms))
    days, first_of_day = np.zeros(len(arms), int), 0
    for earlier, later in falls[np.argsort(falls[:, 1])].tolist():
        if earlier >= first_of_day:  # the day's rows would no longer be sorted with this one
            days[later], first_of_day = 1, later
    return shuffled[np.argsort(days.cumsum()[shuffled], kind="stable")]


def _falls(arms: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """The pairs of an arm's successive rows in which the later one has the lower reward."""
    rows = np.argsort(arms, kind="stable")
    places = np.flatnonzero((np.diff(arms[rows]) == 0) & (np.diff(rewards[rows]) < 0))
    return np.column_stack([rows[places], rows[places + 1]])
