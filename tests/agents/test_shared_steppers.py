"""Threads may share a Stepper, and Steppers may share an agent."""

import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import bandit_envs  # noqa: F401
from bandit_agents import UCB1, Batched, Gittins, Stepper, ThompsonSampling, check_agent
from bandit_agents._fast import hints


class MostlyFirst:
    def __init__(self, epsilon):
        self.epsilon = epsilon

    def init(self, key, spec):
        self.arms = spec.num_arms
        return jnp.zeros(())

    def probabilities(self, state, obs):
        return self.epsilon / self.arms + (1 - self.epsilon) * (jnp.arange(self.arms) == 0)

    def act(self, key, state, obs):
        return jax.random.choice(key, self.arms, p=self.probabilities(state, obs))

    def update(self, state, obs, arm, reward):
        return state + reward


def arms_of(stepper):
    return [stepper.act() for _ in range(60)]


@pytest.fixture
def frequent_switches():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.parametrize("agent", [ThompsonSampling(), Gittins()], ids=type)
def test_threads_lose_no_reward(agent, tmp_path, frequent_switches):
    stepper = Stepper(agent, 3, seed=0)

    def serve(thread):
        for visitor in range(500):
            stepper.update(None, stepper.act(), visitor % 10 == 0)
            if visitor % 250 == thread:
                stepper.learn([stepper.act()], [1])
                stepper.save(tmp_path / "agent.npz")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(serve, range(4)))
    counts = getattr(stepper.state, "counts", stepper.state)
    assert (counts.pulls.sum(), counts.sums.sum()) == (2008, 208)
    stepper.save(tmp_path / "agent.npz")
    with np.load(tmp_path / "agent.npz") as saved:
        assert not saved["pending_pulls"].size


def test_one_agent_serves_two_steppers():
    four, two = Stepper(agent := MostlyFirst(1.0), 4, seed=0), Stepper(agent, 2, seed=0)
    assert (set(arms_of(four)), set(arms_of(two))) == ({0, 1, 2, 3}, {0, 1})


@pytest.mark.thorough
@pytest.mark.parametrize("wrap", [lambda agent: agent, lambda agent: Batched(agent, 5)])
def test_a_changed_setting_reaches_only_new_steppers(wrap):
    old = Stepper(agent := wrap(inner := MostlyFirst(1.0)), 4, seed=0)
    inner.epsilon = 0.0
    new, copy = Stepper(agent, 4, seed=0), pickle.loads(pickle.dumps(old))
    assert (old.probabilities()[0], new.probabilities()[0]) == (0.25, 1)
    assert arms_of(old) == arms_of(copy) != arms_of(new)


@pytest.mark.parametrize("runs", [None, 2])
def test_a_changed_global_reaches_no_method(runs):
    epsilon = [1.0]

    class Reads(MostlyFirst):
        def probabilities(self, state, obs):
            return epsilon[0] / 4 + (1 - epsilon[0]) * (jnp.arange(4) == 0)

    env = gym.make_vec("BernoulliBandit-v0", runs, num_arms=4) if runs else 4
    stepper = Stepper(Reads(None), env, seed=0)
    epsilon[0] = 0.0
    assert np.ravel(stepper.probabilities())[0] == 0.25
    assert len(np.unique(arms_of(stepper))) == 4


def test_an_agent_that_cannot_be_copied_whole():
    agent = MostlyFirst(0.0)
    agent.library, agent.lock = jnp, multiprocessing.Lock()
    assert Stepper(agent, 2).act() == 0


@pytest.mark.thorough
def test_options_that_xla_refuses_are_left_out(monkeypatch):
    monkeypatch.setattr(hints, "_OPTIONS", {"xla_no_such_option": 1})
    agent = UCB1(c=0.123)  # which no other test has compiled
    assert Stepper(agent, 2).act() == 0
    check_agent(agent)


def test_an_array_that_is_changed_in_place_reaches_no_method():
    chances = np.array([1, 0], np.float32)

    class Reads(MostlyFirst):
        def probabilities(self, state, obs):
            return jnp.asarray(chances) + 0 * state

    stepper = Stepper(Reads(None), 2)
    chances[:] = 0, 1
    assert (stepper.act(), stepper.probabilities().tolist()) == (0, [1, 0])


def test_a_function_on_the_agent_sees_what_init_has_set():
    agent = MostlyFirst(1.0)
    agent.arms, agent.act = 2, lambda key, state, obs: jax.random.randint(key, (), 0, agent.arms)
    assert set(arms_of(Stepper(agent, 4, seed=0))) == {0, 1, 2, 3}
