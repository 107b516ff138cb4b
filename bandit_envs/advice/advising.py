"""`advise`: from a file to the advice."""

import dataclasses
import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, overload

import numpy as np
from scipy import special

from bandit_envs.advice import planning, posteriors, verdict
from bandit_envs.advice.reports.advice_text import NEGLIGIBLE, apart_clause
from bandit_envs.advice.results import Advice, AdviceByTest, Status
from bandit_envs.data import Source, Totals, read_tests, read_totals
from bandit_envs.data.options import TOTALS_OPTIONS, ReadOptions
from bandit_envs.data.tables import cells, names
from bandit_envs.look.settings import option_lines
from bandit_envs.posterior.counts import Counts
from bandit_envs.posterior.rates import Posterior
from bandit_envs.problems.options import MAX_ARMS
from bandit_envs.text import named, unknown, with_notes


@overload
def advise(data: Source, *, by: None = None, **options: Any) -> Advice: ...
@overload
def advise(data: Source, *, by: str | Sequence[str], **options: Any) -> AdviceByTest: ...
def advise(
    data: Source,
    *,
    by: str | Sequence[str] | None = None,
    baseline: object = None,
    min_share: float | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    **options: Any,
) -> Advice | AdviceByTest:
    """Read totals or a log, and say whether a variant has won, by how much, and what to do next.

    Args:
        data: a file or a DataFrame, with totals for each variant or a row for each visitor.
        by: the column that names the tests, to advise on each of them.
        baseline: the variant to measure the lift from. By default it is the one named control or
            original, or else the first.
        min_share: the least share of the next traffic that a variant gets.
        alpha: with ``beta``, gives each variant an independent Beta prior. By default the prior
            pools the variants.
        beta: the second shape of that prior.
        **options: the `ReadOptions` for totals or a log, such as ``arm`` and ``within``.
    """
    options = ReadOptions.passed_to(advise, options, TOTALS_OPTIONS).given()
    prior = _prior(alpha, beta)
    if min_share is not None and not (isinstance(min_share, Real) and 0 <= float(min_share) <= 1):
        raise ValueError(f"min_share must be a fraction such as 0.05, not {min_share!r}.")
    others = {"by": by, "baseline": baseline, "min_share": min_share, "alpha": alpha, "beta": beta}
    given = {"data": data, **options, **others}
    settings = option_lines({name: value for name, value in given.items() if value is not None})
    if by is None:
        one = _advice(read_totals(data, amounts=True, **options), baseline, min_share, prior)
        return dataclasses.replace(one, settings=settings)
    tests, report = read_tests(data, by, **options)
    lacking = {test for test, totals in tests.items() if _place(totals, baseline) is None}
    if len(lacking) == len(tests):  # either none was given, or it is a mistake to report
        lacking = set()
    advice = AdviceByTest(
        (test, _advice(totals, None if test in lacking else baseline, min_share, prior))
        for test, totals in tests.items()
    )
    note = f"{len(lacking):,} without {baseline!r} use their default baseline"
    advice.report = with_notes(report, [note] if lacking else [])
    advice.settings = settings
    return advice


def _advice(
    totals: Totals, baseline: object, min_share: float | None, prior: tuple[float, float] | None
) -> Advice:
    _check(totals, min_share, prior)
    labels, shown = np.array(totals.labels, object), totals.impressions > 0
    posterior = Posterior.of(totals.rows, prior)
    counts, apart, draws = posterior.counts, posterior.apart(), posterior.draw()
    amounts = counts.as_amounts(draws) if totals.amount else draws
    figures = _figures(posterior, amounts)
    shares = planning.next_shares(figures.probability_best, min_share)

    base = _baseline(totals, baseline)
    lift = posteriors.lift(figures.rate, amounts, base)
    lift[:, (apart | apart[base]) & (labels != labels[base])] = np.nan

    # The posterior of a thin variant has a long tail, so its mean may be the highest by that alone.
    favourite = int(np.argmax(np.where(shown & ~apart, figures.median, -np.inf)))
    ratios = verdict.RATIOS**counts.sensitivity
    leader, stakes = _leader(posterior, favourite, ratios)
    unbeaten = np.delete(labels, leader)[~verdict.is_beaten(stakes)]
    never_met = shown & ~counts.met(leader)
    near_best = _near_best(figures, counts, leader)
    status: Status
    needed = None
    if len(labels) == 1:
        status = "one variant"
    elif not len(unbeaten):
        status, needed = "winner", 0
    elif never_met.any():
        status = "cannot compare"
    else:
        status = "too close" if len(near_best) > 1 else "no winner yet"
        if totals.clicks.any():
            future = shares * counts.worth
            needed = _rounded(
                planning.impressions_to_verdict(stakes, ratios, leader, draws, future)
            )

    notes, strata = [], totals.rows.strata.name
    if never_met.any():
        clause = apart_clause([labels[leader]], list(labels[never_met]), strata)
        notes.append(f"{clause} (within=[] sums the rows regardless)")
    if apart.any():
        notes.append(f"the chance of {named(list(labels[apart]))} to be best is only the prior's")
    rate, low, high = _own_rates_if_apart(figures, counts, apart)
    return Advice(
        winner=labels[leader] if status == "winner" else None,
        leader=labels[leader] if shown.any() else None,
        status=status,
        impressions_needed=needed,
        near_best=tuple(labels[near_best]),
        unbeaten=tuple(unbeaten),
        never_met=tuple(labels[never_met]),
        labels=totals.labels,
        impressions=totals.impressions,
        clicks=totals.clicks,
        rate=rate,
        low=low,
        high=high,
        probability_best=figures.probability_best,
        expected_loss=figures.expected_loss,
        lift=lift[0],
        lift_low=lift[1],
        lift_high=lift[2],
        next_share=shares,
        baseline=labels[base],
        amount=totals.amount,
        name=totals.name,
        report=with_notes(totals.report, notes),
        strata=strata,
        posterior=posterior,
    )


def _own_rates_if_apart(
    figures: posteriors.Figures, counts: Counts, apart: np.ndarray
) -> np.ndarray:
    """Each rate and its interval. A variant that cannot be compared still has a rate of its own."""
    rates = np.array([figures.rate, figures.low, figures.high])
    if apart.any():
        a = counts.clicks.sum(axis=0)[apart] + 0.5
        b = counts.impressions.sum(axis=0)[apart] + 1 - a
        own = a / (a + b), *special.betaincinv(a, b, posteriors.ENDS[:, None])
        rates[:, apart] = counts.as_amounts(np.array(own))
    return rates


def _leader(posterior: Posterior, favourite: int, ratios: np.ndarray) -> tuple[int, np.ndarray]:
    """The winner if there is one, or else the posterior's favourite; and the stakes on it.

    The verdict owes nothing to the prior, so it is tried on the highest observed rate.
    """
    highest = int(np.argmax(posterior.clicks / np.maximum(posterior.impressions, 1e-300)))
    stakes = verdict.log_stakes(*posterior.counts.against(highest), highest, ratios)
    if highest == favourite or verdict.is_beaten(stakes).all():
        return highest, stakes
    return favourite, verdict.log_stakes(*posterior.counts.against(favourite), favourite, ratios)


def _near_best(figures: posteriors.Figures, counts: Counts, leader: int) -> np.ndarray:
    """The variants whose expected loss is negligible, best first.

    At a rate of 98%, it is the 2% of misses against which a loss is measured.
    """
    rate = figures.rate[leader]
    size = min(abs(rate), rate - counts.lowest, counts.highest - rate)
    order = np.argsort(-figures.rate, kind="stable")
    return order[figures.expected_loss[order] < NEGLIGIBLE * size]


def _figures(posterior: Posterior, draws: np.ndarray) -> posteriors.Figures:
    clicks, impressions = posterior.clicks, posterior.impressions
    if posterior.prior is None:
        twins = np.unique([clicks, impressions], axis=1, return_inverse=True)[1].ravel()
        return posteriors.from_draws(draws, twins)
    alpha, beta = posterior.prior
    return posteriors.from_betas(alpha + clicks, beta + impressions - clicks)


def _prior(alpha: float | None, beta: float | None) -> tuple[float, float] | None:
    if alpha is None and beta is None:
        return None
    alpha, beta = (1 if value is None else value for value in (alpha, beta))
    if not (1 <= alpha < math.inf and 1 <= beta < math.inf):
        raise ValueError(f"alpha and beta must be finite and at least 1, not {alpha} and {beta}.")
    return float(alpha), float(beta)


def _check(totals: Totals, min_share: float | None, prior: tuple[float, float] | None) -> None:
    variants = len(totals.labels)
    if variants > MAX_ARMS:
        raise ValueError(f"{totals.name} has {variants:,} variants, and the limit is {MAX_ARMS:,}.")
    if min_share is not None and min_share * variants > 1 + 1e-9:
        raise ValueError(
            f"{totals.name} has {variants:,} variants, so min_share= can be at most "
            f"1/{variants}, not {min_share}."
        )
    if prior and totals.amount:
        raise ValueError(
            f"alpha and beta are a prior for click rates, and {totals.amount!r} holds amounts."
        )


def _baseline(totals: Totals, given: object) -> int:
    """The place of the variant given, or else of one such as ``Control (A)``, or else 0."""
    labels = totals.labels
    if given is None:
        usual = [place for place, label in enumerate(labels) if label in names.BASELINE]
        return min(usual, key=lambda place: len(labels[place]), default=0)
    if (place := _place(totals, given)) is None:
        raise ValueError(f"{totals.name}: {unknown('baseline', cells.text(given), labels)}")
    return place


def _place(totals: Totals, variant: object) -> int | None:
    """Where the variant of that name is, in any letter case if only one has it."""
    wanted, labels = cells.text(variant), totals.labels
    alike = [n for n, label in enumerate(labels) if label.casefold() == wanted.casefold()]
    return labels.index(wanted) if wanted in labels else alike[0] if len(alike) == 1 else None


def _rounded(impressions: float) -> int | None:
    """To two digits, which is all that a forecast has."""
    return int(float(f"{max(impressions, 1):.2g}") + 0.5) if impressions < 1e15 else None
