"""A gymnax env's params determine its problem."""

import math
from dataclasses import dataclass

import gymnax
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

from bandit_agents import Random
from bandit_envs.experiments import compare
from bandit_envs.functional import BanditEnvironment
from bandit_envs.problems import Problem

KEY, RNG = jax.random.key(0), np.random.default_rng(0)
TABLES = 1.0 * (RNG.random((2, 60, 3)) < np.array([[[0.2, 0.5, 0.8]], [[0.9, 0.1, 0.4]]]))
LOGS = [pd.DataFrame({"arm": np.arange(180) % 3, "reward": table.ravel()}) for table in TABLES]


@dataclass(frozen=True, kw_only=True, eq=False)
class Fading(Problem):
    arms: int = 3
    half_life: float = 10.0
    level: float = 1.0

    def means(self, backend, state, time):
        rates = backend.xp.arange(self.arms) / self.arms * math.sqrt(self.level)
        return rates * backend.xp.exp2(-time / self.half_life)


def play(env, params):
    def step(state, time):
        _, state, reward, _, _, info = env.step(
            jax.random.fold_in(KEY, time), state, time % 3, params
        )
        return state, (reward, info["regret"])

    return jnp.array(jax.lax.scan(step, env.reset(KEY, params)[1], jnp.arange(50))[1])


PAIRS = [
    (
        "TrafficBandit-v0",
        {"daily_cycle": 0, "launch": 0, "fatigue": 0},
        {
            "daily_cycle": [0.9, 0, 0, 0.3, 0],
            "day": 20,
            "launch_half_life": 7,
            "recovery_half_life": 3,
        },
    ),
    ("GaussianBandit-v0", {"means": [0, 1, 2]}, {"means": [3, 1, 0], "drift": 0.5, "noise": 2}),
    ("BernoulliBandit-v0", {}, {"prior": (2, 5)}),
    ("ThumbnailTitleBandit-v0", {}, {"usual_rate": 0.3, "effect": [1, 0.1], "interaction": 0.5}),
    ("LinearBandit-v0", {}, {"intercept": 2, "noise": 3}),
    ("RevenueBandit-v0", {}, {"click_rates": [0.5] * 5, "amounts": 3, "skew": 0}),
    ("AdversarialBandit-v0", {"data": TABLES[0]}, {"data": TABLES[1]}),
    ("AdsCTR-v0", {"data": TABLES[0]}, {"data": TABLES[1]}),
    ("LogReplay-v0", {"data": LOGS[0]}, {"data": LOGS[1]}),
    ("LogReplay-v0", {"data": LOGS[0], "resample": True}, {"data": LOGS[1], "resample": True}),
    (Fading, {"labels": list("abc")}, {"labels": list("abc"), "half_life": 3}),
]


@pytest.mark.sample(0, thorough=1)
@pytest.mark.parametrize(("problem", "first", "second"), PAIRS)
def test_one_env_plays_the_stacked_params_of_two(problem, first, second):
    envs = [BanditEnvironment(problem, **options) for options in (first, second)]
    both = jax.tree.map(lambda *leaves: jnp.stack(leaves), *(env.default_params for env in envs))
    stacked = jax.vmap(lambda params: play(envs[0], params))(both)
    assert not np.allclose(*stacked)
    assert np.allclose(stacked[1], play(envs[1], envs[1].default_params), atol=1e-6)
    assert second.keys() - {"data", "labels", "resample"} <= vars(both).keys()
    if (means := envs[1].problem.fixed_means) is not None:
        assert np.allclose(stacked[1, 1, :3], (means.max() - means)[:3], atol=1e-6)


def test_the_adversarys_best_arm_follows_its_table_and_its_horizon():
    env, params = gymnax.make("AdversarialBandit-v0", data=np.tile([1.0, 0.0], (100, 1)))
    params = params.replace(rewards=jnp.eye(2)[1 * (np.arange(100) >= 10)])
    for steps, expected in [(100, -1), (15, 0)]:
        params = params.replace(max_steps_in_episode=steps)
        assert env.step(KEY, env.reset(KEY, params)[1], 0, params)[-1]["regret"] == expected


def test_one_number_stands_for_a_list():
    env, params = gymnax.make("TrafficBandit-v0", day=20)
    other, its_params = gymnax.make("TrafficBandit-v0", day=20, daily_cycle=0.9)
    assert np.allclose(play(env, params.replace(daily_cycle=0.9)), play(other, its_params))
    with pytest.raises(ValueError, match=r"params\.daily_cycle has shape"):
        env.reset(KEY, params.replace(daily_cycle=jnp.zeros(2)))


def test_a_number_that_python_needs_stays_out_of_the_params():
    params = BanditEnvironment(Fading, labels=list("abc")).default_params
    assert vars(params).keys() == {"max_steps_in_episode", "half_life"}


def test_compare_sees_that_the_params_make_ads_wear_out():
    env, params = gymnax.make("TrafficBandit-v0", fatigue=0, horizon=20)
    for fatigue in (0.0, 0.5):
        results = compare((env, params.replace(fatigue=fatigue)), [Random()], runs=2)
        assert results.env.pulls_matter == (fatigue > 0)
