"""The advice on one test: who leads, whether it has won, and what to do next."""

from dataclasses import dataclass

import numpy as np

from bandit_envs.advice import one_look, planning, traffic, verdict
from bandit_envs.advice.estimates import Estimates
from bandit_envs.advice.names import baseline_of
from bandit_envs.advice.pairs import pairs_of
from bandit_envs.advice.reports.advice_text import apart_clause, measure_of
from bandit_envs.advice.results import Advice, Status
from bandit_envs.data import Totals
from bandit_envs.posterior.comparison import Comparison
from bandit_envs.posterior.rates import Posterior
from bandit_envs.problems.options import MAX_ARMS
from bandit_envs.text import with_notes


@dataclass(frozen=True)
class Rules:
    """The options of `advise` that are not about reading."""

    baseline: object
    split: traffic.Plan | None
    min_share: float | None
    prior: tuple[float, float] | None
    lower_is_better: bool
    finished: bool


def advice_on(totals: Totals, rules: Rules) -> Advice:
    _check(totals, rules)
    comparison = Comparison.of(totals)
    rows, labels = comparison.rows, np.array(totals.labels, object)
    impressions, earned = rows.sum_by_arm(rows.impressions), rows.sum_by_arm(rows.rewards)
    shown = impressions > 0
    posterior = Posterior.of(rows, comparison.strata, rules.prior)
    estimates = Estimates.of(posterior, rules.lower_is_better, rules.finished)
    figures = estimates.figures

    # The posterior of a thin variant has a long tail, so its mean may be the best by that alone.
    sign = -1 if rules.lower_is_better else 1
    ranks = np.where(posterior.impressions > 0, sign * figures.median, -np.inf)
    is_thin = estimates.are_thin()
    order = np.lexsort((-ranks, is_thin)).tolist()
    leader, unbeaten = _leader(posterior, order[0], shown, rules)
    rival = next((variant for variant in order if variant != leader), leader)
    baseline = baseline_of(rules.baseline, totals.labels, shown.tolist(), totals.name)
    never_met = shown & (~posterior.counts.met(leader) | posterior.apart())
    near_best = estimates.near_best(leader)
    lead = estimates.gap(totals.labels, leader, rival) if rival != leader else None
    planned = (
        traffic.planned_shares(rules.split, totals.labels, totals.name) if rules.split else None
    )

    status: Status
    if len(labels) == 1:
        status = "one variant"
    elif planned is not None and traffic.is_mismatch(comparison.assigned, planned):
        status = "broken split"
    elif never_met.any():
        status = "cannot compare"
    elif lead and not unbeaten.any():
        status = "winner"
    elif len(near_best) > 1 and lead and lead.low < 0 < lead.high:
        status = "too close"
    else:
        status = "no winner" if rules.finished else "no winner yet"

    needed, gap = None, lead
    shares = planning.next_shares(figures.probability_best, rules.min_share)
    shares = shares if planned is None else planned
    if status == "winner":
        needed, shares = 0, 1.0 * (labels == labels[leader])
        if leader == baseline:
            gap = estimates.gap(totals.labels, rival, leader) or lead
        else:
            gap = lead = estimates.gap(totals.labels, leader, baseline) or lead
    elif status in ("too close", "no winner yet") and earned.any() and not rules.finished:
        needed = planning.impressions_to_verdict(
            posterior.counts, estimates.draws, leader, shares, rules.lower_is_better
        )

    notes = comparison.notes
    if never_met.any():
        clause = apart_clause([labels[leader]], list(labels[never_met]), comparison.strata.name)
        notes = [*notes, f"{clause} (within=[] sums the rows regardless)"]
    is_off = rows.propensities is None and traffic.is_nearly_even_but_off(
        comparison.assigned, totals.labels
    )
    (rate, low, high), (lift, lift_low, lift_high) = estimates.rates(), estimates.lifts(baseline)
    return Advice(
        winner=labels[leader] if status == "winner" else None,
        leader=labels[leader] if shown.any() else None,
        status=status,
        impressions_needed=needed,
        near_best=tuple(labels[near_best]),
        unbeaten=tuple(labels[unbeaten]),
        hardly_shown=tuple(labels[is_thin & unbeaten]),
        never_met=tuple(labels[never_met]),
        labels=totals.labels,
        impressions=impressions.astype(np.int64),
        clicks=earned if totals.amount else earned.round().astype(np.int64),
        observed_rate=earned / np.where(shown, impressions, np.nan),
        rate=rate,
        low=low,
        high=high,
        probability_best=figures.probability_best,
        expected_loss=figures.expected_loss,
        lift=lift,
        lift_low=lift_low,
        lift_high=lift_high,
        next_share=shares,
        baseline=labels[baseline],
        gap=gap,
        lead=lead,
        measure=measure_of(totals.figures.outcome, bool(totals.amount), comparison.unit),
        unit=comparison.unit,
        lower_is_better=rules.lower_is_better,
        finished=rules.finished,
        assigned=comparison.assigned,
        has_odd_split=is_off and planned is None,
        amount=totals.amount,
        name=totals.name,
        report=with_notes(totals.report, notes),
        cautions=(*totals.table.notes, *comparison.strata.notes),
        strata=comparison.strata.name,
        posterior=posterior,
    )


def _leader(
    posterior: Posterior, favourite: int, shown: np.ndarray, rules: Rules
) -> tuple[int, np.ndarray]:
    """The winner if there is one, or else the posterior's favourite; and whom it has yet to beat.

    The verdict owes nothing to the prior, so it is tried on the best observed rate.
    """

    def unbeaten_by(leader: int) -> np.ndarray:
        pairs = pairs_of(posterior.counts, leader, rules.lower_is_better, rules.finished)
        if rules.finished:  # a variant that was never shown took no part
            is_beaten = one_look.is_beaten(pairs, max(shown.sum(), 1)) | ~np.delete(shown, leader)
        else:
            is_beaten = verdict.is_beaten(verdict.log_stakes(pairs, posterior.counts.sensitivity))
        return np.insert(~is_beaten, leader, False)

    observed = posterior.clicks / posterior.impressions.clip(1e-300)
    observed = -observed if rules.lower_is_better else observed
    best = int(np.argmax(np.where(posterior.impressions > 0, observed, -np.inf)))
    unbeaten = unbeaten_by(best)
    if best == favourite or not unbeaten.any():
        return best, unbeaten
    return favourite, unbeaten_by(favourite)


def _check(totals: Totals, rules: Rules) -> None:
    variants = len(totals.labels)
    if variants > MAX_ARMS:
        raise ValueError(f"{totals.name} has {variants:,} variants, and the limit is {MAX_ARMS:,}.")
    if rules.min_share is not None and rules.min_share * variants > 1 + 1e-9:
        raise ValueError(
            f"{totals.name} has {variants:,} variants, so min_share= can be at most "
            f"1/{variants}, not {rules.min_share}."
        )
    if rules.prior and totals.amount:
        raise ValueError(
            f"alpha and beta are a prior for click rates, and {totals.amount!r} holds amounts."
        )
