"""Totals per variant: impressions with clicks, or with a click-through rate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bandit_envs.data import columns
from bandit_envs.data.arms import Arm, Arms, arm_columns, group
from bandit_envs.data.log import load_selected, log_rows
from bandit_envs.data.selection import Where
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.sources import Source
from bandit_envs.data.tables.table import Mask, Numbers, Table, count, quoted
from bandit_envs.data.total_rows import find_total_rows

#: A bare rate from here to 1 is as likely a percentage as a fraction.
_DOUBTFUL_RATE = 0.25
_RATE_WORDS = {"rate", "percent", "pct", "fraction"}


@dataclass(frozen=True, eq=False)
class Totals:
    impressions: NDArray[np.int64]
    #: Rounded, if the file gives a rate.
    clicks: NDArray[np.int64]
    #: NaN for a variant with no impressions.
    rates: NDArray[np.float64]
    labels: tuple[str, ...]
    name: str
    report: str


def read_totals(
    source: Source,
    *,
    arm: Arm | None = None,
    reward: str | None = None,
    impressions: str | None = None,
    clicks: str | None = None,
    where: Where | None = None,
    keep_unseen: bool = False,
) -> Totals:
    """Read totals or a log of clicks, and sum the rows of each variant.

    ``clicks`` may name a column of rates. A variant with no impressions has no rate, so it is
    set aside unless ``keep_unseen``.
    """
    if reward is not None and (impressions is not None or clicks is not None):
        raise ValueError(
            "Pass reward= for a log, or impressions= and clicks= for totals, not both."
        )
    table = load_selected(source, arm, where)
    shape = columns.shape_of(table)
    if shape == "click table" and all(o is None for o in (arm, reward, impressions, clicks)):
        raise columns.wrong_shape(table, shape, "totals or a log")
    has_totals = shape == "totals" or (shape != "log" and columns.impression_columns(table))
    if reward is None and (impressions is not None or has_totals):
        arms, shown, clicked, used = _report_rows(table, arm, impressions, clicks)
    else:
        arms, shown, clicked, used = _log_rows(table, arm, reward or clicks, shape == "log")

    shown = np.bincount(arms.of_row, shown).astype(float)
    clicked = np.bincount(arms.of_row, clicked).astype(float)
    labels = np.array(arms.labels, object)
    kept = (shown > 0) | keep_unseen
    if not kept.any():
        raise table.error("no variant has any impressions")
    if not kept.all():
        table.notes.append(f"set aside {quoted(labels[~kept], 3)}, with no impressions")
    shown, clicked = shown[kept], clicked[kept]
    return Totals(
        impressions=shown.astype(np.int64),
        clicks=clicked.round().astype(np.int64),
        rates=clicked / np.where(shown > 0, shown, np.nan),
        labels=tuple(labels[kept]),
        name=table.name,
        report=table.report(
            count(len(shown), "arm"), [f"arm from {table.headings(arms.columns)}, {used}"]
        ),
    )


def _log_rows(
    table: Table, arm: Arm | None, reward: str | None, looks_like_log: bool
) -> tuple[Arms, Numbers | None, Numbers, str]:
    if reward is None and not looks_like_log and not table.named(names.REWARD):
        raise columns.missing(table, "impressions", ", with clicks=, or for a log pass reward=")
    arms, rewards, column = log_rows(table, arm, reward)
    expected = (
        "0 or 1, as in a log of clicks (for totals pass impressions=; other rewards fit "
        "LogReplay-v0)"
    )
    table.require((rewards == 0) | (rewards == 1), column, expected)
    return arms, None, rewards, f"clicks from {table.heading(column)!r}, summed"


def _report_rows(
    table: Table, arm: Arm | None, impressions: str | None, clicks: str | None
) -> tuple[Arms, Numbers | None, Numbers, str]:
    shown_in, clicked_in = _count_columns(table, impressions, clicks)
    keys = arm_columns(table, arm, taken=[shown_in, clicked_in])
    _set_aside_rows_without_figures(table, keys[0], shown_in, clicked_in)

    shown = table.numbers(shown_in, whole=True)
    used = f"impressions from {table.heading(shown_in)!r}, "
    if is_rate := _holds_rates(table, clicked_in):
        rates, unit = _rates(table, clicked_in, shown)
        clicked = rates * shown
        used += f"rate from {table.heading(clicked_in)!r} as {unit}"
    else:
        clicked = table.numbers(clicked_in, whole=True)
        used += f"clicks from {table.heading(clicked_in)!r}"

    totals = find_total_rows(table, keys[0], shown, clicked)
    called = dict.fromkeys(table.cell(int(row), keys[0]) for row in np.flatnonzero(totals)[:3])
    table.set_aside(totals, "total row", f"({quoted(called)})" if all(called) else "")
    shown, clicked = shown[~totals], clicked[~totals]

    table.require(_is_count(shown), shown_in, "a whole number of impressions")
    if not is_rate:
        table.require(_is_count(clicked), clicked_in, "a whole number of clicks")
    if (clicked > shown).any():
        row = int((clicked > shown).argmax())
        excess = f"more clicks ({clicked[row]:,.0f}) than impressions ({shown[row]:,.0f})"
        raise table.error_at(row, clicked_in, excess)
    arms = group(table, keys, given=arm is not None, is_log=False)
    if len(arms.labels) < len(shown):
        table.notes.append("summed the rows of each arm")
    return arms, shown, clicked, used


def _count_columns(table: Table, impressions: str | None, clicks: str | None) -> tuple[int, int]:
    """The columns of the impressions, and of the clicks or their rate."""
    if table.header is None and impressions is None and clicks is None:
        counts = [c for c in columns.data_columns(table) if not table.holds_text(c)]
        counts.sort(key=lambda column: -np.nansum(table.numbers(column, whole=True)))
        return counts[0], counts[1]
    shown_in = columns.find(table, "impressions", impressions, names.IMPRESSIONS, names.AUDIENCE)
    if shown_in is None:
        raise columns.missing(table, "impressions")
    clicked_in = columns.find(table, "clicks", clicks, names.CLICKS, names.RATE, names.SUCCESSES)
    if clicked_in is None:
        raise columns.missing(table, "clicks", " (it may hold a click-through rate)")
    if shown_in == clicked_in:
        raise table.error(f"{table.heading(shown_in)!r} cannot be both impressions and clicks")
    return shown_in, clicked_in


def _set_aside_rows_without_figures(table: Table, key: int, *figures: int) -> None:
    """A day with no traffic, a footnote, or a row of units."""
    blank = cells.DASHES | {"%"}
    rows = np.all([table.test(column, blank.__contains__) for column in figures], axis=0)
    named = dict.fromkeys(table.cell(int(row), key) for row in np.flatnonzero(rows)[:100])
    table.set_aside(rows, "row", f"with no figures ({quoted(named, 3)})")


def _is_count(values: Numbers) -> Mask:
    return (values >= 0) & (values < 1e15) & (values == values.round())


def _has_percent(table: Table, column: int) -> Mask:
    return table.test(column, lambda text: text.endswith(("%", "％")))


def _holds_rates(table: Table, column: int) -> bool:
    heading = table.heading(column)
    named_rate = "%" in heading or _RATE_WORDS & set(names.words(heading).split())
    if heading in names.RATE or named_rate or _has_percent(table, column).any():
        return True
    fractions = all(text.startswith(("0.", "0,")) for text in table.sample(column))
    return fractions and not names.is_figure(heading)


def _rates(table: Table, column: int, impressions: Numbers) -> tuple[Numbers, str]:
    """Rates as fractions, and whether the file gave percentages or fractions."""
    rates, signed = table.numbers(column), _has_percent(table, column)
    rates = np.where(impressions == 0, 0, rates)
    heading = table.heading(column)
    words = set(names.words(heading).split())
    highest = np.nan_to_num(rates[~signed]).max(initial=0)
    said_percent = bool({"%", "％"} & set(heading) or words & {"percent", "pct"})
    in_percent = "fraction" not in words and (said_percent or highest > 1)
    doubtful = highest >= _DOUBTFUL_RATE or (highest > 0 and signed.any())
    if doubtful and not in_percent and "fraction" not in words:
        row = int((~signed & (rates == highest)).argmax())
        raise table.error_at(
            row,
            column,
            f"{highest:g} may mean {highest:g}% or {100 * highest:g}%. Name the column "
            f"'{heading} (%)' or '{heading} (fraction)', or write % after each rate",
        )
    rates = np.where(in_percent & ~signed, rates / 100, rates)
    table.require((rates >= 0) & (rates <= 1), column, "a rate from 0% to 100%")
    return rates, "percentages" if in_percent or signed.any() else "fractions"
