"""``bandit-envs advise``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from bandit_envs.cli import output
from bandit_envs.cli.output import Format
from bandit_envs.text import percent

if TYPE_CHECKING:
    from bandit_envs.experiments.advice import Advice


def advise(
    file: Annotated[Path, Argument(help="Totals per variant, or a log of clicks.")],
    arm: Annotated[
        list[str] | None, Option(help="The column that names the variants. Repeat it for more.")
    ] = None,
    reward: Annotated[str | None, Option(help="A log's column of 0 and 1.")] = None,
    impressions: Annotated[str | None, Option(help="The column of impressions.")] = None,
    clicks: Annotated[str | None, Option(help="The column of clicks, or of their rate.")] = None,
    where: Annotated[
        list[str] | None, Option(help="The rows to use, as `test=spring`. Repeat it for more.")
    ] = None,
    alpha: Annotated[float, Option(help="The clicks of the Beta prior.")] = 1,
    beta: Annotated[float, Option(help="The misses of the Beta prior.")] = 1,
    plot: Annotated[Path | None, Option(help="Save the posteriors: .png, .svg or .pdf.")] = None,
    format: Annotated[Format, Option(help="How to print the advice.")] = Format.table,
) -> None:
    """Say which variant of a running test is best, how surely, and what to show next."""
    if plot:
        output.check_plot_path(plot)

    from bandit_envs.experiments.advice import advise as read_and_advise

    try:
        advice = read_and_advise(
            file,
            arm=arm or None,
            reward=reward,
            impressions=impressions,
            clicks=clicks,
            where=where,
            alpha=alpha,
            beta=beta,
        )
    except ValueError as error:
        raise ValueError(_with_flags(str(error))) from error
    output.note(advice.report)
    title = f"Advice from {advice.name}"
    if format is Format.table:
        _print_advice(advice, title)
    else:
        output.print_frame(advice.summary(), format, title)
    if plot:
        output.save_plot(advice.plot(), plot)


def _with_flags(message: str) -> str:
    """The readers' messages name Python's keywords, so add how the command spells them."""
    keywords = ("arm", "reward", "impressions", "clicks", "where")
    flags = [f"{name}= is --{name}" for name in keywords if f" {name}=" in message]
    return f"{message} In this command, {' and '.join(flags)}." if flags else message


def _print_advice(advice: "Advice", title: str) -> None:
    summary = advice.summary().sort_values("probability_best", ascending=False, kind="stable")
    digits = 2 if advice.rate.max() >= 0.005 else 4
    rows = [
        [
            str(name),
            f"{row.impressions:,.0f}",
            f"{row.rate:.{digits}%}",
            f"{row.rate_low:.{digits}%} to {row.rate_high:.{digits}%}",
            percent(row.probability_best),
            f"{row.clicks_lost_per_1000:.{digits}f}",
            percent(row.next_share),
        ]
        for name, row in summary.iterrows()
    ]
    headers = ["variant", "shown", "rate", "95% interval", "best", "lost", "next"]
    output.print_table(title, headers, rows)
    print(
        "best: the probability of having the highest rate\n"
        "lost: the clicks per 1,000 impressions expected to be lost by choosing it now\n"
        "next: the share of traffic to give it next"
    )
