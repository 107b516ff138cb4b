"""Which rows belong to which arm, with no two different variants merged."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from bandit_envs.data.grouping.selection import combinations, require_one_test, varies_within
from bandit_envs.data.tables import cells, dates, names
from bandit_envs.data.tables.table import Codes, Table, quoted


@dataclass(frozen=True)
class Arms:
    labels: tuple[str, ...]
    #: For each row, the place of its arm in ``labels``.
    of_row: Codes
    columns: list[int]
    #: Columns of names that differ within an arm, which ``arm=`` chose to overlook.
    pooled: list[int]


def group(
    table: Table, keys: list[int], *, given: bool, is_log: bool, within: Collection[int] = ()
) -> Arms:
    """Group the rows by the arm columns, and by any other that shows them to be different ads."""
    always_shown, pooled = len(keys), []
    keys = list(keys) if given else _with_other_names(table, keys)
    named = np.any([table.test(column, bool) for column in keys], axis=0)
    table.require(named, keys[0], "the name of an arm")
    codes, arms = combinations(table, keys)
    require_one_test(table, [*keys, *within], codes, given)
    for column in _telling_columns(table, is_log):
        if column in (*keys, *within) or not varies_within(table.distinct(column)[0], codes):
            continue
        heading = table.heading(column)
        is_part = heading in names.HEADLINE or heading in names.IMAGE
        if not given and (is_part or (heading in names.VARIANT_ID and not is_log)):
            keys.append(column)
            codes, arms = combinations(table, keys)
        elif not given or (heading in names.IMAGE and table.heading(keys[0]) in names.HEADLINE):
            raise _would_merge(table, keys, column, given)
        else:
            pooled.append(column)

    labels = _labels(arms, always_shown)
    order = in_order(labels, alphabetical=is_log)
    place = np.argsort(order).astype(np.min_scalar_type(len(labels)))
    _note_lookalikes(table, labels)
    return Arms(tuple(labels[i] for i in order), place[codes], keys, pooled)


def in_order(labels: Sequence[str], *, alphabetical: bool) -> list[int]:
    """Return the order of the labels: numeric ids by value, and names as they came.

    With ``alphabetical``, names are sorted instead, with Ad 2 before Ad 10.
    """
    places = range(len(labels))
    if all(re.fullmatch(r"[+-]?\d+(\.\d+)?", label) for label in labels):
        return sorted(places, key=lambda place: (Decimal(labels[place]), labels[place]))
    if not alphabetical:
        return list(places)
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), label) for label in labels]
    return sorted(places, key=lambda place: (padded[place].casefold(), labels[place]))


def _with_other_names(table: Table, keys: list[int]) -> list[int]:
    """Add the columns that name unnamed rows, as in an export with a column for each ad type."""
    keys, unnamed = list(keys), table.blank(keys[0])
    for usual in (names.VARIANT, names.HEADLINE, names.IMAGE, names.VARIANT_ID):
        for column in table.named(usual) if unnamed.any() else ():
            codes, _ = table.distinct(column)
            own_names = codes[unnamed & ~table.blank(column)]
            # A name that a named row has too is a sign of merged cells, and not of another ad.
            if len(own_names) and not np.isin(own_names, codes[~unnamed]).any():
                keys.append(column)
                unnamed = unnamed & table.blank(column)
    return keys


def _telling_columns(table: Table, is_log: bool) -> list[int]:
    """Columns that may tell variants apart. Dates do not, nor what a log says of the visitor."""
    found = [
        c for usual in (names.IMAGE, names.HEADLINE, names.VARIANT_ID) for c in table.named(usual)
    ]
    if is_log:
        return found + table.named(names.CAMPAIGN)
    return found + [
        column
        for column in table.columns
        if column not in found
        and table.heading(column) not in names.CIRCUMSTANCE
        and holds_names(table, column)
    ]


def holds_names(table: Table, column: int) -> bool:
    heading = table.heading(column)
    if heading in names.GROUP or heading in names.DESIGN or names.words(heading).endswith(" id"):
        return heading not in names.ROW_ID
    return table.holds_text(column) and not dates.holds_times_or_figures(table, column)


def _would_merge(table: Table, keys: list[int], column: int, given: bool) -> ValueError:
    headings, other = [table.heading(key) for key in keys], table.heading(column)
    pool = "delete that column" if given else f"pass arm={headings!r}"
    return table.error(
        f"rows with the same {table.headings(keys)} differ in {other!r}, so they may be different "
        f"variants or tests. Pass arm={[*headings, other]!r} to keep them apart, or where= to "
        f"pick some. To pool them, {pool}"
    )


def _labels(arms: list[tuple[str, ...]], always_shown: int) -> list[str]:
    """Name each arm. Its other parts are added only where several arms share a name."""

    def name(parts: Sequence[str]) -> str:
        return " / ".join(part for part in parts if part not in cells.DASHES)

    short = [name(arm[:always_shown]) or name(arm) or "".join(arm) for arm in arms]
    shared = Counter(short)
    labels = [
        name(arm) or own if shared[own] > 1 else own for arm, own in zip(arms, short, strict=True)
    ]
    return numbered_if_repeated(labels)


def numbered_if_repeated(labels: Sequence[str]) -> list[str]:
    times = Counter(labels)
    return [f"{label} ({n})" if times[label] > 1 else label for n, label in enumerate(labels, 1)]


def _note_lookalikes(table: Table, labels: Sequence[str]) -> None:
    times = Counter(map(names.words, labels))
    if alike := [label for label in labels if names.words(label) and times[names.words(label)] > 1]:
        table.notes.append(f"kept apart the similar names {quoted(alike, 4)}")
