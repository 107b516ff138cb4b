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

#: The column for a click table whose verdict is from shuffled rows.
_FILE_ORDER = "clicks_in_file_order"

#: For each thing that agents may be ranked by: its column, and its name in a sentence.
_MEASURES = {
    "regret": ("regret", "regret"),
    "reward": ("total_reward", "total reward"),
    "simple_regret": ("simple_regret", "simple regret"),
}


def best_first(agents: Mapping[str, AgentResults], ranked_by: str) -> list[str]:
    column, _ = _MEASURES[ranked_by]
    means = {name: _of_each_run(agent, column).mean() for name, agent in agents.items()}
    return sorted(agents, key=means.__getitem__, reverse=ranked_by == "reward")


def summary_rows(
    agents: Mapping[str, AgentResults], ranked_by: str, same_visitors: bool
) -> dict[str, dict[str, Any]]:
    column, _ = _MEASURES[ranked_by]
    scores = {name: _of_each_run(agent, column) for name, agent in agents.items()}
    best = best_first(agents, ranked_by)[0]
    paired, p_values = {}, {}
    for name, agent in agents.items():
        has_same_runs = len(scores[name]) == len(scores[best])
        paired[name] = agent.visitors == agents[best].visitors and has_same_runs
        p_values[name] = (
            np.nan if same_visitors else p_value(scores[name], scores[best], paired[name])
        )
    p_values |= corrected({name: p for name, p in p_values.items() if name != best})

    def with_interval(agent: AgentResults, column: str) -> dict[str, float]:
        values = map(float, mean_and_interval(_of_each_run(agent, column), same_visitors))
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
        if any(each.in_file_order is not None for each in agents.values()):
            row[_FILE_ORDER] = np.nan if agent.in_file_order is None else agent.in_file_order.mean()
    return rows


def _of_each_run(agent: AgentResults, column: str) -> np.ndarray:
    return agent.regret[:, -1] if column == "regret" else getattr(agent, column)


def summary_table(rows: Mapping[str, Mapping[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="agent"))


def summary_text(results: Any, summary: dict[str, dict[str, Any]]) -> TextTable:
    """`summary_rows` of a `Results`, with the best agent first."""
    score, _ = _MEASURES[results.ranked_by]
    ranked = [(name, summary[name]) for name in best_first(results, results.ranked_by)]
    largest = max(abs(row[score]) for row in summary.values())
    digits, rows = max(1, 2 - math.floor(math.log10(largest or 1))), []
    others = _other_columns(results, _FILE_ORDER in ranked[0][1])
    for name, row in ranked:
        mean, low, high = (f"{row[score + end]:,.{digits}f}" for end in ("", "_low", "_high"))
        interval = "-" if math.isnan(row[f"{score}_low"]) else f"{low} to {high}"
        cells = [format(row[column], spec).replace("nan", "-") for column, spec in others.values()]
        rows.append([str(name), mean, interval, *cells, _against_best(row, summary)])
    headers = ["agent", results.ranked_by.replace("_", " "), "95% interval", *others, "vs best"]
    verdicts = {row[-1] for row in rows}
    return TextTable(headers, rows, _notes(results, headers, verdicts))


def _against_best(row: dict[str, Any], summary: dict[str, dict[str, Any]]) -> str:
    if row["best"]:
        others = [each["p_value"] for each in summary.values() if each is not row]
        return "-" if np.isnan(others).all() else "best"
    if math.isnan(row["p_value"]):
        return "-"
    verdict = "worse" if row["differs"] else "too close"
    return verdict if row["paired"] else f"{verdict}*"


def _notes(results: Any, headers: list[str], verdicts: set[str]) -> list[str]:
    """What the table's words mean. The terminal and the page both show these."""
    notes = []
    if any(verdict.endswith("*") for verdict in verdicts):
        backends = {agent.visitors.split()[0] for agent in results.values()}
        why = "Python and JAX agents meet different visitors"
        if len(backends) == 1:
            why = "its runs have another seed than the best agent's, or are not as many"
        notes.append(f"* Not paired: {why}.")
    if results.ranked_by == "simple_regret":
        notes.append(
            "Simple regret is the best arm's mean reward, minus that of the arm which the agent "
            "recommends at the end."
        )
    elif results.env.pulls_matter:
        notes.append(
            "Here a pull changes later rates, so only the total reward tells who did best."
        )
    elif results.env.adversarial:
        notes.append("Regret is the reward lost against the best single arm in hindsight.")
    elif "regret" in headers:
        notes.append("Regret is the reward that an agent is expected to lose against the best arm.")
    if "optimal" in headers:
        paid = "paid at least as much as" if results.env.adversarial else "went to"
        notes.append(f"“Optimal” is the share of pulls that {paid} that arm.")
    if "file-order clicks" in headers:
        notes.append(
            "File-order clicks are those on the rows as they stand. The rest is from shuffled "
            "rows, since one order cannot show which agent is better."
        )
    if verdicts & {"too close", "too close*"}:
        notes.append(
            "“Too close” means that a t-test at 5%, corrected for the number of agents, cannot "
            "tell the agent from the best."
        )
    return notes


def _other_columns(results: Any, has_file_order: bool) -> dict[str, tuple[str, str]]:
    """The heading, the column and the format of what a table shows beside the ranking."""
    if results.ranked_by == "simple_regret":
        return {"found the best": ("found_best", ".1%"), "reward": ("total_reward", ",.1f")}
    if has_file_order:
        return {"file-order clicks": (_FILE_ORDER, ",.1f")}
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
    if results.env.same_visitors or _against_best(summary[best], summary) == "-":
        why = "one order of visitors" if results.env.same_visitors else "one run"
        return f"{opening}, but {why} cannot show which agent is better."
    close = [name for name, row in summary.items() if not (row["best"] or row["differs"])]
    if close:
        return f"{opening}, but these runs cannot tell it apart from {named(close)}."
    return f"{opening}, and beats every other agent by more than chance would explain."
