"""What all HTML pages share. Each page is one file, and asks nothing of the network."""

import functools
import html
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from bandit_envs.look.colours import MOST_READABLE, SINGLED_OUT, on_a_page
from bandit_envs.look.labels import shortened
from bandit_envs.look.text_table import TextTable

if TYPE_CHECKING:
    from bandit_envs.look.charts import Chart

#: These limits keep a page under 2.5 MB, of which Bokeh takes half.
_MOST_ROWS, _LONGEST_CELL = 1_000, 300
_MOST_BYTES = 700_000  # of a table's text, with about 30 of markup for each cell


def report_page(charts: "list[Chart]", table: TextTable, **parts: Any) -> str:
    """A page with a verdict, a table and charts. ``parts`` fill the rest of ``report.html``."""
    from bandit_envs.look.charts import as_json, library  # a film needs no Bokeh

    sizes = (sum(_bytes_of(cell) for cell in row) for row in table.rows[:_MOST_ROWS])
    if (rows := int((np.cumsum([*sizes]) <= _MOST_BYTES).sum())) < len(table.rows):
        note = f"The table has the first {rows:,} of {len(table.rows):,} rows."
        table = table._replace(rows=table.rows[:rows], notes=[note, *table.notes])
    names = [each.name for each in charts[0].series] if charts else []
    template = templates().get_template("report.html")
    return template.render(
        table=table,
        charts=[(chart, _values(chart)) for chart in charts],
        drawings=[as_json(chart) for chart in charts],
        library=library() if charts else "",
        lines=line_looks(shortened(names, 80)),
        short_names=shortened(names, 32),
        at_first=len(names) if len(names) <= MOST_READABLE else SINGLED_OUT,
        **parts,
    )


def framed(page: str) -> str:
    """A page for a notebook's output, where its script and style must not touch the notebook."""
    look = "width: 100%; height: 46em; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{look}" srcdoc="{html.escape(page)}"></iframe>'


@functools.cache
def templates(*packages: str) -> jinja2.Environment:
    """The shared templates, and those in the ``templates`` folder of each package given."""
    loaders = [jinja2.PackageLoader(package) for package in ("bandit_envs.look", *packages)]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["cell"] = lambda text: (
        f"{text[:_LONGEST_CELL]}…" if len(text) > _LONGEST_CELL else text
    )
    return environment


def line_looks(names: Sequence[str]) -> list[dict[str, str]]:
    """The name, colour and dashes of each line."""
    looks = map(on_a_page, range(len(names)))
    return [
        {"name": name, "colour": colour, "dashes": " ".join(f"{x:g}" for x in dashes)}
        for name, (colour, dashes) in zip(names, looks, strict=True)
    ]


def evenly(size: int, count: int) -> np.ndarray:
    """At most ``count`` places in an array, with the first and the last."""
    return np.unique(np.linspace(0, size - 1, count).round().astype(int))


def _bytes_of(cell: Sequence[str]) -> int:
    return 30 + len(html.escape("".join(cell)[:_LONGEST_CELL]).encode(errors="replace"))


def _values(chart: "Chart") -> TextTable:
    """Some of a chart's values, for those who use no pointer."""
    places = evenly(len(chart.x), 6)
    rows = [[each.name, *(each.texts[place] for place in places)] for each in chart.series]
    return TextTable([chart.x_label, *(chart.x_texts[place] for place in places)], rows)
