"""Runs that are shared among processes give the results of one process."""

import functools
import importlib
import os
import random
import sys
import threading
import warnings
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest

import bandit_envs
from bandit_agents import AgentError
from bandit_envs.experiments import compare
from bandit_envs.problems import PROBLEMS, Problem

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


@dataclass(frozen=True, kw_only=True, eq=False)
class TwoDraws(Problem):
    labels: tuple = ("a", "b")
    horizon: int = 60

    def means(self, backend, state, time):
        return np.array([0.2, 0.7])

    def reward(self, backend, state, time, arm):
        return (backend.uniform() < 0.001) & (backend.uniform() < 0.5)


@pytest.mark.thorough
@pytest.mark.filterwarnings("error")
@mock.patch.dict(PROBLEMS)
@mock.patch.dict(gym.registry)
def test_workers_get_the_code_and_the_ids_as_they_are_now(monkeypatch, assert_same):
    bandit_envs.register("TwoDraws-v0", TwoDraws)

    def wrapped():
        return gym.wrappers.ClipReward(gym.make("TwoDraws-v0"), 0, 0.5)

    for env, epsilon in (("BernoulliBandit-v0", 0.2), (wrapped, 0.9)):
        monkeypatch.setitem(globals(), "EPSILON", epsilon)
        cached_epsilon.cache_clear()
        assert_same(*(compare(env, {"": Mine}, runs=23, batch=3, workers=n) for n in (1, 2)))
    assert_same(*(compare(wrapped, {"": Mine}, runs=1, workers=n) for n in (1, 2)))


def test_runs_that_share_a_generator_stay_in_one_process(assert_same):
    def play(workers):
        rng = np.random.default_rng(0)

        class Shares(Mine):
            def act(self, obs):
                return rng.integers(2)

        return compare("BernoulliBandit-v0", {"": Shares}, runs=7, horizon=50, workers=workers)

    with pytest.warns(UserWarning, match="played in one process"):
        assert_same(play(1), play(2))


def race(agent, workers, env="BernoulliBandit-v0"):
    return compare(env, {"": agent}, runs=12, horizon=50, workers=workers)


def spawned_seeds():
    seeds = np.random.SeedSequence(0)
    return lambda: seeds.spawn(1)[0]


def a_generator():
    rng = np.random.default_rng(0)
    return lambda: rng.integers(2**32)


def a_slow_counter():
    """The first runs all get the same seed, so comparing those would show nothing."""
    taken = 0

    def next_seed():
        nonlocal taken
        taken += 1
        return taken // 8

    return next_seed


def an_iterator():
    return functools.partial(next, iter(range(100)))


def the_global_generator():
    random.seed(0)
    return lambda: random.getrandbits(32)


@pytest.mark.sample(1)
@pytest.mark.filterwarnings("ignore:.*ignores `rng`")
@pytest.mark.parametrize(
    "source", [spawned_seeds, a_generator, a_slow_counter, an_iterator, the_global_generator]
)
def test_agents_that_share_a_source_of_seeds_stay_in_one_process(source, assert_same):
    def new_agent():
        next_seed = source()

        class Seeded(Mine):
            def __init__(self, num_arms, rng):
                super().__init__(num_arms, rng)
                self.order = np.random.default_rng(next_seed()).integers(num_arms, size=50).tolist()

            def act(self, obs):
                return self.order.pop()

        return Seeded

    with pytest.warns(UserWarning, match="played in one process"):
        assert_same(race(new_agent(), 1), race(new_agent(), 2))


def test_envs_that_share_a_source_of_seeds_stay_in_one_process(assert_same):
    def new_env():
        next_seed = spawned_seeds()

        def make():
            rng, env = np.random.default_rng(next_seed()), gym.make("BernoulliBandit-v0")
            return gym.wrappers.TransformReward(env, lambda reward: reward + rng.random())

        return make

    with pytest.warns(UserWarning, match="played in one process"):
        assert_same(race(Mine, 1, new_env()), race(Mine, 2, new_env()))


def test_a_log_and_prints_are_as_with_one_worker(capfd):
    log = []

    class Logs(Mine):
        def update(self, obs, arm, reward):
            log.append(arm)
            print(arm)

    with pytest.warns(UserWarning, match="played in one process"):
        pulls = race(Logs, 2)[""].pulls
    assert len(log) == pulls.sum()
    assert capfd.readouterr().out.split() == list(map(str, log))


def test_a_run_that_differs_in_a_worker_is_played_here():
    here = os.getpid()

    class KnowsItsProcess(Mine):
        def act(self, obs):
            return int(os.getpid() != here)

    with pytest.warns(UserWarning, match="came out differently in a worker"):
        assert arms_played(KnowsItsProcess) == {0}


def test_a_large_log_is_as_with_one_worker():
    log = np.zeros(2_000_000)

    class Logs(Mine):
        def update(self, obs, arm, reward):
            log[arm] += 1

    with pytest.warns(UserWarning, match="played in one process"):
        assert race(Logs, 2)[""].pulls.sum() == log.sum()


class AsksItsHelper(Mine):
    def act(self, obs):
        import arm_helper

        return arm_helper.ARM


@pytest.fixture
def helper_file(tmp_path, monkeypatch):
    """The file of a module that is found in the current folder, as in a notebook."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (file := tmp_path / "arm_helper.py").write_text("ARM = 0\n")
    yield file
    del sys.modules["arm_helper"]


def arms_played(agent):
    return set(race(agent, 2)[""].pulls.argmax(axis=1))


def test_workers_see_a_reloaded_helper(helper_file):
    os.utime(helper_file, (0, 0))
    with warnings.catch_warnings(action="error"):
        assert arms_played(AsksItsHelper) == {0}
    helper_file.write_text("ARM = 1  # edited\n")
    importlib.reload(sys.modules["arm_helper"])
    with pytest.warns(UserWarning, match="arm_helper.py .* has changed"):
        assert arms_played(AsksItsHelper) == {1}


def test_an_edit_that_was_not_reloaded_reaches_no_run(helper_file):
    helper = importlib.import_module("arm_helper")
    helper_file.write_text("ARM = 1  # edited\n")

    class HasItsHelper(Mine):
        def act(self, obs):
            return helper.ARM

    assert arms_played(HasItsHelper) == {0}
    with pytest.warns(UserWarning, match="arm_helper.py .* has changed"):
        assert arms_played(AsksItsHelper) == {0}


@pytest.mark.filterwarnings("error")
def test_workers_see_the_folder_and_the_variables_as_they_are_now(tmp_path, monkeypatch):
    class Reads(Mine):
        def __init__(self, num_arms, rng):
            super().__init__(num_arms, rng)
            self.arm = int(os.environ["ARM"]) + int(Path("arm.txt").read_text())

        def act(self, obs):
            return self.arm

    for number in (0, 1):
        (folder := tmp_path / str(number)).mkdir()
        (folder / "arm.txt").write_text(str(number))
        monkeypatch.chdir(folder)
        monkeypatch.setenv("ARM", str(number))
        assert arms_played(Reads) == {2 * number}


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
