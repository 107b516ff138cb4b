"""``bandit-envs watch``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bandit_agents.saving import check_writable
from bandit_envs.cli import experiment, output
from bandit_envs.look.files import FILMS, check_ending


def watch(
    env: experiment.Env = "ThumbnailBandit-v0",
    agent: experiment.Agents = None,
    data: experiment.Data = None,
    settings: experiment.Settings = None,
    horizon: experiment.Horizon = None,
    batch: experiment.Batch = 1,
    seed: experiment.Seed = 0,
    save: Annotated[
        list[Path] | None,
        Option(
            "--save",
            "--output",
            "-o",
            help="An .html page with a slider, a .gif, or a picture of one step: .png, .svg or "
            ".pdf. Repeat it for more. By default a new file, watch.html.",
        ),
    ] = None,
    step: Annotated[
        int | None, Option(help="The step to draw in a picture. By default the last.")
    ] = None,
) -> None:
    """Play one run of each agent, and show what it believes at each step."""
    paths = save or [_unused_path()]
    for path in paths:
        check_ending(path, (*FILMS, *output.PICTURES))
        check_writable(path)
    if step is not None and all(path.suffix.lower() in FILMS for path in paths):
        raise ValueError("--step is for a picture, so add --save step.png.")

    from bandit_envs import experiments
    from bandit_envs.problems.options import whole_number
    from bandit_envs.simulation.environments import environment_of
    from bandit_envs.simulation.loading import load_agent

    with output.prints_aside():
        options = experiment.env_options(settings or [], data=data)
        environment = environment_of(env, dict(options), horizon, with_fingerprint=False)
        if environment.problem and environment.problem.report:
            output.note(environment.problem.report)
        if step is not None:
            whole_number("--step", step, most=environment.spec.horizon)
        agents = [load_agent(text) for text in agent] if agent else None
        output.check_nothing_is_replaced(paths, experiment.possible_files(options, agent))
        film = experiments.watch(environment, agents, seed=seed, batch=batch)
        for path in paths:
            if path.suffix.lower() in FILMS:
                film.save(path, command=output.command_line())
                output.note(f"Wrote {path}")
            else:
                output.save_plot(film.plot(step), path)


def _unused_path() -> Path:
    """The user did not ask for this name, so it must replace nothing."""
    path, number = Path("watch.html"), 1
    while path.exists():
        number += 1
        path = Path(f"watch-{number}.html")
    return path
