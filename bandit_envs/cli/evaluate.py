"""``bandit-envs evaluate``."""

import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from bandit_envs.cli import output, reading
from bandit_envs.cli.output import Format
from bandit_envs.data.options import LOG_OPTIONS
from bandit_envs.look.text_table import TextTable
from bandit_envs.text import rate_format, span

if TYPE_CHECKING:
    import pandas as pd

_FUNCTION = re.compile(r"(?P<file>.+\.py):(?P<name>\w+)")


@reading.add_flags(LOG_OPTIONS)
def evaluate(
    file: Annotated[Path, Argument(help="A log, with a row an impression.")],
    policy: Annotated[
        list[str] | None,
        Option(
            help="An arm, shares as `Red=0.8,Green=0.2`, or a function of the row as "
            "`file.py:name`. Repeat it for more. The uniform policy is always there."
        ),
    ] = None,
    agent: Annotated[
        list[str] | None,
        Option(
            help="A learning agent to replay, as `lin-ucb` or `file.py:Name`. Repeat it for more."
        ),
    ] = None,
    context: Annotated[
        list[str] | None, Option(help="A column that the agents observe. Repeat it for more.")
    ] = None,
    runs: Annotated[int, Option(help="How often each agent replays the log.")] = 10,
    seed: Annotated[int, Option(help="The same seed gives the same results.")] = 0,
    format: Annotated[Format, Option(help="How to print the estimates.")] = Format.table,
    **flags: Any,
) -> None:
    """Estimate from a log what other ways of choosing would have earned."""
    from bandit_envs.advice import evaluation

    with output.prints_aside(), reading.naming_flags():
        policies = {text: _policy(text) for text in policy or []}
        if agent:
            from bandit_envs.simulation.loading import load_agent

            policies |= {text: load_agent(text) for text in agent}
        with warnings.catch_warnings(action="ignore", category=evaluation.DoubtfulEstimate):
            table = evaluation.evaluate(
                file,
                policies,
                context=context or (),
                runs=runs,
                seed=seed,
                **reading.as_options(flags),
            )
    number, unit = rate_format(table.dr.to_numpy(), table.attrs["clicks"])
    measure = "Click rates" if unit else "Mean rewards"
    title = (
        f"{measure} estimated from {file.name}, whose own was {number(table.attrs['logged'])}{unit}"
    )
    if format is Format.table:
        output.print_table(title, _estimates(table))
    else:
        output.print_frame(table, format, title)
    for doubt in table.attrs["doubts"]:
        output.note(doubt, to_stdout=format is Format.table)
    output.note(table.attrs["report"])


def _policy(text: str) -> Any:
    if function := _FUNCTION.fullmatch(text):
        return _function(Path(function["file"]), function["name"])
    return reading.as_shares(text) or text


def _function(path: Path, name: str) -> Any:
    """A user's function, whose faults are reported with their own line."""
    from bandit_agents.errors import crashed
    from bandit_agents.user_files import run_file

    function = getattr(run_file(path), name, None)
    if not callable(function):
        raise ValueError(f"{path} has no function called {name}.")

    def policy(row: Any) -> Any:
        try:
            return function(row)
        except Exception as error:
            raise crashed(path.name, name, error) from error

    return policy


def _estimates(table: "pd.DataFrame") -> TextTable:
    number, unit = rate_format(table.dr.to_numpy(), table.attrs["clicks"])
    rows = []
    for name, row in table.iterrows():
        estimates = [
            [
                number(row[kind]) + unit if row.effective_rows else "-",
                span(row[f"{kind}_low"], row[f"{kind}_high"], number, unit),
            ]
            for kind in ("ips", "snips", "dr")
        ]
        effective = [f"{row.effective_rows:,.0f}", "too few" if row.too_few else ""]
        rows.append([str(name), *estimates, effective])
    note = "Under each estimate is its 95% interval. If they disagree, go by SNIPS or DR."
    return TextTable(["policy", "IPS", "SNIPS", "DR", "effective rows"], rows, [note])
