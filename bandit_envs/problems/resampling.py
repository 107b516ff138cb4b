"""Drawing an arm's logged rewards with replacement, in proportion to their weights."""

from typing import Any

import numpy as np

from bandit_envs.problems.base import Array, Backend

_TICKETS = 2**30  # so that their numbers fit JAX's 32-bit integers


def grouped_by_arm(arms: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The first arm's values in the order logged, then the second's, and so on.

    They are sorted in blocks, so that no index as long as the log is needed.
    """
    num_arms = int(arms.max()) + 1
    size, blocks = 4096 * max(num_arms, 32), []
    for start in range(0, len(values), size):
        block = arms[start : start + size]
        in_order = values[start : start + size].take(np.argsort(block, kind="stable"))
        blocks.append(np.split(in_order, np.bincount(block, None, num_arms).cumsum()[:-1]))
    by_arm = zip(*blocks, strict=True)
    return np.concatenate([piece for pieces in by_arm for piece in pieces], dtype=float)


def lottery(rewards: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Build a lottery over each arm's rewards, for `draw_prize` to draw from.

    The rows must be grouped by arm, and ``counts`` is each arm's number of rows. Every arm owns an
    equal range of ticket numbers, and divides it among its distinct rewards by their weights. The
    result is those rewards, and for each one the number at which its tickets end.
    """
    tickets, ends = _tickets_of_an_arm(len(counts)), np.cumsum(counts)
    prizes, limits = [], []
    for arm, (start, end) in enumerate(zip(ends - counts, ends, strict=True)):
        # The rare, high rewards come first, where a float32 draw is finest.
        negated, of_row = np.unique(-rewards[start:end], return_inverse=True)
        cumulative = np.bincount(of_row, weights[start:end]).cumsum()
        prizes.append(-negated)
        limits.append(np.round(tickets * (arm + cumulative / cumulative[-1])))
    return np.concatenate(prizes), np.concatenate(limits).astype(np.int64)


def draw_prize(backend: Backend, limits: Array, arm: Array, num_arms: int) -> Array:
    """Draw one of the arm's tickets, and return the index of its reward in the `lottery`."""
    tickets = _tickets_of_an_arm(num_arms)
    return limits.searchsorted(tickets * arm + backend.integer(tickets), side="right")


def mean_prizes(xp: Any, prizes: Array, limits: Array, num_arms: int) -> Array:
    """The mean reward of each arm's tickets. ``xp`` is ``jax.numpy``."""
    tickets = _tickets_of_an_arm(num_arms)
    shares = xp.diff(limits, prepend=0) / tickets
    return xp.bincount((limits - 1) // tickets, shares * prizes, length=num_arms)


def _tickets_of_an_arm(num_arms: int) -> int:
    return _TICKETS >> (num_arms - 1).bit_length()
