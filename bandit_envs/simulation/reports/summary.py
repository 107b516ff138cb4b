"""How each agent did, as plain rows. The command prints them without waiting for pandas."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_envs.look.text_table import TextTable
from bandit_envs.simulation.engine.tally import AgentResults
from bandit_envs.simulation.statistics import SIGNIFICANCE, corrected, mean_and_interval, p_value
from bandit_envs.text import named

if TYPE_CHECKING:
    import pandas as pd

#: The column that the command adds for a click table, whose verdict is from shuffled rows.
FILE_ORDER = "clicks_in_file_order"

#: For each thing that agents may be ranked by: its column, and its name in a sentence.
_MEASURES = {
    "regret": ("regret", "regret"),
    "reward": ("total_reward", "total reward"),
    "simple_regret": ("simple_regret", "simple regret"),
}


def summary_rows(
    agents: Mapping[str, AgentResults], ranked_by: str, one_order: bool
) -> dict[str, dict[str, Any]]:
    column, _ = _MEASURES[ranked_by]
    scores = {name: _of_each_run(agent, column) for name, agent in agents.items()}
    best = (max if ranked_by == "reward" else min)(agents, key=lambda name: scores[name].mean())
    paired, p_values = {}, {}
    for name, agent in agents.items():
        has_same_runs = len(scores[name]) == len(scores[best])
        paired[name] = agent.visitors == agents[best].visitors and has_same_runs
        p_values[name] = np.nan if one_order else p_value(scores[name], scores[best], paired[name])
    p_values |= corrected({name: p for name, p in p_values.items() if name != best})

    def with_interval(agent: AgentResults, column: str) -> dict[str, float]:
        values = map(float, mean_and_interval(_of_each_run(agent, column), one_order))
        return dict(zip([column, f"{column}_low", f"{column}_high"], values, strict=True))

    rows: dict[str, dict[str, Any]] = {}
    for name, agent in agents.items():
        rows[name] = row = with_interval(agent, column)
        if agent.simple_regret is not None:
            row["found_best"] = np.mean(agent.simple_regret == 0)
        row["total_reward"] = agent.total_reward.mean()
        if agent.regret is not None:
            row |= with_interval(agent, "regret")
            row["optimal_share"] = agent.optimal_share
        row["best"] = name == best
        row["differs"] = p_values[name] < SIGNIFICANCE
        row["p_value"] = p_values[name]
        row["paired"] = paired[name]
    return rows


def _of_each_run(agent: AgentResults, column: str) -> np.ndarray:
    return agent.regret[:, -1] if column == "regret" else getattr(agent, column)


def summary_table(rows: Mapping[str, Mapping[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="agent"))


def summary_text(results: Any, summary: dict[str, dict[str, Any]]) -> TextTable:
    """`summary_rows` of a `Results`, with the best agent first."""
    score, _ = _MEASURES[results.ranked_by]
    by_reward = results.ranked_by == "reward"
    ranked = sorted(summary.items(), key=lambda item: item[1][score], reverse=by_reward)
    largest = max(abs(row[score]) for row in summary.values())
    digits, rows = max(1, 2 - math.floor(math.log10(largest or 1))), []
    others = _other_columns(results, FILE_ORDER in ranked[0][1])
    for name, row in ranked:
        mean, low, high = (f"{row[score + end]:,.{digits}f}" for end in ("", "_low", "_high"))
        interval = f"{low} to {high}"
        verdict = "best" if row["best"] else "worse" if row["differs"] else "too close"
        if results.runs == 1 or results.env.one_order:
            interval = verdict = "-"
        elif not row["paired"]:
            verdict += "*"
        cells = [format(row[column], spec) for column, spec in others.values()]
        rows.append([str(name), mean, interval, *cells, verdict])
    headers = ["agent", results.ranked_by.replace("_", " "), "95% interval", *others, "vs best"]
    all_paired = all(row["paired"] for row in summary.values())
    notes = [] if all_paired else ["* Not paired: Python and JAX agents meet different visitors."]
    return TextTable(headers, rows, notes)


def _other_columns(results: Any, has_file_order: bool) -> dict[str, tuple[str, str]]:
    """The heading, the column and the format of what a table shows beside the ranking."""
    if results.ranked_by == "simple_regret":
        return {"found the best": ("found_best", ".1%"), "reward": ("total_reward", ",.1f")}
    if has_file_order:
        return {"file-order clicks": (FILE_ORDER, ",.1f")}
    if not results.has_regret or results.env.pulls_matter:
        return {}
    if results.ranked_by == "reward":
        return {"regret": ("regret", ",.1f"), "optimal": ("optimal_share", ".1%")}
    return {"reward": ("total_reward", ",.1f"), "optimal": ("optimal_share", ".1%")}


def verdict_sentence(results: Any, summary: dict[str, dict[str, Any]]) -> str:
    """Which agent of a `Results` did best, and whether that is more than chance."""
    best = next(name for name, row in summary.items() if row["best"])
    column, measure = _MEASURES[results.ranked_by]
    score, extreme = summary[best][column], "highest" if results.ranked_by == "reward" else "lowest"
    figure = f"{score:,.1f}" if abs(score) >= 10 else f"{score:.3g}"
    if len(summary) == 1:
        return f"{named([best])} has a mean {measure} of {figure}."
    opening = f"{named([best])} has the {extreme} mean {measure}, {figure}"
    if results.env.one_order or any(math.isnan(row["p_value"]) for row in summary.values()):
        why = "one order of visitors" if results.env.one_order else "one run"
        return f"{opening}, but {why} cannot show which agent is better."
    close = [name for name, row in summary.items() if not (row["best"] or row["differs"])]
    if close:
        return f"{opening}, but these runs cannot tell it apart from {named(close)}."
    return f"{opening}, and beats every other agent by more than chance would explain."
