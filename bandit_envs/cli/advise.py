"""``bandit-envs advise``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from bandit_envs.cli import output, reading
from bandit_envs.cli.output import Format
from bandit_envs.data.options import TOTALS_OPTIONS
from bandit_envs.look.files import PAGES

if TYPE_CHECKING:
    import pandas as pd

    from bandit_envs.experiments import Advice


@reading.add_flags(TOTALS_OPTIONS)
def advise(
    file: Annotated[Path, Argument(help="Totals per variant, or a log of clicks or amounts.")],
    by: Annotated[
        list[str] | None, Option(help="The column that names the tests, to advise on each.")
    ] = None,
    baseline: Annotated[
        str | None,
        Option(help="The variant to measure lift from. By default the control, or the first."),
    ] = None,
    lower_is_better: Annotated[
        bool, Option("--lower-is-better", help="For a measure such as churn, cost or time.")
    ] = False,
    finished: Annotated[
        bool,
        Option("--finished", help="The test ran to its planned end, and this is the one look."),
    ] = False,
    split: Annotated[
        str | None, Option(help="The planned split to check: `even`, or shares as `A=0.9,B=0.1`.")
    ] = None,
    min_share: Annotated[
        float | None,
        Option(help="The least share of the next traffic. By default 70% of an even share."),
    ] = None,
    alpha: Annotated[
        float | None, Option(help="The clicks of independent Beta priors, in place of pooling.")
    ] = None,
    beta: Annotated[float | None, Option(help="The misses of those priors.")] = None,
    plot: Annotated[Path | None, Option(help="Save the posteriors: .png, .svg or .pdf.")] = None,
    report: Annotated[Path | None, Option(help="Save one .html page to share.")] = None,
    format: Annotated[Format, Option(help="How to print the advice.")] = Format.table,
    **flags: Any,
) -> None:
    """Say whether a test has a winner, by how much, and what to show next."""
    if plot and by:
        raise ValueError("A plot shows one test. Pick it with --where in place of --by.")
    output.check_path(plot, output.PICTURES)
    output.check_path(report, PAGES)
    output.check_nothing_is_replaced([plot, report], [file])

    from bandit_envs import experiments
    from bandit_envs.advice.reports import advice_table

    options = reading.as_options(flags)
    options |= {"baseline": baseline, "min_share": min_share, "alpha": alpha, "beta": beta}
    options |= {"lower_is_better": lower_is_better, "finished": finished}
    options["split"] = split and (reading.as_shares(split) or split.lower())
    with reading.naming_flags():
        advice = experiments.advise(file, by=by or None, **options)
    if format is not Format.table:
        tests = [advice] if isinstance(advice, experiments.Advice) else list(advice.values())
        output.print_frame(_with_verdicts(advice.summary(), tests), format, advice.verdict)
    elif isinstance(advice, experiments.Advice):
        output.print_table(advice.verdict, advice_table.variants_table(advice))
    else:
        output.print_table(advice.verdict, advice_table.tests_table(advice))
    output.note(reading.with_flags(advice.report))
    if plot and isinstance(advice, experiments.Advice):
        output.save_plot(advice.plot(), plot)
    if report:
        advice.to_html(report, command=output.command_line())
        output.note(f"Wrote {report}")


def _with_verdicts(summary: "pd.DataFrame", tests: list["Advice"]) -> "pd.DataFrame":
    """A program that reads the rows needs the verdict too, so each has that of its test."""
    import pandas as pd

    from bandit_envs.advice.reports.advice_table import verdict_row

    rows = [
        row | {"winner": label == advice.winner}
        for advice, row in zip(tests, map(verdict_row, tests), strict=True)
        for label in advice.labels
    ]
    verdicts = pd.DataFrame(rows, summary.index).astype({"impressions_needed": "Int64"})
    first = ["winner", "impressions_needed"]
    others = verdicts.drop(columns=[*first, "impressions"]).rename(
        columns={"status": "test_status"}
    )
    return pd.concat([summary, verdicts[first], others], axis=1)
