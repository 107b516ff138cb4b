"""Whose each row is."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from bandit_envs.data import columns
from bandit_envs.data.grouping.selection import also_where
from bandit_envs.data.options import Visitor, Where
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.table import Codes, Table
from bandit_envs.text import count

_NO_ID = [
    spelled(text)
    for text in cells.NOT_A_NUMBER | {"anonymous", "guest"}
    for spelled in (str, str.upper, str.title)
]
#: A column with fewer values than this, in ten times as many rows, may hold kinds of visitor.
_FEWEST_VISITORS = 10
_PLACEHOLDER = re.compile(r"[0-]+|-\d+|9{4,}|\D+")


def visitor_column(
    table: Table, visitor: Visitor, taken: Collection[int], segments: Collection[int] = ()
) -> int | None:
    """The column given, or else the one with a usual heading. Options have named ``segments``."""
    if visitor is False:
        return None
    if visitor is not None:
        if (column := columns.by_name(table, visitor, "visitor")) in taken:
            raise table.error(f"visitor= names {visitor!r}, the arm or its outcome")
        return column
    tiers = [
        [c for c in table.named(usual) if c not in taken and _holds_ids(table, c)]
        for usual in names.VISITOR_IDS
    ]
    # A user's id may be blank until they log in, beside a cookie that is always there.
    full = [[c for c in tier if not any(map(cells.is_missing, table.top(c)))] for tier in tiers[:2]]
    found = next(filter(None, full + tiers), [])
    if len(found) > 1:  # ids that never repeat change nothing
        found = [c for c in found if ids(table, c).max() + 1 < len(table)] or found[:1]
    if len(found) > 1:
        raise columns.ambiguous(table, "visitor", found)
    may_be_kinds = found and len(table.sample(found[0])) < _FEWEST_VISITORS <= len(table) / 10
    if may_be_kinds and (values := len(table.distinct(found[0])[1])) < _FEWEST_VISITORS:
        if found[0] in segments:
            return None
        raise table.ask(
            f"{table.headings(found)} has only {count(values, 'value')}, so it may not name the "
            "visitors. Pass visitor=False if it does not",
            [{"visitor": False}, *columns.choices(table, "visitor", found)],
        )
    return found[0] if found else None


def ids(table: Table, column: int) -> Codes:
    """Number the ids from 0. Each row that has none gets a number of its own."""
    values = table.values[column]
    if values.dtype == object and any(text.endswith(".0") for text in table.sample(column)):
        values = np.array([text.removesuffix(".0") for text in map(cells.text, values)], object)
    codes, found = pd.factorize(values)
    if not table.is_numeric(column):  # ids are too many to tidy each
        codes[np.append(pd.Series(found, dtype=found.dtype).isin(_NO_ID), True)[codes]] = -1
    if (unknown := codes < 0).any():
        codes[unknown] = len(found) + np.arange(unknown.sum())
        codes = pd.factorize(codes)[0]
    return codes


def ask_about_a_placeholder(
    table: Table, column: int, visitors: Codes, where: Where | None
) -> None:
    """Raise a question if an id such as 0 has far more rows than any other."""
    rows = np.bincount(visitors)
    if len(rows) < _FEWEST_VISITORS or rows.max() < max(len(table) / 20, 100):
        return
    text = table.cell(int((visitors == rows.argmax()).argmax()), column)
    if _PLACEHOLDER.fullmatch(text) and rows.max() > 10 * np.partition(rows, -2)[-2]:
        name = columns.name_of(table, column)
        raise table.ask(
            f"{text!r} in {name!r} has {rows.max():,} rows, so it may stand for all the visitors "
            "who have no id. If so, make those cells blank, or leave them out with where=. If it "
            "is one visitor, pass visitor=",
            [also_where(where, f"{name}!={text}"), {"visitor": name}],
        )


def _holds_ids(table: Table, column: int) -> bool:
    return not columns.holds_bits(table, column) or len(table) < _FEWEST_VISITORS
