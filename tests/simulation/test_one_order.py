"""Runs that all replay one order of rows are one sample."""

import dataclasses
import json

import gymnasium as gym
import gymnax
import numpy as np
import pytest

import bandit_envs.functional  # noqa: F401
from bandit_agents import UCB1, ABTest, Random, ThompsonSampling
from bandit_envs.experiments import compare, load
from bandit_envs.problems import Problem
from bandit_envs.simulation.statistics import mean_and_interval

TABLE = (np.random.default_rng(0).random((300, 2)) < [0.2, 0.7]).astype(np.float32)


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class OwnTable(Problem):
    table: np.ndarray

    def means(self, backend, state, time):
        return self.table.mean(axis=0)

    def reward(self, backend, state, time, arm):
        return backend.pick(self.table[time], arm)


class OwnTableEnv(gym.Env):
    action_space, observation_space, horizon = gym.spaces.Discrete(2), gym.spaces.Discrete(1), 300

    def reset(self, seed=None):
        self.rows = iter(TABLE)
        return 0, {}

    def step(self, action):
        return 0, next(self.rows)[action], False, False, {}


@pytest.mark.sample(0, thorough=2)
@pytest.mark.parametrize(
    ("make", "agent"),
    [
        (lambda: gym.make("AdsCTR-v0", data=TABLE), UCB1()),
        (lambda: gym.make("AdsCTR-v0", data=TABLE), ThompsonSampling()),
        (lambda: gymnax.make("AdsCTR-v0", data=TABLE), ThompsonSampling()),
        (lambda: gym.make("AdsCTR-v0", data=TABLE, max_episode_steps=200), ThompsonSampling()),
        (lambda: OwnTable(table=TABLE, labels=("a", "b"), horizon=300), ThompsonSampling()),
        (OwnTableEnv, ABTest()),
    ],
)
def test_one_order_gives_no_verdict(make, agent, tmp_path):
    compare(make(), [agent, Random()], runs=20).save(tmp_path / "results")
    results = load(tmp_path / "results")
    summary = results.summary()
    assert not summary.differs.any()
    assert summary.filter(regex="_low|_high|p_value").isna().all(axis=None)
    assert summary.best.tolist() == [True, False]
    assert "no verdict" in results.title


@pytest.mark.parametrize(
    ("env", "options"),
    [("AdsCTR-v0", {"data": TABLE, "shuffle": True}), ("BernoulliBandit-v0", {"rates": [0, 1]})],
)
@pytest.mark.sample(1)
def test_other_runs_get_one(env, options):
    summary = compare(env, [UCB1(), Random()], runs=20, env_kwargs=options).summary()
    assert summary.differs.tolist() == [False, True]


@pytest.mark.thorough
def test_the_command_shows_the_file_order_beside_a_verdict_from_shuffled_rows(command, tmp_path):
    np.savetxt(tmp_path / "clicks.csv", TABLE, "%d", ",", header="A,B", comments="")
    line = "compare AdsCTR-v0 --data clicks.csv --agent ucb1 --agent random --runs 30 --batch 10"
    ucb1, random = json.loads(command(*line.split(), "--format", "json", cwd=tmp_path).stdout)
    in_order = compare("AdsCTR-v0", [UCB1()], runs=1, batch=10, env_kwargs={"data": TABLE})
    assert ucb1["clicks_in_file_order"] == in_order["UCB1"].total_reward[0]
    assert ucb1["regret_low"] < ucb1["regret_high"] and random["differs"]
    unshuffled = command(*line.split(), "--set", "shuffle=false", cwd=tmp_path).stdout
    assert "worse" not in unshuffled and "no verdict" in " ".join(unshuffled.split())


def test_an_interval_goes_below_zero_only_if_a_run_does():
    assert mean_and_interval(np.array([0.0, 0, 90]))[1] == 0
    assert mean_and_interval(np.array([-1.0, 0, 90]))[1] < -1
