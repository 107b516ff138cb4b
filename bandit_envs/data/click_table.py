"""Reading a click table: a row for each visitor, a column for each ad, and 1 for a click.

A table of rewards has the same shape, with any numbers from 0 to 1.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_envs.data import columns, shapes
from bandit_envs.data.grouping.arms import numbered_if_repeated
from bandit_envs.data.options import CLICK_TABLE_OPTIONS, ReadOptions
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.sources import Source, load
from bandit_envs.data.tables.table import SAMPLE, Table, quoted
from bandit_envs.text import count


@dataclass(frozen=True, eq=False)
class ClickTable:
    """A click table, as `read_click_table` returns it.

    Attributes:
        clicks: the 0s and 1s, with a row for each visitor and a column for each ad.
        labels: the name of each ad.
        name: the name of the source, for messages.
        report: one line that says what was read.
    """

    clicks: NDArray[Any]
    labels: tuple[str, ...]
    name: str
    report: str


def read_click_table(source: Source, **options: Any) -> ClickTable:
    """Read a table with a row for each visitor, a column for each ad, and 1 for a click.

    An index, columns of remarks, and totals are left out.

    Args:
        source: a path, a DataFrame or a 2-D array.
        **options: the `ReadOptions` for a click table.

    Returns:
        A `ClickTable`.
    """
    reading = ReadOptions.passed_to(read_click_table, options, CLICK_TABLE_OPTIONS)
    table, ads, others = _load(source, reading)
    clicks = np.stack([table.bits(column) for column in ads], axis=1)
    clicks = without_totals(table, clicks, ads, others)
    if clicks.max() > 1:
        place = int(clicks.argmax()) % len(ads)
        hint = " (a log fits LogReplay-v0)" if shapes.shape_of(table) == "log" else ""
        table.require(clicks[:, place] <= 1, ads[place], f"0 or 1{hint}")
    return _described(table, clicks, ads, others)


def read_reward_table(source: Source, **options: Any) -> ClickTable:
    """Read a click table whose cells may be any numbers from 0 to 1."""
    reading = ReadOptions.passed_to(read_reward_table, options, CLICK_TABLE_OPTIONS)
    table, arms, others = _load(source, reading)
    bits = {column: table.bits(column) for column in arms}  # these may be spelled yes and no
    by_arm = [np.where(bits[c] <= 1, bits[c], table.numbers(c)) for c in arms]
    rewards = without_totals(table, np.stack(by_arm, axis=1), arms, others)
    for column, values in zip(arms, rewards.T, strict=True):
        table.require((values >= 0) & (values <= 1), column, "a number from 0 to 1")
    return _described(table, rewards, arms, others)


def _load(source: Source, reading: ReadOptions) -> tuple[Table, list[int], list[int]]:
    """Return the table, its columns of ads, and its other columns."""
    transpose = reading.transpose
    is_wide_frame = isinstance(source, pd.DataFrame) and source.shape[1] > len(source)
    table = load(source, reading, with_index=bool(transpose or is_wide_frame))
    if _has_arms_as_rows(table) if transpose is None else transpose:
        table = _transposed(table)
    shape = shapes.shape_of(table)
    if shape in ("totals", "log") and not table.is_array and not _is_two_ads(table):
        raise shapes.wrong_shape(table, shape, "a click table")
    return table, *ad_columns(table)


def ad_columns(table: Table) -> tuple[list[int], list[int]]:
    """Return the columns of ads, and the other columns."""
    others = [] if table.is_array else [c for c in table.columns if _describes_visitor(table, c)]
    ads = sorted({*table.columns} - {*others})
    if len(ads) < (2 if others else 1):
        raise table.error(
            f"a click table has a column of 0 and 1 for each ad, but {table.headings(others)} "
            "hold other things. A log fits LogReplay-v0, and totals fit ThumbnailBandit-v0"
        )
    if table.header and not table.header[ads[-1]]:
        raise table.error_at(0, ads[-1], "the header and the rows differ in width")
    return ads, others


def without_totals(
    table: Table, clicks: NDArray[Any], ads: list[int], others: list[int]
) -> NDArray[Any]:
    """Set aside a row and a column of totals. That column moves from ``ads`` to ``others``."""
    for row in () if table.is_array else (-1, 0):
        if len(clicks) > 1 and _is_total_row(table, row, clicks, ads, others):
            table.set_aside(table.only(row), "total row")
            clicks = clicks[1:] if row == 0 else clicks[:-1]
    if len(ads) > 2 and ads[-1] in table.named(names.TOTAL):
        sums = clicks[:, :-1].sum(axis=1)
        if np.allclose(table.numbers(ads[-1], whole=True), sums):
            others.append(ads.pop())
            clicks = np.ascontiguousarray(clicks[:, :-1])
    return clicks


def _described(table: Table, clicks: NDArray[Any], ads: list[int], others: list[int]) -> ClickTable:
    labels = [table.heading(c) if table.header else f"Ad {n}" for n, c in enumerate(ads, 1)]
    if others:
        table.notes.append(f"set aside {count(len(others), 'column')} ({table.headings(others)})")
    report = table.report(count(len(ads), "arm"), [f"columns {quoted(labels, 4)}"])
    return ClickTable(clicks, tuple(numbered_if_repeated(labels)), table.name, report)


def _is_two_ads(table: Table) -> bool:
    """Two columns that start with rewards from 0 to 1 may be two ads, and not a log."""
    first_row = [table.cell(0, column) for column in columns.data_columns(table)]
    starts_with_rewards = all(cells.bit(cell) >= 0 or _is_fraction(cell) for cell in first_row)
    return starts_with_rewards and not table.named(names.REWARD)


def _is_fraction(cell: str) -> bool:
    return any(0 < cells.number(cell, mark) < 1 for mark in ".,")


def _describes_visitor(table: Table, column: int) -> bool:
    """Whether a column is an index, an id, a time or a remark. In doubt it is an ad."""
    heading = table.header[column] if table.header else None
    sample = table.sample(column)
    only_bits = all(cells.bit(text) >= 0 for text in sample)
    if heading and heading in names.ROW_ID and (not only_bits or len(table) <= 2):
        return True
    if column == next(iter(table.values)) and _is_index(table, column, unnamed=heading == ""):
        return True
    if only_bits or not table.holds_text(column) or max(map(len, sample)) == 1:
        return False
    return len(sample) > SAMPLE // 2 or bool((table.bits(column) > 1).all())


def _is_index(table: Table, column: int, *, unnamed: bool) -> bool:
    sample = table.sample(column)
    all_differ = len(sample) == min(len(table), SAMPLE)
    if unnamed:
        return all_differ or not columns.is_binary(table, column)
    if (
        not all_differ
        or len(sample) <= 3
        or any(_is_fraction(t) or cells.number(t, ".") % 1 > 0 for t in sample)
    ):
        return False
    return len(sample) > 10 or table.counts_rows(column) or not {"0", "1"} & set(sample)


def _is_total_row(
    table: Table, row: int, clicks: NDArray[Any], ads: list[int], others: list[int]
) -> bool:
    """A row of 0 and 1 is a visitor unless it is labelled, even if it equals the sums."""
    if any(names.is_total(table.cell(row, column)) for column in others):
        return True
    if clicks[row].max() <= 1:
        return False
    sums = clicks.sum(axis=0, dtype=np.float64) - clicks[row]
    return all(
        total in (cells.number(table.cell(row, c), "."), cells.number(table.cell(row, c), ","))
        for c, total in zip(ads, sums, strict=True)
        if table.heading(c) not in names.TOTAL
    )


def _has_arms_as_rows(table: Table) -> bool:
    """Whether the rows are the ads, judging by the names. A doubtful shape raises an error."""
    first, *rest = table.columns
    if len(rest) < 2 or table.is_array:
        return False
    across = [table.heading(column) for column in rest[:20]] if table.header else []
    down = table.sample(first)[:20] if table.holds_text(first) else []
    if _mostly(across, names.AN_AD) or _mostly(down, names.A_VISITOR):
        return False
    if table.named(names.EARNED) or not all(cells.bit(table.cell(0, c)) >= 0 for c in rest[:3]):
        return False  # not a click table at all
    each_row_is_named = bool(down) and len(table.distinct(first)[1]) == len(table)
    if each_row_is_named and _mostly(down, names.AN_AD):
        return True
    if len(rest) <= (len(table) if each_row_is_named else max(len(table), 10)):
        return False
    is_headed_as_ads = table.heading(first) in names.VARIANT | names.HEADLINE | names.VARIANT_ID
    if _mostly(across, names.A_VISITOR) or (each_row_is_named and is_headed_as_ads):
        return True
    raise table.ask(
        f"it has {len(table):,} rows and {len(rest) + 1:,} columns, so its rows may be the ads. "
        "Pass transpose=True if they are, or transpose=False if they are the visitors",
        [{"transpose": True}, {"transpose": False}],
    )


def _transposed(table: Table) -> Table:
    """The same cells with a column an ad. A first column of names becomes the header."""
    first, *rest = table.columns
    is_named = bool(rest) and (
        table.holds_text(first) or (table.bits(first) > 1).any() or _is_over_names(table, first)
    )
    visitors = rest if is_named else table.columns
    header = [table.cell(row, first) for row in range(len(table))] if is_named else None
    grid = np.stack([np.asarray(table.values[column]) for column in visitors], axis=1)
    return Table(
        table.name,
        dict(enumerate(grid)),
        header,
        pd.Index(visitors),
        lambda place: f"column {place + 1}",
        notes=[*table.notes, "read the rows as ads"],
        column_word="ad",
    )


def _is_over_names(table: Table, column: int) -> bool:
    return table.header is not None and (
        not table.header[column] or table.header[column] in names.ARM
    )


def _mostly(texts: list[str], usual: names.Usual) -> bool:
    return sum(text in usual for text in texts) > len(texts) / 2
