"""What is particular to each problem."""

import hashlib
import itertools
from collections import Counter

import gymnasium as gym
import gymnax
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bandit_envs.functional  # noqa: F401
from bandit_envs.backends.on_numpy import ManyRuns, OneRun
from bandit_envs.problems import make_problem
from bandit_envs.problems.shuffling import draw_order, half_bits, row_at

KEY = jax.random.key(0)


def episode(env, arm, seed=0):
    env.reset(seed=seed)
    steps = [env.step(arm) for _ in range(env.unwrapped.horizon)]
    return [step[1] for step in steps], [step[4]["regret"] for step in steps]


def test_a_gymnasium_loop_loads_no_heavy_library(python):
    code = """
        import sys, gymnasium as gym
        for name in ("ThumbnailBandit-v0", "AdsCTR-v0"):
            env = gym.make(f"bandit_envs:{name}")
            env.reset(), env.step(0)
        print([name for name in ("jax", "pandas", "matplotlib") if name in sys.modules])
    """
    assert python(code) == "[]\n"


def test_thumbnail_pays_its_rates():
    env = gym.make_vec("ThumbnailBandit-v0", 500_000)
    env.reset(seed=0)
    for arm, rate in enumerate([0.042, 0.03, 0.035, 0.038, 0.045]):
        _, rewards, _, _, info = env.step(np.full(500_000, arm))
        assert rewards.mean() == pytest.approx(rate, abs=4 * np.sqrt(rate / 500_000))
        assert info["regret"][0] == pytest.approx(0.045 - rate)


def test_no_false_zero_between_episodes_that_reset_in_the_same_step():
    env = gym.make_vec(
        "ThumbnailBandit-v0", 2, click_rates=[1], horizon=3, autoreset_mode="SameStep"
    )
    env.reset(seed=[1, 2])
    assert all(env.step([0, 0])[1].all() for _ in range(10))


def test_gymnax_envs_with_other_rates_do_not_share_defaults():
    for rate in (0, 1):
        env, _ = gymnax.make("ThumbnailBandit-v0", click_rates=[rate])
        assert env.step(KEY, env.reset(KEY)[1], 0)[2] == rate


def test_gymnax_params_can_be_replaced_but_must_fit():
    env, params = gymnax.make("ThumbnailBandit-v0")
    state = env.reset(KEY, params)[1]
    step = jax.vmap(lambda rates: env.step(KEY, state, 2, params.replace(click_rates=rates))[2])
    assert step(jnp.eye(5)).tolist() == [0, 0, 1, 0, 0]
    with pytest.raises(ValueError, match="shape"):
        step(jnp.eye(3))
    env, params = gymnax.make("AdsCTR-v0")
    with pytest.raises(ValueError, match="the most is 10000"):
        env.reset(KEY, params.replace(max_steps_in_episode=10_001))


def test_the_stand_in_is_the_same_everywhere():
    problem = make_problem("AdsCTR-v0")
    sums = [1703, 1295, 728, 1196, 2695, 126, 1112, 2091, 952, 489]
    assert (problem.clicks.shape, problem.clicks.sum(axis=0).tolist()) == ((10_000, 10), sums)
    assert hashlib.sha256(problem.clicks).hexdigest()[:16] == "7e5d39d2c1b5e058"


def test_ads_replay_in_file_order_or_shuffled():
    table = np.random.default_rng(0).integers(2, size=(50, 3))
    rewards, regret = episode(gym.make("AdsCTR-v0", data=pd.DataFrame(table)), 1)
    assert rewards == table[:, 1].tolist()
    assert regret == pytest.approx([table.mean(axis=0).max() - table[:, 1].mean()] * 50)
    env = gym.make("AdsCTR-v0", data=table, shuffle=True)
    columns = np.transpose([episode(env, arm)[0] for arm in range(3)])
    assert sorted(columns.tolist()) == sorted(table.tolist())
    assert episode(env, 1)[0] != episode(env, 1, seed=None)[0]


@given(st.integers(1, 5000), st.integers(0, 2**32), st.integers(0, 9999))
def test_an_order_is_a_permutation(size, seed, variant):
    order = draw_order(OneRun(np.random.default_rng(seed)), size)
    rows = row_at(order, np.arange(size), size, half_bits(size), variant)
    assert np.array_equal(np.sort(rows), np.arange(size))


def orders(size, positions, variant=0):
    order = draw_order(ManyRuns(np.random.default_rng(0), 24_000), size)
    return np.array([row_at(order, p, size, half_bits(size), variant) for p in range(positions)]).T


@pytest.mark.parametrize("size", [2, 3, 4, 5, 6])
def test_all_orders_of_a_few_rows_are_equally_likely(size):
    counts = Counter(map(tuple, orders(size, size)))
    assert stats.chisquare([counts[p] for p in itertools.permutations(range(size))]).pvalue > 1e-4


@pytest.mark.parametrize("size", [300, 1024, 10_000, 1_000_003])
def test_a_sorted_column_is_sampled_without_replacement(size):
    clicks, other_arm = ((orders(size, 100, variant) < size // 5).sum(axis=1) for variant in (0, 1))
    law = stats.hypergeom(size, size // 5, 100)
    assert clicks.mean() == pytest.approx(law.mean(), abs=4 * law.std() / np.sqrt(24_000))
    assert clicks.var() == pytest.approx(law.var(), rel=4 * np.sqrt(2 / 24_000))
    assert abs(np.corrcoef(clicks, other_arm)[0, 1]) < 4 / np.sqrt(24_000)


@pytest.mark.parametrize("size", [7, 64, 256, 1024, 2048, 2**15])
@pytest.mark.sample(1)
def test_the_gap_between_the_first_two_rows_is_uniform(size):
    backend, gaps = ManyRuns(np.random.default_rng(0), 100_000), np.zeros(size, int)
    for _ in range(20):
        order = draw_order(backend, size)
        first, second = (row_at(order, position, size, half_bits(size)) for position in (0, 1))
        gaps += np.bincount((second - first) % size, minlength=size)
    assert stats.chisquare(gaps[1:]).pvalue > 1e-4


def test_one_run_reads_the_rows_that_an_array_of_positions_gives():
    order, bits = draw_order(OneRun(np.random.default_rng(0)), 700), half_bits(700)
    rows = [row_at(order, position, 700, bits, 3) for position in range(700)]
    assert rows == row_at(order, np.arange(700), 700, bits, 3).tolist()


def test_log_replay_pays_each_logged_reward_once():
    log = pd.DataFrame({"arm": ["a"] * 20 + ["b"] * 30, "reward": np.arange(50) / 2})
    env = gym.make("LogReplay-v0", data=log)
    (rewards, regret), (others, _) = episode(env, 0), episode(env, 1)
    assert sorted(rewards) == log.reward[:20].tolist() != rewards
    assert len(set(others) & set(log.reward[20:])) == 20
    assert regret == [12.5] * 20
    with pytest.raises(ValueError, match=r"'a', has 20 rows"):
        gym.make("LogReplay-v0", data=log, horizon=21)


@pytest.mark.parametrize("prior", [None, (0.5, 4)])
@pytest.mark.thorough
def test_bernoulli_rates_follow_the_prior(prior):
    env, params = gymnax.make("BernoulliBandit-v0", prior=prior)
    on_jax = jax.vmap(env.reset, (0, None))(jax.random.split(KEY, 500), params)[1].hidden
    on_numpy = env.problem.start(ManyRuns(np.random.default_rng(0), 500))
    for rates in (on_jax, on_numpy):
        assert stats.kstest(np.ravel(rates), stats.beta(*prior or (1, 1)).cdf).pvalue > 1e-3


def test_gaussian_noise_and_drift():
    env = gym.make_vec("GaussianBandit-v0", 20_000, means=[3, 0], noise=2, drift=0.5)
    env.reset(seed=0)
    rewards = [env.step(np.zeros(20_000, int))[1] for _ in range(21)]
    assert stats.kstest(rewards[0], stats.norm(3, 2).cdf).pvalue > 1e-3
    assert stats.kstest(rewards[20], stats.norm(3, 3).cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("points", "paid"), [(None, [1, 1, 0, 0, 1, 1]), ([1, 5], [1, 0, 0, 0, 0, 1])]
)
def test_piecewise_regret_is_against_the_best_of_the_moment(points, paid):
    rates = [[1, 0], [0, 0.5], [1, 1]]
    env = gym.make("PiecewiseBandit-v0", rates=rates, change_points=points, horizon=6)
    assert episode(env, 0) == (paid, [0.5 * (1 - reward) for reward in paid])


def test_contextual_thumbnail_pays_for_the_visitor_shown():
    env = gym.make("ContextualThumbnailBandit-v0", click_rates=np.eye(3))
    obs, kinds = env.reset(seed=0)[0], set()
    for _ in range(50):
        kinds.add(obs.argmax())
        obs, reward, _, _, info = env.step(obs.argmax())
        assert (reward, info["regret"]) == (1, 0)
    assert kinds == {0, 1, 2}


def test_classification_shows_each_row_once_and_pays_its_class():
    weight = np.arange(40) * 1.5
    table = pd.DataFrame({"kg": weight, "same": 7.5, "dose": np.where(weight > 29, "b", "a")})
    env = gym.make("ClassificationBandit-v0", data=table, label="dose")
    obs, seen = env.reset(seed=0)[0], []
    for _ in range(40):
        seen.append(obs)
        obs, reward, *_ = env.step(int(obs[0] > 0))
        assert reward == 1
    assert np.sort(np.array(seen)[:, 0]) == pytest.approx(stats.zscore(weight), abs=1e-6)
    assert {row[-1] for row in seen} == {1}


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        ("ThumbnailBandit-v0", {"click_rates": [0.1, 1.2]}, "from 0 to 1, but one is 1.2"),
        ("ThumbnailBandit-v0", {"click_rates": [0.1, np.nan]}, "one is nan"),
        ("ThumbnailBandit-v0", {"click_rates": []}, "at least one arm"),
        ("ThumbnailBandit-v0", {"click_rates": "high"}, "list of numbers"),
        ("ThumbnailBandit-v0", {"labels": ["a"]}, "1 names for 5 arms"),
        ("ThumbnailBandit-v0", {"click_rates": [1], "data": "x.csv"}, "not both"),
        ("ThumbnailBandit-v0", {"where": "a"}, "needs data="),
        ("AdsCTR-v0", {"horizon": 10_001}, "10,000 rows"),
        ("AdsCTR-v0", {"shuffle": "no"}, "true or false"),
        ("BernoulliBandit-v0", {"num_arms": 10**9}, "num_arms"),
        ("BernoulliBandit-v0", {"rates": [0.5], "num_arms": 3}, "1 entries"),
        ("BernoulliBandit-v0", {"prior": (0, 1)}, "prior"),
        ("GaussianBandit-v0", {"noise": -1}, "noise"),
        ("GaussianBandit-v0", {"means": [np.inf]}, "means"),
        ("PiecewiseBandit-v0", {"rates": [[0.1], [0.1, 0.2]]}, "one length"),
        ("PiecewiseBandit-v0", {"change_points": [4, 3, 2, 1]}, "increasing"),
        ("PiecewiseBandit-v0", {"change_points": [1, 2, 3, 5000]}, "change_points"),
        ("Thumbnail-v0", {}, "Did you mean 'ThumbnailBandit-v0'"),
    ],
)
def test_bad_input(env_id, options, message):
    with pytest.raises(ValueError, match=message):
        make_problem(env_id, **options)


def test_record_video(tmp_path):
    env = gym.make("ThumbnailBandit-v0", horizon=10, render_mode="rgb_array")
    with gym.wrappers.RecordVideo(env, str(tmp_path / "videos")) as recorder:
        episode(recorder, 0)
    assert [video.stat().st_size > 1000 for video in tmp_path.glob("videos/*.mp4")] == [True]
