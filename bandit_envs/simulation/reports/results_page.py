"""The results of a comparison as an HTML page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bandit_envs.look.charts import Chart, Series
from bandit_envs.look.colours import MOST_READABLE
from bandit_envs.look.labels import shortened
from bandit_envs.look.pages import evenly, report_page
from bandit_envs.look.text_table import TextTable
from bandit_envs.simulation.reports.curves import CURVES, curve_of
from bandit_envs.simulation.reports.summary import (
    best_first,
    summary_rows,
    summary_text,
    verdict_sentence,
)
from bandit_envs.text import one_line, rate_format

#: These limits keep a page under 2.5 MB, of which Bokeh takes half.
_MOST_LINES, _MOST_POINTS = 40, 100
_MOST_ARMS = 12


def results_page(results: Any, command: str | None) -> str:
    summary = summary_rows(results, results.ranked_by, results.env.same_visitors)
    table = summary_text(results, summary)
    best = best_first(results, results.ranked_by)[:_MOST_LINES]
    names = best if len(results) > MOST_READABLE else results
    agents = {name: results[name] for name in names}
    shows_regret = results.has_regret and not results.env.pulls_matter
    kinds = ["regret", "optimal", "reward"] if shows_regret else ["reward"]
    kinds.sort(key=lambda kind: kind != results.ranked_by)
    return report_page(
        title=results.title,
        verdict=verdict_sentence(results, summary),
        table=table,
        charts=[_curves(agents, kind, results.env.same_visitors) for kind in kinds],
        switches="Agents" if names is results else f"The {len(agents)} best agents, in order",
        pulls=_pulls(agents, results.env.labels),
        reading=results.env.report,
        command=command,
        settings=results.env.settings,
    )


def _curves(agents: dict[str, Any], kind: str, same_visitors: bool) -> Chart:
    curves = {
        name: np.array(curve_of(agent, kind, same_visitors)) for name, agent in agents.items()
    }
    curves = {name: each[:, evenly(each.shape[1], _MOST_POINTS)] for name, each in curves.items()}
    number, unit = rate_format([abs(each[1]).max() for each in curves.values()], kind == "optimal")
    series = []
    for name, (_, mean, low, high) in curves.items():
        band = None if np.isnan(low).any() else (low, high)
        texts = [number(value) + unit for value in mean]
        series.append(Series(one_line(name), mean, texts, band))
    has_many_runs = any(len(agent.pulls) > 1 for agent in agents.values())
    note = "Each line is a mean over the runs" if has_many_runs else "Each line is one run"
    note += ", and its band is the 95% interval." if any(each.band for each in series) else "."
    if kind != "regret":
        note += " A point covers the steps just before it, and the table the whole run."
    steps = next(iter(curves.values()))[0].astype(int)
    at = [f"{step:,.0f}" for step in steps]
    return Chart(CURVES[kind][0], note, "Step", steps, at, series, y_format="0%" if unit else "")


def _pulls(agents: dict[str, Any], labels: Sequence[str]) -> TextTable:
    shares = np.array([agent.pulls.mean(axis=0) / agent.steps[-1] for agent in agents.values()])
    arms = np.sort(np.argsort(-shares.sum(axis=0), kind="stable")[:_MOST_ARMS])
    names, cells = (
        shortened([labels[arm] for arm in arms], 60),
        [[f"{x:.1%}" for x in row] for row in shares[:, arms]],
    )
    notes = []
    if len(arms) < len(labels):
        notes.append(f"The {len(arms)} arms pulled most, of {len(labels):,}.")
    rows = [[name, *row] for name, row in zip(agents, cells, strict=True)]
    return TextTable(["agent", *names], rows, notes)
