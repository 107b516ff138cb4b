"""What moves in a film's picture: one agent's arms, as a list or as a grid."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from bandit_envs.look import style
from bandit_envs.simulation.reports.film_rows import HEIGHTS
from bandit_envs.simulation.reports.scenes import GUEST, Scene
from bandit_envs.text import for_plot

CHOSEN = "#FFF3BF"
TRUE_MEAN: dict[str, Any] = {"marker": "|", "mew": 2.2, "color": "black", "ls": ""}


def draw_beliefs(axes: Axes, scene: Scene, colour: str) -> list[Artist]:
    artists: list[Artist] = [
        axes.axhspan(scene.chosen - 0.5, scene.chosen + 0.5, color=CHOSEN, lw=0)
    ]
    under = axes.get_xaxis_transform()
    for place, number in scene.ticks:
        artists += axes.plot(place, 0, marker=3, color="black", transform=under, clip_on=False)
        look: dict[str, Any] = {"ha": "center", "va": "top", "in_layout": False}
        artists.append(axes.annotate(number, (place, 0), (0, -7), under, "offset points", **look))
    shapes = []
    for y, row in enumerate(scene.rows):
        if row.posterior:
            start, end, heights = row.posterior
            x, base = np.linspace(start, end, len(heights)), y + 0.42
            tops = base - 0.84 * np.array([HEIGHTS.index(each) for each in heights]) / len(HEIGHTS)
            shapes.append([(start, base), *zip(x, tops, strict=True), (end, base)])
        if row.bound_place is not None and row.estimate_place is not None:
            artists += axes.plot([row.estimate_place, row.bound_place], [y, y], color=colour, lw=2)
        artists += _mark(axes, row.estimate_place, y, "o", colour)
        artists += _mark(axes, row.bound_place, y, "s", colour)
    curves = PolyCollection(shapes, facecolor=(colour, 0.4), edgecolor=colour)
    artists.append(axes.add_collection(curves, autolim=False))
    truth = np.array([row.true_place for row in scene.rows], float)
    artists += axes.plot(truth, range(len(truth)), **TRUE_MEAN, ms=17)
    if scene.guest:
        top = len(scene.rows) + GUEST - 0.5
        guest = axes.text(0, top, for_plot(scene.guest, 99), va="top", size=8, in_layout=False)
        artists.append(style.fitted(guest, axes.bbox.width))
    return artists


def _mark(axes: Axes, place: float | None, y: int, marker: str, colour: str) -> list[Line2D]:
    """A value beyond the axis becomes an arrow at its end."""
    if place is None:
        return []
    marker = ">" if place > 1 else "<" if place < 0 else marker
    return axes.plot(min(max(place, 0), 1), y, marker, color=colour, ms=8, clip_on=False)


def draw_pulls(axes: Axes, scene: Scene, step: int, colour: str, earned: str) -> list[Artist]:
    shares = [row.pulls / step for row in scene.rows]
    artists = [_bars(axes, [(0, y - 0.42, x, 0.84) for y, x in enumerate(shares)], colour)]
    for y, row in enumerate(scene.rows):
        pulls = f"{row.pulls:,}"
        if row.probability_text:
            pulls += f" ({row.probability_text})"
        look: dict[str, Any] = {"va": "center", "in_layout": False}
        artists.append(axes.text(0.04, y - 0.17, pulls, size=10, **look))
        total = f"{earned}: {row.earned_text}"
        artists.append(axes.text(0.04, y + 0.23, total, size=8, color="0.3", **look))
    return artists


def draw_grid(axes: Axes, scene: Scene, step: int, colour: str, columns: int) -> list[Artist]:
    """A cell for each arm, with its believed mean, its true mean, and its clicks and pulls."""
    corners = [(arm % columns - 0.5, arm // columns - 0.5) for arm in range(len(scene.rows))]
    bars: list[tuple[float, ...]] = [
        (*at, row.pulls / step, 1) for at, row in zip(corners, scene.rows, strict=True)
    ]
    artists: list[Artist] = [
        axes.add_patch(Rectangle(corners[scene.chosen], 1, 1, color=CHOSEN, lw=0)),
        _bars(axes, bars, colour),
        axes.add_patch(Rectangle(corners[scene.best], 1, 1, fill=False, lw=2, zorder=3)),
    ]
    look: dict[str, Any] = {"ha": "center", "va": "center", "size": 8, "in_layout": False}
    for (x, y), row in zip(corners, scene.rows, strict=True):
        believed = row.belief_text.split()[0].rstrip(",")
        text = f"{believed}\n{row.true_text}\n{row.earned_text.replace(',', '')}/{row.pulls}"
        artists.append(axes.text(x + 0.5, y + 0.5, text, **look))
    return artists


def _bars(axes: Axes, boxes: list[tuple[float, ...]], colour: str) -> Artist:
    """Each box is its left, its top, its width and its height."""
    shapes = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in boxes]
    return axes.add_collection(PolyCollection(shapes, facecolor=(colour, 0.3)), autolim=False)
