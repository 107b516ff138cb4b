"""The problems with structure, against answers that are worked out without their code."""

import math

import gymnasium as gym
import gymnax
import jax
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import bandit_envs.functional  # noqa: F401
from bandit_agents import UCB1, Exp3, Random, ThompsonSampling
from bandit_envs.experiments import compare, rollout


class First:
    """A JAX agent that always plays arm 0."""

    def init(self, key, spec):
        return 0

    def act(self, key, state, obs):
        return 0

    def update(self, state, obs, arm, reward):
        return state


def play(env_id, agent, runs=1, **options):
    return compare(env_id, {"": agent}, runs=runs, env_kwargs=options)[""]


def means_of_episodes(env_id, episodes, **options):
    env = gym.make(env_id, **options).unwrapped
    return np.array([(env.reset(seed=seed), env.true_means())[1] for seed in range(episodes)])


def is_near(samples, expected):
    return abs(np.mean(samples) - expected) < 4 * stats.sem(samples)


def test_each_arm_says_which_thumbnail_and_title_it_has():
    factors = {"thumbnail": ["Face", "Text"], "title": 3}
    env = gym.make("ThumbnailTitleBandit-v0", factors=factors, click_rates=np.eye(2, 3, 1))
    assert env.reset()[0].tolist() == [
        [1, 0, 1, 0, 0],
        [1, 0, 0, 1, 0],
        [1, 0, 0, 0, 1],
        [0, 1, 1, 0, 0],
        [0, 1, 0, 1, 0],
        [0, 1, 0, 0, 1],
    ]
    assert env.unwrapped.problem.labels[2:4] == ("Face, title 3", "Text, title 1")
    assert [env.step(arm)[1] for arm in range(6)] == [0, 1, 0, 0, 0, 1]


def test_a_frame_of_rates_is_matched_by_its_names():
    frame = pd.DataFrame([[0.1, 0.2], [0.3, 0.4]], index=["Face", "Text"], columns=["x", "y"])
    for factors in (None, {"a": 2, "b": 2}, {"a": ["Text", "Face"], "b": ["y", "x"]}):
        env = gym.make("ThumbnailTitleBandit-v0", factors=factors, click_rates=frame).unwrapped
        assert env.problem.click_rates[env.problem.labels.index("Text, x")] == 0.3
    with pytest.raises(ValueError, match="has the levels"):
        gym.make("ThumbnailTitleBandit-v0", factors={"a": ["A", "B"], "b": 2}, click_rates=frame)


def test_arms_that_share_a_level_share_its_effect():
    options = {"factors": {"a": 2, "b": 2}, "effect": [0.5, 0.2], "interaction": 0.3}
    rates = means_of_episodes("ThumbnailTitleBandit-v0", 4000, usual_rate=0.1, **options)
    effects = special.logit(rates) - special.logit(0.1)
    assert is_near(effects[:, 0], 0)
    for arm, covariance in enumerate([0.25 + 0.04 + 0.09, 0.25, 0.04, 0]):
        assert is_near(effects[:, 0] * effects[:, arm], covariance)


@pytest.mark.parametrize("clicks", [False, True])
def test_given_features_and_weights_give_the_means(clicks):
    options = {"features": [[1, 0], [0, 1], [2, 2]], "weights": [0.5, -1], "intercept": 0.25}
    scores = np.array([0.75, -0.75, -0.75])
    means = special.expit(scores) if clicks else scores
    result = play("LinearBandit-v0", Random(), 300, clicks=clicks, horizon=50, **options)
    assert result.regret[:, -1] == pytest.approx(result.pulls @ (means[0] - means), 1e-5)
    assert is_near(result.total_reward - result.pulls @ means, 0)


def test_random_choices_among_fresh_features_lose_the_expected_maximum():
    """The scores are |θ| times ten standard normals, and |θ| √5 has the chi distribution."""
    best_of_ten = integrate.quad(
        lambda z: 10 * z * stats.norm.pdf(z) * stats.norm.cdf(z) ** 9, -9, 9
    )
    expected = 100 * best_of_ten[0] * stats.chi(5).mean() / math.sqrt(5)
    assert is_near(play("LinearBandit-v0", Random(), 2000, horizon=100).regret[:, -1], expected)


@pytest.mark.parametrize("redraw", [False, True])
def test_the_observation_has_the_features_that_the_next_pull_pays_for(redraw):
    env = gym.make("LinearBandit-v0", weights=[1, 2, 3], noise=0, redraw=redraw)
    first = obs = env.reset(seed=0)[0]
    for arm in range(10):
        expected = obs[arm] @ [1, 2, 3]
        obs, reward, *_ = env.step(arm)
        assert reward == pytest.approx(expected, abs=1e-5)
    assert (obs == first).all() != redraw


def test_traffic_at_known_times():
    options = {"click_rates": [0.1, 0.2], "day": 400, "launch_half_life": 100}
    env = gym.make("TrafficBandit-v0", recovery_half_life=100, launch=[2, 0], **options).unwrapped
    env.reset()
    assert env.true_means() == pytest.approx([0.3, 0.2])
    [env.step(0) for _ in range(100)]  # the peak of the day, and ad 0 is half exposed
    assert env.true_means() == pytest.approx([0.1 * 1.5 * 2 * 0.75, 0.2 * 1.5])
    [env.step(1) for _ in range(200)]  # the low of the day, and ad 0 has rested
    assert env.true_means() == pytest.approx([0.1 * 0.5 * 1.25 * (1 - 1 / 16), 0.2 * 0.5 * 0.625])


def test_an_ad_that_is_always_shown_wears_out():
    options = {"click_rates": [0.5, 0.1], "daily_cycle": 0, "launch": 0, "horizon": 1000}
    clicks = play("TrafficBandit-v0", First(), 500, recovery_half_life=100, **options).total_reward
    assert is_near(clicks, sum(0.25 + 0.25 * 0.5 ** (step / 100) for step in range(1000)))


def test_traffic_with_everything_off_is_a_plain_bandit():
    options = {"daily_cycle": 0, "launch": 0, "fatigue": 0, "horizon": 100}
    results = compare("TrafficBandit-v0", {"": First()}, runs=2, env_kwargs=options)
    assert (results.ranked_by, results[""].regret[0, -1]) == ("regret", pytest.approx(2, 1e-4))


def test_amounts_are_lognormal_with_the_given_mean():
    options = {"click_rates": [0.3, 0.1], "amounts": [10, 40], "skew": [1.2, 0], "horizon": 1}
    envs = gym.make_vec("RevenueBandit-v0", 20_000, **options)
    envs.reset(seed=0)
    on_jax = play("RevenueBandit-v0", First(), 20_000, **options)
    for rewards in (envs.step(np.zeros(20_000, int))[1], on_jax.total_reward):
        assert is_near(rewards > 0, 0.3) and is_near(rewards, 3)
        amounts = stats.lognorm(1.2, scale=10 * math.exp(-0.72))
        assert stats.kstest(rewards[rewards > 0], amounts.cdf).pvalue > 1e-3
    assert on_jax.regret == pytest.approx(1)
    envs.reset(seed=0)
    assert set(envs.step(np.ones(20_000, int))[1]) == {0, 40}


def test_the_default_adversary_defeats_ucb1_and_not_exp3():
    results = compare("AdversarialBandit-v0", [UCB1(), Exp3()], runs=50)
    assert not results["UCB1"].total_reward.any()
    assert results["UCB1"].regret[0, -1] == 6_667
    bound = 2 * math.sqrt((math.e - 1) * 10_000 * 3 * math.log(3))  # Auer et al., corollary 3.2
    assert results.summary().regret_high["Exp3"] < bound
    assert results.summary().differs["UCB1"]


def test_regret_is_against_the_best_arm_of_the_steps_that_are_played():
    table = [[0.5, 0]] * 3 + [[0, 1]] * 4
    assert play("AdversarialBandit-v0", First(), data=table).regret[0, -1] == 2.5
    assert play("AdversarialBandit-v0", First(), data=table, horizon=4).regret[0, -1] == 0
    env = gym.make("AdversarialBandit-v0", data=table)
    env.reset()
    infos = [env.step(int(step >= 3))[4] for step in range(7)]
    assert sum(info["regret"] for info in infos) == -1.5
    assert all(info["optimal"] for info in infos)


def test_an_adversarys_episode_that_is_cut_short():
    table = [[1, 0]] * 3 + [[0, 1]] * 4
    envs = gym.make_vec("AdversarialBandit-v0", 1, data=table, max_episode_steps=2)
    envs.reset()
    assert envs.step([0])[4]["regret"] == 0
    env, params = gymnax.make("AdversarialBandit-v0", data=table)
    assert not rollout(First(), env, params, jax.random.key(0), horizon=2).regret.any()
    with pytest.raises(ValueError, match="Pass horizon=2"):
        compare(gym.make("AdversarialBandit-v0", data=table, max_episode_steps=2), [Random()])


def test_a_table_of_rewards_from_a_file(tmp_path):
    (path := tmp_path / "table.csv").write_text("step;A;B\n1;0,5;1\n2;0,25;0\n3;1;0\n4;0;0,1\n")
    problem = gym.make("AdversarialBandit-v0", data=path).unwrapped.problem
    assert (problem.labels, problem.rewards[:2].tolist()) == (("A", "B"), [[0.5, 1], [0.25, 0]])
    frame = pd.DataFrame({"A": [0.5, 0.2], "B": [0.1, 1.5]})
    with pytest.raises(ValueError, match="from 0 to 1"):
        gym.make("AdversarialBandit-v0", data=frame)


@pytest.mark.thorough
def test_a_prior_for_each_arm():
    rates = means_of_episodes("BernoulliBandit-v0", 1000, prior=[(1, 9), (5, 5), (9, 1)])
    assert all(is_near(rates[:, arm], mean) for arm, mean in enumerate([0.1, 0.5, 0.9]))
    assert is_near(
        play("BernoulliBandit-v0", First(), 999, prior=[(1, 9), (5, 5)]).reward[:, 0], 0.1
    )
    sure = ThompsonSampling(alpha=[1, 1000, 1], beta=[1000, 1, 1000])
    assert play("BernoulliBandit-v0", sure, num_arms=3, horizon=50).pulls.tolist() == [[0, 50, 0]]
    with pytest.raises(ValueError, match="prior is for 3 arms, but there are 4"):
        play("BernoulliBandit-v0", sure, num_arms=4)


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        ("ThumbnailTitleBandit-v0", {"factors": {"a": 200, "b": 200}}, "40,000 arms"),
        ("ThumbnailTitleBandit-v0", {"factors": {"a": 0}}, r"factors\['a'\]"),
        ("ThumbnailTitleBandit-v0", {"factors": [6, 5]}, "name each factor"),
        ("ThumbnailTitleBandit-v0", {"click_rates": [0.1, 0.2]}, r"shape \(6, 5\)"),
        ("ThumbnailTitleBandit-v0", {"effect": [1, 1, 1]}, "each of the 2 factors"),
        ("LinearBandit-v0", {"features": 3, "weights": [1, 2]}, "3 features, but 2 weights"),
        ("LinearBandit-v0", {"features": [[1, 2]], "redraw": True}, "not both"),
        ("LinearBandit-v0", {"features": 10**8}, "limits"),
        ("TrafficBandit-v0", {"click_rates": [0.5, 0.1]}, "could reach 1.5"),
        ("TrafficBandit-v0", {"fatigue": 2}, "fatigue"),
        ("RevenueBandit-v0", {"click_rates": [0.1, 0.2]}, "Give amounts too"),
        ("RevenueBandit-v0", {"amounts": -1}, "amounts"),
        ("BernoulliBandit-v0", {"prior": ([1, 1, 1], [9, 9, 9])}, "a pair for each arm"),
    ],
)
def test_bad_options(env_id, options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env_id, **options)
