"""`watch`: one run of each agent, step by step."""

import functools
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_agents.running.batched import LARGEST_BATCH
from bandit_agents.saving import writing
from bandit_envs.look.files import FILMS, check_ending, write_page
from bandit_envs.problems import Problem
from bandit_envs.problems.options import whole_number
from bandit_envs.simulation.description import Description
from bandit_envs.simulation.engine import drawn_ahead
from bandit_envs.simulation.engine.progress import Tracker
from bandit_envs.simulation.engine.recording import Frame, Recorder
from bandit_envs.simulation.environments import environment_of
from bandit_envs.simulation.film_steps import changes_of, frame_steps
from bandit_envs.simulation.lineup import agents_to_watch, named_agents, settings_lines

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_AGENTS = 9


def watch(
    env: Any,
    agents: Mapping[str, Any] | Sequence[Any] | None = None,
    *,
    seed: int = 0,
    env_kwargs: Mapping[str, Any] | None = None,
    horizon: int | None = None,
    batch: int = 1,
    progress: bool = True,
) -> "Film":
    """Play one run of each agent, on the same visitors, and record what the agents believe.

    Args:
        env: anything that `compare` takes.
        agents: at most nine JAX agents or classes of Python agents, as a list or under names.
            By default, three that suit the environment.
        seed: chooses the visitors and the agents' random draws.
        env_kwargs: the environment's options.
        horizon: the steps in the run. By default, the length of the environment's episode.
        batch: every agent gets its rewards in batches of this many steps.
        progress: whether long work shows a bar.
    """
    seed = whole_number("seed", seed, 0, 2**64 - 1)
    batch = whole_number("batch", batch, most=LARGEST_BATCH)
    environment = environment_of(env, dict(env_kwargs or {}), horizon)
    spec = environment.spec
    named = named_agents(agents_to_watch(environment) if agents is None else agents)
    if len(named) > _MOST_AGENTS:
        raise ValueError(f"watch shows at most {_MOST_AGENTS} agents, and there are {len(named)}.")
    new_env, problem = environment.new_host_env, environment.problem
    if problem and drawn_ahead.is_possible(problem):
        new_env = functools.partial(drawn_ahead.DrawnAhead, problem)
    recorder = Recorder(new_env, spec, seed, batch)
    steps = frame_steps(spec.horizon, changes_of(problem))
    with Tracker(len(named) * spec.horizon, progress) as tracker:
        frames = {
            name: recorder.record(agent, name, steps, tracker.report)
            for name, agent in named.items()
        }
    description = environment.description.with_run(batch, settings_lines(named, seed=seed))
    return Film(frames, description, problem, recorder, named)


class Film:
    """One run of each agent. In a notebook it shows itself as a player.

    Attributes:
        steps: the steps that have a frame.
        frames: each agent's frames, under its name.
    """

    def __init__(
        self,
        frames: dict[str, list[Frame]],
        env: Description,
        problem: Problem | None,
        recorder: Recorder,
        agents: dict[str, Any],
    ) -> None:
        self.frames, self.env = frames, env
        self._problem, self._recorder, self._agents = problem, recorder, agents
        self.steps = [frame.step for frame in next(iter(frames.values()))]

    def __repr__(self) -> str:
        return f"<Film of {', '.join(self.frames)} on {self.env.name}: {self.env.horizon:,} steps>"

    def plot(self, step: int | None = None) -> "Figure":
        """Draw one step.

        Args:
            step: by default the last. For a step with no frame, the run is played again.
        """
        from bandit_envs.simulation.reports.film_plot import plot_step
        from bandit_envs.simulation.reports.scenes import scenes_of

        step = self.steps[-1] if step is None else whole_number("step", step, most=self.steps[-1])
        place, frames = int(np.searchsorted(self.steps, step)), self.frames
        if self.steps[place] != step:
            frames = self._with_frame_at(step, place)
        return plot_step(scenes_of(frames, self.env, self._problem), place)

    def save(self, path: str | os.PathLike[str], *, command: str | None = None) -> None:
        """Write the film to a file.

        Args:
            path: a ``.gif`` for slides, or an ``.html`` page with play, pause and a slider.
            command: shown on the page as the way in which it was made.
        """
        check_ending(path, FILMS)
        if Path(path).suffix.lower() == ".gif":
            from bandit_envs.simulation.reports.film_plot import gif_of
            from bandit_envs.simulation.reports.scenes import scenes_of

            gif = gif_of(scenes_of(self.frames, self.env, self._problem))
            with writing(path) as file:
                file.write(gif)
        else:
            write_page(path, self._page(command))

    def _repr_html_(self) -> str:
        from bandit_envs.look.pages import framed

        return framed(self._page(None))

    def _page(self, command: str | None) -> str:
        from bandit_envs.look.pages import line_looks, templates
        from bandit_envs.simulation.reports.scenes import scenes_of

        scenes = scenes_of(self.frames, self.env, self._problem)
        template = templates("bandit_envs.simulation.reports").get_template("film.html")
        return template.render(
            title=scenes.title,
            film=scenes,
            lines=line_looks([panel.name for panel in scenes.panels]),
            reading=self.env.report,
            command=command,
            settings=self.env.settings,
        )

    def _with_frame_at(self, step: int, place: int) -> dict[str, list[Frame]]:
        """The frames, with one more at ``place``. The old one there shows if the run repeats."""
        frames, steps = {}, [*self.steps[:place], step, self.steps[place]]
        for name, old in self.frames.items():
            *_, new, again = self._recorder.record(self._agents[name], name, steps, lambda _: None)
            if not np.array_equal(
                [again.pulls, again.totals], [old[place].pulls, old[place].totals]
            ):
                warnings.warn(
                    f"The seed does not repeat the run of {name}, so this shows the next step that "
                    f"was recorded, {again.step:,}. Draw only from the rng that __init__ receives.",
                    stacklevel=3,
                )
                return self.frames
            frames[name] = [*old[:place], new, *old[place:]]
        return frames
