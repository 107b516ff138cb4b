"""Advice as tables of text."""

import math
from typing import Any

import numpy as np

from bandit_envs.advice.reports.advice_text import next_step
from bandit_envs.look.text_table import TextTable
from bandit_envs.text import percent, rate_format, signed, span

_OVER_RIVAL = ("lift_over_rival", "lift_over_rival_low", "lift_over_rival_high")
_LIFT = "as a share of that (from 4% to 5% is +25%), with its 95% interval"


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
        share = advice.next_share[n]
        rows.append(
            [
                advice.labels[n],
                percent(advice.probability_best[n]),
                ["baseline" if is_baseline else signed(advice.lift[n]), lifts * has_lift],
                percent(share) if 0 < share < 1 else f"{share:.0%}",
                "-" if math.isnan(advice.rate[n]) else estimate,
                "-" if math.isnan(observed) else [number(observed) + unit, earned],
                f"{advice.impressions[n]:,}",
                "-" if math.isnan(loss) else number(loss),
            ]
        )
    total = "sum" if advice.amount else "count"
    best = "lowest" if advice.lower_is_better else "highest"
    per = f"per {advice.unit}" if advice.amount else f"per 1,000 {advice.unit}s"
    notes = [
        f"best: the probability of having the {best} {advice.measure}",
        f"lift: how far its {advice.measure} lies above the baseline's, {_LIFT}",
        "next: the share of traffic to give it next",
        f"estimate: its true {advice.measure} when run beside the others, above its 95% interval",
        f"observed: the {advice.measure} in the file, above the {total}",
        f"lost: how much worse than the best it is expected to do, {per}",
    ]
    shown = "shown" if advice.unit == "impression" else "visitors"
    headers = ["variant", "best", "lift", "next", "estimate", "observed", shown, "lost"]
    return TextTable(headers, rows, notes)


def tests_table(tests: Any) -> TextTable:
    """The rows of an `AdviceByTest`'s ``verdicts``."""
    rows = []
    for name, advice in zip(tests.names, tests.values(), strict=True):
        row = verdict_row(advice)
        size, low, high = (signed(row[column]) for column in _OVER_RIVAL)
        lift = size if size == "-" else [size, f"{low} to {high}"]
        names = [row["leader"] or "-", row["rival"] or "-", f"{row['status']}: {row['next_step']}"]
        rows.append([str(name), *names, lift, percent(row["leader_probability_best"])])
    measure = next(iter(tests.values())).measure
    notes = [
        "rival: the baseline if another variant has won, and otherwise the next best",
        f"lift over rival: how far the leader's {measure} lies above the rival's, {_LIFT}",
        "best: the probability that the leader is the best",
    ]
    headers = ["test", "leader", "rival", "verdict and next step", "lift over rival", "best"]
    return TextTable(headers, rows, notes, names=4)


def verdict_row(advice: Any) -> dict[str, Any]:
    """One test among several, for every table of them."""
    lead = advice.lead
    has_lift = lead and lead.is_lift and advice.status != "broken split"
    lifts = [lead.size, lead.low, lead.high] if has_lift else [math.nan] * 3
    leader = advice.labels.index(advice.leader or advice.baseline)
    return {
        "status": advice.status,
        "winner": advice.winner,
        "leader": advice.leader,
        "impressions": advice.impressions.sum(),
        "impressions_needed": advice.impressions_needed,
        "rival": lead and lead.other,
        **dict(zip(_OVER_RIVAL, lifts, strict=True)),
        "leader_probability_best": advice.probability_best[leader],
        "next_step": next_step(advice),
    }
