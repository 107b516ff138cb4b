"""Whether a log's propensities fit the arms that it shows.

If they are true, the weights 1 / propensity of an arm's rows add up to about the number of rows in
which that arm could have been chosen.
"""

import numpy as np

from bandit_envs.data import Grouped, Rows
from bandit_envs.data.asking import Choice
from bandit_envs.data.columns import by_name, name_of
from bandit_envs.data.grouping.selection import conditions
from bandit_envs.posterior.splits import Split, Splits
from bandit_envs.posterior.strata import Strata, shares_differ

#: A sum that is this many standard deviations from its mean is not there by chance.
_FAR = 4.5
_MOST_PARTS = 400


def require_fit(log: Grouped, rows: Rows, splits: Splits) -> None:
    """Raise an error if some arm was shown more or less often than its propensities allow."""
    assert rows.propensities is not None
    (sums,), (margins,) = _weight_sums(rows, Strata.single(rows))
    name = name_of(log.table, log.figures.columns[1])
    is_too_high = sums - margins > len(rows.arms)
    # If the rows of an arm were deleted, all the other sums are too high, and equal.
    are_equal = (sums - margins).max() <= (sums + margins).min()
    if rows.num_arms == 2 and not (is_too_high.all() and are_equal) and _is_of_one_arm(rows):
        raise log.table.ask(
            f"{name!r} does not fit the log as its propensities. It seems to hold the chance of "
            "one variant, whichever was shown. On the other variant's rows, write 1 minus that "
            "chance. Or compare the rows that have the same chance",
            [{"propensity": False, "within": name}],
        )
    # Of two arms, each could be chosen in all the rows in which the other was not nearly certain.
    open_to_both = np.count_nonzero(rows.propensities < 0.95)
    is_too_low = (sums + margins + _unseen(rows) < open_to_both) & (len(sums) == 2)
    if not (is_too_high | is_too_low).any():
        return _require_fit_in_each_part(log, rows, splits)
    may_lack_an_arm = bool(are_equal and is_too_high.any())
    if may_lack_an_arm and (log.options.propensity or _picks_arms(log)):
        return None
    arm = int(np.argmax(is_too_high | is_too_low))
    text = (
        f"{name!r} does not fit the log as its propensities. By them, the rows of "
        f"{log.labels[arm]!r} would come from {sums[arm]:,.0f} rows in all, and there are "
        f"{len(rows.arms):,}. Each row must hold the probability with which its own variant was "
        "chosen. If the column had no part in that choice, pass propensity=False"
    )
    offers = [_ignoring(log, rows, splits)]
    if may_lack_an_arm:
        text += ". If you deleted the rows of a variant, name the column with propensity="
        offers.append({"propensity": name})
    raise log.table.ask(text, offers)


def _picks_arms(log: Grouped) -> bool:
    """Whether ``where=`` is about the variants, and so may have left one out."""
    picked_by = (each.column for each in conditions(log.options.where) if each.column)
    return any(by_name(log.table, name, "where") in log.arms.columns for name in picked_by)


def _require_fit_in_each_part(log: Grouped, rows: Rows, splits: Splits) -> None:
    name = name_of(log.table, log.figures.columns[1])
    doubtful = [] if log.options.propensity else _may_have_steered(rows, splits)
    for split in (each for each in splits.known + doubtful if each.of_row.max() < _MOST_PARTS):
        sums, margins = _weight_sums(rows, Strata(split.of_row))
        if (sums - margins > np.bincount(split.of_row)[:, None]).any():
            text = (
                f"{name!r} does not fit the log as its propensities: within some {split.name}, a "
                "variant was shown far more often than they allow. To compare within periods and "
                "segments instead, pass propensity=False"
            )
            choices = [_ignoring(log, rows, splits)]
            if any(split is each for each in doubtful):
                text += f". If {split.name} is an effect of the variant, pass propensity="
                choices.append({"propensity": name})
            raise log.table.ask(text, choices)


def _may_have_steered(rows: Rows, splits: Splits) -> list[Split]:
    """The other columns with which the arms' shares differ, but for those that describe an arm."""
    return [
        split
        for split in splits.others
        if shares_differ(rows.arms, split.of_row)
        and Strata(split.of_row).sum_by_cell(rows, None).all()
    ]


def _ignoring(log: Grouped, rows: Rows, splits: Splits) -> Choice:
    """The options that ignore the propensities, and compare within what steered the traffic."""
    others = _may_have_steered(rows, splits)
    within = dict.fromkeys(name_of(log.table, each.column) for each in splits.known + others)
    return {"propensity": False, **({"within": list(within)} if others else {})}


def require_overlap(log: Grouped, rows: Rows, strata: Strata) -> None:
    """Raise an error if some arm could not be chosen for many rows of the strata where it ran."""
    if (absent := absent_arms(rows, strata)).any():
        raise log.table.error(
            f"{log.table.headings(log.figures.columns[1:])} does not fit the log as its "
            f"propensities, or {log.labels[absent.argmax()]!r} could hardly be shown to many of "
            "the visitors. If it was added late, or was only for some of them, name the column "
            "that says when or for whom with within=. If the column had no part in choosing the "
            "variants, delete it"
        )


def absent_arms(rows: Rows, strata: Strata) -> np.ndarray:
    """Mark the arms that could not be chosen for a good part of the strata in which they ran."""
    assert rows.propensities is not None
    shown, ((sums,), (margins,)) = (
        strata.sum_by_cell(rows, None),
        _weight_sums(rows, Strata.single(rows)),
    )
    return sums + margins + _unseen(rows) < 0.9 * (shown.sum(axis=1) @ (shown > 0))


def _unseen(rows: Rows) -> float:
    """The weight that a sum may lack, because an arm's heaviest rows have not turned up."""
    assert rows.propensities is not None
    return float(3 / rows.propensities.min())


def _weight_sums(rows: Rows, strata: Strata) -> tuple[np.ndarray, np.ndarray]:
    """The weights' sums, as [strata, arms], and how far chance and rounding may move them."""
    assert rows.propensities is not None
    weights = 1 / rows.propensities
    sums, squares = (strata.sum_by_cell(rows, each) for each in (weights, weights**2))
    rounding = np.minimum(0.005 * squares, 0.1 * sums)  # as from propensities with two decimals
    return sums, _FAR * np.sqrt(squares * _repeats(rows)) + rounding


def _is_of_one_arm(rows: Rows) -> bool:
    """Whether, of two arms, the column foretells the same one on every row.

    A chance is *calibrated* if what it foretells happens that often. This is true if the column
    is calibrated when it is read in that way, and is not when it is read as propensities.
    """
    assert rows.propensities is not None
    column, is_second = rows.propensities, rows.arms == 1

    def is_calibrated(chances: np.ndarray) -> bool:
        spread = chances - chances.mean()
        terms = (is_second - chances) * spread
        margin = _FAR * np.sqrt(terms @ terms * _repeats(rows)) + 0.005 * abs(spread).sum()
        return bool(abs(terms.sum()) <= margin + 1e-9)

    if is_calibrated(np.where(is_second, column, 1 - column)):
        return False
    return np.ptp(column) > 0 and (is_calibrated(column) or is_calibrated(1 - column))


def _repeats(rows: Rows) -> float:
    """At most how many times the variance grows because one visitor's rows share their arm."""
    if rows.visitors is None:
        return 1.0
    pairs = np.unique(rows.visitors * rows.num_arms + rows.arms, return_counts=True)[1]
    return float(pairs @ pairs / pairs.sum())
