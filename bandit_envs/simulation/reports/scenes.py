"""What each frame of a film shows, as plain values. The figure and the page both draw these."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bandit_envs.look.labels import shortened
from bandit_envs.problems import Problem
from bandit_envs.simulation.description import Description
from bandit_envs.simulation.engine.recording import Frame
from bandit_envs.simulation.film_steps import changes_of
from bandit_envs.simulation.reports.film_axes import axes_for, zoom_texts
from bandit_envs.simulation.reports.film_rows import WORDS, Row, belief_of, extent_of, row_of
from bandit_envs.simulation.reports.film_words import number, situations_of, title_of

_MOST_ROWS, _MOST_COLUMNS = 12, 6
_MOST_OF_MANY = 7  # arms that always have a row, where there are too many for all to have one
#: Where the arms are too many, the last two rows are a guest and all the others together.
GUEST = -2


class Scene(NamedTuple):
    """One agent at one step."""

    choice: str  # a sentence on the arm chosen and its reward
    score_text: str
    score: float  # the regret so far, or the total reward where there is no regret
    rows: list[Row]
    chosen: int  # a row
    best: int  # the row of the arm with the highest true mean, or -1
    guest: str  # the label of the arm in the guest's row, if there is one
    ticks: list[tuple[float, str]]  # places on the axis, and their numbers
    zoom: str
    is_zoom_new: bool


class Panel(NamedTuple):
    name: str
    belief: str  # what its marks stand for
    scenes: list[Scene]


class Scenes(NamedTuple):
    title: str
    labels: list[str]  # of the rows
    columns: list[str]  # if there are any, the arms fill a grid of the labels and these
    steps: list[int]
    changes: list[int]  # the steps after which the rates jump
    headings: list[str]  # one for each step
    situations: list[str]  # and likewise, words for the context or the latest change
    score: str  # what the scores are
    earned: str  # "clicks" or "reward"
    panels: list[Panel]


def scenes_of(
    films: Mapping[str, Sequence[Frame]], env: Description, problem: Problem | None = None
) -> Scenes:
    frames = [frame for film in films.values() for frame in film]
    has_regret = not env.regret_misleads and not any(math.isnan(f.regret) for f in frames)
    are_clicks = all(f.reward in (0, 1) and not (f.totals % 1).any() for f in frames)
    names, arms = shortened(env.labels, 44), np.arange(len(env.labels))
    rows, columns = (problem and problem.arm_grid) or ((), ())
    if len(rows) * len(columns) not in (0, len(arms)):
        raise ValueError(f"The problem's arm_grid must have a cell for each of {len(arms)} arms.")
    if 0 < len(rows) <= _MOST_ROWS and len(columns) <= _MOST_COLUMNS:
        labels, columns = shortened(rows, 24), shortened(columns, 18)
    elif len(arms) <= _MOST_ROWS:
        labels, columns = names, []
    else:
        arms, columns = _most_pulled(films), []
        others = f"the other {len(names) - len(arms) - 1:,} arms"
        labels = [*(names[arm] for arm in arms), "one more arm", others]

    steps = [frame.step for frame in next(iter(films.values()))]
    look = _Look(arms, shortened(env.labels, 28), has_regret, are_clicks)
    panels = zip(shortened(films, 38), films.values(), strict=True)
    return Scenes(
        title=title_of(env),
        labels=labels,
        columns=columns,
        steps=steps,
        changes=changes_of(problem),
        headings=[f"Step {step:,} of {env.horizon:,}" for step in steps],
        situations=situations_of(list(films.values()), problem),
        score=look.score,
        earned="clicks" if are_clicks else "reward",
        panels=[_panel(name, film, look) for name, film in panels],
    )


class _Look(NamedTuple):
    """What all panels have in common."""

    arms: np.ndarray  # those that always have a row
    labels: list[str]  # short ones, for a caption or the guest
    has_regret: bool
    are_clicks: bool

    @property
    def score(self) -> str:
        return "Regret" if self.has_regret else "Total reward"

    def earned(self, total: float) -> str:
        return f"{total:,.0f}" if self.are_clicks else number(total)


def _most_pulled(films: Mapping[str, Sequence[Frame]]) -> np.ndarray:
    """The best arm, and those that were pulled most."""
    last = [film[-1] for film in films.values()]
    popularity = np.sum([frame.pulls for frame in last], axis=0, dtype=float)
    if last[0].best_arm is not None:
        popularity[last[0].best_arm] = np.inf
    return np.sort(np.argsort(-popularity, kind="stable")[:_MOST_OF_MANY])


def _arms_in(frame: Frame, always: np.ndarray) -> np.ndarray:
    """The guest is the arm just chosen, or else the most pulled of those that have no row."""
    if len(always) == len(frame.pulls):
        return always
    claims = frame.pulls.astype(float)
    claims[frame.arm] = np.inf
    claims[always] = -1
    return np.append(always, claims.argmax())


def _panel(name: str, film: Sequence[Frame], look: _Look) -> Panel:
    shown = [(frame, _arms_in(frame, look.arms)) for frame in film]
    truth = [frame.true_means[arms] for frame, arms in shown if frame.true_means is not None]
    axes = axes_for([frame.step for frame in film], [extent_of(*each) for each in shown], truth)
    scenes = []
    for (frame, arms), axis, zoom in zip(shown, axes, zoom_texts(axes), strict=True):
        rows = [row_of(frame, arm, axis, look.earned(frame.totals[arm])) for arm in arms]
        if has_guest := len(arms) < len(frame.pulls):
            others = np.delete(frame.pulls, arms).sum(), np.delete(frame.totals, arms).sum()
            rows.append(Row(int(others[0]), look.earned(others[1])))
        places = {arm: place for place, arm in enumerate(arms.tolist())}
        score = frame.regret if look.has_regret else float(frame.totals.sum())
        scene = Scene(
            choice=f"Chose “{look.labels[frame.arm]}” and got {number(frame.reward)}.",
            score_text=f"{look.score} so far: {number(score)}",
            score=score,
            rows=rows,
            chosen=places[frame.arm],
            best=places.get(frame.best_arm, -1),
            guest=look.labels[arms[-1]] if has_guest else "",
            ticks=axis.ticks(),
            zoom=zoom[0],
            is_zoom_new=zoom[1],
        )
        scenes.append(scene)
    words = [words for key, words in WORDS.items() if key in belief_of(film[-1])]
    return Panel(name, " and ".join(words), scenes)
