"""The plots of a comparison."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from bandit_envs.look import style
from bandit_envs.look.colours import MOST_READABLE, SINGLED_OUT, band_opacity
from bandit_envs.look.labels import shortened
from bandit_envs.simulation.description import Description
from bandit_envs.simulation.engine.tally import AgentResults
from bandit_envs.simulation.reports.curves import CURVES, curve_of
from bandit_envs.simulation.reports.summary import best_first
from bandit_envs.simulation.statistics import lai_robbins, mean_and_interval
from bandit_envs.text import for_plot, unknown

Results = Mapping[str, AgentResults]

_MOST_BARS = 12  # arms; with more, the plot of pulls shows those pulled most
_HATCHES = ("", "//", "..", "xx", "\\\\")


def check_plot(env: Description, kind: str, bound: bool) -> None:
    if kind not in (kinds := [*CURVES, "pulls", "simple_regret"]):
        raise ValueError(unknown("kind of plot", kind, kinds))
    if bound and (kind != "regret" or env.bernoulli_rates is None):
        raise ValueError(
            "The Lai-Robbins bound is for the regret plot of fixed Bernoulli rates: "
            "ThumbnailBandit-v0 (with a file, set exact_rates=True), or BernoulliBandit-v0 with "
            "rates=."
        )


def check_has_regret(results: Results, kind: str) -> None:
    needs_answers = kind in ("simple_regret", "found_best")
    if needs_answers and any(agent.simple_regret is None for agent in results.values()):
        raise ValueError(f'To plot {kind!r}, run the agents with goal="best_arm".')
    if kind not in ("reward", "pulls") and any(agent.regret is None for agent in results.values()):
        raise ValueError(f"The environment reports no regret, so plot 'reward' and not {kind!r}.")


def plot_results(results: Any, kind: str, ax: Axes | None, bound: bool) -> Figure:
    """Of many agents, the best are singled out, and the others' curves are grey."""
    env, ranked = results.env, best_first(results, results.ranked_by)
    names = ranked[:SINGLED_OUT] if len(ranked) > MOST_READABLE else results
    shown = {name: results[name] for name in names}
    others = [agent for name, agent in results.items() if name not in shown]
    check_plot(env, kind, bound)
    check_has_regret(results, kind)
    figure, axes = style.new_axes(ax)
    style.set_title(axes, results.title)
    if kind == "simple_regret":
        if ax is None:
            figure.set_figheight(max(figure.get_figheight(), min(0.35 * len(results), 40)))
        _draw_simple_regret(axes, results, env)
        return figure
    if kind == "pulls":
        drawn = _draw_pulls(axes, shown, env)
        if others:
            style.set_title(
                axes, f"{results.title} (the {len(shown)} best of {len(results):,} agents)"
            )
    else:
        drawn = _draw_curves(axes, shown, env, kind)
        for agent in others:
            steps, mean, _, _ = curve_of(agent, kind, env.same_visitors)
            (line,) = axes.plot(steps, mean, color="0.75", linewidth=0.8, zorder=1)
            drawn[f"the other {len(others):,} agents"] = line
    if bound:
        rates = np.array(env.bernoulli_rates)
        steps = np.union1d(np.geomspace(1, env.horizon, 100), np.linspace(1, env.horizon, 100))
        (line,) = axes.plot(steps, lai_robbins(rates, steps), color="0.45", linewidth=1.2)
        drawn = {"Lai-Robbins bound (asymptotic)": line} | drawn
    if kind != "reward" and axes.get_yscale() == "linear" and axes.dataLim.ymin >= 0:
        axes.set_ylim(bottom=0, auto=None)
    style.legend(axes, list(drawn.values()), list(drawn))
    return figure


def _draw_curves(axes: Axes, results: Results, env: Description, kind: str) -> dict[str, Any]:
    lines, ends = {}, {}
    for index, (name, agent) in enumerate(results.items()):
        steps, mean, low, high = curve_of(agent, kind, env.same_visitors)
        look = style.line_style(index)
        if kind != "regret" and len(steps) > 300:  # a noisy curve hides its dashes and neighbours
            look["linewidth"] = 1.0
        (lines[name],) = axes.plot(steps, mean, marker="o" if len(steps) == 1 else "", **look)
        axes.fill_between(
            steps, low, high, color=look["color"], alpha=band_opacity(len(results)), lw=0
        )
        ends[name] = mean[-max(1, len(mean) // 20) :].mean()
    axes.set(xlabel="Step", ylabel=CURVES[kind][0])
    axes.margins(x=0)
    if axes.get_xscale() == "linear":
        axes.set_xlim(0, steps[-1], auto=None)  # so that a later logarithmic scale finds its own
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 2.5, 5, 10]))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if kind == "optimal":
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    # The legend lists the lines as they stand at the right edge, so colour is never the only cue.
    return {name: lines[name] for name in sorted(lines, key=lambda name: -ends[name])}


def _draw_simple_regret(axes: Axes, results: Results, env: Description) -> None:
    """A bar for each agent, with the best at the top."""
    colours = {name: style.line_style(index)["color"] for index, name in enumerate(results)}
    ranked = sorted(results, key=lambda name: results[name].simple_regret.mean())
    for place, name in enumerate(ranked):
        mean, low, high = mean_and_interval(results[name].simple_regret, env.same_visitors)
        errors = np.nan_to_num([[mean - low], [high - mean]])
        bar = axes.barh(place, mean, xerr=errors, color=colours[name])
        found = np.mean(results[name].simple_regret == 0)
        axes.bar_label(bar, [f"found the best in {found:.0%}"], padding=8, fontsize=12)
    axes.set_yticks(range(len(ranked)), [for_plot(name, 28) for name in shortened(ranked, 50)])
    style.use_fonts(axes.get_yticklabels())
    axes.set(xlabel="Simple regret of the recommended arm", ylim=(len(ranked) - 0.5, -0.5))
    axes.set_xlim(0, 1.4 * axes.dataLim.xmax or 1)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.grid(False, axis="y")


def _draw_pulls(axes: Axes, results: Results, env: Description) -> dict[str, Any]:
    bars, labels = {}, env.labels
    popularity = sum(agent.pulls.mean(axis=0) for agent in results.values())
    arms = np.sort(np.argsort(-np.asarray(popularity), kind="stable")[:_MOST_BARS])
    bar_width = 0.8 / len(results)
    for index, (name, agent) in enumerate(results.items()):
        mean, low, high = mean_and_interval(agent.pulls[:, arms], env.same_visitors)
        high = np.minimum(high, env.horizon)
        bars[name] = axes.bar(
            np.arange(len(arms)) + (index + 0.5) * bar_width - 0.4,
            mean,
            bar_width,
            yerr=np.nan_to_num([mean - low, high - mean]),
            color=style.line_style(index)["color"],
            hatch=_HATCHES[index % len(_HATCHES)],
            edgecolor="white",
        )
    width = max(7, 66 // len(arms))
    short = shortened([labels[arm] for arm in arms], 5 * width)
    names = [for_plot(label, width, max_lines=12) for label in short]
    axes.set_xticks(range(len(arms)), names)
    style.use_fonts(axes.get_xticklabels())
    shown = f"The {len(arms)} arms pulled most, of {len(labels):,}"
    axes.set(xlabel=shown if len(arms) < len(labels) else "", ylabel="Pulls in a run")
    axes.grid(False, axis="x")
    return bars
