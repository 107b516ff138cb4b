"""A film as a Matplotlib figure of one step, or as a GIF of all its frames."""

import io
import math
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import StrMethodFormatter
from PIL import Image

from bandit_envs.look import style
from bandit_envs.simulation.reports.scenes import HEIGHTS, Panel, Scene, Scenes
from bandit_envs.text import for_plot

_CHOSEN = "#FFF3BF"
_TRUE_MEAN: dict[str, Any] = {"marker": "|", "ms": 17, "mew": 2.2, "color": "black", "ls": ""}
_FIRST_FRAMES, _SLOW, _FAST, _AT_THE_END = 15, 450, 140, 3_000  # the last three in milliseconds


def plot_step(scenes: Scenes, place: int) -> Figure:
    stage = _Stage(scenes, pyplot.figure())
    stage.show(place)
    return stage.figure


def gif_of(scenes: Scenes) -> bytes:
    """What never moves is drawn once, and each frame is drawn over a copy of that."""
    canvas: Any = FigureCanvasAgg(figure := Figure(dpi=90))
    stage = _Stage(scenes, figure)
    canvas.draw()
    background, pictures = canvas.copy_from_bbox(figure.bbox), []
    for place in range(len(scenes.steps)):
        canvas.restore_region(background)
        for artist in stage.show(place):
            figure.draw_artist(artist)
            artist.remove()
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        pictures.append(picture)
    palette = _palette([pictures[0], pictures[len(pictures) // 2], pictures[-1]])
    frames = [each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures]
    times = [_SLOW if place < _FIRST_FRAMES else _FAST for place in range(len(frames) - 1)]
    options = {"save_all": True, "append_images": frames[1:], "loop": 0, "optimize": True}
    frames[0].save(file := io.BytesIO(), "GIF", duration=[*times, _AT_THE_END], **options)
    return file.getvalue()


def _palette(pictures: list[Image.Image]) -> Image.Image:
    """One palette for all frames, so that nothing flickers."""
    return Image.fromarray(np.vstack(list(map(np.asarray, pictures)))).quantize(
        128, Image.Quantize.MEDIANCUT
    )


class _Stage:
    """A panel for each agent, with a row for each arm, and under them the curves of regret."""

    def __init__(self, scenes: Scenes, figure: Figure) -> None:
        self.figure, self._scenes = figure, scenes
        count, arms = len(scenes.panels), len(scenes.labels)
        columns = 2 if count == 4 else min(count, 3)
        rows, panel_height = math.ceil(count / columns), 1.3 + 0.42 * max(arms, 4)
        figure.set_size_inches(12.8, 3.6 + rows * panel_height)
        figure.set_layout_engine("constrained", w_pad=0.1)
        self._title = figure.suptitle(f"{for_plot(scenes.title, 110, 1)}\n ", fontsize=15)
        style.use_fonts([self._title])
        parts: Any = figure.subfigures(2, height_ratios=[rows * panel_height, 2.7])
        top, bottom = parts
        grid = top.add_gridspec(rows, 2 * columns, width_ratios=[3, 1.35] * columns)
        self._axes = []
        for number, panel in enumerate(scenes.panels):
            row, column = divmod(number, columns)
            beliefs, pulls = (top.add_subplot(grid[row, 2 * column + n]) for n in (0, 1))
            self._set_up_panel(beliefs, pulls, panel, has_labels=column == 0)
            self._axes.append((beliefs, pulls))
        self._curves = bottom.add_subplot()
        self._set_up_curves()
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # so that every step has the same layout

    def show(self, place: int) -> list[Artist]:
        """Add all that belongs to one frame, and return it."""
        scenes, (x, y) = self._scenes, self._title.get_position()
        heading = f"\n{for_plot(scenes.headings[place], 110, 1)}"
        look: dict[str, Any] = {"ha": "center", "va": "top", "fontsize": 15, "weight": "bold"}
        artists: list[Artist] = [self.figure.text(x, y, heading, **look)]
        for number, (panel, axes) in enumerate(zip(scenes.panels, self._axes, strict=True)):
            line, scene = style.line_style(number), panel.scenes[place]
            artists += _draw_beliefs(axes[0], scene, line["color"])
            artists += _draw_pulls(axes[1], scene, scenes.steps[place], line["color"])
            scores = [each.score for each in panel.scenes[: place + 1]]
            artists += self._curves.plot([0, *scenes.steps[: place + 1]], [0, *scores], **line)
        return artists

    def _set_up_panel(self, beliefs: Axes, pulls: Axes, panel: Panel, has_labels: bool) -> None:
        labels = [for_plot(label, 24, 2) * has_labels for label in self._scenes.labels]
        for axes in (beliefs, pulls):
            axes.set(xlim=(0, 1), ylim=(len(labels) - 0.5, -0.5))
            axes.spines[["top", "right", "left"]].set_visible(False)
        beliefs.set_yticks(range(len(labels)), labels, fontsize=11)
        beliefs.set_xticks([])  # each frame draws its own
        beliefs.tick_params(axis="y", length=0, pad=8)
        beliefs.set_xlabel(for_plot(panel.belief.capitalize(), 24), fontsize=11, labelpad=20)
        name = beliefs.set_title(for_plot(panel.name, 30, 1), loc="left", weight="bold", pad=34)
        style.use_fonts([name, *beliefs.get_yticklabels()])
        pulls.set(xticks=[], yticks=[])
        has_probability = any(row.probability_text for row in panel.scenes[-1].rows)
        pulls.set_xlabel("Pulls" + "\n(probability)" * has_probability, fontsize=11)

    def _set_up_curves(self) -> None:
        scenes, axes = self._scenes, self._curves
        style.new_axes(axes)
        scores = [0, *(scene.score for panel in scenes.panels for scene in panel.scenes)]
        axes.set(xlim=(0, scenes.steps[-1]), ylim=(1.05 * min(scores), 1.05 * max(scores) or 1))
        axes.set_xlabel("Step", fontsize=12)
        axes.set_ylabel(f"{scenes.score} so far", fontsize=12)
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        names = [panel.name for panel in scenes.panels]
        handles: list[Artist] = [Line2D([], [], **style.line_style(n)) for n in range(len(names))]
        keys: dict[str, Artist] = {"the arm chosen": Patch(color=_CHOSEN)}
        if scenes.panels[0].scenes[0].rows[0].true_place is not None:
            keys["true mean"] = Line2D([], [], **_TRUE_MEAN)
        rows = [row for panel in scenes.panels for row in panel.scenes[-1].rows]
        if any(row.bound_place is not None for row in rows):
            keys["bound or index"] = Line2D([], [], marker="s", ls="", color="0.4")
        style.legend(axes, [*handles, *keys.values()], [*names, *keys], beside=True)


def _draw_beliefs(axes: Axes, scene: Scene, colour: str) -> list[Artist]:
    text = f"{for_plot(scene.choice, 62, 1)}\n{scene.score_text}"
    label = axes.annotate(text, (0, 1), (0, 4), "axes fraction", "offset points", fontsize=10)
    label.set_in_layout(False)
    style.use_fonts([label])
    artists: list[Artist] = [label]
    under = axes.get_xaxis_transform()
    for place, number in scene.ticks:
        artists += axes.plot(place, 0, marker=3, color="black", transform=under, clip_on=False)
        look: dict[str, Any] = {"ha": "center", "va": "top", "in_layout": False}
        artists.append(axes.annotate(number, (place, 0), (0, -7), under, "offset points", **look))
    if scene.chosen >= 0:
        artists.append(axes.axhspan(scene.chosen - 0.5, scene.chosen + 0.5, color=_CHOSEN, lw=0))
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
    return [*artists, *axes.plot(truth, range(len(truth)), **_TRUE_MEAN)]


def _mark(axes: Axes, place: float | None, y: int, marker: str, colour: str) -> list[Line2D]:
    """A value beyond the axis becomes an arrow at its end."""
    if place is None:
        return []
    marker = ">" if place > 1 else "<" if place < 0 else marker
    return axes.plot(min(max(place, 0), 1), y, marker, color=colour, ms=8, clip_on=False)


def _draw_pulls(axes: Axes, scene: Scene, step: int, colour: str) -> list[Artist]:
    shares = [row.pulls / step for row in scene.rows]
    bars = [[(0, y - 0.3), (x, y - 0.3), (x, y + 0.3), (0, y + 0.3)] for y, x in enumerate(shares)]
    artists: list[Artist] = [PolyCollection(bars, facecolor=(colour, 0.3))]
    axes.add_collection(artists[0], autolim=False)  # type: ignore[arg-type]
    for y, row in enumerate(scene.rows):
        text = f"{row.pulls:,}" + f" ({row.probability_text})" * bool(row.probability_text)
        artists.append(axes.text(0.04, y, text, va="center", fontsize=10, in_layout=False))
    return artists
