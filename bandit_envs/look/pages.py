"""Results, advice and films as HTML pages. Each is one file, and asks nothing of the network."""

import functools
import html
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from bandit_envs.look.colours import colour_and_dashes
from bandit_envs.look.text_table import TextTable
from bandit_envs.text import one_line, percent, rate_format

if TYPE_CHECKING:
    from bandit_envs.look.charts import Chart
    from bandit_envs.simulation.reports.scenes import Scenes

#: These limits keep a page under 2.5 MB, of which Bokeh takes half.
_MOST_LINES, _MOST_POINTS, _MOST_ROWS, _LONGEST_CELL = 35, 150, 1_000, 300
_MOST_BYTES = 400_000  # of text in a table
_MOST_ARMS = 12


def results_page(results: Any, command: str | None) -> str:
    from bandit_envs.simulation.reports.summary import summary_rows, summary_text, verdict_sentence

    summary = summary_rows(results, results.ranked_by, results.env.one_order)
    table = summary_text(results, summary)
    meanings = [
        "Regret is the reward that an agent is expected to lose against the best arm. "
        "“Optimal” is the share of pulls that went to the best arm."
    ] * results.has_regret
    meanings += ["“Too close” means that a t-test at 5% cannot tell the agent from the best."]
    best = {str(row[0]) for row in table.rows[:_MOST_LINES]}
    agents = {name: agent for name, agent in results.items() if name in best}
    kinds = ["regret", "optimal", "reward"] if results.has_regret else ["reward"]
    kinds.sort(key=lambda kind: kind != results.ranked_by)
    return _report(
        title=results.title,
        verdict=verdict_sentence(results, summary),
        table=table._replace(notes=[*table.notes, *meanings]),
        charts=[_curves(agents, kind, results.env.one_order) for kind in kinds],
        switches="Agents" if len(agents) == len(results) else f"The {len(agents)} best agents",
        pulls=_pulls(agents, results.env.labels),
        command=command,
        settings=results.env.settings,
    )


def advice_page(advice: Any, command: str | None) -> str:
    from bandit_envs.advice.reports.advice_table import variants_table

    variants, draws = advice.compared_variants()
    chart = _posteriors(variants, draws, bool(advice.amount))
    is_all = len(chart.series) == len(advice.labels)
    return _report(
        title=f"Advice on {advice.name}",
        verdict=advice.verdict,
        table=variants_table(advice),
        charts=[chart],
        switches="Variants" if is_all else f"Variants ({len(chart.series)} of them are drawn)",
        reading=advice.report,
        command=command,
        settings=advice.settings,
    )


def tests_page(tests: Any, command: str | None) -> str:
    from bandit_envs.advice.reports.advice_table import tests_table

    return _report(
        title="Advice on several tests",
        verdict=tests.verdict,
        table=tests_table(tests),
        charts=[],
        reading=tests.report,
        command=command,
        settings=tests.settings,
    )


def film_page(scenes: "Scenes", command: str | None, settings: Sequence[str]) -> str:
    return (
        _templates()
        .get_template("film.html")
        .render(
            title=scenes.title,
            film=scenes,
            lines=_lines([panel.name for panel in scenes.panels]),
            command=command,
            settings=settings,
        )
    )


def framed(page: str) -> str:
    """A page for a notebook's output, where its script and style must not touch the notebook."""
    look = "width: 100%; height: 46em; border: 0; background: white"
    return f'<iframe sandbox="allow-scripts" style="{look}" srcdoc="{html.escape(page)}"></iframe>'


def _report(charts: "list[Chart]", table: TextTable, **parts: Any) -> str:
    from bandit_envs.look.charts import as_json, library

    sizes = (sum(_bytes_of(cell) for cell in row) for row in table.rows[:_MOST_ROWS])
    if (rows := int((np.cumsum([*sizes]) <= _MOST_BYTES).sum())) < len(table.rows):
        note = f"The table has the first {rows:,} of {len(table.rows):,} rows."
        table = table._replace(rows=table.rows[:rows], notes=[note, *table.notes])
    return (
        _templates()
        .get_template("report.html")
        .render(
            table=table,
            charts=[(chart, _values(chart)) for chart in charts],
            drawings=[as_json(chart) for chart in charts],
            library=library() if charts else "",
            lines=_lines([each.name for each in charts[0].series] if charts else []),
            **parts,
        )
    )


def _bytes_of(cell: Sequence[str]) -> int:
    return len(html.escape("".join(cell)[:_LONGEST_CELL]).encode(errors="replace"))


@functools.cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("bandit_envs.look")
    templates = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters["cell"] = lambda text: (
        text[:_LONGEST_CELL] + "…" * (len(text) > _LONGEST_CELL)
    )
    return templates


def _lines(names: Sequence[str]) -> list[dict[str, str]]:
    """The name, colour and dashes of each line."""
    looks = map(colour_and_dashes, range(len(names)))
    return [
        {"name": name, "colour": colour, "dashes": " ".join(f"{2.5 * x:g}" for x in dashes)}
        for name, (colour, dashes) in zip(names, looks, strict=True)
    ]


def _evenly(size: int, count: int) -> np.ndarray:
    """At most ``count`` places in an array, with the first and the last."""
    return np.unique(np.linspace(0, size - 1, count).round().astype(int))


def _curves(agents: dict[str, Any], kind: str, one_order: bool) -> "Chart":
    from bandit_envs.look.charts import Chart, Series
    from bandit_envs.simulation.reports.curves import CURVES, curve_of

    curves = {name: np.array(curve_of(agent, kind, one_order)) for name, agent in agents.items()}
    curves = {name: each[:, _evenly(each.shape[1], _MOST_POINTS)] for name, each in curves.items()}
    number, unit = rate_format([abs(each[1]).max() for each in curves.values()], kind == "optimal")
    series = []
    for name, (_, mean, low, high) in curves.items():
        band = None if np.isnan(low).any() else (low, high)
        texts = [number(value) + unit for value in mean]
        series.append(Series(one_line(name), mean, texts, band))
    note = "Each line is a mean over the runs"
    note += ", and its band is the 95% interval." if series[0].band else "."
    note += " A point covers the steps just before it, and the table the whole run." * (
        kind != "regret"
    )
    steps = next(iter(curves.values()))[0].astype(int)
    at = [f"{step:,.0f}" for step in steps]
    return Chart(CURVES[kind][0], note, "Step", steps, at, series, y_format="0%" * bool(unit))


def _posteriors(variants: Any, draws: np.ndarray, is_amount: bool) -> "Chart":
    from bandit_envs.advice.reports.densities import density_of, likeliest, rates_in_view
    from bandit_envs.look.charts import Chart, Series

    order = likeliest(variants)
    shown, series = variants.iloc[order], []
    # A narrow posterior would fall between evenly spaced points, so each adds some of its own.
    low, high = rates_in_view(shown, is_amount)
    starts, ends = np.quantile(draws[:, order], [0.0005, 0.9995], axis=0)
    own = np.linspace(starts, ends, 40).ravel()
    rates = np.union1d(np.linspace(low, high, 150), own[(low < own) & (own < high)])
    for column, (label, variant) in zip(order, shown.iterrows(), strict=True):
        x, density = density_of(draws[:, column], variant.rate_low, variant.rate_high)
        curve = np.interp(rates, x, density / density.max(), left=0, right=0)
        above = 1 - np.searchsorted(np.sort(draws[:, column]), rates) / len(draws)
        texts = [f"{percent(chance)} above it" for chance in above]
        series.append(Series(one_line(label), curve, texts, (0 * curve, curve)))
    scale, unit = (1, "") if is_amount else (100, "%")
    digits = max(0, 3 - math.floor(math.log10(scale * (high - low) or 1)))
    measure = "Mean amount" if is_amount else "Click rate"
    note = (
        "Each curve is a posterior: it is high where the true value is likely to lie. All are "
        "drawn to the same height. Point at a value for each variant's chance of lying above it."
    )
    at = [f"{scale * rate:,.{digits}f}{unit}" for rate in rates]
    x_format = f"0,0.[{'0' * (digits + 1)}]{unit}"
    return Chart(f"{measure} of each variant", note, measure, rates, at, series, x_format, None)


def _values(chart: "Chart") -> TextTable:
    """Some of a chart's values, for those who use no pointer."""
    places = _evenly(len(chart.x), 6)
    rows = [[each.name, *(each.texts[place] for place in places)] for each in chart.series]
    return TextTable([chart.x_label, *(chart.x_texts[place] for place in places)], rows)


def _pulls(agents: dict[str, Any], labels: Sequence[str]) -> TextTable:
    shares = np.array([agent.pulls.mean(axis=0) / agent.steps[-1] for agent in agents.values()])
    arms = np.sort(np.argsort(-shares.sum(axis=0), kind="stable")[:_MOST_ARMS])
    names, cells = (
        [labels[arm] for arm in arms],
        [[f"{x:.1%}" for x in row] for row in shares[:, arms]],
    )
    notes = [f"The {len(arms)} arms pulled most, of {len(labels):,}."] * (len(arms) < len(labels))
    rows = [[name, *row] for name, row in zip(agents, cells, strict=True)]
    return TextTable(["agent", *names], rows, notes)
