"""Other libraries' agents learn on our environments."""

import runpy
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest

from bandit_agents.peers import adapt, from_mabwiser, from_river
from bandit_envs.experiments import compare
from bandit_envs.problems import PROBLEMS

pytestmark = pytest.mark.peers


@pytest.fixture
def example(repository):
    return lambda name: runpy.run_path(str(repository / "examples" / "peers" / f"with_{name}.py"))


@pytest.mark.parametrize("library", ["river", "mabwiser"])
def test_bandit_libraries_learn_and_their_runs_differ(example, library):
    results = example(library)["results"]
    assert (results.summary().optimal_share > 0.8).all()
    assert all(len(np.unique(result.reward, axis=0)) > 5 for result in results.values())


def test_a_seeded_river_policy_gets_a_fresh_seed_each_run():
    from river import bandit

    agent = from_river(bandit.RandomPolicy(seed=1))
    first, again = (compare("BernoulliBandit-v0", {"": agent}, runs=5)[""].pulls for _ in "ab")
    assert len(np.unique(first, axis=0)) == 5
    assert np.array_equal(first, again)


def test_contextual_policies_get_the_context():
    from mabwiser.mab import LearningPolicy
    from river import bandit

    agents = [from_river(bandit.LinUCBDisjoint()), from_mabwiser(LearningPolicy.LinUCB())]
    options = {"click_rates": [[0.9, 0.1], [0.1, 0.9]], "horizon": 300}
    results = compare("ContextualThumbnailBandit-v0", agents, runs=3, env_kwargs=options)
    assert (results.summary().optimal_share > 0.8).all()


WITH_A_ROW_FOR_EACH_ARM = ["ThumbnailTitleBandit-v0", "LinearBandit-v0"]


@pytest.mark.parametrize("env_id", PROBLEMS)
def test_stable_baselines3s_checker(env_id):
    from stable_baselines3.common.env_checker import check_env

    env = gym.make(env_id)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        if env_id in WITH_A_ROW_FOR_EACH_ARM:  # it advises a flat shape, but trains on this one
            warnings.filterwarnings("ignore", ".* has an unconventional shape")
        check_env(env)


@pytest.mark.parametrize("env_id", WITH_A_ROW_FOR_EACH_ARM)
def test_stable_baselines3_trains_on_described_arms(env_id):
    from stable_baselines3 import PPO

    model = PPO("MlpPolicy", gym.make(env_id), n_steps=64, seed=0).learn(128)
    results = compare(env_id, {"PPO": model}, runs=2, horizon=20)
    assert results.summary().regret.notna().all()


def test_rejaxs_ppo_learns(example):
    assert example("rejax")["click_rate"] > 0.7


def test_the_benchmarks_baselines_agree_with_compare(repository):
    line = [sys.executable, "benchmarks/speed.py", "--only", "1,000 runs ucb1", "--repeats", "1"]
    done = subprocess.run(line, cwd=repository, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("ucb1")) == (0, 2), done.stderr


def test_a_trained_stable_baselines3_model_is_an_agent(example):
    found = example("stable_baselines3")
    assert found["results"].summary().optimal_share["PPO"] == 1
    with pytest.raises(ValueError, match="has 5 arms"):
        compare("ThumbnailBandit-v0", [adapt(found["model"])], runs=1)


@pytest.mark.parametrize("name", ["Radius", "KNearest", "Clusters", "LSHNearest", "TreeBandit"])
def test_mabwisers_neighbourhood_policies_learn_the_context(name):
    from mabwiser.mab import LearningPolicy, NeighborhoodPolicy

    settings = {"KNearest": {"k": 10}, "Clusters": {"n_clusters": 3}}.get(name, {})
    policy = getattr(NeighborhoodPolicy, name)(**settings)
    agent = from_mabwiser(LearningPolicy.EpsilonGreedy(0.1), policy)
    options = {"click_rates": [[0.9, 0.1], [0.1, 0.9]], "horizon": 200}
    results = compare("ContextualThumbnailBandit-v0", [agent], runs=3, env_kwargs=options)
    assert results.summary().optimal_share.item() > 0.6


CAMPAIGN = {"click_rates": [0.1, 0.5, 0.9], "starts": [0, 0, 50], "audiences": [1, 0.7, 0.7]}


def test_the_adapters_pass_the_mask_on():
    from mabwiser.mab import LearningPolicy
    from river import bandit

    agents = [
        from_river(bandit.ThompsonSampling()),
        from_river(bandit.UCB(delta=0.5)),
        from_mabwiser(LearningPolicy.ThompsonSampling()),
        from_mabwiser(LearningPolicy.UCB1(alpha=0.5)),
    ]
    results = compare("CampaignBandit-v0", agents, env_kwargs=CAMPAIGN, horizon=500, runs=3)
    assert (results.summary().optimal_share > 0.85).all()


def test_maskable_ppo_trains_on_a_campaign_and_plain_ppo_is_refused():
    from sb3_contrib import MaskablePPO
    from stable_baselines3 import PPO

    env = gym.make("CampaignBandit-v0", horizon=100, **CAMPAIGN)
    model = MaskablePPO("MlpPolicy", env, gamma=0, n_steps=256, seed=0).learn(3_000)
    assert compare(env, [model], runs=3).summary().optimal_share.item() == 1
    with pytest.raises(ValueError, match="MaskablePPO instead"):
        compare(env, [PPO("MlpPolicy", env)], runs=1)
