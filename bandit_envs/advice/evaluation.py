"""`evaluate`: what other policies would have earned, estimated from one log."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.advice import off_policy
from bandit_envs.advice.policies import Choices, Policy
from bandit_envs.data import Log, Source, read_log
from bandit_envs.data.log.context import context_rows
from bandit_envs.data.log.propensities import measured_shares
from bandit_envs.data.log.reading import refuse_summed_amounts
from bandit_envs.data.options import LOG_OPTIONS, ReadOptions
from bandit_envs.text import with_notes


class DoubtfulEstimate(UserWarning):
    """Warns that a log tells too little about a policy, or that its propensities look wrong."""


def evaluate(
    log: Source, policies: Mapping[str, Policy] | None = None, **options: Any
) -> pd.DataFrame:
    """Estimate from a log the mean reward that each policy would have earned.

    If the log has no propensities, each arm's share of its period and segment is used instead. A
    `DoubtfulEstimate` warning is given where the log cannot support an estimate.

    Args:
        log: a path, a DataFrame or a 2-D array, with a row for each impression.
        policies: the policies, by name. A policy is an arm's name, ``{arm: share, ...}``, or a
            function that takes a row of the log and returns either of those. The policy "uniform",
            which gives every arm the same share, is always included.
        **options: the `ReadOptions` for a log, such as ``reward`` and ``propensity``.

    Returns:
        A DataFrame with a row for each policy. The columns ``ips``, ``snips`` and ``dr`` are the
            inverse propensity, self-normalised and doubly robust estimates. Each has the ends of
            its 95% interval in columns such as ``ips_low`` and ``ips_high``. ``effective_rows`` is
            the effective sample size, and ``too_few`` marks estimates with too little data behind
            them. ``attrs["report"]`` says what was read.
    """
    options = ReadOptions.passed_to(evaluate, options, LOG_OPTIONS).given()
    policies = {} if policies is None else policies
    if not isinstance(policies, Mapping):
        raise ValueError('Give each policy a name, as in {"mine": {"A": 0.7, "B": 0.3}}.')
    read = read_log(log, **options)
    rows, report = read.rows, read.report
    if policies.keys() <= {*read.labels} and any(isinstance(p, float) for p in policies.values()):
        raise ValueError(f'Give the shares a name, as in {{"mine": {dict(policies)}}}.')
    if not rows.are_clicks:
        refuse_summed_amounts(read.table, read.reward_column)
    propensities = rows.propensities
    if propensities is None:
        propensities = measured_shares(rows)
        part = f"each {rows.strata.name}" if rows.strata.name else "all rows"
        report = with_notes(report, [f"no propensities, so used each arm's share of {part}"])
    rewards = rows.rewards.astype(float)
    model = rows.sum_by_arm(rewards) / rows.sum_by_arm(None)  # each arm's mean reward

    table, doubts = {}, []
    uniform = dict.fromkeys(read.labels, 1 / len(read.labels))
    for name, policy in {**policies, "uniform": policies.get("uniform", uniform)}.items():
        from_file = isinstance(log, str | os.PathLike)
        chosen, modelled = _follow(name, policy, read, model, from_file)
        weights = chosen / propensities
        table[name] = found = off_policy.estimates(rewards, weights, model[rows.arms], modelled)
        if found["too_few"]:
            doubts.append(_too_few(name, found["effective_rows"], len(rewards)))
        elif missing := off_policy.missing_part(weights):
            found["too_few"] = True
            doubts.append(
                f"The log cannot tell what {name!r} would earn: about {missing:.0%} of its choices "
                "are of an arm that was never shown to such visitors, or at such times."
            )
        elif weights.mean() - 3 * weights.std() / np.sqrt(len(weights)) > 1.05:
            doubts.append(
                f"The weights of {name!r} average {weights.mean():.2f}, and true propensities make "
                "that 1. If rows of other arms were removed from the log, go by SNIPS alone."
            )
    for doubt in doubts:
        warnings.warn(doubt, DoubtfulEstimate, stacklevel=2)
    frame = pd.DataFrame(list(table.values()), index=pd.Index(list(table), name="policy"))
    frame.attrs = {
        "report": report,
        "doubts": doubts,
        "logged": float(rewards.mean()),
        "clicks": rows.are_clicks,
    }
    return frame


def _follow(
    name: str, policy: Policy, log: Log, model: np.ndarray, from_file: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's probability of the logged arm under the policy, and its modelled reward.

    The modelled reward is what the policy would earn if each arm paid its entry in ``model``.
    """
    choices, arms = Choices(log.labels), log.rows.arms
    try:
        if callable(policy):
            rows = context_rows(log.table, log.context_columns, from_file)
            return choices.row_by_row(map(policy, rows), arms, model)
        probabilities = choices.probabilities(policy)
    except ValueError as error:
        raise ValueError(f"Policy {name!r}: {error}") from error
    return probabilities[arms], np.full(len(arms), probabilities @ model)


def _too_few(name: str, effective_rows: float, rows: int) -> str:
    why = "" if effective_rows < off_policy.FEWEST_ROWS else ", which is few for rewards like these"
    return (
        f"Too few rows to tell anything about {name!r}: the log's {rows:,} rows are worth only "
        f"{effective_rows:,.0f} of its own{why}."
    )
