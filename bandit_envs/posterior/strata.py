"""Which rows are alike: those of one period and one segment, such as Monday's phone visitors.

Each such set of rows is a *stratum*. Variants are compared within strata, so that one which was
shown mostly on good days gets no credit for them.
"""

import functools
from dataclasses import dataclass, field

import numpy as np

from bandit_envs.data import Rows
from bandit_envs.data.grouping.selection import split_by
from bandit_envs.posterior.splits import Split, Splits

#: The limit on strata times variants.
MAX_CELLS = 20_000_000


@dataclass(frozen=True)
class Strata:
    of_row: np.ndarray
    #: Such as ``day of 'timestamp' and 'device'``, or empty if all rows are alike.
    name: str = ""
    #: What the user should know of the columns that were not used.
    notes: list[str] = field(default_factory=list)

    @classmethod
    def single(cls, rows: Rows) -> "Strata":
        """For rows that are all alike."""
        return cls(np.zeros(len(rows.arms), np.int8))

    @functools.cached_property
    def size(self) -> int:
        return int(self.of_row.max()) + 1

    def within(self, split: Split) -> "Strata":
        return Strata(split.of_row if self.size == 1 else split_by(self.of_row, split.of_row))

    def sum_by_cell(self, rows: Rows, values: np.ndarray | None) -> np.ndarray:
        """Sum the values in each stratum and arm, as [strata, arms]. None counts the rows."""
        cell = rows.arms
        if self.size > 1:
            cell = self.of_row.astype(np.int64) * rows.num_arms + rows.arms
        sums = np.bincount(cell, values, self.size * rows.num_arms)
        return sums.reshape(self.size, -1).astype(float)


def report_strata(rows: Rows, splits: Splits) -> Strata:
    """A report's rows are sums already, so every period and segment that it has is used."""
    strata, used = Strata.single(rows), []
    for split in splits.known:
        if (finer := strata.within(split)).size > strata.size:
            strata = finer
            used.append(split)
    return _finished(rows, strata, used, [])


def log_strata(rows: Rows, splits: Splits, rows_needed: float) -> Strata:
    """A log's strata, which should hold ``rows_needed`` rows on average.

    Tiny strata compare nothing. So a split that would make them too small is left out, unless
    the user named it, or the arms' shares differ between its parts.
    """
    strata, used, notes = Strata.single(rows), list[Split](), []
    most = min(max(len(rows.arms) / rows_needed, 2), MAX_CELLS / rows.num_arms)
    for split in splits.known:
        if not splits.are_given and _gives_away(split, rows.rewards):
            notes.append(f"did not compare within {split.name}, which gives away the outcome")
        elif (finer := strata.within(split)).size > strata.size:
            is_named = splits.are_given and all(split.column != each.column for each in used)
            if is_named or finer.size <= most or _is_needed(rows, finer, strata):
                strata = finer
                used.append(split)
    if found := [s.name for s in splits.others if _is_needed(rows, strata.within(s), strata)]:
        notes.append(
            f"the variants' shares differ with {', '.join(found[:12])}: if that was settled before "
            "a variant was shown, add it to within="
        )
    return _finished(rows, strata, used, notes)


def shares_differ(arms: np.ndarray, parts: np.ndarray, wholes: np.ndarray | None = None) -> bool:
    """Whether the arms' shares differ between the parts of each whole, far beyond chance.

    This is Pearson's chi-squared test, summed over the wholes. By default all rows are one whole.
    """
    num_arms = int(arms.max()) + 1
    whole_of = np.zeros(int(parts.max()) + 1, np.int64)
    if wholes is not None and wholes.any():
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
    chi_squared = (found**2 / expected).sum() - len(arms)  # Σ (found - expected)² / expected
    freedom = (np.bincount(whole_of) - 1) * ((in_whole > 0).sum(axis=1) - 1)
    by_chance = (freedom * rows / np.maximum(rows - 1, 1)).sum()
    return bool(chi_squared > by_chance + 5 * np.sqrt(2 * by_chance) + 10)


def _is_needed(rows: Rows, finer: Strata, strata: Strata) -> bool:
    fits = finer.size * rows.num_arms <= MAX_CELLS
    return fits and shares_differ(rows.arms, finer.of_row, strata.of_row)


def _gives_away(split: Split, rewards: np.ndarray) -> bool:
    """Whether a split almost decides if a row earned anything, as "paying" and "free" do."""
    earned, rows = rewards != 0, np.bincount(split.of_row)
    rates = np.bincount(split.of_row, earned) / np.maximum(rows, 1)
    variance_within = rows @ (rates * (1 - rates)) / max(len(rewards) - len(rows), 1)
    return len(rewards) > 2 * len(rows) + 20 and variance_within < 0.1 * earned.var()


def _finished(rows: Rows, strata: Strata, used: list[Split], notes: list[str]) -> Strata:
    if strata.size * rows.num_arms > MAX_CELLS:
        raise ValueError(
            f"{strata.size:,} periods and segments of {rows.num_arms:,} variants are above the "
            f"limit of {MAX_CELLS:,} pairs. Name fewer columns with within=."
        )
    finest = {split.column: split.name for split in used}
    return Strata(strata.of_row, " and ".join(finest.values()), notes)
