"""`compare` and `sweep` on other people's Gymnasium and gymnax envs."""

import threading

import gymnasium as gym
import gymnax
import numpy as np
import pytest
from gymnasium.wrappers import ClipReward, NormalizeReward, TransformReward

from bandit_agents import UCB1, EpsilonGreedy, GaussianThompson, LinUCB, Random, ThompsonSampling
from bandit_envs.experiments import compare, load, sweep


class Slots(gym.Env):
    """As a newcomer writes it: no stated horizon, no regret, and actions that start at 1."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2, start=1)

    def __init__(self, length=40, prize=1.0):
        self.length, self.prize = length, prize

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return 0, {}

    def step(self, action):
        assert self.action_space.contains(action)
        assert self.steps < self.length
        self.steps += 1
        reward = self.prize * (self.np_random.random() < (0.1, 0.9)[action - 1])
        return 0, reward, self.steps == self.length, False, {}


class Second:
    def act(self, obs):
        return 1

    def update(self, obs, arm, reward):
        pass


class JaxSecond:
    def init(self, key, spec):
        return ()

    def act(self, key, state, obs):
        return 1

    def update(self, state, obs, arm, reward):
        return state


gym.register("Slots-v0", Slots)
ONE_AND_THE_SAME = Slots()


@pytest.mark.sample(1)
@pytest.mark.parametrize("env", ["Slots-v0", Slots, Slots(), lambda: ONE_AND_THE_SAME])
def test_every_form_gives_the_same_runs_to_both_forms_of_agent(env):
    results = compare(env, [Second, JaxSecond()], runs=130)
    paid = compare(Slots, [Second], runs=130)["Second"].total_reward
    assert (results.steps[-1], paid.mean()) == (40, pytest.approx(36, abs=0.7))
    assert all(np.array_equal(result.total_reward, paid) for result in results.values())
    assert results.summary().paired.all()


@pytest.mark.thorough
def test_with_no_regret_agents_are_ranked_by_reward(tmp_path):
    compare("Slots-v0", [Random(), ThompsonSampling()], runs=20).save(tmp_path / "slots")
    results = load(tmp_path / "slots")
    summary = results.summary()
    assert (summary.best.tolist(), summary.differs.tolist()) == ([False, True], [True, False])
    assert (summary.total_reward_low < summary.total_reward).all()
    assert "regret" not in f"{results} {results['Random']} {results.to_frame().columns}"
    assert results["Random"].regret is None
    assert results.plot().axes[0].get_ylabel() == "Mean reward"
    with pytest.raises(ValueError, match="reports no regret"):
        results.plot("regret")


@pytest.mark.thorough
def test_the_command_shows_no_regret_either(command):
    line = "compare CartPole-v1 --agent random --runs 3 --horizon 30"
    printed = command(*line.split()).stdout
    assert ("30.0" in printed, "regret" in printed) == (True, False)


@pytest.mark.sample(1)
@pytest.mark.parametrize(("settings", "steps"), [({}, 1_000), ({"horizon": 70}, 70)])
def test_an_episode_of_one_pull_is_not_a_whole_run(settings, steps):
    result = compare(Slots, {"": UCB1()}, runs=2, env_kwargs={"length": 1}, **settings)[""]
    assert result.pulls.sum(axis=1).tolist() == [steps] * 2
    assert (result.pulls[:, 1] > 0.7 * steps).all()


def test_a_wrapper_that_changes_the_rewards_changes_the_ranking():
    def upside_down():
        return TransformReward(
            gym.make("BernoulliBandit-v0", rates=[0, 1], horizon=50), np.negative
        )

    results = compare(upside_down, [Second, UCB1()], runs=3)
    assert results.summary().best.tolist() == [False, True]
    assert "unwrapped" in results.title


@pytest.mark.thorough
def test_an_agent_for_clicks_takes_clipped_rewards_and_refuses_others():
    def gaussian():
        return gym.make("GaussianBandit-v0", means=[-2, 2], horizon=50)

    clipped = compare(lambda: ClipReward(gaussian(), 0, 1), {"": ThompsonSampling()}, runs=3)[""]
    assert (clipped.pulls[:, 1] > 40).all()
    assert clipped.total_reward.max() <= 50
    for env in (gaussian, lambda: Slots(prize=5), "GaussianBandit-misc"):
        with pytest.raises(ValueError, match="Use GaussianThompson"):
            compare(env, [ThompsonSampling()], runs=2)


def test_a_wrapper_carries_nothing_from_run_to_run():
    results = compare(NormalizeReward(Slots()), [Second, JaxSecond()], runs=4)
    assert np.array_equal(*(result.total_reward for result in results.values()))


@pytest.mark.thorough
def test_the_context_reaches_the_agent():
    def env():
        inner = gym.make("ContextualThumbnailBandit-v0", click_rates=np.eye(2), horizon=100)
        return gym.wrappers.TransformObservation(inner, np.argmax, gym.spaces.Discrete(2))

    results = compare(env, [LinUCB()], runs=3)
    assert (results.ranked_by, results.summary().regret.item() < 5) == ("regret", True)


def test_one_of_our_envs_with_no_wrapper_runs_as_its_id_does():
    by_id, made = ("ThumbnailBandit-v0", gym.make("ThumbnailBandit-v0"))
    assert (
        compare(made, [UCB1()], runs=2).summary().equals(compare(by_id, [UCB1()], runs=2).summary())
    )


@pytest.mark.parametrize("engine", ["tuned", "plain"])
@pytest.mark.sample(0, thorough=1)
def test_gymnaxs_bandits(engine, caplog):
    lineup, options = [Second, JaxSecond(), ThompsonSampling()], {"reward_prob": 0.0}
    results = compare("BernoulliBandit-misc", lineup, runs=8, env_kwargs=options, engine=engine)
    assert set(results["Second"].total_reward) == {0, 100}
    assert np.array_equal(results["Second"].reward, results["JaxSecond"].reward)
    assert results["ThompsonSampling"].total_reward.min() > 85
    simple = compare(gymnax.make("SimpleBandit-bsuite"), {"": UCB1(c=0)}, runs=8, engine=engine)
    assert simple[""].reward[:, -1].tolist() == [1] * 8
    assert not caplog.messages


@pytest.mark.thorough
def test_a_gymnax_episode_that_ends_early_starts_again():
    rewards = compare("Catch-bsuite", {"": Random()}, runs=8, horizon=90, checkpoints=90)[""].reward
    assert np.count_nonzero(rewards, axis=1).tolist() == [10] * 8


def uncopyable():
    env = Slots()
    env.lock = threading.Lock()
    return env


@pytest.mark.parametrize(
    ("env", "options", "message"),
    [
        ("Pendulum-v1", {}, "discrete actions"),
        ("PointRobot-misc", {}, "discrete actions"),
        ("Slot-v0", {}, "Did you mean 'Slots-v0'"),
        ("Slots-v0", {"price": 2}, "price"),
        ("BernoulliBandit-misc", {"reward_probs": 2}, "Did you mean 'reward_prob'"),
        ("Slots-v0", {"prize": np.nan}, "NaN"),
        (Slots(), {"prize": 2}, "already made"),
        (uncopyable(), {}, "Pass a function"),
        (gym.make_vec("Slots-v0", 2), {}, "one Gymnasium or gymnax env"),
        ("nowhere:Slots-v0", {}, "no module 'nowhere'"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*NaN")
def test_refusals(env, options, message):
    with pytest.raises(ValueError, match=message):
        compare(env, [Second], runs=2, env_kwargs=options)


def test_a_sweep_varies_options_of_the_env():
    grid = {"epsilon": [0.1, 1], "horizon": [20, 200]}
    options = {"rates": [0, 1], "horizon": 5}
    study = sweep("BernoulliBandit-v0", EpsilonGreedy(), grid, runs=30, env_kwargs=options)
    summary = study.summary()
    assert (
        summary.horizon.tolist() == [r.steps[-1] for r in study.results.values()] == [20, 200] * 2
    )
    assert summary.best.tolist() == [True, True, False, False]
    lines = study.plot("regret").axes[0].lines
    assert [line.get_ydata()[1] for line in lines] == summary.regret.tolist()[2:]

    study = sweep("Slots-v0", Second, {"prize": [1, 3]}, runs=3)
    assert study.summary().total_reward.pct_change().iloc[1] == pytest.approx(2)


def test_a_sweep_says_why_the_env_refused_a_value_or_a_name():
    with pytest.raises(ValueError, match=r"^noise must"):
        sweep("GaussianBandit-v0", UCB1(), {"noise": [-1]})
    for env in ("Slots-v0", Slots(), "BernoulliBandit-misc"):
        with pytest.raises(ValueError, match=r"Did you mean 'epsilon'.*environment, which says"):
            sweep(env, EpsilonGreedy(), {"epsilom": [0.1]})


@pytest.mark.thorough
def test_a_name_that_both_have_is_the_agents_unless_it_says_env():
    def spread(name):
        options = {"means": [0], "horizon": 10}
        study = sweep("GaussianBandit-v0", GaussianThompson(), {name: [1e-6]}, env_kwargs=options)
        return next(iter(study.results.values())).total_reward.std()

    assert spread("env.noise") < 1e-4 < 1 < spread("noise")


def test_a_longer_horizon_does_not_draw_new_arms_within_a_run():
    def make():
        return gym.make("GaussianBandit-v0", horizon=10)

    by_id, made = (
        compare(env, [UCB1()], runs=2, horizon=50) for env in ("GaussianBandit-v0", make)
    )
    assert made.summary().equals(by_id.summary())
    with pytest.raises(ValueError, match="Pass horizon= to gym"):
        compare(lambda: ClipReward(make(), 0, 1), [UCB1()], horizon=50)


def test_an_env_with_a_generator_of_its_own_has_different_runs():
    class Own(Slots):
        def step(self, action):
            return 0, self.rng.random(), True, False, {}

    env = Own()
    env.rng = np.random.default_rng(0)
    assert len(set(compare(env, [Second], runs=3, horizon=2)["Second"].total_reward)) == 3
