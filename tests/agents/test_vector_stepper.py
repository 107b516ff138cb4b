import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers.vector import TransformReward

import bandit_envs  # noqa: F401
from bandit_agents import UCB1, EpsilonGreedy, LinUCB, Stepper, ThompsonSampling

SHORT = {"click_rates": [0.1, 0.9], "horizon": 10}


def play(envs, stepper, steps):
    (obs, _), history = envs.reset(seed=0), []
    for _ in range(steps):
        arms = stepper.act(obs)
        next_obs, rewards, *_ = envs.step(arms)
        stepper.update(obs, arms, rewards)
        history.append((obs, arms, rewards))
        obs = next_obs
    return history


@pytest.mark.sample(1, thorough=1)
@pytest.mark.parametrize("agent", [ThompsonSampling(), EpsilonGreedy(), LinUCB()], ids=type)
def test_the_first_run_is_that_of_a_single_stepper(agent):
    env_id = "ContextualThumbnailBandit-v0"
    envs, single = gym.make_vec(env_id, 20), Stepper(agent, gym.make(env_id), seed=3)
    stepper = Stepper(agent, envs, seed=3)
    for obs, arms, rewards in play(envs, stepper, 200):
        assert single.act(obs[0]) == arms[0]
        single.update(obs[0], arms[0], rewards[0])
    assert len(set(arms)) > 1
    assert stepper.spec == single.spec
    assert stepper.probabilities(obs)[0] == pytest.approx(single.probabilities(obs[0]), abs=1e-3)


@pytest.mark.parametrize(
    ("options", "pulls"),
    [({}, 23), ({"vectorization_mode": "sync"}, 23), ({"autoreset_mode": "SameStep"}, 25)],
)
def test_a_step_that_only_resets_teaches_nothing(options, pulls):
    envs = gym.make_vec("ThumbnailBandit-v0", 3, **SHORT, **options)
    stepper = Stepper(UCB1(), envs)
    history = play(envs, stepper, 25)
    assert stepper.state.pulls.sum(axis=1).tolist() == [pulls] * 3
    assert stepper.state.sums.sum() == sum(rewards.sum() for *_, rewards in history)


def test_it_is_a_stepper():
    assert isinstance(Stepper(UCB1(), gym.make_vec("ThumbnailBandit-v0", 2)), Stepper)


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_with_the_users_own_arms_a_reset_is_never_learned(mode):
    envs = gym.make_vec("ThumbnailBandit-v0", 3, mode, **SHORT)
    asked, unasked, arms = Stepper(UCB1(), envs), Stepper(UCB1(), envs), np.ones(3, int)
    envs.reset(seed=0)
    for step in range(25):
        asked.act()
        rewards = envs.step(arms)[1]
        asked.update(None, arms, rewards)
        if step < 10:
            unasked.update(None, arms, rewards)
        else:
            with pytest.raises(ValueError, match="Call act before each step"):
                unasked.update(None, arms, rewards)
    assert (asked.state.pulls[0].tolist(), unasked.state.pulls[0].tolist()) == ([0, 23], [0, 10])


@pytest.mark.parametrize("env_id", ["ThumbnailBandit-v0", "CartPole-v1"])
@pytest.mark.sample(1)
def test_another_vector_envs_mode_does_not_matter(env_id, monkeypatch):
    monkeypatch.setitem(gym.make("CartPole-v1").metadata, "autoreset_mode", None)  # put back after
    envs = gym.make_vec(env_id, 2, "sync", max_episode_steps=5)
    gym.make_vec(env_id, 2, "sync", {"autoreset_mode": "SameStep"})
    play(envs, stepper := Stepper(ThompsonSampling(), envs, seed=0), 24)
    assert stepper.state.pulls.sum(axis=1).tolist() == [20, 20]


def test_episodes_that_end_at_different_times():
    envs = gym.make_vec("CartPole-v1", 4)
    stepper = Stepper(EpsilonGreedy(), envs, seed=0)
    paid = sum(rewards for *_, rewards in play(envs, stepper, 300))  # 1 for each real step
    assert stepper.state.pulls.sum(axis=1).tolist() == paid.tolist()
    assert paid.max() < 300


@pytest.mark.thorough
def test_an_env_that_hides_its_resets_serves_for_one_episode():
    envs = gym.make_vec("ThumbnailBandit-v0", 3, "async", {"context": "spawn"}, **SHORT)
    stepper = Stepper(UCB1(), envs)
    play(envs, stepper, 10)
    with pytest.raises(ValueError, match="SameStep"):
        stepper.act()
    envs.close()
    envs = gym.make_vec("CartPole-v1", 2, "async", {"context": "spawn"})
    with pytest.raises(ValueError, match="SameStep"):
        Stepper(UCB1(), envs).act()
    envs.close()


def test_a_wrapper_decides_which_rewards_there_are():
    envs = gym.make_vec("GaussianBandit-v0", 2)
    with pytest.raises(ValueError, match="GaussianThompson"):
        Stepper(ThompsonSampling(), envs)
    stepper = Stepper(ThompsonSampling(), TransformReward(envs, lambda paid: paid > 0))
    with pytest.raises(ValueError, match="GaussianThompson"):
        stepper.update(None, np.array([0, 1]), np.array([0.5, -1]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((None, [0, 1], [0, 0, 0]), "3 envs, so arms"),
        ((None, [0, 1, 2], [0, 0, 0]), "2 is not one of"),
        ((None, [0, 1, 1], 0.5), "3 envs, so rewards"),
        ((None, [0, 1, 1], np.array([0, np.nan, 0])), "must be finite"),
        ((np.full((3, 1), np.inf, np.float32), [0, 1, 1], [0, 0, 0]), "must be finite"),
    ],
)
def test_a_refused_call_changes_nothing(arguments, message):
    stepper = Stepper(UCB1(), gym.make_vec("ThumbnailBandit-v0", 3, **SHORT))
    with pytest.raises(ValueError, match=message):
        stepper.update(*arguments)
    assert not stepper.state.pulls.any()
