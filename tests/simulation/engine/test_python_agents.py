"""Rewards that are drawn ahead, and runs in other processes, give the results of the plain loop."""

import functools
import os
import threading
from dataclasses import dataclass
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest

import bandit_envs
from bandit_agents import AgentError
from bandit_envs.experiments import compare
from bandit_envs.problems import PROBLEMS, Problem, make_problem
from bandit_envs.simulation.engine import drawn_ahead

EPSILON = 0.2


@functools.cache
def cached_epsilon():
    return EPSILON


class Mine:
    def __init__(self, num_arms, rng):
        self.rng, self.means, self.epsilon = rng, np.zeros(num_arms), cached_epsilon()

    def act(self, obs):
        explores = self.rng.random() < self.epsilon
        return self.rng.integers(len(self.means)) if explores else self.means.argmax()

    def update(self, obs, arm, reward):
        assert (type(arm), type(reward), obs.dtype) == (int, float, np.float32)
        self.means[arm] += (reward - self.means[arm]) / 10


def assert_same(first, second):
    for field, value in vars(first[""]).items():
        assert np.array_equal(value, getattr(second[""], field)), field


@pytest.mark.parametrize(
    ("env_id", "options", "is_drawn_ahead"),
    [
        ("ThumbnailBandit-v0", {"horizon": 5_020}, True),
        ("ThumbnailBandit-v0", {"horizon": 5}, True),
        ("AdsCTR-v0", {"horizon": 300}, True),
        ("AdsCTR-v0", {"horizon": 300, "shuffle": True}, True),
        ("BernoulliBandit-v0", {"prior": (2, 3)}, True),
        ("GaussianBandit-v0", {}, True),
        ("PiecewiseBandit-v0", {"horizon": 300}, True),
        ("GaussianBandit-v0", {"drift": 0.1}, False),
        ("LogReplay-v0", {"horizon": 100}, False),
        ("ContextualThumbnailBandit-v0", {"horizon": 100}, False),
    ],
)
def test_drawing_ahead(env_id, options, is_drawn_ahead):
    problem = make_problem(env_id, **options)
    assert drawn_ahead.is_possible(problem) == is_drawn_ahead
    assert_same(*(compare(problem, {"": Mine}, runs=2, engine=e) for e in ("tuned", "plain")))


@dataclass(frozen=True, kw_only=True, eq=False)
class TwoDraws(Problem):
    labels: tuple = ("a", "b")
    horizon: int = 60

    def means(self, backend, state, time):
        return np.array([0.2, 0.7])

    def reward(self, backend, state, time, arm):
        return (backend.uniform() < 0.001) & (backend.uniform() < 0.5)


def test_a_problem_that_draws_twice_a_step_is_stepped():
    assert not drawn_ahead.is_possible(TwoDraws())


@mock.patch.dict(PROBLEMS)
@mock.patch.dict(gym.registry)
def test_workers_get_the_code_and_the_ids_as_they_are_now(monkeypatch):
    bandit_envs.register("TwoDraws-v0", TwoDraws)

    def wrapped():
        return gym.wrappers.ClipReward(gym.make("TwoDraws-v0"), 0, 0.5)

    for env, epsilon in (("BernoulliBandit-v0", 0.2), (wrapped, 0.9)):
        monkeypatch.setitem(globals(), "EPSILON", epsilon)
        cached_epsilon.cache_clear()
        assert_same(*(compare(env, {"": Mine}, runs=23, batch=3, workers=n) for n in (1, 2)))
    assert_same(*(compare(wrapped, {"": Mine}, runs=1, workers=n) for n in (1, 2)))


def test_runs_that_share_a_generator_stay_in_one_process():
    def race(workers):
        rng = np.random.default_rng(0)

        class Shares(Mine):
            def act(self, obs):
                return rng.integers(2)

        return compare("BernoulliBandit-v0", {"": Shares}, runs=7, horizon=50, workers=workers)

    with pytest.warns(UserWarning, match="played in one process"):
        assert_same(race(1), race(2))


def test_a_fault_in_a_worker_is_explained():
    here, lock = os.getpid(), threading.Lock()

    class Homesick(Mine):
        def act(self, obs):
            return 0 if os.getpid() == here else 1 // 0

    class Locked(Mine):
        def act(self, obs):
            with lock:
                return 0

    with pytest.raises(AgentError, match="act raised ZeroDivisionError"):
        compare("BernoulliBandit-v0", [Homesick], runs=5, workers=2)
    with pytest.raises(AgentError, match="cannot be sent to another process"):
        compare("BernoulliBandit-v0", [Locked], runs=5, workers=2)


@pytest.mark.thorough
def test_the_command_with_workers_and_an_agent_that_prints(command, tmp_path):
    (tmp_path / "helper.py").write_text("def choose(rng):\n    return int(rng.integers(2))\n")
    (tmp_path / "mine.py").write_text(
        "import helper\n"
        "class Mine:\n"
        "    def __init__(self, rng): self.rng = rng; print('hello')\n"
        "    def act(self, obs): return helper.choose(self.rng)\n"
        "    def update(self, obs, arm, reward): pass\n"
    )
    line = ["compare", "--agent", "mine.py:Mine", "--runs", 9, "--horizon", 50, "--format", "csv"]
    one, two = (command(*line, "--workers", workers, cwd=tmp_path) for workers in (1, 2))
    assert one.stdout == two.stdout
    assert (len(two.stdout.splitlines()), two.stderr.count("hello")) == (2, 9)
