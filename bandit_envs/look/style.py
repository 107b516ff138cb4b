"""The look of every plot: large enough for a slide, and readable without telling colours apart.

Everything is set on the figure itself, never in Matplotlib's global settings.
"""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from matplotlib import pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from bandit_envs.look.colours import colour_and_dashes
from bandit_envs.look.labels import shortened
from bandit_envs.look.notebooks import shown_once
from bandit_envs.rendering import font_families
from bandit_envs.text import for_plot


def new_axes(ax: Axes | None) -> tuple[Figure, Axes]:
    """The user's axes, or new ones in a 16:9 figure."""
    if ax is None:
        _, ax = pyplot.subplots(figsize=(11.2, 6.3), layout="constrained")
        ax.tick_params(labelsize=13)
        ax.title.set_fontsize(16)
        for axis in (ax.xaxis, ax.yaxis):
            axis.label.set_fontsize(15)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.9")
    ax.set_axisbelow(True)
    return shown_once(cast(Figure, ax.get_figure(root=True))), ax


def line_style(index: int) -> dict[str, Any]:
    colour, dashes = colour_and_dashes(index)
    return {"color": colour, "linestyle": (0, dashes) if dashes else "-", "linewidth": 2.4}


def legend(
    axes: Axes, handles: Sequence[Artist], labels: Sequence[str], beside: bool = False
) -> None:
    """A legend of users' names: beside a figure's only axes, and inside one of several."""
    alone = beside or (len(axes.figure.axes) == 1 and axes.figure.get_layout_engine() is not None)
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if alone else {}
    size = float(axes.xaxis.label.get_fontsize()) * (0.85 if len(labels) <= 14 else 0.6)
    longest = 70 if len(labels) <= 8 else 38  # two lines, or one
    # Matplotlib gives a leading underscore a meaning, so the names go in afterwards.
    box = axes.legend(
        handles, ["-"] * len(labels), fontsize=size, handlelength=3, frameon=not alone, **place
    )
    for text, label in zip(box.get_texts(), shortened(labels, longest), strict=True):
        text.set_text(for_plot(label, width=40))
    use_fonts(box.get_texts())


def set_title(axes: Axes, text: str) -> None:
    axes.title.set_text(for_plot(text, width=80))
    use_fonts([axes.title])


def fitted(text: Text, width: float) -> Text:
    """A user's text in its fonts, and made smaller if it is wider than so many pixels."""
    use_fonts([text])
    if (needed := text.get_window_extent().width) > width:
        text.set_fontsize(float(text.get_fontsize()) * 0.97 * width / needed)
    return text


def use_fonts(texts: Iterable[Text]) -> None:
    """Add installed fonts for any script that the default font lacks."""
    for text in texts:
        if not text.get_text().isascii():
            text.set_fontfamily([*text.get_fontfamily(), *font_families(text.get_text())])
