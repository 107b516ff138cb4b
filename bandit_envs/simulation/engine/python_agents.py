"""A Python agent's runs. This file imports no JAX, so that a worker process starts quickly."""

import contextlib
import warnings
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from typing import Any

from bandit_agents.checks.watching import USES_OTHER_RANDOMNESS, Watch
from bandit_agents.running.loop import Game
from bandit_agents.running.python_player import PythonPlayer, one_at_a_time
from bandit_agents.running.seeds import run_seeds
from bandit_envs.problems import Problem
from bandit_envs.simulation.engine.tally import Tally

_WATCHED_RUNS = 3


@dataclass(frozen=True)
class PythonJob:
    factory: Any
    new_env: Callable[[], Any]
    horizon: int
    batch: int
    delay: int
    wait: int
    seed: int
    problem: Problem | None  # set only if the env is this problem with no wrapper

    def play(
        self, runs: range, tally: Tally, report: Callable[[int], None] | None = None
    ) -> Generator[None, None, None]:
        """Play each run with a new agent, and yield after it. The tally is filled from row 0."""
        start = partial(
            PythonPlayer,
            self.factory,
            tally.name,
            tally.arms,
            self.horizon,
            self.batch,
            delay=self.delay,
            wait=self.wait,
        )
        seeds, visitors = (
            run_seeds(self.seed, use, runs).tolist() for use in ("agent", "visitors")
        )
        agents = one_at_a_time(start, seeds) if runs.start == 0 else map(start, seeds)
        watch = Watch(tally.name)
        with contextlib.closing(self.new_env()) as env:
            for row, agent in enumerate(agents):
                if is_watched := runs[row] < _WATCHED_RUNS:
                    watch.started(agent.inner)
                blocks = Game(agent, env, visitors[row]).play(self.horizon)
                tally.add_runs(range(row, row + 1), blocks, report)
                if tally.asks_for_arm:
                    ties = run_seeds(self.seed, "ties", runs[row : row + 1])
                    means = env.true_means(self.horizon)[None]
                    tally.add_answers(range(row, row + 1), agent.recommend(), means, ties)
                if is_watched:
                    watch.finished(agent.inner)
                if runs[row] == 0 and watch.used_global_randomness:  # still a fair sample, so go on
                    warnings.warn(f"{tally.name}: {USES_OTHER_RANDOMNESS}", stacklevel=4)
                yield
