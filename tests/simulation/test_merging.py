"""Results merge only if they are of the same environment."""

import dataclasses
import random
import time
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import gymnax
import numpy as np
import pytest
from gymnasium.wrappers import ClipReward, RecordEpisodeStatistics, TransformReward
from gymnax.wrappers.purerl import GymnaxWrapper

from bandit_envs.experiments import compare, load, watch
from bandit_envs.problems import Problem
from bandit_envs.simulation.environments import environment_of


class Second:
    def act(self, obs):
        return 1

    def update(self, obs, arm, reward):
        pass


class Slots(gym.Env):
    """It reports no regret, so only its clicks show its rates."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def __init__(self, rate=0.1, horizon=20):
        self._rates, self.horizon = [0.5, rate], horizon

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.began = 0, time.perf_counter_ns()
        return 0, {}

    def step(self, action):
        self.steps += 1
        return 0, self.pay(action), False, self.steps == self.horizon, {}

    def pay(self, action):
        return float(self.np_random.random() < self._rates[action])


def slots_that_pay(pay, **options):
    """What differs is in a closure, where no attribute shows it."""
    return type("Slots", (Slots,), {"pay": pay})(**options)


def hidden_rate(rate):
    return slots_that_pay(lambda env, arm: float(env.np_random.random() < (0.5, rate)[arm]))


def late_prize(prize):
    return slots_that_pay(lambda env, arm: prize * (env.steps == 5_000), horizon=5_000)


def with_settings(late_prize):
    env = Slots()
    env.settings = SimpleNamespace(late_prize=late_prize)
    return env


def global_generators(prize):
    return slots_that_pay(lambda env, arm: prize * random.random() * np.random.rand())  # noqa: NPY002


def own_generator(prize):
    env = slots_that_pay(lambda env, arm: prize * env.rng.random())
    env.rng = np.random.default_rng()
    return env


def shifted(shift):
    inner = gym.make("BernoulliBandit-v0", rates=[0.1, 0.2], horizon=20)
    return TransformReward(inner, lambda reward: reward + shift)


def own_problem(late_rate):
    class Mine(Problem):
        def means(self, backend, state, time):
            return np.array([0.5, 0.1]) + (time >= 95) * np.array([0, late_rate - 0.1])

    return Mine(labels=("a", "b"), horizon=100)


def own_gymnax_wrapper(factor):
    class Scaled(GymnaxWrapper):
        def step(self, key, state, action, params=None):
            obs, state, reward, *rest = self._env.step(key, state, action, params)
            return obs, state, factor * reward, *rest

    return Scaled(gymnax.make("BernoulliBandit-misc")[0])


def gymnax_params(rate):
    env, params = gymnax.make("BernoulliBandit-misc")
    return env, params.replace(reward_prob=rate)


def race(env, name="x", **settings):
    return compare(env, {name: Second}, runs=2, **settings)


@pytest.mark.sample(3, thorough=3)
@pytest.mark.parametrize(
    ("make", "one", "other"),
    [
        (Slots, 0.1, 0.1000001),
        (hidden_rate, 0.10, 0.11),
        (late_prize, 1, 2),
        (with_settings, 1, 2),
        (lambda prize: type("Slots", (Slots,), {"late_prize": prize})(), 1, 2),
        (global_generators, 1, 2),
        (own_generator, 1, 2),
        (shifted, 1, -1),
        (lambda top: ClipReward(Slots(), 0, top), 5, 6),
        (lambda wrapper: wrapper(Slots()), RecordEpisodeStatistics, gym.Wrapper),
        (own_problem, 0.10, 0.11),
        pytest.param(own_gymnax_wrapper, 1, -1, marks=pytest.mark.thorough),
        (gymnax_params, 0.10, 0.11),
        (lambda arms: gymnax.make("SimpleBandit-bsuite", num_actions=arms), 2, 3),
    ],
)
@pytest.mark.filterwarnings("ignore:.*its randomness ignores")
def test_only_results_of_the_same_env_merge(make, one, other):
    first = race(make(one), "a")
    assert list(first | race(make(one), "b")) == ["a", "b"]
    with pytest.raises(ValueError, match="other options"):
        first | race(make(other), "b")


def test_an_env_that_has_been_used_is_still_the_same_env():
    used = shifted(1)
    used.reset(seed=5), used.step(0), used.step(1)
    assert list(race(used, "a") | race(lambda: shifted(1), "b")) == ["a", "b"]


@pytest.mark.thorough
def test_results_from_another_process_merge(python, tmp_path):
    python(
        f"""
        import runpy
        module = runpy.run_path({__file__!r})
        for name in ("shifted", "hidden_rate", "own_problem"):
            module["race"](module[name](0.2), "there").save({str(tmp_path)!r} + "/" + name)
        """
    )
    for make in (shifted, hidden_rate, own_problem):
        assert list(load(tmp_path / make.__name__) | race(make(0.2), "here")) == ["there", "here"]


def test_the_trial_leaves_the_users_generators_as_they_were():
    env = own_generator(1)
    states = env.rng.bit_generator.state, random.getstate()
    for each in (env, global_generators(1)):
        environment_of(each, {}).find_fingerprint()
    assert (env.rng.bit_generator.state, random.getstate()) == states


def test_an_env_may_forbid_the_arms_of_the_trial():
    env = slots_that_pay(lambda env, arm: 1 / arm)
    assert race(env)["x"].total_reward.tolist() == [20, 20]


def test_an_error_in_the_trial_does_not_make_different_envs_look_equal():
    def forbids_the_first_arm(prize):
        return slots_that_pay(lambda env, arm: prize / arm)

    with pytest.raises(ValueError, match="raised ZeroDivisionError"):
        race(forbids_the_first_arm(1), "a") | race(forbids_the_first_arm(2), "b")


def test_the_trial_takes_nothing_from_the_runs():
    rows = iter(range(100))
    env = slots_that_pay(lambda env, arm: float(next(rows)))
    assert race(env, horizon=20)["x"].total_reward.tolist() == [sum(range(20)), sum(range(20, 40))]


def test_watch_plays_no_trial():
    pulled = []
    watch(slots_that_pay(lambda env, arm: pulled.append(arm) or 0.0), [Second])
    assert set(pulled) == {1}


def test_an_env_may_hold_anything():
    env = Slots()
    env.log = [np.array(["a", None]), dataclasses.make_dataclass("Empty", []), {1, "a"}, "\udc80"]
    env.log.append(env.log)
    assert list(race(env, "a") | race(env, "b")) == ["a", "b"]


def test_results_saved_in_format_version_1_merge_with_new_ones():
    old = load(Path(__file__).with_name("ads_results_version_1.npz"))
    options = {"data": [[1, 0], [0, 1], [0, 0], [1, 1]], "shuffle": True}
    assert list(old | race("AdsCTR-v0", "new", env_kwargs=options, checkpoints=2)) == ["old", "new"]


@pytest.mark.parametrize(
    ("env_id", "saved"),
    [
        ("ThumbnailBandit-v0", "d6206a65d0aec891"),
        ("AdsCTR-v0", "e03226561ec44662"),
        ("LogReplay-v0", "c9ed24232aac6a14"),
        ("BernoulliBandit-v0", "7d0f5d3e78ee4779"),
        ("GaussianBandit-v0", "eed5933517f71fb6"),
        ("PiecewiseBandit-v0", "e44a1f0cfd11f2a2"),
        ("ContextualThumbnailBandit-v0", "2f88bedb028f7d50"),
    ],
)
def test_our_problems_keep_the_fingerprints_that_users_have_saved(env_id, saved):
    assert environment_of(env_id, {}).find_fingerprint() == saved
