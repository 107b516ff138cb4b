"""The default prior, under which the variants of one test have similar rates."""

import pickle

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from bandit_agents import Random
from bandit_envs.experiments import advise, compare
from bandit_envs.grading.assignment import read_assignment
from bandit_envs.posterior.sampling import beta_quantiles

TWO = [("A", 20_000, 260), ("B", 20_000, 220)]


def by_importance_sampling(shown, clicks):
    """The model as its docstring states it, from random draws of the prior."""
    rng, size = np.random.default_rng(0), 400_000
    centre = rng.beta(0.5, 0.5, (size, 1)).clip(1e-9, 1 - 1e-9)
    spread = rng.lognormal(np.log(0.2), 1, (size, 1))
    a, b = 1 / (spread**2 * (1 - centre)), 1 / (spread**2 * centre)
    weights = special.softmax(stats.betabinom.logpmf(clicks, shown, a, b).sum(axis=1))
    rates = rng.beta(a + clicks, b + shown - clicks)
    return weights @ rates, np.bincount(rates.argmax(axis=1), weights)


@pytest.mark.parametrize(
    ("shown", "clicks"),
    [([200, 200], [10, 22]), ([900, 800, 20, 1], [40, 60, 3, 0]), ([30, 40, 5], [25, 12, 5])],
)
def test_against_another_way_to_the_posterior(totals, shown, clicks):
    advice = advise(totals(*zip("ABCD", shown, clicks, strict=False)))
    rate, best = by_importance_sampling(np.array(shown), np.array(clicks))
    assert advice.rate == pytest.approx(rate, rel=0.02)
    assert advice.probability_best == pytest.approx(best, abs=0.015)


@pytest.mark.parametrize(("a", "b"), [(0.3, 40), (8, 8), (8, 1e9), (1e9, 8), (500, 12_000)])
def test_the_quantiles_of_a_beta(a, b):
    scores = np.linspace(-3.5, 3.5, 50)
    quantiles = beta_quantiles(np.full(50, a), np.full(50, b), scores)
    assert special.betainc(a, b, quantiles) == pytest.approx(special.ndtr(scores), abs=0.0035)


@pytest.mark.parametrize(("new", "most"), [((1, 0), 0.6), ((20, 1), 0.7), ((1, 1), 0.9)])
def test_a_thin_variant_does_not_win(totals, new, most):
    advice = advise(totals(*TWO, ("New", *new)))
    assert 0.1 < advice.probability_best[2] < most
    assert advice.winner is None


def test_the_spread_is_learned(totals):
    def width(rates):
        rows = [(f"V{n}", 100_000, round(100_000 * rate)) for n, rate in enumerate(rates)]
        advice = advise(totals(*rows, ("New", 1, 0)))
        return advice.high[-1] - advice.low[-1]

    assert width([0.01, 0.02, 0.04, 0.06, 0.07]) > 5 * width([0.04] * 5)


def test_a_large_difference_is_not_pooled_away(totals):
    assert advise(totals(("A", 1000, 10), ("B", 1000, 300))).rate == pytest.approx(
        [0.01, 0.3], abs=0.002
    )


@pytest.mark.thorough
def test_probabilities_are_calibrated(totals):
    rng = np.random.default_rng(0)
    rates = 0.04 * rng.lognormal(0, 0.3, (300, 3))
    shown = np.tile([5_000, 2_000, 20], (300, 1))
    cells = np.repeat(range(300), 3), list("ABC") * 300, shown.flat, rng.binomial(shown, rates).flat
    table = totals(*zip(*cells, strict=True), by=["test"])
    given = advise(table, by="test").summary().probability_best.to_numpy().reshape(-1, 3)
    is_best = rates == rates.max(axis=1, keepdims=True)
    for group in (given < 0.2, given > 0.6, np.tile([False, False, True], (300, 1))):
        error = np.sqrt((given * (1 - given))[group].sum())
        assert is_best[group].sum() == pytest.approx(given[group].sum(), abs=3 * error)


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(-1, 13)), min_size=1, max_size=4))
def test_any_counts_give_sound_figures_in_any_order(totals, variants):
    rows = [(f"V{n}", int(10**d), round(rate * int(10**d))) for n, (rate, d) in enumerate(variants)]
    forward, backward = (advise(totals(*each), baseline="V0") for each in (rows, rows[::-1]))
    chances = forward.probability_best
    assert chances == pytest.approx(backward.probability_best[::-1], nan_ok=True)
    assert (forward.winner, forward.next_share.sum()) == (backward.winner, pytest.approx(1))
    shown = forward.impressions > 0
    assert shown.sum() < 2 or chances[shown].sum() == pytest.approx(1)
    low, high = forward.low[shown], forward.high[shown]
    assert ((low >= 0) & (low <= high) & (high <= 1)).all()
    assert "nan" not in forward.verdict


def test_equal_data_gets_equal_figures_and_survives_pickling(totals):
    advice = advise(totals(("A", 500, 20), ("B", 500, 20)))
    assert advice.probability_best == pytest.approx([0.5, 0.5], abs=1e-12)
    assert repr(pickle.loads(pickle.dumps(advice))) == repr(advice)


def test_a_log_gives_the_advice_of_its_totals(totals):
    log = pd.DataFrame({"arm": list("ABABA"), "reward": [1, 0, 1, 1, 0]})
    expected = advise(totals(("A", 3, 2), ("B", 2, 1))).summary()
    pd.testing.assert_frame_equal(advise(log).summary(), expected)


def test_each_episode_draws_its_rates_from_the_posterior(totals):
    table = totals(("A", 2_000, 60), ("B", 2_000, 50), ("Lucky", 10, 3), ("New", 0, 0))
    advice = advise(table[:3])
    envs = gym.make_vec("bandit_envs:ThumbnailBandit-v0", 20_000, data=table)
    envs.reset(seed=0)
    first, again = (envs.step(np.full(20_000, 2))[4] for _ in range(2))
    assert envs.single_action_space.n == 3
    assert first["optimal"].mean() == pytest.approx(advice.probability_best[2], abs=0.02)
    assert (first["regret"] == again["regret"]).all()

    options = {"data": table, "horizon": 100}
    results = compare("ThumbnailBandit-v0", [Random()], runs=20_000, env_kwargs=options)
    expected = 100 * advice.expected_loss.mean()
    assert results.summary().regret.iloc[0] == pytest.approx(expected, rel=0.06)


def test_exact_rates_are_the_files(totals):
    table = totals(
        (1, "A", 100, 30), (2, "A", 100, 10), (2, "B", 10, 5), (2, "C", 0, 0), by=["day"]
    )
    env = gym.make("bandit_envs:ThumbnailBandit-v0", data=table, exact_rates=True)
    env.reset(seed=0)
    assert env.step(0)[4]["regret"] == pytest.approx(0.5 - 0.2)
    assert "set aside 'C', with no impressions" in env.unwrapped.problem.report
    with pytest.raises(ValueError, match="no variant has any impressions"):
        gym.make("bandit_envs:ThumbnailBandit-v0", data=table[3:])


def test_an_assignment_plays_its_data_as_it_stands(tmp_path):
    (tmp_path / "totals.csv").write_text("ad,impressions,clicks\nA,10,1\nB,10,5\n")
    (tmp_path / "log.csv").write_text("ad,click,propensity\nA,1,0.9\nA,0,0.1\nB,1,0.5\n")
    tasks = [
        f'[[task]]\nname = "{file}"\nenv = "{env}"\noptions = {{ data = "{file}.csv" }}\n'
        'class = "Mine"\nreference = "ucb1"\npoints = 1\n'
        for env, file in [("ThumbnailBandit-v0", "totals"), ("LogReplay-v0", "log")]
    ]
    (tmp_path / "a.toml").write_text('version = 1\ntitle = "A"\n' + "".join(tasks))
    means = [t.problem.fixed_means.tolist() for t in read_assignment(tmp_path / "a.toml").tasks]
    assert means == [[0.1, 0.5], [0.5, 1]]
