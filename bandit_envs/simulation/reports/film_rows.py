"""One arm in one frame of a film: where its marks go, and the numbers beside them."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from bandit_envs.simulation.engine.beliefs import POSTERIORS
from bandit_envs.simulation.engine.recording import Frame
from bandit_envs.simulation.reports.film_axes import Axis

_CURVE_POINTS, _TAIL = 33, 0.001
#: A posterior's height at each point is one of these characters, which keeps a page small.
HEIGHTS = "0123456789abcdefghijklmnopqrstuvwxyz"
WORDS = {
    "observed": "observed mean",
    "beta": "posterior",
    "normal": "posterior",
    "estimate": "estimate",
    "bound": "bound",
    "index": "index",
}


class Row(NamedTuple):
    """A place is on the panel's axis: 0 at its left end and 1 at its right, or beyond."""

    pulls: int
    earned_text: str  # its clicks, or the sum of its rewards
    true_place: float | None = None
    estimate_place: float | None = None
    bound_place: float | None = None
    posterior: tuple[float, float, str] | None = None  # the places of its two ends, and its heights
    true_text: str = ""
    belief_text: str = ""  # it starts with the believed mean
    probability_text: str = ""


def belief_of(frame: Frame) -> dict[str, np.ndarray]:
    """Where an agent states no means, the observed ones stand in."""
    has_means = frame.belief.keys() & {"estimate", *POSTERIORS}
    return frame.belief if has_means else frame.belief | {"observed": frame.observed}


def extent_of(frame: Frame, arms: np.ndarray) -> np.ndarray:
    """The values that an axis should hold. An untried arm's optimistic estimate is not one."""
    values = [np.empty(0)]
    for key, value in belief_of(frame).items():
        if key in POSTERIORS:
            mean, std = _moments(key, *value[:, arms])
            ends = np.concatenate([mean - 2 * std, mean + 2 * std])
            values.append(ends.clip(0, 1) if key == "beta" else ends)
        elif key != "probability":
            values.append(value[arms][~np.isnan(frame.observed[arms])])
    return (together := np.concatenate(values))[np.isfinite(together)]


def _moments(kind: str, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A posterior's mean and standard deviation."""
    if kind == "normal":
        return first, second
    with np.errstate(all="ignore"):
        mean = first / (first + second)
        return mean, np.sqrt(mean * (1 - mean) / (first + second + 1))


def row_of(frame: Frame, arm: int, axis: Axis, earned_text: str) -> Row:
    values = {key: value[..., arm] for key, value in belief_of(frame).items()}
    texts, posterior = [], None
    for key in [key for key in WORDS if key in values]:
        if key in POSTERIORS:
            mean, std = _moments(key, *values[key])
            texts.append(f"{axis.text(float(mean))} ± {axis.text(float(std))}")
            posterior = _curve(key, values[key][0], values[key][1], axis)
            if posterior is None:  # it is a single point, or lies beyond the axis
                values.setdefault("estimate", np.asarray(mean))
        else:
            number = axis.text(float(values[key]))
            texts.append(f"{key} {number}" if key in ("bound", "index") else number)
    true_mean = None if frame.true_means is None else float(frame.true_means[arm])

    def place(*keys: str) -> float | None:
        return next((axis.place(float(values[key])) for key in keys if key in values), None)

    probability = float(values.get("probability", math.nan))
    return Row(
        pulls=int(frame.pulls[arm]),
        earned_text=earned_text,
        true_place=axis.place(true_mean),
        estimate_place=place("estimate", "observed"),
        bound_place=place("bound", "index"),
        posterior=posterior,
        true_text="" if true_mean is None else axis.text(true_mean),
        belief_text=", ".join(texts),
        probability_text="" if math.isnan(probability) else _percent(probability),
    )


def _percent(probability: float) -> str:
    return "<1%" if 0 < probability < 0.005 else f"{probability:.0%}"


def _curve(kind: str, first: float, second: float, axis: Axis) -> tuple[float, float, str] | None:
    """The part of a posterior's density that lies on the axis. A narrow one is drawn taller."""
    tails = np.array([_TAIL, 1 - _TAIL])
    is_beta = kind == "beta"
    with np.errstate(all="ignore"):
        ends = (
            special.betaincinv(first, second, tails)
            if is_beta
            else first + second * special.ndtri(tails)
        )
        start, end = max(ends[0], axis.low), min(ends[1], axis.high)
        if not start < end:
            return None
        x = np.linspace(start, end, _CURVE_POINTS)
        if is_beta:
            log_density = special.xlogy(first - 1, x) + special.xlog1py(second - 1, -x)
        else:
            log_density = -(((x - first) / second) ** 2) / 2
        # The density may have no bound at its ends, so the highest point within sets the scale.
        shape = np.nan_to_num(np.exp(log_density - log_density[1:-1].max()), nan=1).clip(0, 1)
    height = np.clip(math.sqrt((axis.high - axis.low) / (4 * (ends[1] - ends[0]))), 0.25, 1)
    levels = (shape * height * (len(HEIGHTS) - 1)).round().astype(int)
    return axis.place(start) or 0, axis.place(end) or 0, "".join(HEIGHTS[n] for n in levels)
