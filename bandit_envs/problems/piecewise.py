"""PiecewiseBandit-v0."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State

#: Problem 1 of Besson (2019), chapter 6: the best arm fades, and another takes over.
DEFAULT_RATES = (
    (0.3, 0.5, 0.9),
    (0.3, 0.2, 0.9),
    (0.3, 0.2, 0.1),
    (0.7, 0.2, 0.1),
    (0.7, 0.5, 0.1),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Piecewise(Problem):
    """Click rates that jump from time to time. Regret is against the best arm of the moment.

    The id is ``PiecewiseBandit-v0``.

    Args:
        rates: a table with a column for each arm, and a row for each segment of time in which the
            rates stay the same. The default has three arms and five segments.
        change_points: for each segment after the first, the number of pulls made before it starts.
            By default the segments are equally long.
        labels: a name for each arm.
        horizon: the number of steps in an episode.
    """

    rates: np.ndarray  # a row for each segment, and a column for each arm
    change_points: np.ndarray  # the pulls made before each later segment

    @classmethod
    def create(
        cls,
        *,
        rates: Sequence[Sequence[float]] = DEFAULT_RATES,
        change_points: Sequence[int] | None = None,
        labels: Sequence[str] | None = None,
        horizon: int = 5_000,
    ) -> Self:
        rows = options.probabilities("rates", rates, ndim=2)
        horizon, segments = options.whole_number("horizon", horizon), len(rows)
        if change_points is None:
            points = np.arange(1, segments) * horizon // segments
        else:
            listed = np.atleast_1d(change_points).tolist()
            points = np.array(
                [options.whole_number("each of change_points", p, 1, horizon - 1) for p in listed]
            )
            if len(points) != segments - 1 or (np.diff(points) <= 0).any():
                raise ValueError(
                    f"rates has {segments} rows, so change_points must be {segments - 1} "
                    f"increasing steps, not {listed}."
                )
        return cls(
            rates=rows,
            change_points=points.astype(np.int64),
            changing=segments > 1,
            labels=options.arm_labels(labels, rows.shape[1]),
            horizon=horizon,
        )

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return self.rates[self.change_points.searchsorted(time, side="right")]
