"""Which rows of a report only sum up the others."""

import numpy as np

from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.table import Mask, Numbers, Table, quoted


def find_total_rows(table: Table, key: int, impressions: Numbers, clicks: Numbers) -> Mask:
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
