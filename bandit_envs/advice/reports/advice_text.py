"""The sentence with which advice opens."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bandit_envs.text import named, percent, signed

if TYPE_CHECKING:
    import pandas as pd

#: An expected loss below this part of the rate does not matter.
NEGLIGIBLE = 0.01


def winner_sentence(variants: "pd.DataFrame", winner: str, baseline: str, measure: str) -> str:
    """``variants`` is the advice's summary, and ``measure`` is such as "click rate"."""
    other = str(variants.rate.drop(winner).idxmax()) if winner == baseline else winner
    opening = f"{named([winner])}{', the baseline,' * (winner == baseline)} is the winner"
    lift, low, high = np.array(variants.loc[[other], ["lift", "lift_low", "lift_high"]])[0]
    if math.isnan(lift):
        return f"{opening}."
    size = f"{signed(abs(lift)).replace('+', '')} {'lower' if lift < 0 else 'higher'}"
    if winner == baseline:
        difference = f"the {measure} of the next best, {named([other])}, is {size}"
    else:
        difference = f"its {measure} is {size} than that of {named([baseline])}"
    return f"{opening}: {difference} (95% interval {signed(low)} to {signed(high)})."


def waiting_sentence(
    leader: str, probability: float, needed: int | None, last_rivals: Sequence[str]
) -> str:
    """``last_rivals`` are those that the leader has yet to beat, if it has beaten any."""
    so_far = f"having beaten all but {named(last_rivals)}, " if last_rivals else ""
    wait = (
        "its lead may be too small for any test to prove"
        if needed is None
        else f"a verdict should take about {needed:,} more impressions"
    )
    return (
        f"No winner yet: {named([leader])} leads, {so_far}with a chance of {percent(probability)} "
        f"to be best, and {wait}."
    )


def close_sentence(labels: Sequence[str]) -> str:
    each = "either" if len(labels) == 2 else "any of them"
    return (
        f"{named(labels)} are too close for the choice to matter: {each} is expected to earn "
        f"within {NEGLIGIBLE:.0%} of the best."
    )


def apart_clause(ones: Sequence[str], others: Sequence[str], strata: str) -> str:
    return (
        f"{named(ones)} never ran together with {named(others)} (they share no {strata}), so they "
        "cannot be compared"
    )


def tally_sentence(statuses: Mapping[str, int]) -> str:
    """From the number of tests with each status."""
    wording = {
        "winner": "with a winner",
        "too close": "too close to matter",
        "no winner yet": "with no winner yet",
        "cannot compare": "with variants that never ran together",
        "one variant": "with only one variant",
    }
    parts = [f"{statuses[key]:,} {words}" for key, words in wording.items() if key in statuses]
    tests = sum(statuses.values())
    return f"{tests:,} test{'s' * (tests != 1)}: {', '.join(parts)}."
