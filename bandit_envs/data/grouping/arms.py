"""Which rows belong to which arm, with no two different variants merged."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from bandit_envs.data import columns
from bandit_envs.data.grouping.rows import Figures
from bandit_envs.data.grouping.selection import (
    also_where,
    combinations,
    require_one_test,
    varies_within,
)
from bandit_envs.data.options import ReadOptions
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.table import Codes, Table, quoted


@dataclass(frozen=True)
class Arms:
    labels: tuple[str, ...]
    #: For each row, the place of its arm in ``labels``.
    of_row: Codes
    columns: list[int]


def group(table: Table, figures: Figures, options: ReadOptions, within: Collection[int]) -> Arms:
    """Group the rows by the arm columns, and by any headline, image or id in which they differ."""
    is_given, is_log = options.arm is not None, figures.impressions is None
    keys = list(figures.keys) if is_given else _with_other_names(table, figures.keys)
    named = np.any([table.test(column, bool) for column in keys], axis=0)
    table.require(named, keys[0], "the name of an arm")
    codes, arms = combinations(table, keys)
    require_one_test(table, keys, within, codes, options.where)
    parts = [*table.named(names.IMAGE), *table.named(names.HEADLINE)]
    ids = table.named(names.VARIANT_ID | names.CAMPAIGN if is_log else names.VARIANT_ID)
    for column in (*parts, *ids):
        if column in (*keys, *within) or not varies_within(table.distinct(column)[0], codes):
            continue
        if not is_given and (column in parts or not is_log):
            keys.append(column)
            codes, arms = combinations(table, keys)
        elif not is_given:
            raise would_merge(table, keys, column)
        elif table.heading(column) in names.IMAGE and table.heading(keys[0]) in names.HEADLINE:
            raise would_merge(table, keys, column, may_pool=False)
        elif is_log:
            table.notes.append(f"pooled rows that differ in {table.headings([column])}")

    labels = _labels(arms, len(figures.keys))
    order = in_order(labels, alphabetical=is_log)
    place = np.argsort(order).astype(np.min_scalar_type(len(labels)))
    _note_lookalikes(table, labels)
    return Arms(tuple(labels[i] for i in order), place[codes], keys)


def without_leftovers(table: Table, figures: Figures, options: ReadOptions) -> Figures:
    """Set aside a platform's bucket for the visitors who had no variant, or several."""
    key = figures.keys[0]
    texts = table.distinct(key)[1]
    buckets = [text for text in texts if names.is_leftover(text)]
    if buckets:
        rows = table.test(key, buckets.__contains__)
        table.set_aside(rows, "row", f"of {quoted(buckets)}, which is no variant")
        figures = figures.take(~rows)
    codes, texts = table.distinct(key)
    sizes, known = np.bincount(codes, figures.impressions), set(texts)
    small = [texts[place] for place in np.flatnonzero(sizes < sizes.max() / 4)]
    doubtful = [text for text in small if _may_be_leftover(text, known)]
    if doubtful and len(texts) > 2 and options.arm is None:
        name = columns.name_of(table, key)
        raise table.ask(
            f"{doubtful[0]!r} in {name!r} may be a variant, or the visitors who had none or "
            "several. Leave it out with where=, or pass arm= to keep it",
            [also_where(options.where, f"{name}!={doubtful[0]}"), {"arm": name}],
        )
    return figures


def _may_be_leftover(text: str, variants: set[str]) -> bool:
    parts = [part.strip() for part in re.split("[,;|]", text)]
    is_a_list = len(parts) > 1 and {*parts} <= variants
    is_a_placeholder = re.fullmatch(r"\([^()]*\)|\$[a-z_]+", text)  # (none), $false
    return is_a_list or bool(is_a_placeholder) or text in names.MAYBE_LEFTOVER


def would_merge(table: Table, keys: list[int], column: int, may_pool: bool = True) -> ValueError:
    *same, other = (columns.name_of(table, each) for each in (*keys, column))
    return table.ask(
        f"rows with the same {table.headings(keys)} differ in {other!r}, so they may be different "
        "variants. Pass arm= with the columns that name a variant",
        [{"arm": [*same, other]}, {"arm": same}] if may_pool else [{"arm": [*same, other]}],
    )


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
