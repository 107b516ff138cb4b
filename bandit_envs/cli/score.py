"""``bandit-envs score``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bandit_envs.cli import experiment, output
from bandit_envs.cli.output import Format
from bandit_envs.look.files import PAGES


def score(
    agents: Annotated[
        list[str], Argument(help="`file.py:Name`, `module:Name`, or one of ours such as `ucb1`.")
    ],
    runs: Annotated[
        int | None, Option(help="Runs in each condition. By default 128, or 64 for a Python agent.")
    ] = None,
    seed: experiment.Seed = 0,
    plot: Annotated[Path | None, Option(help="Save a picture: .png, .svg or .pdf.")] = None,
    report: Annotated[Path | None, Option(help="Save one .html page to share.")] = None,
    format: Annotated[Format, Option(help="How to print the scores.")] = Format.table,
    workers: Annotated[int, Option(help="Processes that share the runs of Python agents.")] = 1,
) -> None:
    """Try agents on a fixed suite of conditions, and say where they are weak."""
    output.check_path(plot, output.PICTURES)
    output.check_path(report, PAGES)

    from bandit_envs import experiments
    from bandit_envs.simulation.reports.scorecard import scorecard_text

    with output.prints_aside():
        loaded = experiment.load_agents(agents, [plot, report])
        card = experiments.score(loaded, runs=runs, seed=seed, workers=workers)
    if format is Format.table:
        output.print_table(card.title, scorecard_text(card.rows))
    else:
        output.print_frame(card.summary(), format, card.title)
    output.note(card.verdict, to_stdout=format is Format.table)
    if plot:
        output.save_plot(card.plot(), plot)
    if report:
        card.to_html(report, command=output.command_line())
        output.note(f"Wrote {report}")
    if not all(card.summary().groupby("agent").runs.any()):  # the verdict has said which never ran
        raise SystemExit(1)
