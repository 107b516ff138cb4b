"""Advice as tables of text."""

import math
from typing import Any

from bandit_envs.look.text_table import TextTable
from bandit_envs.text import percent, rate_format, signed, span


def variants_table(advice: Any) -> TextTable:
    """A row for each variant of an `Advice`, with the leader first."""
    number, unit = rate_format(advice.rate, are_clicks=not advice.amount)
    rows = []
    apart = advice.posterior.apart()
    for n in sorted(
        range(len(advice.labels)),
        key=lambda n: (apart[n], advice.labels[n] != advice.leader, -advice.probability_best[n]),
    ):
        is_baseline = advice.labels[n] == advice.baseline
        has_lift = not (is_baseline or math.isnan(advice.lift[n]))
        lifts = f"{signed(advice.lift_low[n])} to {signed(advice.lift_high[n])}"
        rows.append(
            [
                advice.labels[n],
                f"{advice.impressions[n]:,}",
                [
                    number(advice.rate[n]) + unit,
                    span(advice.low[n], advice.high[n], number, unit),
                ],
                ["baseline" if is_baseline else signed(advice.lift[n]), lifts * has_lift],
                "-" if apart.any() else percent(advice.probability_best[n]),
                "-" if apart.any() else number(advice.expected_loss[n] * (10 if unit else 1)),
                percent(advice.next_share[n]),
            ]
        )
    rate = "mean" if advice.amount else "rate"
    lost = "amount per impression" if advice.amount else "clicks per 1,000 impressions"
    notes = [
        f"Under each {rate} and lift is its 95% interval.",
        f"best: the probability of having the highest {rate}",
        f"lost: the {lost} expected to be lost by choosing it now",
        "next: the share of traffic to give it next",
    ]
    return TextTable(["variant", "shown", rate, "lift", "best", "lost", "next"], rows, notes)


def tests_table(tests: Any) -> TextTable:
    """A row for each test of an `AdviceByTest`."""
    rows = []
    for name, advice in zip(tests.names, tests.values(), strict=True):
        best = advice.probability_best[advice.labels.index(advice.leader or advice.baseline)]
        needed = f"{advice.impressions_needed:,}" if advice.impressions_needed else "-"
        rows.append([str(name), advice.leader or "-", advice.status, percent(best), needed])
    notes = [
        "best: the probability that the leader has the highest rate",
        "to go: about how many more impressions a verdict should take",
    ]
    return TextTable(["test", "leader", "verdict", "best", "to go"], rows, notes, names=3)
