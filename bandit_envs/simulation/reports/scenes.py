"""What each frame of a film shows, as plain values. The figure and the page both draw these."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from bandit_envs.simulation.description import Description
from bandit_envs.simulation.engine.recording import Frame
from bandit_envs.simulation.reports.film_axes import Axis, axes_for
from bandit_envs.text import one_line

_MOST_ARMS = 12  # with more, a film shows the best arm and those pulled most
_CURVE_POINTS, _TAIL = 33, 0.001
#: A posterior's height at each point is one of these characters, which keeps a page small.
HEIGHTS = "0123456789abcdefghijklmnopqrstuvwxyz"


class Row(NamedTuple):
    """One arm. A place is on the panel's axis: 0 at its left end and 1 at its right, or beyond."""

    true_place: float | None
    estimate_place: float | None
    bound_place: float | None
    posterior: tuple[float, float, str] | None  # the places of its two ends, and its heights
    pulls: int
    true_text: str
    belief_text: str
    probability_text: str


class Scene(NamedTuple):
    """One agent at one step."""

    choice: str  # a sentence on the arm chosen and its reward
    score_text: str
    chosen: int  # the row, or -1 if the arm is not shown
    score: float  # the regret so far, or the total reward where there is no regret
    rows: list[Row]
    ticks: list[tuple[float, str]]  # places on the axis, and their numbers


class Panel(NamedTuple):
    name: str
    belief: str  # what its marks stand for
    scenes: list[Scene]


class Scenes(NamedTuple):
    title: str
    labels: list[str]  # of the arms that are shown
    steps: list[int]
    headings: list[str]  # one for each step
    score: str  # what the scores are
    panels: list[Panel]


def scenes_of(films: Mapping[str, Sequence[Frame]], env: Description) -> Scenes:
    first, arms = next(iter(films.values())), _arms_to_show(films)
    frames = [frame for film in films.values() for frame in film]
    has_regret = not env.regret_misleads and not any(math.isnan(f.regret) for f in frames)
    title = env.name + f" on {env.origin}" * bool(env.origin) + ": one run"
    title += f", in batches of {env.batch:,}" * (env.batch > 1)
    title += f" ({len(arms)} of its {len(env.labels):,} arms)" * (len(arms) < len(env.labels))
    contexts = [{_context(film[n].obs) for film in films.values()} for n in range(len(first))]
    has_context = len(set().union(*contexts)) > 1 and all(len(each) == 1 for each in contexts)
    headings = [
        f"Step {frame.step:,} of {env.horizon:,}" + f", context {min(context)}" * has_context
        for frame, context in zip(first, contexts, strict=True)
    ]
    return Scenes(
        title=one_line(title),
        labels=[one_line(env.labels[arm])[:200] for arm in arms],
        steps=[frame.step for frame in first],
        headings=headings,
        score="Regret" if has_regret else "Total reward",
        panels=[_panel(name, film, arms, env, has_regret) for name, film in films.items()],
    )


def _arms_to_show(films: Mapping[str, Sequence[Frame]]) -> np.ndarray:
    last = [film[-1] for film in films.values()]
    popularity = np.sum([frame.pulls for frame in last], axis=0, dtype=float)
    if last[0].true_means is not None:
        popularity[last[0].true_means.argmax()] = np.inf
    return np.sort(np.argsort(-popularity, kind="stable")[:_MOST_ARMS])


def _context(obs: object) -> str:
    if not (isinstance(obs, np.ndarray) and obs.dtype.kind in "fiub"):
        return str(obs)[:60]
    numbers = [f"{value:.3g}" for value in obs.ravel()[:6].tolist()]
    return f"[{', '.join(numbers + ['…'] * (obs.size > 6))}]"


def _panel(
    name: str, film: Sequence[Frame], arms: np.ndarray, env: Description, has_regret: bool
) -> Panel:
    beliefs = [_belief(frame, arms) for frame in film]
    truth = [frame.true_means[arms] for frame in film if frame.true_means is not None]
    extents = [
        _extent(belief, frame.pulls[arms]) for frame, belief in zip(film, beliefs, strict=True)
    ]
    axes, scenes = axes_for([frame.step for frame in film], extents, truth), []
    for frame, belief, axis in zip(film, beliefs, axes, strict=True):
        score = frame.regret if has_regret else float(frame.totals.sum())
        label = one_line(env.labels[frame.arm])
        label = label if len(label) <= 32 else f"{label[:31]}…"
        choice = f"Chose “{label}” and got {_number(frame.reward)}."
        score_text = f"{'Regret' if has_regret else 'Total reward'} so far: {_number(score)}"
        rows = [_row(frame, arm, belief, row, axis) for row, arm in enumerate(arms)]
        chosen = arms.tolist().index(frame.arm) if frame.arm in arms else -1
        scenes.append(Scene(choice, score_text, chosen, score, rows, axis.ticks()))
    words = [words for key, words in _WORDS.items() if key in beliefs[-1]]
    return Panel(one_line(name)[:200], " and ".join(words), scenes)


def _number(value: float) -> str:
    return f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3g}"


_WORDS = {
    "observed": "observed mean",
    "beta": "posterior",
    "normal": "posterior",
    "estimate": "estimate",
    "bound": "upper confidence bound",
    "index": "index",
}


def _belief(frame: Frame, arms: np.ndarray) -> dict[str, np.ndarray]:
    """The belief in the arms shown. Where it has no means, the observed ones stand in."""
    belief = {key: value[..., arms] for key, value in frame.belief.items()}
    if not belief.keys() & {"estimate", "beta", "normal"}:
        pulls = frame.pulls[arms]
        belief["observed"] = frame.totals[arms] / np.where(pulls > 0, pulls, np.nan)
    return belief


def _extent(belief: dict[str, np.ndarray], pulls: np.ndarray) -> np.ndarray:
    """The values that an axis should hold. An untried arm's optimistic estimate is not one."""
    values = [np.empty(0)]
    for key, value in belief.items():
        if key in ("beta", "normal"):
            mean, std = _moments(key, *value)
            ends = np.concatenate([mean - 2 * std, mean + 2 * std])
            values.append(ends.clip(0, 1) if key == "beta" else ends)
        elif key != "probability":
            values.append(value[pulls > 0])
    return (together := np.concatenate(values))[np.isfinite(together)]


def _moments(kind: str, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A posterior's mean and standard deviation."""
    if kind == "normal":
        return first, second
    with np.errstate(all="ignore"):
        mean = first / (first + second)
        return mean, np.sqrt(mean * (1 - mean) / (first + second + 1))


def _row(frame: Frame, arm: int, belief: dict[str, np.ndarray], row: int, axis: Axis) -> Row:
    values = {key: value[..., row] for key, value in belief.items()}
    texts, posterior = [], None
    for key in [key for key in _WORDS if key in values]:
        if key in ("beta", "normal"):
            mean, std = _moments(key, *values[key])
            texts.append(f"{axis.text(float(mean))} ± {axis.text(float(std))}")
            posterior = _curve(key, values[key][0], values[key][1], axis)
            if posterior is None:  # it is a single point, or lies beyond the axis
                values.setdefault("estimate", np.asarray(mean))
        else:
            texts.append(f"{key} " * (key in ("bound", "index")) + axis.text(float(values[key])))
    true_mean = None if frame.true_means is None else float(frame.true_means[arm])

    def place(*keys: str) -> float | None:
        return next((axis.place(float(values[key])) for key in keys if key in values), None)

    probability = float(values.get("probability", math.nan))
    return Row(
        true_place=axis.place(true_mean),
        estimate_place=place("estimate", "observed"),
        bound_place=place("bound", "index"),
        posterior=posterior,
        pulls=int(frame.pulls[arm]),
        true_text="" if true_mean is None else axis.text(true_mean),
        belief_text=", ".join(texts),
        probability_text="" if math.isnan(probability) else f"{probability:.0%}",
    )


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
