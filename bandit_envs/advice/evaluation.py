"""`evaluate`: what other policies and learning agents would have earned, estimated from one log."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bandit_agents.forms import is_jax_agent, is_jax_class, is_python_agent
from bandit_agents.peers.trained_model import is_trained_model
from bandit_envs.advice import off_policy
from bandit_envs.advice.context import context_rows, observations_of
from bandit_envs.advice.policies import Choices, Policy
from bandit_envs.advice.replay import Visits, replays
from bandit_envs.data import Log, Source
from bandit_envs.data.log.reading import log_of, refuse_summed_amounts
from bandit_envs.data.options import LOG_OPTIONS, ReadOptions
from bandit_envs.data.tables.table import quoted
from bandit_envs.posterior.counts import reward_range
from bandit_envs.posterior.fit import require_fit
from bandit_envs.posterior.splits import splits_of
from bandit_envs.posterior.weights import measured_shares
from bandit_envs.problems.options import whole_number
from bandit_envs.text import with_notes


class DoubtfulEstimate(UserWarning):
    """Warns that a log tells too little about a policy, or that its propensities look wrong."""


def evaluate(
    log: Source,
    policies: Mapping[str, Policy] | None = None,
    *,
    context: str | Sequence[str] | None = None,
    runs: int = 10,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Estimate from a log the mean reward that each policy or learning agent would have earned.

    If the log has no propensities, each arm's share of its period and segment is used instead. A
    `DoubtfulEstimate` warning is given where the log cannot support an estimate.

    Args:
        log: a path, a DataFrame or a 2-D array, with a row for each impression.
        policies: the policies, by name. A policy is an arm's name, ``{arm: share, ...}``, or a
            function that takes a row of the log and returns either of those. The policy "uniform",
            which gives every arm the same share, is always included. Any agent that `compare` takes
            may be among them. It is replayed, and learns from the rows where it chooses the logged
            arm.
        context: the columns that the agents observe. Text becomes a 0/1 column for each value.
            Every column is standardised, and a constant 1 comes last.
        runs: how often each agent replays the log, each time in a new order. Its figures are the
            means over those runs.
        seed: chooses those orders and the agents' random draws.
        **options: the `ReadOptions` for a log, such as ``reward`` and ``propensity``.

    Returns:
        A DataFrame with a row for each policy. The columns ``ips``, ``snips`` and ``dr`` are the
            inverse propensity, self-normalised and doubly robust estimates. Each has the ends of
            its 95% interval in columns such as ``ips_low`` and ``ips_high``. ``effective_rows`` is
            the effective sample size, and ``too_few`` marks estimates with too little data behind
            them. ``rows_counted`` is the number of rows in which the logged arm was one that the
            policy would choose. ``attrs["report"]`` says what was read.
    """
    reading = ReadOptions.passed_to(evaluate, options, LOG_OPTIONS)
    runs, seed = whole_number("runs", runs, most=10_000), whole_number("seed", seed, 0, 2**64 - 1)
    columns = [] if context is None else [context] if isinstance(context, str) else list(context)
    policies = {} if policies is None else policies
    if not isinstance(policies, Mapping):
        raise ValueError('Give each policy a name, as in {"mine": {"A": 0.7, "B": 0.3}}.')
    agents = [name for name, policy in policies.items() if _is_agent(policy)]
    if columns and not agents:
        raise ValueError("context= is for agents, such as LinUCB(), and the policies include none.")
    read = log_of(log, reading, columns)
    rows, report = read.rows, read.report
    if policies.keys() <= {*read.labels} and any(isinstance(p, float) for p in policies.values()):
        raise ValueError(f'Give the shares a name, as in {{"mine": {dict(policies)}}}.')
    if not rows.are_clicks:
        refuse_summed_amounts(read.table, read.figures)
    propensities = rows.propensities
    if propensities is None:
        propensities, strata = measured_shares(read)
        part = f"each {strata.name}" if strata.name else "all rows"
        note = f"no propensities, so used each arm's share of {part}"
        report = with_notes(report, [*strata.notes, note])
    else:
        require_fit(read, rows, splits_of(read))
    if rows.visitors is not None:
        report = with_notes(report, ["the intervals allow for how alike each visitor's rows are"])
    rewards = rows.rewards.astype(float)
    model = rows.sum_by_arm(rewards) / rows.sum_by_arm(None)  # each arm's mean reward

    notes_before = len(read.table.notes)
    visits = Visits(observations_of(read.table, read.context_columns, columns), rows.arms, rewards)
    notes = [f"agents observe {quoted(columns)}"] if columns else []
    notes += read.table.notes[notes_before:]

    limits, from_file = reward_range(rewards), isinstance(log, str | os.PathLike)

    def estimates(used: Any, weights: np.ndarray, modelled: np.ndarray) -> dict[str, Any]:
        visitors = None if rows.visitors is None else rows.visitors[used]
        logged = model[rows.arms[used]]
        return off_policy.estimates(rewards[used], weights, logged, modelled, limits, visitors)

    def of_agent(name: str, agent: Any) -> tuple[dict[str, Any], str | None]:
        """The figures, and the reason to doubt them, if there is one."""
        runs_played = replays(agent, str(name), visits, propensities, len(model), runs, seed)
        found = _mean_of(estimates(x.rows, x.weights, model[x.choices]) for x in runs_played)
        notes.append(f"{found['rows_counted']:,} rows counted for {name!r}")
        if not found["too_few"]:  # an agent needs every arm, as "uniform" does
            return _with_doubt_of_weights(name, found, 1 / len(model) / propensities)
        rarest = propensities.argmin()
        return found, (
            f"Too few rows to tell anything about {name!r}: only {found['rows_counted']:,} of "
            f"{len(rewards):,} count. That share is the smallest propensity, which is "
            f"{propensities[rarest]:.2g}, for {read.labels[rows.arms[rarest]]!r}."
        )

    def of_fixed_policy(name: str, policy: Any) -> tuple[dict[str, Any], str | None]:
        chosen, modelled = _follow(name, policy, read, model, from_file)
        found = _mean_of([estimates(slice(None), weights := chosen / propensities, modelled)])
        if found["too_few"]:
            return found, _too_few(name, found["effective_rows"], len(rewards))
        return _with_doubt_of_weights(name, found, weights)

    table, doubts, uniform = {}, [], dict.fromkeys(read.labels, 1 / len(model))
    for name, policy in {**policies, "uniform": policies.get("uniform", uniform)}.items():
        table[name], doubt = (of_agent if name in agents else of_fixed_policy)(name, policy)
        if doubt:
            doubts.append(doubt)
    for doubt in doubts:
        warnings.warn(doubt, DoubtfulEstimate, stacklevel=2)
    frame = pd.DataFrame(list(table.values()), index=pd.Index(list(table), name="policy"))
    frame.attrs = {
        "report": with_notes(report, notes),
        "doubts": doubts,
        "logged": float(rewards.mean()),
        "clicks": rows.are_clicks,
    }
    return frame


def _with_doubt_of_weights(
    name: str, found: dict[str, Any], weights: np.ndarray
) -> tuple[dict[str, Any], str | None]:
    if missing := off_policy.missing_part(weights):
        return found | {"too_few": True}, (
            f"The log cannot tell what {name!r} would earn: about {missing:.0%} of its choices "
            "are of an arm that was never shown to such visitors, or at such times."
        )
    if weights.mean() - 3 * weights.std() / np.sqrt(len(weights)) > 1.05:
        return found, (
            f"The weights of {name!r} average {weights.mean():.2f}, and true propensities make "
            "that 1. If rows of other arms were removed from the log, go by SNIPS alone."
        )
    return found, None


def _is_agent(policy: Any) -> bool:
    tests = is_jax_agent, is_jax_class, is_trained_model, is_python_agent
    return any(test(policy) for test in tests) or hasattr(policy, "act")


def _mean_of(runs: Iterable[dict[str, float | bool]]) -> dict[str, Any]:
    """The figures of an average run. Its intervals stay as wide as one run's: all share one log."""
    means: Any = pd.DataFrame(runs).mean().to_dict()
    return means | {
        "rows_counted": round(means["rows_counted"]),
        "too_few": means["too_few"] >= 0.5,
    }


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
