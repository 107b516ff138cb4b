"""Advice as an HTML page."""

import math
from typing import Any

import numpy as np

from bandit_envs.advice.reports.advice_table import tests_table, variants_table
from bandit_envs.advice.reports.densities import density_of, likeliest, rates_in_view
from bandit_envs.look.charts import Chart, Series
from bandit_envs.look.pages import report_page
from bandit_envs.text import one_line, percent


def advice_page(advice: Any, command: str | None) -> str:
    variants, draws = advice.compared_variants()
    charts = [] if variants.empty else [_posteriors(advice, variants, draws)]
    drawn = sum(len(chart.series) for chart in charts)
    return report_page(
        title=f"Advice on {advice.name}",
        verdict=advice.verdict,
        table=variants_table(advice),
        charts=charts,
        switches="Variants"
        if drawn == len(advice.labels)
        else f"Variants ({drawn} of them are drawn)",
        reading=advice.report,
        command=command,
        settings=advice.settings,
    )


def tests_page(tests: Any, command: str | None) -> str:
    return report_page(
        title="Advice on several tests",
        verdict=tests.verdict,
        table=tests_table(tests),
        charts=[],
        reading=tests.report,
        command=command,
        settings=tests.settings,
    )


def _posteriors(advice: Any, variants: Any, draws: np.ndarray) -> Chart:
    order, is_amount = likeliest(variants), bool(advice.amount)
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
        series.append(Series(one_line(label), curve, texts, (0 * curve, curve), above))
    scale, unit = (1, "") if is_amount else (100, "%")
    digits = max(0, 3 - math.floor(math.log10(scale * (high - low) or 1)))
    measure = advice.measure[0].upper() + advice.measure[1:]
    note = (
        "Each curve is a posterior: it is high where the true value is likely to lie. All are "
        "drawn to the same height. Point at or tap a value for each variant's chance of lying "
        "above it."
    )
    at = [f"{scale * rate:,.{digits}f}{unit}" for rate in rates]
    x_format = f"0,0.[{'0' * (digits + 1)}]{unit}"
    return Chart(f"{measure} of each variant", note, measure, rates, at, series, x_format, None)
