"""The sentences with which advice opens."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bandit_envs.advice.estimates import NEGLIGIBLE, Gap
from bandit_envs.data.tables import names
from bandit_envs.text import named, one_line, percent, rate_format, signed

_IF_FINISHED = (
    "If the test has run to its planned end, pass finished=True (--finished in the command)."
)


def measure_of(outcome: str, is_amount: bool, unit: str) -> str:
    """Name what is compared, such as ``click rate`` or ``mean revenue per visitor``."""
    if is_amount:
        name = one_line(outcome)
        return f"total {name} per visitor" if unit == "visitor" else f"mean {name}"
    if outcome in names.CLICKS | names.CTR | names.REWARD:
        return "click rate"
    return (
        one_line(outcome) if "rate" in names.words(outcome).split() else f"{named([outcome])} rate"
    )


def sentences(advice: Any) -> list[str]:
    """What an `Advice` found, which direction it took as better, and what to do."""
    found, to_do = _finding(advice)
    if advice.has_odd_split:
        to_do.insert(
            0,
            f"The split is nearly even, but too far off for chance ({_counts(advice)}). If it was "
            "meant to be even, find out why before you trust this test.",
        )
    return [*found, _direction(advice.measure, advice.lower_is_better), *to_do]


def _finding(advice: Any) -> tuple[list[str], list[str]]:
    no_winner = "No winner" if advice.finished else "No winner yet"
    if advice.status == "one variant":
        return [f"No winner: {named(advice.labels)} is the only variant."], []
    if advice.leader is None:
        return [f"{no_winner}: no variant has any impressions."], []
    if advice.status == "broken split":
        planned = " to ".join(f"{100 * share:.3g}%" for share in advice.next_share[:6])
        return [
            f"No winner: the split ({_counts(advice)}) is too far from the planned {planned} for "
            "chance, so the variants' visitors may not be alike."
        ], ["Find out why, mend it, and run the test again."]
    if advice.status == "cannot compare":
        clause = apart_clause([advice.leader], advice.never_met, advice.strata)
        return [f"{no_winner}: {clause} until you show them side by side."], []
    leader, gap = named([advice.leader]), advice.gap and _gap_clause(advice, advice.gap)
    if advice.winner is not None:
        role = ", the baseline," if advice.winner == advice.baseline else ""
        stop = "Show" if advice.finished else "Stop the test, and show"
        return [f"{leader}{role} is the winner: {gap}."], [f"{stop} {leader} to everyone."]
    if not advice.clicks.any():
        return [f"{no_winner}: no variant has any {one_line(advice.amount or 'clicks')}."], []

    if advice.gap is None or advice.gap.other in advice.hardly_shown:
        return [f"{no_winner}: only {leader} has been shown enough to tell anything."], []
    if advice.status == "too close":
        each = "either" if len(advice.near_best) == 2 else "any of them"
        opening = (
            f"{named(advice.near_best)} are too close for the choice to matter: {each} is expected "
            f"to come within {NEGLIGIBLE:.0%} of the best."
        )
    elif advice.finished:
        rivals = named(advice.unbeaten)
        opening = f"No winner: {leader} leads, but chance could explain its lead over {rivals}"
        opening += (
            f", in a test of {len(advice.labels)} variants." if len(advice.labels) > 2 else "."
        )
    else:
        opening = f"No winner yet: {leader} leads, {_prospects(advice)}."
    found = [opening, f"{gap[0].upper()}{gap[1:]}."]
    if advice.hardly_shown:
        found.append(f"{named(advice.hardly_shown)} must be shown more before any variant can win.")
    if advice.finished:
        return found, [f"If you must choose, take {leader}."]
    choose = f"Take {leader}, or go on if you need a verdict."
    return found, [choose, _IF_FINISHED] if advice.status == "too close" else [_IF_FINISHED]


def next_step(advice: Any) -> str:
    """What to do, in a few words for a table."""
    if advice.has_odd_split:
        return f"find out why the split is uneven ({_counts(advice)})"
    if advice.status == "no winner yet" and advice.impressions_needed:
        return f"go on for about {advice.impressions_needed:,} {advice.unit}s"
    return {
        "winner": "show the leader to everyone",
        "too close": "take the leader" if advice.finished else "take the leader, or go on",
        "no winner yet": "go on; a verdict may be far off",
        "no winner": "if you must choose, take the leader",
        "broken split": "mend the split, and test again",
        "cannot compare": "show the variants side by side",
        "one variant": "add another variant",
    }[advice.status]


def _prospects(advice: Any) -> str:
    chance = advice.probability_best[advice.labels.index(advice.leader)]
    has_beaten_some = len(advice.unbeaten) < len(advice.labels) - 1
    so_far = f"having beaten all but {named(advice.unbeaten)}, " if has_beaten_some else ""
    wait = (
        "its lead may be too small for any test to prove"
        if advice.impressions_needed is None
        else f"a verdict should take about {advice.impressions_needed:,} more {advice.unit}s"
    )
    return f"{so_far}with a chance of {percent(chance)} to be best, and {wait}"


def _gap_clause(advice: Any, gap: Gap) -> str:
    """Such as: its click rate is 16% higher than that of "A" (95% interval +5.9% to +26%)."""
    if gap.is_lift:
        size, low, high = signed(abs(gap.size)).replace("+", ""), signed(gap.low), signed(gap.high)
    else:
        number, unit = rate_format([gap.low, gap.high], are_clicks=not advice.amount)
        size, low, high = map(number, (abs(gap.size), gap.low, gap.high))
        if unit:
            size += " percentage points"
    how_far = f"{size} {'lower' if gap.size < 0 else 'higher'}"
    if gap.variant != advice.leader:
        clause = f"the {advice.measure} of the next best, {named([gap.variant])}, is {how_far}"
    else:
        is_unnamed = advice.status == "too close"
        whose = (
            f"the {advice.measure} of {named([gap.variant])}"
            if is_unnamed
            else f"its {advice.measure}"
        )
        clause = f"{whose} is {how_far} than that of {named([gap.other])}"
    return f"{clause} (95% interval {low} to {high})"


def _counts(advice: Any) -> str:
    counts = np.asarray(advice.assigned, np.int64)
    shown = " against ".join(f"{count:,}" for count in counts[:6])
    return f"{shown} and so on" if len(counts) > 6 else shown


def apart_clause(ones: Sequence[str], others: Sequence[str], strata: str) -> str:
    return (
        f"{named(ones)} never ran together with {named(others)}, or too little (within the same "
        f"{strata}), so they cannot be compared"
    )


def tally_sentence(statuses: Mapping[Any, int], measure: str, lower_is_better: bool) -> str:
    """From the number of tests with each status."""
    wording = {
        "winner": "with a winner",
        "too close": "too close to matter",
        "no winner yet": "with no winner yet",
        "no winner": "with no winner",
        "broken split": "with a broken split",
        "cannot compare": "with variants that never ran together",
        "one variant": "with only one variant",
    }
    parts = [f"{statuses[key]:,} {words}" for key, words in wording.items() if key in statuses]
    tests = sum(statuses.values())
    tally = f"{tests:,} {'test' if tests == 1 else 'tests'}: {', '.join(parts)}."
    return f"{tally} {_direction(measure, lower_is_better)}"


def _direction(measure: str, lower_is_better: bool) -> str:
    return f"A {'lower' if lower_is_better else 'higher'} {measure} counts as better."
