"""Whether the traffic was split as planned. If not, something besides chance chose who saw what."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Literal, TypeAlias

import numpy as np
from scipy import special

from bandit_envs.advice.names import place_of
from bandit_envs.data.tables import names
from bandit_envs.text import named, unknown

Plan: TypeAlias = Literal["even"] | Mapping[object, float]

#: A sound split is taken for a broken one with this probability, at each look.
_FALSE_ALARM = 0.001
#: A split with no share further than this from an even one, in proportion, is nearly even.
_NEARLY_EVEN = 0.15


def check_plan(split: object) -> None:
    if split is None or split == "even":
        return
    shares = list(split.values()) if isinstance(split, Mapping) else []
    if not (all(isinstance(s, Real) and 0 <= float(s) < math.inf for s in shares) and any(shares)):
        raise ValueError(
            f'split= must be "even", or each variant\'s share, as in {{"A": 0.9, "B": 0.1}}, '
            f"not {split!r}."
        )
    if not any(math.isclose(sum(shares), whole, rel_tol=0.02) for whole in (1, 100)):
        raise ValueError(f"The shares in split= must add up to 1, not {sum(shares):g}.")


def planned_shares(split: Plan, labels: Sequence[str], source: str) -> np.ndarray:
    if isinstance(split, str):
        return np.full(len(labels), 1 / len(labels))
    shares = np.full(len(labels), np.nan)
    for variant, share in split.items():
        if (place := place_of(variant, labels)) is None:
            raise ValueError(f"{source}: {unknown('variant in split=', str(variant), labels)}")
        shares[place] = share
    if lacking := [label for label, share in zip(labels, shares, strict=True) if np.isnan(share)]:
        raise ValueError(f"{source}: split= gives no share for {named(lacking)}.")
    return shares / shares.sum()


def is_mismatch(assigned: np.ndarray, shares: np.ndarray) -> bool:
    """Pearson's chi-squared test of the counts against the shares."""
    expected, is_planned = assigned.sum() * shares, shares > 0
    if assigned[~is_planned].any():
        return True
    if is_planned.sum() < 2 or not assigned.any():
        return False
    chi_squared = ((assigned - expected)[is_planned] ** 2 / expected[is_planned]).sum()
    return bool(special.chdtrc(is_planned.sum() - 1, chi_squared) < _FALSE_ALARM)


def is_nearly_even_but_off(assigned: np.ndarray, labels: Sequence[str]) -> bool:
    """Whether the variants that were shown got almost the same, but too far apart for chance."""
    is_holdout = np.array([len(labels) > 2 and label in names.HOLDOUT for label in labels])
    counts = assigned[(assigned > 0) & ~(is_holdout & (assigned < assigned.max() / 2))]
    if len(counts) < 2 or abs(counts / counts.mean() - 1).max() > _NEARLY_EVEN:
        return False
    return is_mismatch(counts, np.full(len(counts), 1 / len(counts)))
