"""Playing a task."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from bandit_agents.masks import joined
from bandit_agents.protocol import describes_arms
from bandit_agents.running.loop import Game, Player, Steps
from bandit_agents.running.players import Players
from bandit_agents.running.seeds import run_seeds
from bandit_envs.grading.assignment import Task
from bandit_envs.gymnasium_env import BanditVectorEnv
from bandit_envs.simulation.engine.jax_envs import spec_of
from bandit_envs.simulation.engine.tally import AgentResults, Tally


@dataclass(frozen=True)
class Histories:
    """What was seen, chosen and paid. The first two axes of each are the steps and the runs.

    If the problem has a mask, each observation is joined with it.
    """

    observations: np.ndarray
    arms: np.ndarray
    rewards: np.ndarray

    def of_runs(self, runs: np.ndarray) -> "Histories":
        return Histories(self.observations[:, runs], self.arms[:, runs], self.rewards[:, runs])


class Setting(NamedTuple):
    """All that a submission is told."""

    spec: dict[str, Any]  # the fields of a `Spec`, as a dict because importing it loads JAX
    seeds: list[int]  # one for each run
    together: bool  # whether all runs take each step together, which is faster across a pipe
    steps: int  # how many to play, which may be fewer than the horizon
    batch: int


def setting_for(task: Task, seed: int, together: bool = True) -> Setting:
    spec, seeds = asdict(spec_of(task.problem)), seeds_for(task, seed, "agent")
    return Setting(spec, seeds, together, task.steps, task.rules.batch)


def reference_of(task: Task) -> Players:
    spec = asdict(spec_of(task.problem))
    return Players(task.reference, str(task.rules.reference), spec, task.rules.batch)


def seeds_for(task: Task, seed: int, purpose: str, runs: int | None = None) -> list[int]:
    return run_seeds(f"{seed}/{task.rules.name}", purpose, range(runs or task.rules.runs)).tolist()


def play_for_regret(
    task: Task, seed: int, players: Iterator[Player], together: bool, orders: str = "arms"
) -> AgentResults:
    """Another text for ``orders`` gives the same visitors, but other orders of the arms."""
    problem = task.problem
    tally = Tally(task.rules.class_name, np.array([task.steps]), task.rules.runs, problem.num_arms)
    for runs, blocks, _ in _play(task, seed, players, together, orders):
        tally.add_runs(runs, blocks)
    return tally.results(visitors=f"task {seed}")


def play_for_histories(
    task: Task, seed: int, players: Iterator[Player], together: bool
) -> Histories:
    groups = []
    for _, blocks, env in _play(task, seed, players, together):
        arms, rewards, _ = map(np.concatenate, zip(*blocks, strict=True))
        groups.append((np.array(env.observations[: task.steps]), arms.astype(int), rewards))
    return Histories(*(np.concatenate(part, axis=1) for part in zip(*groups, strict=True)))


def replay(player: Player, histories: Histories) -> np.ndarray:
    """Return what a player chooses at each step, while it is taught these histories instead."""
    choices = []
    for obs, arms, rewards in zip(
        histories.observations, histories.arms, histories.rewards, strict=True
    ):
        choices.append(player.act(obs))
        player.update(obs, arms, rewards)
    return np.array(choices, int)


class _TaskEnv:
    """The task's problem. Each run may have its own order of the arms, to foil a fixed choice."""

    def __init__(self, env: BanditVectorEnv, task: Task, seed: int) -> None:
        self._env, self._runs, self._keeps = (
            env,
            np.arange(env.num_envs),
            task.rules.kind != "regret",
        )
        self._order = np.tile(np.arange(env.problem.num_arms), (env.num_envs, 1))
        if task.shuffles_arms:
            self._order = np.random.default_rng(seed).permuted(self._order, axis=1)
        self._has_rows = describes_arms(env.problem.obs_shape, env.problem.num_arms)
        self.observations: list[np.ndarray] = []

    def reset(self, seed: int) -> np.ndarray:
        return self._kept(*self._env.reset(seed=seed))

    def step(self, arms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        obs, rewards, _, _, info = self._env.step(self._order[self._runs, arms])
        return self._kept(obs, info), rewards, info["regret"]

    def _kept(self, obs: np.ndarray, info: dict[str, Any]) -> np.ndarray:
        if self._has_rows:  # each arm's features go with it
            obs = obs[self._runs[:, None], self._order]
        if "action_mask" in info:
            obs = joined(obs, info["action_mask"][self._runs[:, None], self._order])
        if self._keeps:
            self.observations.append(obs.copy())
        return obs


def _play(
    task: Task, seed: int, players: Iterator[Player], together: bool, orders: str = "arms"
) -> Iterator[tuple[range, Iterator[Steps], _TaskEnv]]:
    """With one seed, every agent meets the same visitors and the same orders of the arms.

    ``players`` has one player for all runs if they go ``together``, and else one for each.
    """
    runs = task.rules.runs
    visitors, shuffles = seeds_for(task, seed, "visitors"), seeds_for(task, seed, orders)
    size = runs if together else 1
    envs = BanditVectorEnv(task.problem, size)
    for first, player in zip(range(0, runs, size), players, strict=False):
        env = _TaskEnv(envs, task, shuffles[first])
        yield (
            range(first, first + size),
            Game(player, env, visitors[first], size).play(task.steps),
            env,
        )
