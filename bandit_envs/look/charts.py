"""Line charts for the pages, made with Bokeh."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, NoOverlap, NumeralTickFormatter
from bokeh.plotting import figure
from bokeh.resources import Resources

from bandit_envs.look.colours import band_opacity, on_a_page

_LINE_WIDTH = 2.5
_GREY = "#7b7b7b"  # which can be read on a light page and on a dark one


class Series(NamedTuple):
    name: str
    y: np.ndarray
    texts: Sequence[str]  # what the pointer shows at each x
    band: tuple[np.ndarray, np.ndarray] | None = None
    rank: np.ndarray | None = None  # what the texts are sorted by, if not by y


class Chart(NamedTuple):
    title: str
    note: str
    x_label: str
    x: np.ndarray
    x_texts: Sequence[str]
    series: Sequence[Series]
    x_format: str = "0,0"  # in the notation of Bokeh's NumeralTickFormatter
    y_format: str | None = ""  # "" leaves it to Bokeh, and None hides the axis


def library() -> str:
    """Bokeh's JavaScript, without its widgets and its mathematics."""
    return "\n".join(Resources("inline", components=["bokeh"], log_level="error").js_raw)


def as_json(chart: Chart) -> Any:
    """The lines of series n are named "series n", so that the page can switch them off."""
    headings = [f"{chart.x_label} {text}" for text in chart.x_texts]
    columns: dict[str, Any] = {"x": chart.x.astype(np.float64), "at": headings}
    for n, series in enumerate(chart.series):
        columns |= {f"y{n}": series.y.astype(np.float32), f"text{n}": list(series.texts)}
        columns[f"rank{n}"] = (series.y if series.rank is None else series.rank).astype(np.float32)
        for end, values in zip(("low", "high"), series.band or (), strict=False):
            columns[f"{end}{n}"] = values.astype(np.float32)
    source = ColumnDataSource(columns, name="values")
    plot: Any = figure(height=340, sizing_mode="stretch_width", tools="", toolbar_location=None)
    for n, series in enumerate(chart.series):
        colour, dashes = on_a_page(n)
        look: dict[str, Any] = {"color": colour, "source": source, "name": f"series {n}"}
        if series.band:
            plot.varea("x", f"low{n}", f"high{n}", alpha=band_opacity(len(chart.series)), **look)
        plot.line("x", f"y{n}", line_width=_LINE_WIDTH, line_dash=[*map(round, dashes)], **look)
        if len(chart.x) == 1:
            plot.scatter("x", f"y{n}", size=9, **look)
    if len(chart.x) > 1:
        plot.x_range.range_padding = 0
    plot.y_range.only_visible = True
    _set_up_axes(plot, chart)
    return json_item(plot)


def _set_up_axes(plot: Any, chart: Chart) -> None:
    plot.xaxis.axis_label = chart.x_label
    plot.xaxis.formatter = NumeralTickFormatter(format=chart.x_format)
    plot.xaxis.major_label_policy = NoOverlap(min_distance=10)
    plot.xaxis.ticker.desired_num_ticks = 4
    plot.xaxis.ticker.min_interval = 1 if chart.x.dtype.kind == "i" else 0
    plot.yaxis.visible = plot.ygrid.visible = chart.y_format is not None
    if chart.y_format:
        plot.yaxis.formatter = NumeralTickFormatter(format=chart.y_format)
    plot.axis.major_label_text_font_size = plot.axis.axis_label_text_font_size = "14px"
    plot.axis.axis_label_text_font_style, plot.axis.minor_tick_line_color = "normal", None
    plot.axis.major_label_text_color = plot.axis.axis_label_text_color = _GREY
    plot.axis.axis_line_color = plot.axis.major_tick_line_color = plot.grid.grid_line_color = _GREY
    plot.grid.grid_line_alpha = 0.2
    plot.background_fill_color = plot.border_fill_color = None
    plot.outline_line_color, plot.min_border_right = None, 30
