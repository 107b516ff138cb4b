"""What holds for every environment, through both APIs."""

import copy
import pickle
import warnings

import gymnasium as gym
import gymnax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnax.wrappers import FlattenObservationWrapper, LogWrapper
from scipy import special

from bandit_envs import functional, gymnasium_env
from bandit_envs.backends import on_jax
from bandit_envs.backends.on_jax import JaxBackend
from bandit_envs.backends.on_numpy import ManyRuns, OneRun
from bandit_envs.experiments import compare
from bandit_envs.problems import PROBLEMS

KEY = jax.random.key(0)
VARIANTS = [(env_id, {}) for env_id in PROBLEMS] + [
    ("AdsCTR-v0", {"shuffle": True}),
    ("BernoulliBandit-v0", {"prior": (2, 5), "num_arms": 20}),
    ("BernoulliBandit-v0", {"rates": [0.2, 0.7]}),
    ("GaussianBandit-v0", {"means": [0, 1], "drift": 0.1}),
    ("ThumbnailBandit-v0", {"data": [["A", 100, 30], ["B", 50, 20], ["C", 10, 1]]}),
    ("LogReplay-v0", {"resample": True}),
    ("ThumbnailTitleBandit-v0", {"click_rates": [[0.1, 0.5], [0.3, 0.9]]}),
    ("LinearBandit-v0", {"clicks": True, "redraw": False}),
    ("LinearBandit-v0", {"features": [[1, 0], [0, 1], [1, 1]]}),
    ("TrafficBandit-v0", {"fatigue": 0, "launch": [0, 0, 1, 2, 3]}),
]


@pytest.fixture(params=VARIANTS, ids=str)
def case(request):
    env_id, options = request.param
    return env_id, options | {"horizon": 30}


def test_passes_gymnasiums_checker_without_a_warning(case):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(case[0], **case[1]).unwrapped)


def test_an_episode_ends_by_truncation(case):
    env = gym.make(case[0], **case[1])
    mask = {"action_mask"} if env.unwrapped.has_mask else set()
    assert env.reset(seed=0)[1].keys() == mask
    steps = [env.step(np.array(step % env.action_space.n)) for step in range(30)]
    assert [step[3] for step in steps] == [False] * 29 + [True]
    for obs, reward, terminated, _, info in steps:
        assert obs in env.observation_space
        assert (type(reward), terminated) == (float, False)
        assert info.keys() == {"regret", "optimal"} | mask
        assert info["regret"] >= 0 or env.unwrapped.problem.adversarial
        assert info["optimal"] is (info["regret"] <= 0)
    assert not np.shares_memory(steps[0][0], steps[1][0])
    if env.observation_space.shape == (1,):
        assert {step[0].item() for step in steps} == {1}
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)


@pytest.mark.sample(1, thorough=1)
def test_an_action_out_of_range(case):
    env, vector = gym.make(case[0], **case[1]).unwrapped, gym.make_vec(case[0], 2, **case[1])
    jax_env, params = gymnax.make(case[0], **case[1])
    env.reset(), vector.reset()
    state = jax_env.reset(KEY, params)[1]
    for action in (-1, int(env.action_space.n), 0.5):
        with pytest.raises(ValueError, match="action must be"):
            env.step(action)
        with pytest.raises(ValueError, match="action must be"):
            vector.step([0, action])
        assert np.isnan(jax_env.step(KEY, state, action, params)[2])


def test_renders(case):
    text, picture = (gym.make(case[0], render_mode=m, **case[1]) for m in ("ansi", "rgb_array"))
    text.reset(seed=0), picture.reset(seed=0)
    before, rewards = picture.render(), [text.step(1)[1] for _ in range(7)]
    picture.step(1)
    assert text.render().splitlines()[3].split()[:2] == ["7", f"{np.mean(rewards):.4f}"]
    assert before.shape == picture.render().shape
    assert (before != picture.render()).any()


def test_vector_env_resets_in_the_same_step(case):
    env = gym.make_vec(case[0], 3, autoreset_mode=AutoresetMode.SAME_STEP, **case[1])
    assert isinstance(env, gymnasium_env.BanditVectorEnv)
    assert env._dynamics is env.problem  # and so steps as arrays
    env.reset(seed=0)
    for step in range(1, 62):
        obs, rewards, terminated, truncated, info = env.step(env.action_space.sample())
        assert obs in env.observation_space
        assert rewards.shape == info["regret"].shape == (3,)
        assert not terminated.any()
        assert truncated.tolist() == [step % 30 == 0] * 3
        assert ("final_obs" in info) == (step % 30 == 0)


class Script:
    """A NumPy generator whose draws are a function of their shape, and of a step that we set."""

    step = 0

    def source(self):
        return np.random.default_rng(self.step)

    def random(self, size):
        return self.source().random(size)

    def standard_normal(self, size):
        return self.source().standard_normal(size)

    def beta(self, a, b, size):
        return special.betaincinv(float(np.asarray(a)), float(np.asarray(b)), self.random(size))

    def integers(self, high, size, dtype=np.int64):
        return self.source().integers(high, size=size).astype(dtype)


@pytest.mark.sample(2)
def test_the_adapters_agree_on_the_same_draws(case, monkeypatch):
    script = Script()

    class Scripted(JaxBackend):
        def uniform(self, shape=()):
            return jnp.float32(script.random(shape))

        def normal(self, shape=()):
            return jnp.float32(script.standard_normal(shape))

        def beta(self, a, b, shape):
            return jnp.float32(script.beta(a, b, shape))

        def words(self, count):
            return tuple(jnp.int32(script.integers(2**30, count)))

    monkeypatch.setattr(functional, "JaxBackend", Scripted)
    monkeypatch.setattr(on_jax, "JaxBackend", Scripted)
    monkeypatch.setattr(gymnasium_env, "OneRun", lambda _: OneRun(script))
    monkeypatch.setattr(gymnasium_env, "ManyRuns", lambda _, runs: ManyRuns(script, runs))
    env, vector = gym.make(case[0], **case[1]), gym.make_vec(case[0], 1, **case[1])
    jax_env, params = gymnax.make(case[0], **case[1])
    env.reset(), vector.reset()
    state = jax_env.reset_env(KEY, params)[1]
    for script.step in range(1, 30):
        arm = script.step % env.action_space.n
        obs, reward, _, _, info = env.step(arm)
        expected = pytest.approx([*obs.ravel(), reward, info["regret"]], abs=1e-5)
        obs, rewards, _, _, info = vector.step([arm])
        assert [*obs[0].ravel(), rewards[0], info["regret"][0]] == expected
        obs, state, reward, _, info = jax_env.step_env(KEY, state, arm, params)
        assert [*obs.ravel().tolist(), float(reward), float(info["regret"])] == expected


@pytest.mark.sample(1, thorough=2)
def test_gymnax_under_wrappers_and_vmap_over_keys_and_params(case):
    bare, params = gymnax.make(case[0], **case[1])
    env = LogWrapper(FlattenObservationWrapper(bare))

    def episode(key, params):
        def step(state, key):
            _, state, reward, _, truncated, info = env.step(key, state, 1, params)
            return state, (reward, truncated, info["returned_episode_returns"])

        return jax.lax.scan(step, env.reset(key, params)[1], jax.random.split(key, 31))[1]

    stacked = jax.tree.map(lambda leaf: jnp.stack([leaf] * 4), params)
    rewards, truncated, returns = jax.jit(jax.vmap(episode))(jax.random.split(KEY, 4), stacked)
    assert truncated.tolist() == [[False] * 29 + [True, False]] * 4
    np.testing.assert_allclose(returns[:, -1], rewards[:, :30].sum(axis=1), atol=1e-4)


def test_equal_gymnax_envs_hash_equal_and_copy(case):
    (env, params), (twin, _) = gymnax.make(case[0], **case[1]), gymnax.make(case[0], **case[1])
    assert isinstance(env, gymnax.environments.environment.Environment)
    assert len({env, twin, copy.deepcopy(env), pickle.loads(pickle.dumps(env))}) == 1
    assert jax.tree.structure(pickle.loads(pickle.dumps(params))) == jax.tree.structure(params)


@pytest.mark.sample(2, thorough=5)
def test_compare_agrees_with_the_vector_env(case):
    from bandit_agents import Random

    ours = compare(case[0], [Random()], runs=2000, env_kwargs=case[1])["Random"]
    env = gym.make_vec(case[0], 2000, **case[1])
    env.reset(seed=0), env.action_space.seed(1)
    steps = [env.step(env.action_space.sample()) for _ in range(30)]
    for mine, theirs in [
        (ours.total_reward, sum(step[1] for step in steps)),
        (ours.regret[:, -1], sum(step[4]["regret"] for step in steps)),
        (ours.optimal_pulls, sum(step[4]["optimal"] for step in steps)),
    ]:
        assert abs(mine.mean() - theirs.mean()) < 4 * np.sqrt((mine.var() + theirs.var()) / 2000)


@pytest.mark.parametrize("env_id", PROBLEMS)
@pytest.mark.parametrize("make", [gym.make, gym.make_vec, gymnax.make])
def test_bad_options(env_id, make):
    for horizon in (0, -1, 2.5, True, "10", 10**9 + 1, float("nan")):
        with pytest.raises(ValueError, match="horizon"):
            make(env_id, horizon=horizon)
    with pytest.raises(ValueError, match="Did you mean 'horizon'"):
        make(env_id, horizn=5)
