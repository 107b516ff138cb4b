"""A scorecard's rows, in words and as a table. The terminal and the page both show these."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from bandit_envs.look.text_table import TextTable
from bandit_envs.text import named


class Row(NamedTuple):
    """One agent in one condition. `Scorecard.summary` explains the fields."""

    condition: str
    agent: str
    regret: float = math.nan
    regret_low: float = math.nan
    regret_high: float = math.nan
    ratio: float = math.nan
    vs_standard: str = ""
    standard: str = ""
    standard_regret: float = math.nan
    our_best: str = ""
    our_best_regret: float = math.nan
    runs: int = 0
    reason: str = ""


def grouped(rows: Sequence[Row], field: str) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(getattr(row, field), []).append(row)
    return groups


def verdict(rows: Sequence[Row]) -> str:
    return " ".join(_verdict_on(name, own) for name, own in grouped(rows, "agent").items())


def _verdict_on(name: str, rows: Sequence[Row]) -> str:
    ran = [row for row in rows if not row.reason]
    if not ran:
        return f"{named([name])} could not run in any condition."
    better, worse = ([row for row in ran if row.vs_standard == x] for x in ("better", "worse"))
    text = (
        f"{named([name])} beats the standard agent in {len(better)} of {len(ran)} conditions, "
        f"and loses in {len(worse)}."
    )
    if worse:
        weakest = max(worse, key=lambda row: row.ratio)
        text += (
            f" It is weakest in {named([weakest.condition])}, with {weakest.ratio:,.1f} times the "
            f"regret of {weakest.standard}."
        )
    if len(ran) < len(rows):
        text += f" It could not run in {named([row.condition for row in rows if row.reason])}."
    return text


def scorecard_text(rows: Sequence[Row]) -> TextTable:
    lines = []
    for condition, (first, *others) in grouped(rows, "condition").items():
        standard = [_number(first.standard_regret), first.standard]
        ours = [_number(first.our_best_regret), first.our_best]
        lines.append([condition, *map(_cell, (first, *others)), standard, ours])
    notes = [
        "Lower is better. Under an agent's regret is its 95% interval. “Better” and “worse” are "
        "against the standard agent, by a t-test at 5%."
    ]
    for reason, failed in grouped(rows, "reason").items():
        if reason:
            conditions = ", ".join(row.condition for row in failed)
            notes.append(f"Could not run in {conditions}: {reason}")
    return TextTable(["condition", *grouped(rows, "agent"), "standard", "our best"], lines, notes)


def _cell(row: Row) -> str | list[str]:
    if row.reason:
        return "could not run"
    verdict = "" if row.vs_standard == "too close" else f" ({row.vs_standard})"
    return [
        _number(row.regret) + verdict,
        f"{_number(row.regret_low)} to {_number(row.regret_high)}",
    ]


def _number(regret: float) -> str:
    return f"{regret:,.0f}" if abs(regret) >= 100 else f"{regret:.1f}"
