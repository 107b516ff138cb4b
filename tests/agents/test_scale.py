"""Default settings follow the data. Explicit ones keep their textbook meaning."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import bandit_agents as agents
from bandit_agents import AGENTS, Stepper
from bandit_agents.errors import needs_unit_rewards
from bandit_agents.settings import textbook_settings
from bandit_envs.experiments import compare
from bandit_envs.problems.gaussian import Gaussian

FOR_ANY_REWARDS = [n for n in AGENTS if n != "batched" and not needs_unit_rewards(AGENTS[n])]


def regret(env, agent, runs=128, **options):
    return compare(env, {"": agent}, runs=runs, env_kwargs=options)[""].regret[:, -1].mean()


@pytest.mark.sample(1, thorough=3)
@pytest.mark.parametrize("name", FOR_ANY_REWARDS)
def test_neither_the_unit_nor_an_offset_matters(name):
    means = np.array([1, 2.5, 1.5, 2])
    first, *others = (
        regret("GaussianBandit-v0", AGENTS[name](), means=means * unit + offset, noise=unit) / unit
        for unit, offset in [(1, 0), (100, 0), (0.001, 0), (1, 10_000), (100, -10_000)]
    )
    assert others == pytest.approx([first] * 4, rel=0.1)


@pytest.mark.parametrize("name", ["ucb1", "epsilon-greedy", "softmax", "gradient"])
@pytest.mark.sample(1)
def test_where_no_range_is_stated_the_rewards_decide(name):
    def arms(agent, unit, offset):
        stepper, chosen = Stepper(agent, 3, seed=0), []
        for row in np.random.default_rng(0).random((200, 3)) < [0.2, 0.7, 0.5]:
            chosen.append(stepper.act())
            stepper.update(None, chosen[-1], row[chosen[-1]] * unit + offset)
        return chosen

    default, textbook = AGENTS[name](), AGENTS[name](**textbook_settings(AGENTS[name]))
    assert arms(default, 1, 0) == arms(textbook, 1, 0)
    assert arms(default, 2, 4) == arms(default, 256, 512) != arms(textbook, 256, 512)


def test_sums_keep_small_differences_between_large_rewards():
    regrets = [
        regret("GaussianBandit-v0", agents.UCB1(1), 16, means=[b, b + 0.5], horizon=100_000)
        for b in (0, 10_000)
    ]
    assert regrets[1] == pytest.approx(regrets[0], rel=0.2)


@pytest.mark.sample(1)
@pytest.mark.parametrize("agent", [agents.UCB1(), agents.GaussianThompson()])
def test_a_steady_arm_does_not_hide_a_better_noisy_one(agent):
    class Uneven(Gaussian):
        def reward(self, backend, state, time, arm):
            return backend.pick(state, arm) + (0.01 + 2 * arm) * backend.normal()

    assert regret(Uneven.create(means=[0.5, 1], horizon=5000), agent) < 0.2 * 2500


def test_gaussian_thompson_has_the_textbook_posterior_when_told():
    stepper = Stepper(agent := agents.GaussianThompson(prior_mean=1, prior_std=2, noise=4), 2)
    stepper.learn([0, 0], [10, 20])
    assert np.ravel(agent.belief(stepper.state, None)["normal"]) == pytest.approx(
        [34 / 6, 1, 4 / 6**0.5, 2]
    )


@pytest.mark.parametrize("agent", [agents.SlidingWindowUCB(), agents.DiscountedUCB()])
@pytest.mark.thorough
def test_agents_that_forget_learn_rare_clicks(agent):
    options = {"rates": [[0.02, 0.01, 0.012], [0.01, 0.013, 0.02]], "horizon": 80_000}
    random = regret("PiecewiseBandit-v0", agents.Random(), 32, **options)
    assert regret("PiecewiseBandit-v0", agent, 32, **options) < random / 2


@pytest.mark.parametrize(("rate", "window"), [(0.5, 1000), (0.02, 12_755)])
def test_the_default_window_holds_500_changes_of_reward(rate, window):
    stepper, rng = Stepper(agents.SlidingWindowUCB(), 2), np.random.default_rng(0)
    arms, rewards = rng.integers(2, size=60_000), rng.random(60_000) < rate
    stepper.learn(arms, rewards)
    held = int(stepper.state.pulls.sum())
    assert held == pytest.approx(window, rel=0.2)
    totals = np.bincount(arms[-held:], rewards[-held:])
    assert stepper.state.rewards.value.tolist() == totals.tolist()


@pytest.mark.parametrize("rate", [0.01, 0.3])
@pytest.mark.sample(0, thorough=1)
def test_lin_ucb_is_near_its_best_setting_at_any_rate(rate):
    options = {"click_rates": rate * (1 + np.eye(3)), "horizon": round(400 / rate)}
    default, *tuned = (
        regret("ContextualThumbnailBandit-v0", agents.LinUCB(alpha), **options)
        for alpha in (None, 0.1, 0.2, 0.5, 1, 2)
    )
    assert default < 1.5 * min(tuned)


def test_timestamps_keep_their_spread():
    table = pd.DataFrame({"seen": 1.7e9 + np.arange(200) % 60 + 0.5, "label": np.arange(200) % 2})
    features = gym.make("ClassificationBandit-v0", data=table).unwrapped.problem.features
    expected = (table.seen - table.seen.mean()) / table.seen.std(ddof=0)
    assert features[:, 0] == pytest.approx(expected.to_numpy(), abs=1e-5)


@pytest.mark.parametrize("agent", [agents.LinUCB(), agents.LinearThompson()])
@pytest.mark.thorough
def test_linear_agents_learn_from_raw_timestamps(agent):
    stepper, days = Stepper(agent, 2, seed=0), np.random.default_rng(0).random(300) * 10
    stepper.learn(
        np.arange(300) % 2, np.where(np.arange(300) % 2, days, 10 - days), 1.7e9 + 86400 * days
    )
    assert [stepper.act([1.7e9 + 86400 * day]) for day in (1, 4, 6, 9)] == [0, 0, 1, 1]


@pytest.mark.thorough
def test_amounts_below_one_are_not_taken_for_clicks():
    arms = np.arange(6000) % 3
    sales = np.random.default_rng(0).random(6000) < 0.2 + 0.1 * arms
    dollars, cents = (
        regret(
            "LogReplay-v0", agents.UCB1(), data=pd.DataFrame({"arm": arms, "reward": sales * price})
        )
        for price in (0.05, 5)
    )
    assert cents == pytest.approx(100 * dollars, rel=0.05)


@pytest.mark.thorough
def test_many_arms_are_not_all_tried_first():
    random, greedy = (
        regret("GaussianBandit-v0", agent, 16, num_arms=500, horizon=500)
        for agent in (agents.Random(), agents.Greedy())
    )
    assert greedy < 0.6 * random
