"""A report's figures: impressions, with clicks or a click-through rate."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from bandit_envs.data import columns
from bandit_envs.data.grouping.arm_columns import arm_columns
from bandit_envs.data.grouping.rows import Figures
from bandit_envs.data.options import Arm
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.table import Codes, Mask, Numbers, Table, count, quoted

#: A row or a variant with fewer impressions than this may have any rate.
_TINY = 10
#: A bare rate from here to 1 is as likely a percentage as a fraction.
_DOUBTFUL_RATE = 0.25
_RATE_WORDS = {"rate", "percent", "pct", "fraction"}


def report_figures(
    table: Table,
    arm: Arm | None,
    impressions: str | None,
    clicks: str | None,
    not_arms: Collection[int],
) -> Figures:
    """Read a report's figures without checking them. `without_totals` checks them later."""
    shown_in, clicked_in = _count_columns(table, impressions, clicks)
    keys = arm_columns(table, arm, [shown_in, clicked_in], not_arms, is_log=False)
    _set_aside_rows_without_figures(table, keys[0], shown_in, clicked_in)

    shown = table.numbers(shown_in, whole=True)
    used = f"impressions from {table.heading(shown_in)!r}, "
    blank = _blanks_read_as_0(table, clicked_in, shown)
    if is_rate := _holds_rates(table, clicked_in):
        rates, unit = _rates(table, clicked_in, np.where(blank, 0, shown))
        clicked = rates * shown
        used += f"rate from {table.heading(clicked_in)!r} as {unit}"
    else:
        clicked = np.where(blank, 0, table.numbers(clicked_in, whole=True))
        used += f"clicks from {table.heading(clicked_in)!r}"
    return Figures(keys, [clicked_in, shown_in], used, clicked, shown, from_rates=is_rate)


def without_totals(table: Table, figures: Figures) -> Figures:
    """Set aside the total rows of one test, and check the others."""
    key, (clicked_in, shown_in) = figures.keys[0], figures.columns
    assert figures.impressions is not None
    totals = _find_total_rows(table, key, figures.impressions, figures.rewards)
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
    table.notes.append(note + f", of which {count(lost, 'click')} had to be set aside" * (lost > 0))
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
            raise columns.missing(table, "impressions")
        counts.sort(key=lambda column: -np.nansum(table.numbers(column, whole=True)))
        return counts[0], counts[1]
    shown_in = columns.find(table, "impressions", impressions, *names.SHOWN)
    if shown_in is None:
        raise columns.missing(table, "impressions")
    clicked_in = columns.find(table, "clicks", clicks, *names.CLICKED)
    if clicked_in is None:
        raise columns.missing(table, "clicks", " (it may hold a click-through rate)")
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


def _rates(table: Table, column: int, impressions: Numbers) -> tuple[Numbers, str]:
    """Rates as fractions, and whether the file gave percentages or fractions."""
    rates, signed = table.numbers(column), _has_percent(table, column)
    rates = np.where(impressions == 0, 0, rates)
    heading = table.heading(column)
    words = set(names.words(heading).split())
    # A row of two impressions may have any rate, so it says nothing of the unit.
    telling = ~signed & (impressions >= min(_TINY, np.nan_to_num(impressions).max()))
    highest = np.nan_to_num(rates[telling]).max(initial=0)
    said_percent = bool({"%", "％"} & set(heading) or words & {"percent", "pct"})
    # No row has three clicks for each impression, and the other tests of the file count too.
    above_one = highest > 1 or bool((rates[~signed] > 3).any())
    if table.whole:
        above_one |= (table.whole.numbers(column) > 1)[~_has_percent(table.whole, column)].any()
    in_percent = "fraction" not in words and (said_percent or above_one)
    if in_percent and not above_one and highest > 0 and table.sheets:
        raise table.error(
            f"a cell shown as {100 * highest:g}% holds {highest:g}, so {heading!r} may hold "
            "fractions. If it does, name it 'CTR (fraction)'. If not, save the sheet as CSV"
        )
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
    is_possible = (rates <= 1) | (rates * impressions <= _most_clicks(impressions))
    table.require((rates >= 0) & is_possible, column, "a rate from 0% to 100%")
    return rates, "percentages" if in_percent or signed.any() else "fractions"


def _find_total_rows(table: Table, key: int, impressions: Numbers, clicks: Numbers) -> Mask:
    """Rows called Total that cover the others, and rows like "All ads" that equal their sum.

    A name alone never decides: the figures must agree. Covering is enough, as the totals of Google
    Ads and YouTube include rows that are not shown.
    """
    impressions, clicks = (np.where(abs(n) < 1e15, n, 0) for n in (impressions, clicks))
    groups = _called_total(table)
    called = np.any([np.zeros(len(table), bool), *groups], axis=0)

    def equals_sum(rows: Mask, rest: Mask) -> bool:
        # Clicks that come from a rounded rate agree only roughly.
        exact = np.array_equal(clicks, clicks.round())
        return bool(
            impressions[rows].sum() == impressions[rest].sum()
            and np.isclose(clicks[rows].sum(), clicks[rest].sum(), rtol=0 if exact else 0.05)
        )

    def equals_mean(rows: Mask, rest: Mask) -> bool:
        return bool(abs(impressions[rows].sum() - impressions[rest].mean()) <= 0.5)

    def covers(rows: Mask, rest: Mask) -> bool:
        if rest.sum() < 2:
            return bool(rest.any()) and equals_sum(rows, rest)
        return bool(impressions[rows].sum() >= 0.99 * impressions[rest].sum())

    unnamed = table.test(key, cells.DASHES.__contains__)
    # Summary rows must not count among the others when each is tested, so these go first.
    loose = {
        name: table.test(key, name.__eq__) & ~called
        for name in table.distinct(key)[1]
        if names.words(name) and (name in names.MAYBE_TOTAL or name in names.AVERAGE)
    }
    plain, summaries = ~np.any([called, *loose.values()], axis=0), np.zeros(len(table), bool)
    for name, rows in loose.items():
        if rows.any() and plain.sum() >= 2:
            is_mean = name in names.AVERAGE and equals_mean(rows, plain)
            summaries |= rows & (is_mean or equals_sum(rows, plain))
    covered = any(covers(rows, ~called & ~summaries) for rows in groups)
    totals = summaries | (called if covered else called & unnamed)
    for name in table.distinct(key)[1]:
        if name in cells.DASHES or (names.words(name) and name in names.MAYBE_TOTAL):
            rows = table.test(key, name.__eq__) & ~totals
            rest = ~rows & ~totals
            if rows.any() and rest.sum() >= 2 and equals_sum(rows, rest):
                totals = totals | rows
    kept = {table.cell(int(row), key) for row in np.flatnonzero(called & ~totals)[:100]}
    if kept := set(filter(names.is_total, kept)):
        table.notes.append(f"kept {quoted(sorted(kept), 3)}, which is not the sum of the others")
    rows = np.flatnonzero(~totals)
    for row in rows[[0, -1]] if len(rows) > 2 else ():
        if impressions[row] and equals_sum(only := table.only(int(row)), ~totals & ~only):
            name = table.cell(int(row), key)
            table.notes.append(f"kept {name!r}, though its figures are the sum of the others")
    return totals


def _called_total(table: Table) -> list[Mask]:
    """The rows of each label such as "Total: Account", and of subtotals such as "Sunset Total"."""
    groups = []
    for column in table.columns:
        if table.is_numeric(column):
            continue
        texts = set(table.distinct(column)[1]) - {""}
        worded = [text for text in texts if any(map(str.isalpha, text))]
        groups += [table.test(column, text.__eq__) for text in worded if names.is_total(text)]
        endings = (text.rpartition(" ") for text in worded)
        subtotals = {"".join(e) for e in endings if e[0] in texts and e[2] in names.TOTAL}
        if subtotals:
            groups.append(table.test(column, subtotals.__contains__))
    return groups
