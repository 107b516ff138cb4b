"""Which steps of a run get a frame in its film."""

from collections.abc import Sequence

import numpy as np

from bandit_envs.problems import Problem

_FRAMES = 120
_LEAST_IN_A_SEGMENT = 3
_MOST_CHANGES = 100  # more than that are as good as a drift, and would blacken the slider


def changes_of(problem: Problem | None) -> list[int]:
    """The steps after which a problem's rates jump, if it lists them as ``change_points``."""
    points = np.ravel(getattr(problem, "change_points", []))
    if problem is None or points.dtype.kind not in "iu":
        return []
    changes = sorted({point for point in points.tolist() if 0 < point < problem.horizon})
    return changes if len(changes) <= _MOST_CHANGES else []


def frame_steps(horizon: int, changes: Sequence[int] = ()) -> list[int]:
    """Agents learn fastest at the start and after a change, so the frames are densest there."""
    if horizon <= _FRAMES:
        return list(range(1, horizon + 1))
    lengths = np.diff([0, *changes, horizon])
    weights = np.log1p(lengths)
    counts = (_FRAMES * (weights / weights.sum())).astype(int).clip(_LEAST_IN_A_SEGMENT)
    segments = zip([0, *changes], lengths.tolist(), counts.tolist(), strict=True)
    return [start + step for start, *segment in segments for step in _thinning(*segment)]


def _thinning(length: int, count: int) -> list[int]:
    """Each of the first steps, and then ever fewer, until they are about evenly spaced."""
    if length <= count:
        return list(range(1, length + 1))
    steps, places = np.geomspace(1, length, 2_000), np.arange(count)
    progress = 0.6 * np.log(steps) / np.log(length) + 0.4 * (steps - 1) / (length - 1)
    wanted = np.interp(places / places[-1], progress, steps).round()
    # Each frame must come at least one step after the last, and leave a step for each later one.
    lead = np.clip(np.maximum.accumulate(wanted - places), 1, length - places[-1])
    return (lead + places).astype(int).tolist()
