"""The picture of `advise`: a row a variant, with the posterior of its click rate."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy import stats

from bandit_envs.reports import style
from bandit_envs.text import for_plot, percent

MAX_ROWS = 12


def plot_posteriors(source: str, variants: pd.DataFrame, ax: Axes | None) -> Figure:
    """``variants`` is the advice's summary, with the columns a and b of each Beta posterior.

    Each curve is drawn to the same height, so that a narrow one does not flatten the rest.
    """
    figure, axes = style.new_axes(ax)
    shown = variants.sort_values("probability_best", ascending=False, kind="stable")[:MAX_ROWS]
    rows = -np.arange(len(shown))
    if ax is None:
        figure.set_figheight(max(figure.get_figheight(), 1.2 + 0.75 * len(shown)))
    for row, (_, variant) in zip(rows, shown.iterrows(), strict=True):
        posterior = stats.beta(variant.a, variant.b)
        colour = style.line_style(0)["color"] if row == 0 else "0.4"
        whole = np.linspace(posterior.ppf(5e-5), posterior.isf(5e-5), 300)
        credible = np.linspace(variant.rate_low, variant.rate_high, 300)
        scale = 0.85 / posterior.pdf(whole).max()
        axes.plot(whole, row + scale * posterior.pdf(whole), color=colour, linewidth=2)
        curve = row + scale * posterior.pdf(credible)
        axes.fill_between(credible, row, curve, color=colour, alpha=0.3, linewidth=0)

    # A variant that was hardly shown spans 0% to 100%, and would squeeze the others into a line.
    widths = shown.rate_high - shown.rate_low
    in_view = shown[widths <= 20 * np.quantile(widths, 0.5, method="lower")]
    low = in_view.rate_low.min()
    high = max([in_view.rate_high.max(), *shown.rate[shown.impressions > 0]])
    axes.set_xlim(max(0, low - 0.15 * (high - low)), min(1, high + 0.15 * (high - low)))
    axes.set_ylim(rows[-1] - 0.1, 1)
    axes.set_yticks(rows, labels=[""] * len(rows))
    axes.tick_params(axis="y", which="both", length=0)
    axes.xaxis.set_major_formatter(PercentFormatter(xmax=1))
    axes.set_xlabel("Click rate (shaded: 95% credible interval)")

    longest = max(map(len, shown.index))
    size = float(axes.xaxis.label.get_fontsize()) * (0.85 if longest <= 40 else 0.7)
    for row, (label, variant) in zip(rows, shown.iterrows(), strict=True):
        place = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        look: dict[str, Any] = {"fontsize": size, "va": "center", **place}
        name = _short(str(label))
        style.use_fonts([axes.annotate(name, (0, row + 0.4), (-8, 0), ha="right", **look)])
        axes.annotate(f"{percent(variant.probability_best)} best", (1, row + 0.4), (8, 0), **look)
    some = f", the {MAX_ROWS} likeliest best of {len(variants)}" * (len(variants) > MAX_ROWS)
    style.set_title(axes, f"Posteriors from {source}{some}")
    return figure


def _short(label: str) -> str:
    """Variants of a headline often differ only at the end, so a long one loses its middle."""
    label = label if len(label) <= 140 else f"{label[:90]} … {label[-45:]}"
    return for_plot(label, width=54, max_lines=4)
