"""A scorecard as a picture, and the page that holds it."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from bandit_envs.look import style
from bandit_envs.look.pages import templates
from bandit_envs.look.text_table import TextTable
from bandit_envs.simulation import suite
from bandit_envs.simulation.reports.scorecard import Row, grouped, scorecard_text, verdict
from bandit_envs.text import for_plot

_LEAST_RATIO = 1 / 32  # a lower one, which may even be negative, is drawn at this
_MARKERS = "os^vPX*"


def plot_scorecard(rows: Sequence[Row], title: str, ax: Axes | None) -> Figure:
    figure, axes = style.new_axes(ax)
    agents, conditions = grouped(rows, "agent"), grouped(rows, "condition")
    firsts = [own[0] for own in conditions.values()]
    places, usual = np.arange(len(firsts)), np.array([row.standard_regret for row in firsts])

    def ratios(regrets: Any) -> np.ndarray:
        return np.maximum(np.array(regrets) / usual, _LEAST_RATIO)

    handles: list[Any] = []
    for index, own in enumerate(agents.values()):
        mean, low, high = ratios(
            [[getattr(row, f"regret{end}") for row in own] for end in ("", "_low", "_high")]
        )
        heights = places + 0.7 * ((index + 0.5) / len(agents) - 0.5)
        look = {
            "color": style.line_style(index)["color"],
            "marker": _MARKERS[index % len(_MARKERS)],
        }
        handles += [
            axes.errorbar(mean, heights, xerr=[mean - low, high - mean], ls="", ms=9, **look)
        ]
    for place, own in enumerate(conditions.values()):
        if failed := [row.agent for row in own if row.reason]:
            text = for_plot(f"could not run: {', '.join(failed)}", max_lines=2)
            at_left_edge = axes.get_yaxis_transform()
            style.use_fonts([axes.text(0.01, place, text, transform=at_left_edge, va="center")])
    ours = ratios([row.our_best_regret for row in firsts])
    handles += axes.plot(ours, places, "D", ms=12, color="0.35", fillstyle="none")
    handles += [axes.axvline(1, color="0.35")]

    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(lambda ratio, _: f"{ratio:g}×")
    axes.minorticks_off()
    axes.set_yticks(places, [row.condition for row in firsts])
    axes.set_ylim(len(firsts) - 0.5, -0.5)
    axes.set_xlabel("Regret as a multiple of the standard agent's (left is better)")
    style.legend(axes, handles, [*agents, "our best", "the standard agent"])
    style.set_title(axes, title)
    return figure


def scorecard_page(rows: Sequence[Row], title: str, seed: int, command: str | None) -> str:
    from matplotlib import pyplot

    figure = plot_scorecard(rows, title, None)
    figure.savefig(picture := io.BytesIO(), format="png", dpi=140)
    pyplot.close(figure)
    conditions = [[name, each.about, each.env_id] for name, each in suite.CONDITIONS.items()]
    runs = {name: max(row.runs for row in own) for name, own in grouped(rows, "agent").items()}
    template = templates("bandit_envs.simulation.reports").get_template("scorecard.html")
    return template.render(
        title=title,
        verdict=verdict(rows),
        table=scorecard_text(rows),
        picture=base64.b64encode(picture.getvalue()).decode(),
        conditions=TextTable(["condition", "what it is", "problem"], conditions, names=3),
        command=command,
        settings=[f"seed: {seed}", *(f"agent: {name} (runs: {n})" for name, n in runs.items())],
    )
