"""``bandit-envs watch``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bandit_envs.cli import experiment, output
from bandit_envs.look.files import FILMS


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
    paths = save or [output.unused_path("watch", ".html")]
    for path in paths:
        output.check_path(path, (*FILMS, *output.PICTURES))
    if step is not None and all(path.suffix.lower() in FILMS for path in paths):
        raise ValueError("--step is for a picture, so add --save step.png.")

    from bandit_envs import experiments
    from bandit_envs.problems.options import whole_number

    with output.prints_aside():
        options = experiment.env_options(settings or [], data=data)
        environment, agents = experiment.load(env, options, horizon, agent, paths)
        if step is not None:
            whole_number("--step", step, most=environment.spec.horizon)
        film = experiments.watch(environment, agents, seed=seed, batch=batch)
        for path in paths:
            if path.suffix.lower() in FILMS:
                film.save(path, command=output.command_line())
                output.note(f"Wrote {path}")
            else:
                output.save_plot(film.plot(step), path)
