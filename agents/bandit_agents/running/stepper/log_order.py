"""The order in which to learn the rows of a log."""

import numpy as np

_UNLIKELY_FALLS = 8  # rows that would fall this often in a random order are not sorted by chance


def learning_order(arms: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """Return the rows' numbers: in their order, but shuffled where they are sorted by reward.

    Rows that are made from daily totals have all of a day's misses, and then all of its clicks. To
    an agent that forgets, that would look like a change of rates. So each day's rows are shuffled,
    and the days keep their order.
    """
    arms = arms.astype(np.int16)  # which sorts faster
    falls = min(_falls(arms, rewards), _falls(arms, -rewards), key=len)
    starts, first_of_stretch = np.zeros(len(arms), int), 0
    for earlier, later in falls[np.argsort(falls[:, 1])].tolist():
        if earlier >= first_of_stretch:  # the stretch would no longer be sorted with this row
            starts[later], first_of_stretch = 1, later
    stretch = starts.cumsum()  # in each, every arm's rewards are sorted

    shuffled = np.random.RandomState(0).permutation(len(arms))  # NumPy has frozen this stream
    shuffled = shuffled[np.argsort(stretch[shuffled], kind="stable")]
    earlier, later = stretch[_falls(arms[shuffled], rewards[shuffled])].T
    by_chance = np.bincount(later[earlier == later], minlength=len(arms))
    return np.where(by_chance[stretch] >= _UNLIKELY_FALLS, shuffled, np.arange(len(arms)))


def _falls(arms: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """The pairs of an arm's successive rows in which the later one has the lower reward."""
    rows = np.argsort(arms, kind="stable")
    places = np.flatnonzero((np.diff(arms[rows]) == 0) & (np.diff(rewards[rows]) < 0))
    return np.column_stack([rows[places], rows[places + 1]])
