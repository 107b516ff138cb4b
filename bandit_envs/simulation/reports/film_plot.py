"""A film as a Matplotlib figure of one step, or as a GIF of all its frames."""

import io
import math
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.ticker import StrMethodFormatter
from PIL import Image

from bandit_envs.look import style
from bandit_envs.simulation.reports import film_marks
from bandit_envs.simulation.reports.film_marks import CHOSEN, TRUE_MEAN
from bandit_envs.simulation.reports.scenes import Panel, Scene, Scenes
from bandit_envs.text import for_plot

_ALERT = "#B3261E"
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
    """A panel for each agent, and under them the curves of regret. Lengths are in inches."""

    def __init__(self, scenes: Scenes, figure: Figure) -> None:
        self.figure, self._scenes, keys = figure, scenes, _keys_of(scenes)
        count = len(scenes.panels)
        columns = 2 if count == 4 else min(count, 3)
        rows = math.ceil(count / columns)
        row_height = 0.5 if scenes.columns else 0.42
        panels_height = rows * (1.4 + row_height * max(len(scenes.labels), 4))
        curves_height = max(2.7, 0.24 * len(keys) + 0.6)
        title_lines = 3 if any(scenes.situations) else 2
        figure.set_size_inches(12.8, 0.3 + 0.3 * title_lines + panels_height + curves_height)
        figure.set_layout_engine("constrained", w_pad=0.1)
        title = for_plot(scenes.title, 110, 1) + "\n " * (title_lines - 1)
        self._title = style.fitted(figure.suptitle(title, fontsize=15), figure.bbox.width)

        parts: Any = figure.subfigures(2, height_ratios=[panels_height, curves_height])
        widths = [1] if scenes.columns else [3, 1.35]  # a grid, or the beliefs and the pulls
        places = parts[0].add_gridspec(rows, len(widths) * columns, width_ratios=widths * columns)
        self._axes = []
        for number, panel in enumerate(scenes.panels):
            first = number * len(widths)
            axes = [parts[0].add_subplot(places[first + n]) for n in range(len(widths))]
            self._set_up_panel(axes, panel, has_labels=number % columns == 0)
            self._axes.append(axes)
        self._curves = parts[1].add_subplot()
        self._set_up_curves(keys)
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # so that every step has the same layout
        for axes, panel in zip(self._axes, scenes.panels, strict=True):
            for column in axes[0].get_xticklabels():
                style.fitted(column, 0.95 * _width_of(axes) / len(scenes.columns))
            name = axes[0].set_title(for_plot(panel.name, 99), loc="left", weight="bold", pad=34)
            style.fitted(name, _width_of(axes))

    def show(self, place: int) -> list[Artist]:
        """Add all that belongs to one frame, and return it."""
        scenes, step = self._scenes, self._scenes.steps[place]
        artists: list[Artist] = [
            self._under_the_title(f"\n{scenes.headings[place]}", weight="bold"),
            self._under_the_title(f"\n\n{for_plot(scenes.situations[place], 999)}"),
        ]
        for number, (panel, axes) in enumerate(zip(scenes.panels, self._axes, strict=True)):
            line, scene = style.line_style(number), panel.scenes[place]
            colour = line["color"]
            if scenes.columns:
                artists += film_marks.draw_grid(axes[0], scene, step, colour, len(scenes.columns))
            else:
                artists += film_marks.draw_beliefs(axes[0], scene, colour)
                artists += film_marks.draw_pulls(axes[1], scene, step, colour, scenes.earned)
            artists += _captions(axes, scene)
            scores = [each.score for each in panel.scenes[: place + 1]]
            artists += self._curves.plot([0, *scenes.steps[: place + 1]], [0, *scores], **line)
        return artists

    def _under_the_title(self, text: str, **look: Any) -> Artist:
        x, y = self._title.get_position()
        line = self.figure.text(x, y, text.lstrip("\n"), ha="center", va="top", size=15, **look)
        line.set_y(y - 0.28 * text.count("\n") / self.figure.get_figheight())
        return style.fitted(line, 0.97 * self.figure.bbox.width)

    def _set_up_panel(self, axes: list[Axes], panel: Panel, has_labels: bool) -> None:
        scenes, main = self._scenes, axes[0]
        labels = [for_plot(label, 28) * has_labels for label in scenes.labels]
        for each in axes:
            each.set(xlim=(0, 1), ylim=(len(labels) - 0.5, -0.5), xticks=[], yticks=[])
            each.spines[["top", "right", "left"]].set_visible(False)
        main.set_yticks(range(len(labels)), labels, fontsize=11)
        main.tick_params(length=0, pad=8)
        main.set_title(" ", loc="left", pad=34)  # room for the name and the caption
        if scenes.columns:
            names = [for_plot(name, 9, 4) for name in scenes.columns]
            main.set_xticks(range(len(names)), names, fontsize=8)
            main.set_xlim(-0.5, len(names) - 0.5)
            main.hlines(np.arange(len(labels)) - 0.5, -0.5, len(names), color="0.85", lw=0.8)
            main.set_xlabel(f"Believed mean, true mean, {scenes.earned}/pulls", fontsize=10)
        else:
            main.set_xlabel(for_plot(panel.belief.capitalize(), 28), fontsize=11, labelpad=20)
            has_probability = any(row.probability_text for row in panel.scenes[-1].rows)
            axes[1].set_xlabel("Pulls\n(probability)" if has_probability else "Pulls", fontsize=11)
        style.use_fonts(main.get_yticklabels())

    def _set_up_curves(self, keys: list[tuple[str, Artist]]) -> None:
        scenes, axes = self._scenes, self._curves
        style.new_axes(axes)
        scores = [0, *(scene.score for panel in scenes.panels for scene in panel.scenes)]
        axes.set(xlim=(0, scenes.steps[-1]), ylim=(1.05 * min(scores), 1.05 * max(scores) or 1))
        axes.set_xlabel("Step", fontsize=12)
        axes.set_ylabel(f"{scenes.score} so far", fontsize=12)
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        for change in scenes.changes:
            axes.axvline(change, color=_ALERT, lw=1, alpha=0.7)
        style.legend(axes, [key for _, key in keys], [name for name, _ in keys], beside=True)


def _keys_of(scenes: Scenes) -> list[tuple[str, Artist]]:
    keys: list[tuple[str, Artist]] = [
        (panel.name, Line2D([], [], **style.line_style(n))) for n, panel in enumerate(scenes.panels)
    ]
    keys.append(("the arm chosen", Patch(color=CHOSEN)))
    rows = [row for panel in scenes.panels for row in panel.scenes[-1].rows]
    if scenes.columns:
        keys.append(("the best arm", Patch(fill=False, lw=2)))
    elif rows[0].true_place is not None:
        keys.append(("true mean", Line2D([], [], **TRUE_MEAN, ms=11)))
    if not scenes.columns and any(row.bound_place is not None for row in rows):
        keys.append(("bound or index", Line2D([], [], marker="s", ls="", color="0.4")))
    if scenes.changes:
        keys.append(("the rates change", Line2D([], [], color=_ALERT, lw=1)))
    return keys


def _width_of(axes: list[Axes]) -> float:
    return axes[-1].bbox.x1 - axes[0].bbox.x0


def _captions(axes: list[Axes], scene: Scene) -> list[Artist]:
    """Two lines above a panel: the choice, and then the score and any zoom."""

    def above(own: Axes, text: str, x: float, points: float, size: int = 10, **look: Any) -> Text:
        place = (x, 1), (0, points), "axes fraction", "offset points"
        return own.annotate(text, *place, in_layout=False, size=size, **look)

    zoom: dict[str, Any] = {"color": _ALERT, "weight": "bold"} if scene.is_zoom_new else {}
    return [
        style.fitted(above(axes[0], for_plot(scene.choice, 99), 0, 17), _width_of(axes)),
        style.fitted(above(axes[0], scene.score_text, 0, 4), 0.55 * _width_of(axes)),
        above(axes[-1], "" if len(axes) == 1 else scene.zoom, 1, 4, ha="right", size=8, **zoom),
    ]
