"""Playing a task: each run with its own order of the arms."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from bandit_agents.running.groups import Setting
from bandit_agents.running.loop import Player, play
from bandit_agents.running.seeds import run_seeds
from bandit_envs.engine.jax_envs import spec_of
from bandit_envs.engine.tally import AgentResults, Tally
from bandit_envs.grading.assignment import Task
from bandit_envs.gymnasium_env import BanditVectorEnv


def setting_for(task: Task, seed: int, together: bool = True) -> Setting:
    """All that a submission is told."""
    return Setting(asdict(spec_of(task.problem)), _seeds(task, seed, "agent"), together)


def play_task(task: Task, seed: int, players: Iterator[Player], together: bool) -> AgentResults:
    """With one seed, every agent meets the same visitors and the same orders of the arms.

    ``players`` has one player for all runs if they go ``together``, and else one for each.
    """
    runs, problem = task.rules.runs, task.problem
    tally = Tally(task.rules.class_name, np.array([problem.horizon]), runs, problem.num_arms)
    visitors, orders = _seeds(task, seed, "visitors"), _seeds(task, seed, "arms")
    size = runs if together else 1
    envs = BanditVectorEnv(problem, size)
    for first, player in zip(range(0, runs, size), players, strict=False):
        env = _ShuffledArms(envs, orders[first])
        blocks = play(player, env, visitors[first], problem.horizon, size)
        tally.add_runs(range(first, first + size), blocks)
    return tally.results(visitors=f"task {seed}")


class _ShuffledArms:
    """So that no fixed choice of arm can do well."""

    def __init__(self, env: BanditVectorEnv, seed: int) -> None:
        self._env, self._runs, self.reset = env, np.arange(env.num_envs), env.reset
        arms = np.tile(np.arange(env.problem.num_arms), (env.num_envs, 1))
        self._order = np.random.default_rng(seed).permuted(arms, axis=1)

    def step(self, arms: np.ndarray) -> Any:
        return self._env.step(self._order[self._runs, arms])


def _seeds(task: Task, seed: int, purpose: str) -> list[int]:
    return run_seeds(f"{seed}/{task.rules.name}", purpose, range(task.rules.runs)).tolist()
