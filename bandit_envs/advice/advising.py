"""`advise`: from a file to the advice."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Sequence
from numbers import Real
from typing import Any, overload

from bandit_envs.advice import traffic
from bandit_envs.advice.deciding import Rules, advice_on
from bandit_envs.advice.names import place_of
from bandit_envs.advice.results import Advice, AdviceByTest
from bandit_envs.data import Question, Source, read_tests, read_totals
from bandit_envs.data.asking import as_call
from bandit_envs.data.options import TOTALS_OPTIONS, ReadOptions
from bandit_envs.look.settings import option_lines
from bandit_envs.problems.options import flag
from bandit_envs.text import named, one_line, with_notes

_MOST_CAUTIONS = 8


@overload
def advise(data: Source, *, by: None = None, **options: Any) -> Advice: ...
@overload
def advise(data: Source, *, by: str | Sequence[str], **options: Any) -> AdviceByTest: ...
def advise(
    data: Source,
    *,
    by: str | Sequence[str] | None = None,
    baseline: object = None,
    lower_is_better: bool = False,
    finished: bool = False,
    split: traffic.Plan | None = None,
    min_share: float | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    **options: Any,
) -> Advice | AdviceByTest:
    """Read totals or a log, and say whether a variant has won, by how much, and what to do next.

    Args:
        data: a file or a DataFrame, with totals for each variant or a row for each visitor.
        by: the column that names the tests, to advise on each of them.
        baseline: the variant to measure the lift from. By default it is the one named control,
            original, holdout or none, or else the first.
        lower_is_better: True for a measure such as churn, cost or time.
        finished: True if the test has run to an end that was planned in advance, and this is your
            one look at it. The verdict then needs less evidence.
        split: how the traffic was meant to be split: ``"even"``, or ``{"A": 0.9, "B": 0.1}``. If
            the counts do not fit that, no winner is named.
        min_share: the least share of the next traffic that a variant gets, until one has won.
        alpha: with ``beta``, gives each variant an independent Beta prior. By default the prior
            pools the variants.
        beta: the second shape of that prior.
        **options: the `ReadOptions` for totals or a log, such as ``arm`` and ``visitor``.
    """
    options = ReadOptions.passed_to(advise, options, TOTALS_OPTIONS).given()
    if min_share is not None and not (isinstance(min_share, Real) and 0 <= float(min_share) <= 1):
        raise ValueError(f"min_share must be a fraction such as 0.05, not {min_share!r}.")
    if min_share is not None and split is not None:
        raise ValueError("split= fixes the shares of the traffic, so leave out min_share=.")
    traffic.check_plan(split)
    switches = {"lower_is_better": lower_is_better, "finished": finished}
    switches = {name: flag(name, value) for name, value in switches.items()}
    rules = Rules(baseline, split, min_share, _prior(alpha, beta), **switches)
    others = {"by": by, "baseline": baseline, "split": split, "min_share": min_share}
    others |= {"alpha": alpha, "beta": beta} | {name: on or None for name, on in switches.items()}
    given = options | {name: value for name, value in others.items() if value is not None}
    settings = option_lines({"data": data, **given})
    try:
        if by is None:
            one = advice_on(read_totals(data, amounts=True, **options), rules)
            return dataclasses.replace(one, settings=settings)
        advice = _by_test(data, by, rules, options)
    except Question as question:
        question.choices += question.for_advise * (by is None)
        question.spell(lambda choice: as_call("advise", data, given | dict(choice)))
        raise
    advice.settings = settings
    return advice


def _by_test(
    data: Source, by: str | Sequence[str], rules: Rules, options: dict[str, Any]
) -> AdviceByTest:
    tests, report = read_tests(data, by, **options)
    lacking = {test for test in tests if place_of(rules.baseline, tests[test].labels) is None}
    if len(lacking) == len(tests):  # either none was given, or it is a mistake to report
        lacking = set()
    by_default = dataclasses.replace(rules, baseline=None)
    advice = AdviceByTest(
        (test, advice_on(totals, by_default if test in lacking else rules))
        for test, totals in tests.items()
    )
    notes = []
    if lacking:
        notes.append(f"{len(lacking):,} without {rules.baseline!r} use their default baseline")
    if by_visitor := sum(each.unit == "visitor" for each in advice.values()):
        notes.append(f"counted each visitor once in {by_visitor:,} of the tests")
    if strata := {each.strata for each in advice.values()} - {""}:
        notes.append(f"compared like with like, within each {max(sorted(strata), key=len)}")
    advice.report = with_notes(report, [*notes, *_cautions(advice, report)])
    return advice


def _cautions(advice: AdviceByTest, report: str) -> list[str]:
    """What the tests' own reports warn of, and the report on the whole file does not."""
    tests = defaultdict(list)
    for name, each in zip(advice.names, advice.values(), strict=True):
        for caution in each.cautions:
            if one_line(caution) not in report:
                tests[one_line(caution)].append(str(name))
    found = [f"in {named(names)}, {caution}" for caution, names in tests.items()]
    more = len(found) - _MOST_CAUTIONS
    rest = f"{more:,} more such notes, which where= shows for one test at a time"
    return [*found[:_MOST_CAUTIONS], rest] if more > 0 else found


def _prior(alpha: float | None, beta: float | None) -> tuple[float, float] | None:
    if alpha is None and beta is None:
        return None
    alpha, beta = (1 if value is None else value for value in (alpha, beta))
    if not (1 <= alpha < math.inf and 1 <= beta < math.inf):
        raise ValueError(f"alpha and beta must be finite and at least 1, not {alpha} and {beta}.")
    return float(alpha), float(beta)
