"""The picture of `advise`: a row a variant, with the posterior of its click rate."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bandit_envs.advice.reports.densities import MAX_ROWS, density_of, likeliest, rates_in_view
from bandit_envs.look import style
from bandit_envs.look.labels import shortened
from bandit_envs.text import for_plot, percent


def plot_posteriors(advice: Any, ax: Axes | None) -> Figure:
    """Each curve is drawn to the same height, so that a narrow one does not flatten the rest."""
    (variants, draws), amount = advice.compared_variants(), advice.amount
    if variants.empty:
        raise ValueError("There is nothing to plot: no variant has any impressions.")
    figure, axes = style.new_axes(ax)
    order = likeliest(variants)
    shown, rows = variants.iloc[order], -np.arange(len(order))
    if ax is None:
        figure.set_figheight(max(figure.get_figheight(), 1.2 + 0.75 * len(shown)))
    for row, column, (_, variant) in zip(rows, order, shown.iterrows(), strict=True):
        colour = style.line_style(0)["color"] if row == 0 else "0.4"
        rates, density = density_of(draws[:, column], variant.rate_low, variant.rate_high)
        curve = row + 0.85 * density / density.max()
        credible = (rates >= variant.rate_low) & (rates <= variant.rate_high)
        axes.plot(rates, curve, color=colour, linewidth=2)
        axes.fill_between(rates, row, curve, where=credible, color=colour, alpha=0.3, linewidth=0)

    axes.set_xlim(rates_in_view(shown, is_amount=bool(amount)))
    axes.set_ylim(rows[-1] - 0.1, 1)
    axes.set_yticks(rows, labels=[""] * len(rows))
    axes.tick_params(axis="y", which="both", length=0)
    if not amount:
        axes.xaxis.set_major_formatter(PercentFormatter(xmax=1))
    measure = for_plot(advice.measure[0].upper() + advice.measure[1:], width=60, max_lines=1)
    if advice.lower_is_better:
        measure += ", where lower is better"
    measure += " (shaded: 95% credible interval)"
    if len(variants) > MAX_ROWS:
        measure += f"\nThe {MAX_ROWS} likeliest best of {len(variants):,}"
    axes.set_xlabel(measure)

    longest = max(map(len, shown.index))
    size = float(axes.xaxis.label.get_fontsize()) * (0.85 if longest <= 40 else 0.7)
    labels = shortened(map(str, shown.index), 140)
    for row, label, chance in zip(rows, labels, shown.probability_best, strict=True):
        place = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        look: dict[str, Any] = {"fontsize": size, "va": "center", **place}
        name = for_plot(label, width=54, max_lines=4)
        style.use_fonts([axes.annotate(name, (0, row + 0.4), (-8, 0), ha="right", **look)])
        if not np.isnan(chance):
            axes.annotate(f"{percent(chance)} best", (1, row + 0.4), (8, 0), **look)
    axes.title.set(
        text=for_plot(advice.verdict, width=76 if longest <= 25 else 60, max_lines=9),
        fontsize=1.1 * size,
    )
    style.use_fonts([axes.title, axes.xaxis.label])
    return figure
