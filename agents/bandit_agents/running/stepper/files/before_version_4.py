"""What files of versions 1 to 3 lack. The arrays have the names of version 3."""

from typing import Any

import numpy as np

Arrays = dict[str, Any]

#: The ends of the names of arrays that are new, and begin as they do in a new agent.
_NEW = (
    *("/rounding", "/optimistic_steps", "/tie_break", "/horizon"),
    *("/misfit/far", "/misfit/close", "/misfit/anchor", "/visitor/means", "/visitor/variances"),
)
_INTERCEPT = 100.0  # the linear agents' constant feature
_USUAL_PRECISION = 0.1  # with which one pull measures a score of `ContextualGittins`


def migrated(arrays: Arrays, fresh: Arrays) -> Arrays:
    """Return the arrays as version 4 has them. ``fresh`` has those of the agent's first state."""
    arrays = dict(arrays)
    for agent in _agents_with(arrays, "/units/variance"):
        _add_stretch(arrays, agent)
    for agent in _agents_with(arrays, "/squared_logarithms"):
        _count_jumps(arrays, agent)
    return {name: array for name, array in fresh.items() if name.endswith(_NEW)} | arrays


def _agents_with(arrays: Arrays, ending: str) -> list[str]:
    return [name.removesuffix(ending) for name in arrays if name.endswith(ending)]


def _add_stretch(arrays: Arrays, agent: str) -> None:
    """A feature may have outgrown its unit, as a clock does. Its values must not be clipped now.

    The precision of its weight shows how large they were, and the unit grows to that size.
    """
    observations, variance = (arrays[f"{agent}/units/{x}"] for x in ("observations", "variance"))
    if f"{agent}/root_of_inverse" in arrays:
        precisions = _precisions(arrays[f"{agent}/root_of_inverse"])
        pulls, squares = precisions[-1] / _INTERCEPT**2, precisions[:-1]
    else:  # the last of the four models has the widest prior on the arms' own weights
        own, shared = arrays[f"{agent}/own_roots"][-1], arrays[f"{agent}/shared_root"][2:3]
        precisions = _precisions(own if own.shape[-1] > 1 else shared)
        pulls, squares = observations, precisions[1:] * len(variance) / _USUAL_PRECISION
    is_measured = (observations > 32) & (variance > 0)
    stretch = np.where(is_measured, np.sqrt(np.maximum(squares / max(pulls, 1), 1)), 1)
    observations = observations if np.isfinite(observations) else max(pulls, 32)
    arrays[f"{agent}/units/observations"] = np.full(len(variance), observations, np.float32)
    arrays[f"{agent}/units/variance"] = (variance * stretch**2).astype(np.float32)
    arrays[f"{agent}/units/stretch"] = stretch.astype(np.float32)


def _precisions(roots: np.ndarray) -> np.ndarray:
    """The diagonal of the sum of the regressions' precision matrices."""
    return (np.linalg.inv(roots.astype(np.float64)) ** 2).sum(axis=(0, 2))


def _count_jumps(arrays: Arrays, agent: str) -> None:
    """`RevenueGittins` took a miss to pay 0, and counted clicks. Each of those is two jumps."""
    pulls = arrays[f"{agent}/pulls"]
    arrays[f"{agent}/step"] = np.array(1 + pulls.sum(), np.int32)
    arrays[f"{agent}/latest_rewards"] = np.where(pulls > 0, 0, np.nan).astype(np.float32)
    arrays[f"{agent}/jumps"] = 2 * arrays.pop(f"{agent}/clicks")
    for name in (f"{agent}/sizes", f"{agent}/squared_logarithms"):
        arrays[name] = 2 * arrays[name]
