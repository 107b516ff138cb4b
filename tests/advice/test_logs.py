"""Propensities and amounts, in `advise` and in LogReplay-v0."""

from functools import partial

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from bandit_agents import Random
from bandit_envs.experiments import advise, compare, evaluate
from bandit_envs.problems import make_problem


def named(log, **columns):
    """With the rows out of order, so that only these columns tell the halves apart."""
    table = log[["variant", "click"]].assign(**{new: log[old] for new, old in columns.items()})
    return table.sample(frac=1, random_state=0)


def weighted_means(log, arm="variant", propensity="chance"):
    weights = 1 / log[propensity]
    return (
        (weights * log.click).groupby(log[arm]).sum() / weights.groupby(log[arm]).sum()
    ).tolist()


@pytest.mark.parametrize("heading", ["propensity", "Propensity Score", "pscore", "prob"])
def test_advice_is_weighted(lopsided_log, heading):
    advice = advise(named(lopsided_log, **{heading: "chance"}))
    assert advice.winner == "B"
    assert advice.rate == pytest.approx(weighted_means(lopsided_log), rel=0.03)
    assert f"propensity from {heading!r}" in advice.report


def test_propensity_names_the_column_or_ignores_it(lopsided_log):
    assert advise(lopsided_log, propensity="chance").winner == "B"
    assert advise(named(lopsided_log, pscore="chance"), propensity=False).winner == "A"


def test_equal_weights_change_nothing(lopsided_log):
    plain = named(lopsided_log)
    weighted = advise(plain.assign(propensity=0.5)).summary()
    pd.testing.assert_frame_equal(weighted, advise(plain).summary())


def test_one_heavy_click_is_no_winner():
    log = pd.DataFrame(
        {"arm": ["A", "B"] * 1_000, "click": ([0] * 38 + [1, 1]) * 50, "pscore": 0.5}
    )
    log.loc[39, "pscore"] = 0.001
    advice = advise(log)
    assert (advice.winner, advice.probability_best[1] < 0.9) == (None, True)


def test_weights_give_no_credit_for_days_alone():
    days = np.repeat([1, 2], 4_000)
    arms = np.where((days == 1) & (np.arange(8_000) % 2 == 0), "A", "B")
    click = np.arange(8_000) // 2 % np.where(days == 1, 20, 4) == 0
    log = pd.DataFrame({"day": days, "arm": arms, "click": click, "pscore": days / 2})
    assert advise(log).rate == pytest.approx([0.05, 0.05], rel=0.01)


@pytest.mark.parametrize("cell", ["0", "1.5", "-0.1", "", "high"])
def test_a_bad_propensity_is_refused(cell, tmp_path):
    (tmp_path / "log.csv").write_text(f"arm,click,propensity\nA,1,0.5\nB,0,{cell}\n")
    with pytest.raises(ValueError, match=r"line 3.*above 0 and at most 1"):
        advise(tmp_path / "log.csv")


def test_a_models_score_is_not_taken_for_a_propensity(lopsided_log):
    plain = named(lopsided_log)
    score = 0.01 + 0.05 * plain.click
    pd.testing.assert_frame_equal(
        advise(plain.assign(churn_propensity=score)).summary(), advise(plain).summary()
    )
    for heading in ("probability", "propensity"):
        with pytest.raises(ValueError, match=r"does not fit the log.*\n.*propensity=False"):
            advise(plain.assign(**{heading: score}))


@pytest.mark.parametrize("reader", [advise, evaluate, partial(make_problem, "LogReplay-v0")])
@pytest.mark.parametrize("scores", [[0.1, 0.9], [0.3, 0.9, 0.9], np.linspace(0.4, 0.6, 1_000)])
def test_the_chance_of_one_arm_is_no_propensity(reader, scores):
    rng = np.random.default_rng(0)
    score = rng.choice(scores, 8_000)
    arm, click = rng.random((2, 8_000)) < [score, np.where(score > 0.5, 0.3, 0.05)]
    log = pd.DataFrame({"arm": 1 * arm, "click": 1 * click, "propensity": score})
    with pytest.raises(ValueError, match="the chance of one variant") as asked:
        reader(log) if reader in (advise, evaluate) else reader(data=log)
    assert advise(log, **asked.value.choices[0]).winner is None
    assert advise(log.assign(propensity=np.where(arm, score, 1 - score))).winner is None


def test_propensities_must_fit_within_each_segment(lopsided_log):
    log = named(lopsided_log, device="late").assign(propensity=0.5)
    for reader in (advise, evaluate):
        with pytest.raises(ValueError, match="within some 'device'"):
            reader(log)


def test_true_propensities_fit_with_rounding_and_with_an_arm_deleted():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"arm": rng.integers(3, size=400_000), "click": 0, "propensity": 0.33})
    assert advise(log).impressions.sum() == 400_000
    with pytest.raises(ValueError, match="If you deleted the rows of a variant") as asked:
        advise(log[log.arm != 2])
    assert advise(log[log.arm != 2], **asked.value.choices[1]).labels == ("0", "1")
    log["arm"] = 1 * (log.arm == 2)
    log["propensity"] = np.where(log.arm, 0.333, 0.666)
    assert advise(log).impressions.sum() == 400_000


def test_propensities_that_change_by_the_day_cost_no_power(lopsided_log):
    daily = named(lopsided_log, day="late")
    weighted = advise(daily.assign(propensity=lopsided_log.chance))
    pd.testing.assert_frame_equal(weighted.summary(), advise(daily).summary())


def test_a_variant_added_when_rates_rose_is_not_the_best():
    rng, late = np.random.default_rng(0), np.arange(60_000) >= 30_000
    leaning = rng.random(60_000) < 0.5  # these visitors mostly get A, and the others B
    shares = np.where(leaning[:, None], [0.8, 0.2, 0], [0.2, 0.8, 0])
    shares[late] = shares[late] / 2 + [0, 0, 0.5]
    arms = (rng.random((60_000, 1)) > shares.cumsum(axis=1)).sum(axis=1)
    click = rng.random(60_000) < np.where(late, 0.06, 0.02)
    log = pd.DataFrame({"arm": arms, "click": click, "propensity": shares[range(60_000), arms]})
    with pytest.raises(ValueError, match="'2' could hardly be shown to many"):
        advise(log)
    log = log.assign(day=late)
    advice = advise(log)
    assert (advice.winner, advice.lift_low[2] < 0 < advice.lift_high[2]) == (None, True)
    assert make_problem("LogReplay-v0", data=log).fixed_means == pytest.approx(
        [0.06] * 3, abs=0.012
    )


@pytest.mark.parametrize("columns", [{"propensity": "chance"}, {"day": "late"}])
def test_a_replay_is_weighted(lopsided_log, columns):
    options, truth = {"data": named(lopsided_log, **columns)}, weighted_means(lopsided_log)
    problem = make_problem("LogReplay-v0", **options)
    assert problem.fixed_means.tolist() == pytest.approx(truth, rel=0.01)
    assert (problem.horizon, "resampled" in problem.report) == (40_000, True)

    envs = gym.make_vec("bandit_envs:LogReplay-v0", 200_000, **options)
    envs.reset(seed=0)
    for arm, mean in enumerate(problem.fixed_means):
        paid = envs.step(np.full(200_000, arm))[1].mean()
        assert paid == pytest.approx(mean, abs=4 * np.sqrt(mean / 200_000))
    reward = compare("LogReplay-v0", [Random()], runs=20, env_kwargs=options).summary().total_reward
    assert reward.iloc[0] / 40_000 == pytest.approx(problem.fixed_means.mean(), abs=0.0011)


def test_resampled_amounts_are_each_arms_own():
    rewards = [1.5, 2.5, 9, -3, 7]
    log = pd.DataFrame({"arm": list("aabcc"), "reward": rewards, "pscore": [0.1, 0.3, 0.5, 1, 1]})
    env = gym.make("bandit_envs:LogReplay-v0", data=log, horizon=6_000)
    env.reset(seed=0)
    paid = [pd.Series([env.step(arm)[1] for _ in range(2_000)]) for arm in range(3)]
    shares = [each.value_counts(normalize=True).to_dict() for each in paid]
    for found, expected in zip(
        shares, [{1.5: 0.75, 2.5: 0.25}, {9: 1}, {-3: 0.5, 7: 0.5}], strict=True
    ):
        assert found == pytest.approx(expected, abs=0.045)


def test_a_rare_arm_does_not_cut_the_replay_short():
    log = pd.DataFrame({"arm": ["a"] * 990 + ["b"] * 10, "reward": [0, 1] * 500})
    assert make_problem("LogReplay-v0", data=log).horizon == 1_000
    assert make_problem("LogReplay-v0", data=log, resample=False).horizon == 10


def test_open_bandit_logs(shared_data):
    path = shared_data / "open_bandit_thompson_men.csv"
    problem = make_problem("LogReplay-v0", data=path)
    expected = weighted_means(pd.read_csv(path), "item_id", "propensity_score")
    assert (problem.horizon, problem.fixed_means.tolist()) == (10_000, pytest.approx(expected))
    uniform = make_problem("LogReplay-v0", data=shared_data / "open_bandit_random_men.csv")
    assert uniform.horizon == 249


def orders(rng, visitors, buying, sigma):
    """The mean order is 50."""
    return (rng.random(visitors) < buying) * rng.lognormal(
        np.log(50) - sigma**2 / 2, sigma, visitors
    )


def shop(a, b):
    return pd.DataFrame(
        {"variant": np.repeat(["A", "B"], [len(a), len(b)]), "revenue": np.append(a, b)}
    )


def test_revenue_can_crown_the_variant_that_sells_less_often():
    rng = np.random.default_rng(0)
    log = shop(orders(rng, 30_000, 0.05, 0.5), 2 * orders(rng, 30_000, 0.035, 0.5))
    advice = advise(log.assign(converted=log.revenue > 0), reward="revenue")
    assert advice.winner == "B"
    assert "mean revenue" in advice.verdict
    assert advice.summary().total.tolist() == pytest.approx(
        log.groupby("variant").revenue.sum().tolist()
    )
    assert advice.lift_low[1] < 0.4 < advice.lift_high[1] < advice.lift_low[1] + 0.35
    in_cents = advise(log.assign(revenue=100 * log.revenue))
    assert in_cents.low == pytest.approx(100 * advice.low)


def test_intervals_on_skewed_amounts_are_honest():
    rng, held, named = np.random.default_rng(0), [], 0
    for _ in range(150):
        advice = advise(shop(orders(rng, 1_000, 0.03, 1.5), orders(rng, 3_000, 0.03, 1.5)))
        held.append((advice.low <= 1.5) & (advice.high >= 1.5))
        named += advice.winner is not None
    assert np.mean(held) > 0.92
    assert named <= 3


def test_refunds_do_not_hide_a_winner():
    rng = np.random.default_rng(0)
    log = shop(orders(rng, 100_000, 0.03, 0.5), 1.3 * orders(rng, 100_000, 0.03, 0.5))
    log.loc[rng.random(len(log)) < 0.05, "revenue"] *= -1
    assert advise(log).winner == "B"


def test_a_blank_is_no_purchase_unless_zeros_are_written_too():
    log = shop([np.nan, 5, np.nan], [7, np.nan, 1])
    assert advise(log).clicks.tolist() == [5, 8]
    assert "read 3 blank cells as 0" in advise(log).report
    with pytest.raises(ValueError, match="expected a finite number"):
        advise(log.replace(1, 0))


def test_one_huge_order_is_no_winner():
    advice = advise(shop(np.tile([0] * 19 + [20], 200), [*np.tile([0] * 19 + [20], 200), 50_000]))
    assert advice.winner is None
    assert advice.lift_low[1] < 0


@pytest.mark.parametrize(("offset", "has_lift"), [(0, False), (-10, True), (1_000, True)])
def test_amounts_of_any_sign_and_offset(offset, has_lift):
    noise = np.random.default_rng(0).normal(size=(2, 5_000))
    a, b = noise - noise.mean(axis=1, keepdims=True) + [[offset], [offset + 0.2]]
    advice = advise(shop(a, b))
    assert advice.winner == "B"
    assert advice.high - advice.low == pytest.approx([3.92 / np.sqrt(5_000)] * 2, rel=0.1)
    assert (advice.lift[1] > 0) == has_lift


def test_amounts_need_a_log_and_no_beta_prior():
    sums = pd.DataFrame({"variant": ["A", "B"], "visitors": [900, 800], "revenue": [500.5, 700]})
    with pytest.raises(ValueError, match="a row sums many visitors"):
        advise(sums, reward="revenue")
    with pytest.raises(ValueError, match="prior for click rates"):
        advise(shop([1.5, 0], [2, 0]), alpha=2)
    with pytest.raises(ValueError, match="for totals pass impressions="):
        advise(pd.DataFrame({"variant": ["A", "B"], "clicks": [504, 240]}))
