"""A report's figures: impressions, with clicks or a click-through rate."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bandit_envs.data import columns
from bandit_envs.data.grouping.arm_columns import arm_columns
from bandit_envs.data.grouping.rows import Figures
from bandit_envs.data.grouping.selection import combinations
from bandit_envs.data.grouping.visitors import visitor_column
from bandit_envs.data.options import ReadOptions
from bandit_envs.data.tables import names
from bandit_envs.data.tables.table import Codes, Mask, Numbers, Table, quoted
from bandit_envs.data.totals.questions import no_outcome
from bandit_envs.data.totals.total_rows import find_total_rows
from bandit_envs.text import count

#: A row or a variant with fewer impressions than this may have any rate.
_TINY = 10
#: A bare rate from here to 1 is as likely a percentage as a fraction.
_DOUBTFUL_RATE = 0.25
_RATE_WORDS = {"rate", "percent", "pct", "fraction"}


def report_figures(
    table: Table, options: ReadOptions, not_arms: Collection[int], by: Sequence[int]
) -> Figures:
    """Read a report's figures without checking them. `without_totals` checks them later."""
    shown_in, clicked_in = _count_columns(table, options.impressions, options.clicks)
    taken = [clicked_in, shown_in]
    keys = arm_columns(table, options.arm, taken, not_arms, is_log=False)
    is_of_visitors = options.visitor or table.named(names.ANY_VISITOR_ID)
    visitor = visitor_column(table, options.visitor, [*keys, *taken]) if is_of_visitors else None
    _set_aside_rows_without_figures(table, keys[0], shown_in, clicked_in)

    shown = table.numbers(shown_in, whole=True)
    used = f"impressions from {table.heading(shown_in)!r}, "
    blank = _blanks_read_as_0(table, clicked_in, shown)
    if is_rate := options.percent is not None or _holds_rates(table, clicked_in):
        rates, unit = _rates(table, clicked_in, np.where(blank, 0, shown), options.percent, by)
        clicked = rates * shown
        used += f"rate from {table.heading(clicked_in)!r} as {unit}"
    else:
        clicked = np.where(blank, 0, table.numbers(clicked_in, whole=True))
        used += f"clicks from {table.heading(clicked_in)!r}"
    outcome = table.heading(clicked_in) if table.header else "clicks"
    return Figures(keys, taken, used, outcome, clicked, shown, None, visitor, from_rates=is_rate)


def without_totals(table: Table, figures: Figures) -> Figures:
    """Set aside the total rows of one test, and check the others."""
    key, (clicked_in, shown_in) = figures.keys[0], figures.columns
    assert figures.impressions is not None
    totals = find_total_rows(table, key, figures.impressions, figures.rewards)
    called = dict.fromkeys(table.cell(int(row), key) for row in np.flatnonzero(totals)[:3])
    table.set_aside(totals, "total row", f"({quoted(called)})" if all(called) else "")
    shown, clicked = figures.impressions[~totals], figures.rewards[~totals]

    table.require(_is_count(shown), shown_in, "a whole number of impressions")
    if not figures.from_rates:
        table.require(_is_count(clicked), clicked_in, "a whole number of clicks")
    figures = figures.take(~totals)
    _refuse_excess(table, figures, clicked > _most_clicks(shown))
    return figures


def with_late_clicks_moved(table: Table, figures: Figures, arms: Codes) -> Figures:
    """Where a row has more clicks than impressions, the arm's other rows take the excess."""
    clicks, shown = figures.rewards, figures.impressions
    assert shown is not None
    if not (over := clicks > shown).any():
        return figures
    kept = np.minimum(clicks, shown)
    excess, room = np.bincount(arms, clicks - kept), np.bincount(arms, shown - kept)
    is_tiny = np.bincount(arms, shown) < _TINY
    _refuse_excess(table, figures, over & ((excess > room) & ~is_tiny)[arms])
    rows = np.lexsort((kept - shown, arms))  # each arm's rows, with the most room first
    free = (shown - kept)[rows]
    free_before = free.cumsum() - free - (room.cumsum() - room)[arms[rows]]
    kept[rows] += np.clip(excess[arms[rows]] - free_before, 0, free) * (excess[arms[rows]] > 0)
    note = f"{count(int(over.sum()), 'row')} had more clicks than impressions"
    lost = round((clicks - kept).sum())
    if lost > 0:
        note += f", of which {count(lost, 'click')} had to be set aside"
    table.notes.append(note)
    return replace(figures, rewards=kept)


def _most_clicks(impressions: Numbers) -> Numbers:
    """Return the most clicks to accept. A click may be counted a day after its impression."""
    return np.where(impressions < 100, 2 * impressions, impressions) + 10


def _refuse_excess(table: Table, figures: Figures, rows: Mask) -> None:
    if rows.any():
        assert figures.impressions is not None
        row = int(rows.argmax())
        clicks, shown = figures.rewards[row], figures.impressions[row]
        excess = f"more clicks ({clicks:,.0f}) than impressions ({shown:,.0f})"
        raise table.error_at(row, figures.columns[0], excess)


def _count_columns(table: Table, impressions: str | None, clicks: str | None) -> tuple[int, int]:
    """The columns of the impressions, and of the clicks or their rate."""
    if table.header is None and impressions is None and clicks is None:
        counts = [c for c in columns.data_columns(table) if not table.holds_text(c)]
        if len(counts) < 2:
            raise no_outcome(table, amounts=False)
        counts.sort(key=lambda column: -np.nansum(table.numbers(column, whole=True)))
        return counts[0], counts[1]
    shown_in = columns.find(table, "impressions", impressions, *names.SHOWN)
    # Among people, one who clicked three times counts once.
    is_of_people = shown_in is not None and table.heading(shown_in) in names.PEOPLE
    people = [c for c in table.named(names.PEOPLE) if c != shown_in]
    if (
        impressions is None
        and shown_in is not None
        and people
        and not is_of_people
        and not table.named(names.IMPRESSIONS)
    ):
        raise columns.ambiguous(table, "impressions", [*people, shown_in])
    usual = names.CLICKED_BY_PEOPLE if is_of_people else names.CLICKED
    clicked_in = columns.find(table, "clicks", clicks, *usual)
    if shown_in is None or clicked_in is None:
        raise no_outcome(table, amounts=False)
    if clicks is None and table.heading(clicked_in) in names.SUCCESSES:
        rivals = table.named(names.ANY_CLICKS)
        if table.heading(shown_in) in names.IMPRESSIONS:
            rivals += table.named(names.VISITS)
        if rivals:
            raise columns.ambiguous(table, "clicks", [*rivals, clicked_in])
    if shown_in == clicked_in:
        raise table.error(f"{table.heading(shown_in)!r} cannot be both impressions and clicks")
    return shown_in, clicked_in


def _set_aside_rows_without_figures(table: Table, key: int, shown_in: int, clicked_in: int) -> None:
    """Drop the rows with no figures: a day with no traffic, a footnote or a row of units."""
    if (rows := table.blank(shown_in)).any():
        rows &= table.blank(clicked_in) | table.test(clicked_in, ("0", "%").__contains__)
        named = dict.fromkeys(table.cell(int(row), key) for row in np.flatnonzero(rows)[:100])
        table.set_aside(rows, "row", f"with no figures ({quoted(named, 3)})")


def _blanks_read_as_0(table: Table, column: int, impressions: Numbers) -> Mask:
    """Mark the blank cells to read as 0. Ad platforms print a blank or a dash for no clicks."""
    blank = table.blank(column)
    if blank.all():
        raise table.error(f"{table.heading(column)!r} is blank. Pass clicks= to name another")
    for other in table.named(names.RATE) if blank.any() else ():
        if other != column:
            _refuse_blanks_with_a_rate(table, column, other, impressions)
    if cells := int((blank & (impressions > 0)).sum()):
        table.notes.append(f"read {count(cells, 'blank cell')} of {table.heading(column)!r} as 0")
    return blank


def _refuse_blanks_with_a_rate(table: Table, column: int, rate: int, impressions: Numbers) -> None:
    """Raise an error if a cell of clicks is blank although its row's rate is above 0."""
    clicks, implied = table.numbers(column, whole=True), table.numbers(rate) * impressions
    known = (clicks > 0) & (implied > 0)
    ratio = np.median(implied[known] / clicks[known]) if known.any() else 0
    if np.isclose(ratio, [1, 100], rtol=0.02).any():
        is_lost = table.blank(column) & (implied > 0)
        table.require(~is_lost, column, f"the clicks that {table.heading(rate)!r} shows")


def _is_count(values: Numbers) -> Mask:
    return (values >= 0) & (values < 1e15) & (values == values.round())


def _has_percent(table: Table, column: int) -> Mask:
    if table.is_numeric(column):
        return np.zeros(len(table), bool)
    return table.test(column, lambda text: text.endswith(("%", "％")))


def _holds_rates(table: Table, column: int) -> bool:
    heading = table.heading(column)
    named_rate = "%" in heading or _RATE_WORDS & set(names.words(heading).split())
    if heading in names.RATE or named_rate or _has_percent(table, column).any():
        return True
    fractions = all(text.startswith(("0.", "0,")) for text in table.sample(column))
    return fractions and heading not in names.FIGURE


def _rates(
    table: Table, column: int, impressions: Numbers, percent: bool | None, by: Sequence[int]
) -> tuple[Numbers, str]:
    """Rates as fractions, and whether the file gave percentages or fractions."""
    rates, signed = (
        np.where(impressions == 0, 0, table.numbers(column)),
        _has_percent(table, column),
    )
    in_percent = _is_in_percent(table, column, impressions, by) if percent is None else percent
    rates = np.where(in_percent & ~signed, rates / 100, rates)
    is_possible = (rates <= 1) | (rates * impressions <= _most_clicks(impressions))
    table.require((rates >= 0) & is_possible, column, "a rate from 0% to 100%")
    return rates, "percentages" if in_percent or signed.any() else "fractions"


def _is_in_percent(table: Table, column: int, impressions: Numbers, by: Sequence[int]) -> bool:
    """Whether the rates with no % sign are percentages. In any doubt, ask."""
    heading, signed = table.heading(column), _has_percent(table, column)
    words = set(names.words(heading).split())
    # A row of two impressions may have any rate, so it says nothing of the unit.
    telling = ~signed & (impressions >= min(_TINY, np.nan_to_num(impressions).max()))
    bare = np.where(telling, np.nan_to_num(table.numbers(column)), 0)
    if "fraction" in words or not bare.any():
        return False
    tests = combinations(table, by)[0] if by else np.zeros(len(table), int)
    highest = pd.Series(bare[bare > 0]).groupby(tests[bare > 0]).max().min()  # of the lowest test
    if highest > 1:
        return True
    if {"%", "％"} & set(heading) or words & {"percent", "pct"}:
        if not table.sheets or bare.max() > 1:  # a workbook's cell that shows 8% holds 0.08
            return True
    elif highest < _DOUBTFUL_RATE and not signed.any():
        others = table.whole.numbers(column) if table.whole else bare
        if not (others > 1).any():
            return False
    raise table.ask(
        f"{highest:g} in {heading!r} may be a percentage ({highest:g}%) or a fraction "
        f"({100 * highest:g}%). Pass percent=True or percent=False",
        [{"percent": True}, {"percent": False}],
    )
