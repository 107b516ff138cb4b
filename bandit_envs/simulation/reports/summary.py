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


def summary_rows(
    agents: Mapping[str, AgentResults], ranked_by: str, one_order: bool
) -> dict[str, dict[str, Any]]:
    def score(agent: AgentResults) -> np.ndarray:
        return agent.regret[:, -1] if ranked_by == "regret" else agent.total_reward

    choose = min if ranked_by == "regret" else max
    best = choose(agents, key=lambda name: score(agents[name]).mean())
    best_scores, paired, p_values = score(agents[best]), {}, {}
    for name, agent in agents.items():
        scores = score(agent)
        paired[name] = agent.visitors == agents[best].visitors and len(scores) == len(best_scores)
        p_values[name] = np.nan if one_order else p_value(scores, best_scores, paired[name])
    p_values |= corrected({name: p for name, p in p_values.items() if name != best})

    column, rows = "regret" if ranked_by == "regret" else "total_reward", {}
    for name, agent in agents.items():
        mean, low, high = map(float, mean_and_interval(score(agent), one_order))
        row = {column: mean, f"{column}_low": low, f"{column}_high": high}
        row["total_reward"] = agent.total_reward.mean()
        if agent.regret is not None:
            row["regret"] = agent.regret[:, -1].mean()
            row["optimal_share"] = agent.optimal_share
        row["best"] = name == best
        row["differs"] = p_values[name] < SIGNIFICANCE
        row["p_value"] = p_values[name]
        row["paired"] = paired[name]
        rows[name] = row
    return rows


def summary_table(rows: Mapping[str, Mapping[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="agent"))


def summary_text(results: Any, summary: dict[str, dict[str, Any]]) -> TextTable:
    """`summary_rows` of a `Results`, with the best agent first."""
    by_regret = results.ranked_by == "regret"
    score = "regret" if by_regret else "total_reward"
    ranked = sorted(summary.items(), key=lambda item: item[1][score], reverse=not by_regret)
    largest = max(abs(row[score]) for row in summary.values())
    digits, rows = max(1, 2 - math.floor(math.log10(largest or 1))), []
    has_file_order = FILE_ORDER in ranked[0][1]
    for name, row in ranked:
        mean, low, high = (f"{row[score + end]:,.{digits}f}" for end in ("", "_low", "_high"))
        interval = f"{low} to {high}"
        verdict = "best" if row["best"] else "worse" if row["differs"] else "too close"
        if results.runs == 1 or results.env.one_order:
            interval = verdict = "-"
        elif not row["paired"]:
            verdict += "*"
        others = []
        if has_file_order:
            others = [f"{row[FILE_ORDER]:,.1f}"]
        elif results.has_regret:
            others = [
                f"{row['total_reward'] if by_regret else row['regret']:,.1f}",
                f"{row['optimal_share']:.1%}",
            ]
        rows.append([str(name), mean, interval, *others, verdict])
    others = ["reward" if by_regret else "regret", "optimal"] if results.has_regret else []
    others = ["file-order clicks"] if has_file_order else others
    headers = ["agent", results.ranked_by, "95% interval", *others, "vs best"]
    all_paired = all(row["paired"] for row in summary.values())
    notes = [] if all_paired else ["* Not paired: Python and JAX agents meet different visitors."]
    return TextTable(headers, rows, notes)


def verdict_sentence(results: Any, summary: dict[str, dict[str, Any]]) -> str:
    """Which agent of a `Results` did best, and whether that is more than chance."""
    best = next(name for name, row in summary.items() if row["best"])
    if results.ranked_by == "regret":
        best_at, score = "the lowest mean regret", summary[best]["regret"]
    else:
        best_at, score = "the highest mean total reward", summary[best]["total_reward"]
    figure = f"{score:,.1f}" if abs(score) >= 10 else f"{score:.3g}"
    if len(summary) == 1:
        return f"{named([best])} has a mean {best_at.partition('mean ')[2]} of {figure}."
    opening = f"{named([best])} has {best_at}, {figure}"
    if results.env.one_order or any(math.isnan(row["p_value"]) for row in summary.values()):
        why = "one order of visitors" if results.env.one_order else "one run"
        return f"{opening}, but {why} cannot show which agent is better."
    close = [name for name, row in summary.items() if not (row["best"] or row["differs"])]
    if close:
        return f"{opening}, but these runs cannot tell it apart from {named(close)}."
    return f"{opening}, and beats every other agent by more than chance would explain."
