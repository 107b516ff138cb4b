"""Advice as tables of text."""

import math
from typing import Any

import numpy as np

from bandit_envs.look.text_table import TextTable
from bandit_envs.text import percent, rate_format, signed, span


def variants_table(advice: Any) -> TextTable:
    """A row for each variant of an `Advice`, with the leader first."""
    known = [rate for rate in (*advice.rate, 0) if not math.isnan(rate)]
    number, unit = rate_format(known, are_clicks=not advice.amount)
    rows = []
    chances = np.nan_to_num(advice.probability_best, nan=-1)
    for n in sorted(
        range(len(chances)), key=lambda n: (advice.labels[n] != advice.leader, -chances[n])
    ):
        is_baseline = advice.labels[n] == advice.baseline
        has_lift = not (is_baseline or math.isnan(advice.lift[n]))
        lifts = f"{signed(advice.lift_low[n])} to {signed(advice.lift_high[n])}"
        earned = f"{advice.clicks[n]:,.2f}" if advice.amount else f"{advice.clicks[n]:,}"
        observed, loss = advice.observed_rate[n], advice.expected_loss[n] * (10 if unit else 1)
        estimate = number(advice.rate[n]) + unit, span(advice.low[n], advice.high[n], number, unit)
        rows.append(
            [
                advice.labels[n],
                f"{advice.impressions[n]:,}",
                "-" if math.isnan(observed) else [number(observed) + unit, earned],
                "-" if math.isnan(advice.rate[n]) else estimate,
                ["baseline" if is_baseline else signed(advice.lift[n]), lifts * has_lift],
                percent(advice.probability_best[n]),
                "-" if math.isnan(loss) else number(loss),
                percent(advice.next_share[n])
                if 0 < advice.next_share[n] < 1
                else f"{advice.next_share[n]:.0%}",
            ]
        )
    total = "sum" if advice.amount else "count"
    best = "lowest" if advice.lower_is_better else "highest"
    per = f"per {advice.unit}" if advice.amount else f"per 1,000 {advice.unit}s"
    notes = [
        f"observed: the {advice.measure} in the file, above the {total}",
        f"estimate: its true {advice.measure} when run beside the others, above its 95% interval",
        "lift: the change from the baseline as a part of it, above its 95% interval",
        f"best: the probability of having the {best} {advice.measure}",
        f"lost: how much worse than the best it is expected to do, {per}",
        "next: the share of traffic to give it next",
    ]
    shown = "shown" if advice.unit == "impression" else "visitors"
    headers = ["variant", shown, "observed", "estimate", "lift", "best", "lost", "next"]
    return TextTable(headers, rows, notes)


def tests_table(tests: Any) -> TextTable:
    """A row for each test of an `AdviceByTest`."""
    rows = []
    for name, advice in zip(tests.names, tests.values(), strict=True):
        best = advice.probability_best[advice.labels.index(advice.leader or advice.baseline)]
        needed = f"{advice.impressions_needed:,}" if advice.impressions_needed else "-"
        rows.append([str(name), advice.leader or "-", advice.status, percent(best), needed])
    notes = [
        "best: the probability that the leader is the best",
        "to go: about how many more impressions or visitors a verdict should take",
    ]
    return TextTable(["test", "leader", "verdict", "best", "to go"], rows, notes, names=3)
