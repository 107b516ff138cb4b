"""The plot of a parameter study."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bandit_agents.naming import settings_label
from bandit_envs.look import style
from bandit_envs.simulation.reports.curves import at_most_one
from bandit_envs.simulation.reports.plots import Results, check_has_regret
from bandit_envs.simulation.statistics import mean_and_interval
from bandit_envs.text import for_plot, unknown

_MEASURES = {
    "reward": ("Mean reward", lambda agent: agent.total_reward / agent.steps[-1]),
    "regret": ("Final regret", lambda agent: agent.regret[:, -1]),
    "optimal": ("Share of optimal pulls", lambda agent: agent.optimal_pulls / agent.steps[-1]),
    "simple_regret": ("Simple regret", lambda agent: agent.simple_regret),
    "found_best": ("Runs that found the best arm", lambda agent: 1.0 * (agent.simple_regret == 0)),
}
_MARK = "sweep"  # on our lines, so that a later sweep on the same axes finds them


def plot_sweep(
    agent_name: str,
    title: str,
    points: Mapping[str, dict[str, Any]],
    results: Results,
    same_visitors: bool,
    kind: str,
    ax: Axes | None,
) -> Figure:
    if kind not in _MEASURES:
        raise ValueError(unknown("kind of plot", kind, _MEASURES))
    check_has_regret(results, kind)
    (figure, axes), (y_label, measure) = style.new_axes(ax), _MEASURES[kind]
    along = next(iter(next(iter(points.values()))))
    values = [point[along] for point in points.values()]
    numeric = all(isinstance(value, Real) and not isinstance(value, bool) for value in values)

    curves = defaultdict(list)
    for point, agent in zip(points.values(), results.values(), strict=True):
        others = settings_label({name: value for name, value in point.items() if name != along})
        x = point[along] if numeric else for_plot(str(point[along]))
        mean, low, high = mean_and_interval(measure(agent), same_visitors)
        interval = mean, low, high if "regret" in kind else at_most_one(high, measure(agent))
        curves[f"{agent_name} {others}".strip()].append((x, *interval))
    lines = [line for line in axes.lines if line.get_gid() == _MARK]
    shared = bool(lines)
    for name, curve in curves.items():
        in_order = sorted(curve) if numeric else curve
        xs, mean, low, high = map(np.array, zip(*in_order, strict=True))
        look = style.line_style(len(lines))
        lines += axes.plot(xs, mean, marker="o", gid=_MARK, label=f"{name}: {along}", **look)
        axes.fill_between(xs, low, high, color=look["color"], alpha=0.2, lw=0)

    if numeric and min(values) > 0 and max(values) >= 8 * min(values) and not shared:
        powers_of_two = not (np.log2(values) % 1).any()
        axes.set_xscale("log", base=2 if powers_of_two else 10)
        axes.xaxis.set_major_formatter(lambda x, _: f"{Fraction(x)}" if powers_of_two else f"{x:g}")
    if kind in ("optimal", "found_best"):
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    has_other_names = shared and axes.get_xlabel() != for_plot(along)
    axes.set(xlabel="Hyper-parameter" if has_other_names else for_plot(along), ylabel=y_label)
    style.legend(axes, lines, [str(line.get_label()) for line in lines])
    style.set_title(axes, title)
    return figure
