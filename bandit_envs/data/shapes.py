"""Which shape a table has, and what to do with the shapes that no reader takes."""

from collections import defaultdict
from typing import Literal

import numpy as np

from bandit_envs.data import columns
from bandit_envs.data.grouping.selection import combinations, split_by
from bandit_envs.data.tables import names
from bandit_envs.data.tables.table import Table, quoted

Shape = Literal["click table", "totals", "log"]

_ENOUGH_COLUMNS = 200  # to tell the shape by

_FITS: dict[Shape, str] = {
    "click table": "a click table (a row a visitor, a column an ad), which fits AdsCTR-v0",
    "totals": "totals per variant (impressions and clicks), which fit ThumbnailBandit-v0",
    "log": "a log (a row an impression), which fits LogReplay-v0",
}


def shape_of(table: Table) -> Shape | None:
    """The shape that the headings show, or else the cells."""
    if impression_columns(table) and columns.first_named(table, *names.CLICKED):
        return "totals"
    if table.named(names.ARM) and table.named(names.EARNED | names.DEED):
        return "log"
    if len(table.named(names.REWARD | names.CONVERTED)) == 1 and len(table.columns) > 1:
        return "log"
    used = columns.data_columns(table)[:_ENOUGH_COLUMNS]
    others = [c for c in used if not (columns.is_binary(table, c) or columns.holds_bits(table, c))]
    named = [c for c in others if table.holds_text(c) or table.heading(c) in names.ROW_ID]
    if len(used) - len(others) >= 2 and len(others) <= 1 and others == named:
        return "click table"
    if len(used) == 2 and len(others) == 1:
        return "log"
    if table.header is None and len(used) == len(others) == 3 and len(named) == 1:
        return "totals"
    return None


def wrong_shape(table: Table, found: Shape, wanted: str) -> ValueError:
    return table.error(f"this is not {wanted}. It looks like {_FITS[found]}")


def impression_columns(table: Table) -> list[int]:
    """Find the columns that count a row's impressions.

    Where the row is one visitor who converted or not, their page views only describe them.
    """
    shown, outcomes = columns.first_named(table, *names.SHOWN), outcome_columns(table)
    if not outcomes:
        return shown
    shown = [column for column in shown if not table.counts_rows(column)]
    if table.named(names.IMPRESSIONS) and table.named(names.CLICKS):
        return shown
    is_of_one = any(not table.heading(column).lower().endswith("s") for column in outcomes)
    is_log = table.named(names.ANY_VISITOR_ID) or (is_of_one and not table.named(names.PEOPLE))
    return [] if is_log else shown


def outcome_columns(table: Table) -> list[int]:
    """The columns that are headed like an outcome, and hold only 0 and 1."""
    headed = table.named(names.REWARD | names.CONVERTED | names.DEED | names.SUCCESSES)
    return [column for column in headed if columns.holds_bits(table, column)]


def refuse_variants_side_by_side(table: Table) -> None:
    """Raise an error for headings such as ``views A, clicks A, views B, clicks B``."""
    sides = defaultdict(set)  # from the name of a figure to the words that stand beside it
    for column in table.columns[:_ENOUGH_COLUMNS]:
        words = names.words(table.heading(column)).split()
        for cut in range(1, len(words)):
            parts = " ".join(words[:cut]), " ".join(words[cut:])
            for figure, side in (parts, parts[::-1]):
                if figure in names.FIGURE | names.STATISTIC and side not in names.KIND_OF_FIGURE:
                    sides[figure].add(side)
    repeated = [each for each in sides.values() if len(each) > 1]
    for variants in repeated:
        if repeated.count(variants) == 1 and not any(side in names.CONTROL for side in variants):
            continue
        raise table.error(
            f"the variants {quoted(sorted(variants))} seem to stand side by side, on one row. Give "
            "the table a row for each variant, with the columns variant, impressions and clicks. "
            "If a column does name the variants, pass arm="
        )


def refuse_counts_by_outcome(table: Table) -> None:
    """Raise an error for rows such as ``A, clicked, 31`` and ``A, not clicked, 1969``."""
    counts = [c for c in table.named(names.EVENT_COUNT | names.PEOPLE) if not table.holds_text(c)]
    if not counts or table.named(names.ANY_VISITOR_ID) or len(table.columns) > _ENOUGH_COLUMNS:
        return
    describing = names.ARM | names.TEST | names.CIRCUMSTANCE
    keys = [c for c in table.columns if table.heading(c) in describing]
    outcomes = [c for c in table.columns if c not in (*keys, *counts) and len(table.sample(c)) == 2]
    for outcome in outcomes:
        others = [c for c in table.columns if c != outcome and (c in keys or table.holds_text(c))]
        is_outcome = table.heading(outcome) in names.EARNED or columns.holds_bits(table, outcome)
        clicked = set(columns.first_named(table, *names.CLICKED)) - {outcome}
        if not (others and is_outcome) or clicked:
            continue
        groups = combinations(table, others)[0]
        is_summed = split_by(groups, table.distinct(outcome)[0]).max() + 1 == len(table)
        if is_summed and np.bincount(groups).max() == 2:
            raise table.error(
                f"each variant has a row for each outcome in {table.headings([outcome])}, with "
                f"its count in {table.headings(counts[:1])}. Pivot the table to a row for each "
                "variant, with the sum of its counts as impressions, and its successes as clicks"
            )
