"""``bandit-envs compare``."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from bandit_agents.saving import check_writable
from bandit_envs.cli import experiment, output
from bandit_envs.cli.output import Format
from bandit_envs.look.files import PAGES


def compare(
    env: experiment.Env = "ThumbnailBandit-v0",
    agent: experiment.Agents = None,
    data: experiment.Data = None,
    settings: experiment.Settings = None,
    runs: Annotated[int, Option(help="Independent runs of each agent.")] = 1000,
    horizon: experiment.Horizon = None,
    batch: experiment.Batch = 1,
    delay: Annotated[
        int | None, Option(help="Clicks come this many steps late on average, and misses never.")
    ] = None,
    wait: Annotated[
        int | None,
        Option(
            help="With --delay, the steps until a pull counts as a miss. By default, the delay."
        ),
    ] = None,
    goal: Annotated[
        str, Option(help="reward, or best_arm: rank by the arm that is recommended at the end.")
    ] = "reward",
    seed: experiment.Seed = 0,
    plot: Annotated[Path | None, Option(help="Save a plot: .png, .svg or .pdf.")] = None,
    plot_kind: Annotated[
        str | None,
        Option(
            help="regret, regret_per_step, reward, optimal, pulls or simple_regret. By default, "
            "what the agents are ranked by."
        ),
    ] = None,
    bound: Annotated[bool, Option("--bound", help="Plot the Lai-Robbins bound too.")] = False,
    report: Annotated[Path | None, Option(help="Save one .html page to share.")] = None,
    format: Annotated[Format, Option(help="How to print the summary.")] = Format.table,
    save: Annotated[Path | None, Option(help="Save every run, for `load` in Python.")] = None,
    engine: Annotated[str, Option(help="tuned, or plain: JAX's vmap and scan alone.")] = "tuned",
    workers: Annotated[int, Option(help="Processes that share the runs of Python agents.")] = 1,
) -> None:
    """Race agents on an environment, and print who did best."""
    output.check_path(plot, output.PICTURES)
    output.check_path(report, PAGES)
    if save:
        check_writable(save)

    from bandit_envs import experiments
    from bandit_envs.simulation.environments import shuffled_twin
    from bandit_envs.simulation.reports.summary import (
        summary_rows,
        summary_table,
        summary_text,
        verdict_sentence,
    )
    from bandit_envs.simulation.results import FORMAT, with_file_order

    with output.prints_aside():
        options = experiment.env_options(settings or [], data=data)
        environment, agents = experiment.load(env, options, horizon, agent, [save, plot, report])
        if plot:
            from bandit_envs.simulation.reports.plots import check_plot

            check_plot(environment.description, plot_kind or "regret", bound)
        if save:
            FORMAT.check_path(save)
        race = partial(
            experiments.compare,
            runs=runs,
            seed=seed,
            batch=batch,
            delay=delay,
            wait=wait,
            goal=goal.replace("-", "_"),
            engine=engine,
            workers=workers,
        )
        results = race(environment, agents)
        if "shuffle" not in options and (shuffled := shuffled_twin(environment)):
            results = with_file_order(race(shuffled, agents), results)
    summary = summary_rows(results, results.ranked_by, results.env.same_visitors)
    if save:
        results.save(save)
        output.note(f"Wrote {save}")
    table, verdict = summary_text(results, summary), verdict_sentence(results, summary)
    table = table._replace(notes=[verdict, *table.notes])
    if format is Format.table:
        output.print_table(results.title, table)
    else:
        output.print_frame(summary_table(summary), format, results.title, table.notes)
    if plot:
        output.save_plot(results.plot(plot_kind, bound=bound), plot)
    if report:
        results.to_html(report, command=output.command_line())
        output.note(f"Wrote {report}")
