"""`compare(goal="best_arm")`, and the two agents that are made for it."""

import json
from pathlib import Path

import gymnasium as gym
import jax
import numpy as np
import pytest
from scipy import stats

from bandit_agents import (
    ABTest,
    AgentError,
    Random,
    SequentialHalving,
    Spec,
    Stepper,
    ThompsonSampling,
    TopTwoThompson,
)
from bandit_envs.experiments import compare, load, sweep

RATES = {"rates": [0.5, 0.2, 0.9, 0.4], "horizon": 40}


def ask(agent, options=RATES, env="BernoulliBandit-v0", runs=40, **more):
    return compare(env, {"x": agent}, runs=runs, env_kwargs=options, goal="best_arm", **more)


class InTurn:
    def __init__(self, num_arms):
        self.arms, self.steps, self.told = num_arms, 0, 0

    def act(self, obs):
        self.steps += 1
        return self.steps % self.arms

    def update(self, obs, arm, reward):
        self.told += 1


class SaysFirst(InTurn):
    def recommend(self):
        return 0 if self.told == self.steps else -1


class SaysFirstInJax(Random):
    def recommend(self, state):
        return 0


@pytest.mark.parametrize("agent", [SaysFirst, SaysFirstInJax()])
@pytest.mark.parametrize("batch", [1, 7])
def test_the_agents_own_answer_counts(agent, batch):
    summary = ask(agent, batch=batch).summary()
    assert (summary.simple_regret.item(), summary.found_best.item()) == (pytest.approx(0.4), 0)


def test_without_one_the_arm_pulled_most_counts_and_ties_are_fair():
    result = ask(ThompsonSampling())["x"]
    assert (result.pulls[np.arange(40), result.recommended] == result.pulls.max(axis=1)).all()
    answers = ask(InTurn, runs=400)["x"].recommended
    assert stats.chisquare(np.bincount(answers, minlength=4)).pvalue > 1e-3


@pytest.mark.parametrize("agent", [SaysFirst, SaysFirstInJax()])
def test_each_run_is_judged_by_its_own_means(agent):
    """Of two uniform rates, the second is above the first by 1 / 6 on average."""
    result = ask(agent, {"num_arms": 2, "horizon": 2}, runs=2000)["x"]
    assert abs(result.simple_regret.mean() - 1 / 6) < 4 * stats.sem(result.simple_regret)
    is_worse = result.simple_regret > 0
    lost_on_first = (result.pulls[:, 0] * result.simple_regret)[is_worse]
    assert result.regret[is_worse, -1] == pytest.approx(lost_on_first, abs=1e-6)


@pytest.mark.parametrize("agent", [SequentialHalving(), TopTwoThompson(), ABTest(1)])
@pytest.mark.sample(0, thorough=1)
def test_the_engines_agree(agent):
    tuned, plain = (ask(agent, {"horizon": 90}, engine=each)["x"] for each in ("tuned", "plain"))
    assert np.array_equal(tuned.recommended, plain.recommended)
    assert tuned.simple_regret == pytest.approx(plain.simple_regret)


@pytest.mark.thorough
def test_workers_give_the_same_answers():
    one, two = (ask(InTurn, {"horizon": 20}, workers=count)["x"] for count in (1, 2))
    assert np.array_equal(one.simple_regret, two.simple_regret)


@pytest.mark.exhaustive
def test_on_twenty_close_arms_both_agents_halve_the_simple_regret_of_an_even_split():
    agents = [SequentialHalving(), TopTwoThompson(), ABTest(1)]
    options = {"num_arms": 20, "prior": (10, 190), "horizon": 20_000}
    results = compare("BernoulliBandit-v0", agents, runs=3000, env_kwargs=options, goal="best_arm")
    *special, even = results.summary().simple_regret
    assert max(special) < even / 2


def test_halving_follows_its_schedule():
    """Three rounds of 240 steps: 30 pulls for each of 8 arms, 60 for 4, and 120 for 2."""
    options = {"means": [3, 7, 0, 5, 1, 6, 2, 4], "noise": 0, "horizon": 720}
    result = ask(SequentialHalving(), options, "GaussianBandit-v0", runs=2)["x"]
    assert result.pulls.tolist() == [[30, 210, 30, 90, 30, 210, 30, 90]] * 2
    assert result.recommended.tolist() == [1, 1]


@pytest.mark.thorough
def test_halving_learns_a_log_that_is_grouped_by_arm():
    agent = SequentialHalving()
    stepper = Stepper(agent, 4, horizon=400, seed=0)
    stepper.learn(np.repeat(np.arange(4), 50), np.repeat([0.1, 0.4, 0.2, 0.3], 50))
    assert {stepper.act() for _ in range(20)} == {1, 3}
    assert agent.recommend(stepper.state) == 1


@pytest.mark.thorough
def test_top_two_splits_its_pulls_between_the_two_best():
    options = {"rates": [0.1, 0.9, 0.6], "horizon": 2000}
    shares = ask(TopTwoThompson(0.7), options)["x"].pulls.mean(axis=0) / 2000
    assert shares == pytest.approx([0, 0.7, 0.3], abs=0.02)


@pytest.mark.thorough
def test_the_table_the_plots_and_the_page(tmp_path):
    results = ask(SequentialHalving()) | ask(SaysFirst)
    assert results.summary().best.tolist() == [True, False]
    assert "lowest mean simple regret" in results.verdict
    assert results.plot().axes[0].get_xlabel().startswith("Simple regret")
    results.to_html(tmp_path / "page.html")
    assert "found the best" in (tmp_path / "page.html").read_text("utf-8")
    study = sweep("BernoulliBandit-v0", ABTest(1), {"horizon": [10, 20]}, runs=9, goal="best_arm")
    assert study.plot().axes[0].get_ylabel() == "Simple regret"


def test_saved_results_of_version_2_keep_their_answers():
    """It is ``ask(SaysFirst, runs=3)``. Do not write the sample again."""
    saved = load(Path(__file__).parent / "best_arm_results_version_2.npz")
    assert saved.summary().equals(ask(SaysFirst, runs=3).summary())


@pytest.mark.thorough
def test_the_command(command):
    done = command("compare", "--goal", "best_arm", "--runs", 20, "--format", "json")
    assert {"simple_regret", "found_best"} < json.loads(done.stdout)[0].keys()


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ("ContextualThumbnailBandit-v0", "depends on the observation"),
        ("TrafficBandit-v0", "depends on which arms were pulled"),
        ("AdversarialBandit-v0", "depends on the adversary"),
        (lambda: gym.wrappers.TimeLimit(gym.make("ThumbnailBandit-v0"), 5), "true means"),
    ],
)
def test_an_env_with_no_one_best_arm_is_refused(env, message):
    with pytest.raises(ValueError, match=message):
        ask(Random(), {}, env)


def test_other_refusals():
    class Beyond(Random):
        def recommend(self, state):
            return 4

    with pytest.raises(AgentError, match="recommend returned arm 4"):
        ask(Beyond())
    with pytest.raises(ValueError, match="Did you mean 'best_arm'"):
        compare("BernoulliBandit-v0", goal="best")
    for_reward = compare("BernoulliBandit-v0", [Random()], runs=2, env_kwargs=RATES)
    with pytest.raises(ValueError, match="the goal is best_arm, and then reward"):
        ask(Random()) | for_reward
    with pytest.raises(ValueError, match='with goal="best_arm"'):
        for_reward.plot("simple_regret")


def test_top_two_recommends_tied_arms_alike():
    agent, spec = TopTwoThompson(), Spec(4, 100)
    keys = jax.random.split(jax.random.key(0), 4000)
    arms = jax.vmap(lambda key: agent.recommend(agent.init(key, spec)))(keys)
    assert np.bincount(arms) == pytest.approx([1000] * 4, abs=110)
