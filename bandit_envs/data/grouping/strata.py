"""Which rows are alike: those of one period and one segment, such as Monday's phone visitors.

Each such set of rows is a *stratum*. Variants are compared within strata, so that one which was
shown mostly on good days gets no credit for them.
"""

import functools
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from bandit_envs.data import columns
from bandit_envs.data.grouping.arms import Arms
from bandit_envs.data.grouping.selection import split_by
from bandit_envs.data.grouping.splits import Split, row_order, splits_by, usual_splits
from bandit_envs.data.options import Within
from bandit_envs.data.tables import names
from bandit_envs.data.tables.table import Codes, Numbers, Table

#: The limit on strata times variants.
MAX_CELLS = 20_000_000
_SHORTEST_STRETCH = 50  # rows
_MOST_VALUES = 50  # of a column that may be a segment of an unusual name


@dataclass(frozen=True)
class Strata:
    of_row: Codes
    #: Such as ``day of 'timestamp' and 'device'``, or empty if all rows are alike.
    name: str = ""
    #: What the user should know of the columns that were not used.
    notes: list[str] = field(default_factory=list)

    @classmethod
    def single(cls, rows: int) -> "Strata":
        """For rows that are all alike."""
        return cls(np.zeros(rows, np.int8))

    def within(self, split: Split) -> "Strata":
        return Strata(split.of_row if self.size == 1 else split_by(self.of_row, split.of_row))

    @functools.cached_property
    def size(self) -> int:
        return int(self.of_row.max()) + 1


def within_columns(table: Table, within: Within) -> list[int] | None:
    if within is None:
        return None
    given = within if isinstance(within, list | tuple) else [within]
    return [columns.by_name(table, name, "within") for name in given]


def report_strata(table: Table, arms: Arms, given: list[int] | None, taken: list[int]) -> Strata:
    """A report's rows are sums already, so every period and segment that it has is used."""
    splits = _candidates(table, arms, given, taken, stretch=None)
    strata, used = Strata.single(len(table)), []
    for split in splits:
        if (finer := strata.within(split)).size > strata.size:
            strata = finer
            used.append(split)
    return _finished(table, arms, strata, used, splits, [])


def log_strata(
    table: Table,
    arms: Arms,
    given: list[int] | None,
    taken: list[int],
    rewards: Numbers,
    rows_needed: float,
    *,
    periods_only: bool = False,
) -> Strata:
    """A log's strata, which should hold ``rows_needed`` rows on average.

    Tiny strata compare nothing. So a split that would make them too small is left out, unless
    the user named it, or the arms' shares differ between its parts.
    """
    stretch = max(round(rows_needed), _SHORTEST_STRETCH)
    splits = _candidates(table, arms, given, taken, stretch)
    splits = [split for split in splits if split.is_period or not periods_only]
    strata, used, notes = Strata.single(len(table)), list[Split](), []
    fit, room = max(len(table) / rows_needed, 2), MAX_CELLS / len(arms.labels)
    for split in splits:
        if given is None and _gives_away(split, rewards):
            notes.append(f"did not compare within {split.name}, which gives away the outcome")
        elif (finer := strata.within(split)).size > strata.size:
            is_named = given is not None and all(split.column != s.column for s in used)
            if is_named or finer.size <= min(fit, room) or _is_needed(arms, finer, strata):
                strata = finer
                used.append(split)
    if given is None and not any(split.is_period for split in used):
        order = row_order(arms, rewards, stretch)
        if order and _is_needed(arms, finer := strata.within(order), strata):
            strata = finer
            used.append(order)
    if given is None and not periods_only:
        notes += _unusual_segments(table, arms, strata, [*taken, *(s.column for s in splits)])
    return _finished(table, arms, strata, used, splits, notes)


def shares_differ(arms: Codes, parts: Codes, wholes: Codes) -> bool:
    """Whether the arms' shares differ between the parts of each whole, far beyond chance.

    This is Pearson's chi-squared test, summed over the wholes.
    """
    num_arms = int(arms.max()) + 1
    whole_of = np.zeros(int(parts.max()) + 1, np.int64)
    if wholes.any():
        whole_of[parts] = wholes
    cell = parts.astype(np.int64)
    cell *= num_arms
    cell += arms
    if len(whole_of) * num_arms > len(arms):  # most cells are empty
        cell, found = np.unique(cell, return_counts=True)
    else:
        found = np.bincount(cell)
        cell, found = np.flatnonzero(found), found[found > 0]
    part, arm = np.divmod(cell, num_arms)
    whole = whole_of[part]
    in_whole = np.zeros((whole_of.max() + 1, num_arms))
    np.add.at(in_whole, (whole, arm), found)
    rows = in_whole.sum(axis=1)
    expected = np.bincount(part, found)[part] * in_whole[whole, arm] / rows[whole]
    chi_squared = (found**2 / expected).sum() - len(
        arms
    )  # the sum of (found - expected)² / expected
    freedom = (np.bincount(whole_of) - 1) * ((in_whole > 0).sum(axis=1) - 1)
    by_chance = (freedom * rows / np.maximum(rows - 1, 1)).sum()
    return bool(chi_squared > by_chance + 5 * np.sqrt(2 * by_chance) + 10)


def _candidates(
    table: Table, arms: Arms, given: list[int] | None, taken: list[int], stretch: int | None
) -> list[Split]:
    """Return the splits to consider, from coarse to fine."""
    if clash := [column for column in given or () if column in (*arms.columns, *taken)]:
        raise table.error(f"within= names {table.headings(clash)}, the arm or its outcome")
    if given is None:
        free = [c for c in table.columns if c not in arms.columns and c not in taken]
        splits = list(usual_splits(table, arms, free, stretch))
    else:
        splits = [split for column in given for split in splits_by(table, column, arms, stretch)]
    return sorted(splits, key=lambda split: split.parts)


def _is_needed(arms: Arms, finer: Strata, strata: Strata) -> bool:
    fits = finer.size * len(arms.labels) <= MAX_CELLS
    return fits and shares_differ(arms.of_row, finer.of_row, strata.of_row)


def _gives_away(split: Split, rewards: Numbers) -> bool:
    """Whether a split almost decides if a row earned anything, as "paying" and "free" do."""
    earned, rows = rewards != 0, np.bincount(split.of_row)
    rates = np.bincount(split.of_row, earned) / np.maximum(rows, 1)
    variance_within = rows @ (rates * (1 - rates)) / max(len(rewards) - len(rows), 1)
    return len(rewards) > 2 * len(rows) + 20 and variance_within < 0.1 * earned.var()


def _unusual_segments(
    table: Table, arms: Arms, strata: Strata, known: Collection[int | None]
) -> list[str]:
    """Return a note on columns that go with the arm. Only the user knows if they are segments."""
    found = [
        column
        for column in table.columns
        if column not in (*known, *arms.columns)
        and table.heading(column) not in names.FIGURE
        and table.heading(column) not in names.AFTER_THE_VISIT
        and 1 < len(table.sample(column)) <= _MOST_VALUES
        and len(table.distinct(column)[1]) <= _MOST_VALUES
        and _is_needed(arms, strata.within(splits_by(table, column, arms, None)[0]), strata)
    ]
    note = (
        f"the variants' shares differ with {table.headings(found)}: if that was settled before a "
        "variant was shown, add it to within="
    )
    return [note] if found else []


def _finished(
    table: Table,
    arms: Arms,
    strata: Strata,
    used: list[Split],
    candidates: list[Split],
    notes: list[str],
) -> Strata:
    if strata.size * len(arms.labels) > MAX_CELLS:
        raise table.error(
            f"{strata.size:,} periods and segments of {len(arms.labels):,} variants are above the "
            f"limit of {MAX_CELLS:,} pairs. Name fewer columns with within="
        )
    if pooled := [c for c in arms.pooled if all(c != split.column for split in candidates)]:
        notes = [*notes, f"pooled rows that differ in {table.headings(pooled)}"]
    finest = {split.column: split.name for split in used}
    return Strata(strata.of_row, " and ".join(finest.values()), notes)
