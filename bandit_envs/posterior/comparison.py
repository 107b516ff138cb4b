"""From a test as it was read to what is compared: which rows, and within which strata."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bandit_envs.data import Grouped, Rows
from bandit_envs.data.tables import dates, names
from bandit_envs.posterior import fit, visitors
from bandit_envs.posterior.splits import Split, Splits, splits_of
from bandit_envs.posterior.strata import Strata, log_strata, report_strata
from bandit_envs.posterior.weights import strata_for_weights

#: The rows of a log that an average stratum needs. Comparing within a stratum costs about one row's
#: worth of information.
_ROWS_FOR_A_STRATUM = 10


@dataclass(frozen=True, eq=False)
class Comparison:
    rows: Rows
    strata: Strata
    #: What ``rows`` counts: "impression" or "visitor".
    unit: str
    #: How many independent draws of a variant went to each one.
    assigned: np.ndarray
    notes: list[str]

    @classmethod
    def of(cls, test: Grouped) -> Self:
        rows, splits, unit, notes = test.rows, splits_of(test), "impression", []
        assigned = rows.sum_by_arm(rows.impressions)
        if test.options.visitor is None:
            visitors.ask_about_other_ids(test)
        if rows.visitors is not None:
            if (times := dates.moments(test.table)) is None:
                times = dates.period_numbers(test.table)
            first = visitors.first_rows(rows.visitors, times)
            assigned = np.bincount(rows.arms[first], minlength=rows.num_arms)
            whose = (
                f"the {len(first):,} visitors ({test.table.heading(test.figures.visitor or 0)!r})"
            )
            is_summable = rows.impressions is None and test.figures.outcome not in names.RATING
            if is_summable and visitors.stay_with_one_variant(rows):
                visitors.require_first_periods(test, splits, times, first)
                rows, splits = visitors.one_row_a_visitor(rows, first), _at(splits, first)
                earned = "converted or not" if test.rows.are_clicks else "with their sum"
                notes.append(f"counted each of {whose} once, {earned}, for their first variant")
                unit = "visitor"
            else:
                notes.append(
                    f"counted impressions, and allowed for how alike those of each of {whose} are"
                )
        strata = _strata(test, rows, splits)
        notes += strata.notes
        if strata.name:
            notes.append(f"compared like with like, within each {strata.name}")
            shown = strata.sum_by_cell(rows, rows.impressions)
            if alone := int(shown[(shown > 0).sum(axis=1) == 1].sum()) * (rows.num_arms > 1):
                notes.append(
                    f"the estimates leave out {alone:,} {unit}s of a variant that ran alone"
                )
        elif rows.impressions is not None and rows.num_arms < len(rows.arms):
            notes += [] if test.options.cumulative else ["summed the rows of each arm"]
        return cls(rows, strata, unit, assigned, notes)


def _strata(test: Grouped, rows: Rows, splits: Splits) -> Strata:
    if rows.impressions is not None and rows.visitors is None:
        return report_strata(rows, splits)
    if rows.propensities is None:
        return log_strata(rows, splits, _ROWS_FOR_A_STRATUM)
    fit.require_fit(test, rows, splits)
    find = log_strata if splits.are_given else strata_for_weights
    strata = find(rows, splits, _ROWS_FOR_A_STRATUM)
    fit.require_overlap(test, rows, strata)
    return strata


def _at(splits: Splits, rows: np.ndarray) -> Splits:
    """The splits of some of the rows."""

    def shortened(split: Split) -> Split:
        present = np.bincount(of_row := split.of_row[rows]) > 0
        return replace(split, of_row=(present.cumsum() - 1)[of_row])

    return Splits(
        [*map(shortened, splits.known)], splits.are_given, [*map(shortened, splits.others)]
    )
