import pickle

import gymnasium as gym
import jax
import numpy as np
import pandas as pd
import pytest

import bandit_envs  # noqa: F401
from bandit_agents import AGENTS, ABTest, Gittins, LinUCB, Random, Stepper, ThompsonSampling


def play(env, stepper, steps):
    (obs, _), arms = env.reset(seed=0), []
    for _ in range(steps):
        arms.append(stepper.act(obs))
        next_obs, reward, terminated, truncated, _ = env.step(arms[-1])
        stepper.update(obs, arms[-1], reward)
        obs = env.reset()[0] if terminated or truncated else next_obs
    return arms


def test_learns_and_reproduces():
    env = gym.make("ThumbnailBandit-v0", click_rates=[0.1, 0.9], horizon=200)
    stepper = Stepper(ThompsonSampling(), env, seed=3)
    arms = play(env, stepper, 200)
    assert stepper.spec.horizon == 200
    assert sum(arms) > 180
    stepper.reset(seed=3)
    assert play(env, stepper, 200) == arms


@pytest.mark.sample(1)
@pytest.mark.parametrize(("env_id", "shape"), [("CartPole-v1", (4,)), ("FrozenLake-v1", (16,))])
def test_other_peoples_envs(env_id, shape):
    env = gym.make(env_id)
    stepper = Stepper(LinUCB(), env, seed=0)
    assert set(play(env, stepper, 50)) == set(range(env.action_space.n))
    assert (stepper.spec.obs_shape, stepper.spec.horizon) == (shape, env.spec.max_episode_steps)


def test_actions_that_start_elsewhere():
    env = gym.wrappers.TransformAction(
        gym.make("CartPole-v1"), lambda action: action - 5, gym.spaces.Discrete(2, start=5)
    )
    assert set(play(env, Stepper(Random(), env, seed=0), 50)) == {5, 6}


def test_refusals():
    with pytest.raises(ValueError, match=r"obs_shape=\(3,\)"):
        Stepper(LinUCB(), 2).act([0, 1, 0])
    with pytest.raises(ValueError, match="from gym"):
        Stepper(Random(), "ThumbnailBandit-v0")
    with pytest.raises(ValueError, match="the limit is 10,000"):
        Stepper(Random(), 10_001)
    with pytest.raises(ValueError, match="discrete"):
        Stepper(Random(), gym.make("Pendulum-v1"))
    with pytest.raises(ValueError, match="horizon="):
        Stepper(ABTest(), 3)
    with pytest.raises(ValueError, match="GaussianThompson"):
        Stepper(ThompsonSampling(), gym.make("GaussianBandit-v0"))
    with pytest.raises(ValueError, match="GaussianThompson"):
        Stepper(ThompsonSampling(), 3).update([1], 0, -2.0)


@pytest.mark.thorough
def test_a_wrapper_decides_which_rewards_there_are():
    clipped = gym.wrappers.ClipReward(gym.make("GaussianBandit-v0", means=[-2, 2]), 0, 1)
    assert sum(play(clipped, Stepper(ThompsonSampling(), clipped, seed=0), 200)) > 180
    scaled = gym.wrappers.TransformReward(gym.make("BernoulliBandit-v0"), lambda r: 10 * r)
    with pytest.raises(ValueError, match="pays 10"):
        play(scaled, Stepper(ThompsonSampling(), scaled, seed=0), 200)


@pytest.mark.parametrize(("limit", "horizon"), [(50, 50), (5_000, 1_000)])
def test_the_horizon_is_the_shortest_limit(limit, horizon):
    env = gym.make("BernoulliBandit-v0", max_episode_steps=limit)
    assert Stepper(Gittins(), env).spec.horizon == horizon


def test_a_state_may_come_to_hold_nan():
    class Forgetful(Random):
        def act(self, key, state, obs):
            return 1

        def update(self, state, obs, arm, reward):
            return state * float("nan")

    env = gym.make("ThumbnailBandit-v0")
    assert play(env, Stepper(Forgetful(), env), 250) == [1] * 250


# Exp3 and the gradient bandit weigh a log's rows by the arms' shares of it.
@pytest.mark.parametrize("name", [x for x in AGENTS if x not in ("batched", "exp3", "gradient")])
@pytest.mark.sample(2, thorough=3)
def test_learn_is_update_for_each_row(name):
    rng = np.random.default_rng(0)
    rows = rng.random((2100, 2)), rng.integers(3, size=2100), rng.random(2100) < 0.3
    steppers = [Stepper(AGENTS[name](), 3, 3000, seed=0, obs_shape=(2,)) for _ in range(2)]
    steppers[0].learn(rows[1], rows[2], rows[0])
    for row in zip(*rows, strict=True):
        steppers[1].update(*row)
    for at_once, singly in zip(*(jax.tree.leaves(each.state) for each in steppers), strict=True):
        np.testing.assert_allclose(at_once, singly, 1e-4, 1e-4)


@pytest.mark.thorough
def test_probabilities_of_an_agent_that_states_none():
    stepper, twin = (Stepper(ThompsonSampling(), 3, seed=0) for _ in range(2))
    for each in (stepper, twin):
        each.learn(pd.Series([0, 1, 2], index=[7, 8, 9]), [True, False, True])
    assert stepper.probabilities() == pytest.approx([7 / 15, 1 / 15, 7 / 15], abs=0.008)
    assert [stepper.act() for _ in range(20)] == [twin.act() for _ in range(20)]


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("act", ([np.nan, 1],), "must be finite"),
        ("probabilities", ([1, np.inf],), "must be finite"),
        ("update", ([np.nan, 1], 0, 1), "must be finite"),
        ("act", (), "pass them as obs="),
        ("update", ([1, 1], 0, None), "finite"),
        ("update", ([1, 1], 0.5, 1), "not one of the 3 actions"),
        ("update", ([1, 1], 0, 1e39), "finite"),
        ("learn", ([0, 3], [1, 1], np.eye(2)), "3 is not one of"),
        ("learn", (["a", "b"], [1, 1], np.eye(2)), "list of numbers"),
        ("learn", ([0, 1], [1], np.eye(2)), "2 arms, but 1 rewards"),
        ("learn", ([0, 1], [1, None], np.eye(2)), "must be finite"),
        ("learn", ([0, 1], [1, 1], [[1, 1], [1, np.nan]]), "must be finite"),
        ("learn", ([0, 1], [1, 1], [1, 1]), "a row for each"),
        ("learn", ([0, 1], [1, 1]), "pass them as obs="),
    ],
)
def test_a_refused_call_changes_nothing(method, arguments, message):
    stepper = Stepper(LinUCB(), 3, obs_shape=(2,), seed=0)
    stepper.act([1, 0])
    before = pickle.dumps(stepper)
    with pytest.raises(ValueError, match=message):
        getattr(stepper, method)(*arguments)
    assert pickle.dumps(stepper) == before


def test_an_agent_that_ignores_the_context_learns_without_it():
    stepper = Stepper(Gittins(), gym.make("ContextualThumbnailBandit-v0"))
    stepper.learn([], [])
    stepper.learn([1, 1], [1, 0])
    assert stepper.state.counts.pulls.tolist() == [0, 2, 0, 0]
