"""Visitors who come back."""

import numpy as np
import pandas as pd
import pytest

from bandit_envs.experiments import advise, evaluate
from bandit_envs.problems import make_problem


def visits(rng, stay, lift=0.0, visitors=300):
    """Each visitor has a click rate of their own, and comes about 25 times."""
    user = np.repeat(np.arange(visitors), rng.geometric(1 / 25, visitors))
    is_b = np.where(rng.random(len(user)) < stay, user % 2, rng.integers(2, size=len(user)))
    clicked = rng.random(len(user)) < rng.beta(0.3, 2, visitors)[user] * (1 + lift * is_b)
    return pd.DataFrame(
        {"user_id": user, "variant": np.array(["A", "B"])[is_b], "click": 1 * clicked}
    )


@pytest.mark.sample(1)
@pytest.mark.parametrize("stay", [1, 0.998, 0.8, 0])
def test_equal_variants_seldom_have_a_winner(stay):
    rng = np.random.default_rng(0)
    logs = [visits(rng, stay) for _ in range(100)]
    assert sum(advise(log, finished=True).winner is not None for log in logs) <= 10
    if stay:  # which the rows alone would not give
        assert sum(advise(log, visitor=False).winner is not None for log in logs[:40]) > 10


def test_visitors_who_see_both_variants_cost_no_power():
    rng = np.random.default_rng(0)
    equal = visits(rng, stay=0, visitors=600)
    advice, by_rows = advise(equal), advise(equal, visitor=False)
    assert advice.lift_high - advice.lift_low == pytest.approx(
        by_rows.lift_high - by_rows.lift_low, rel=0.1
    )
    advice = advise(log := visits(rng, stay=0, lift=0.4, visitors=600))
    assert (advice.winner, advice.unit, advice.impressions.sum()) == ("B", "impression", len(log))
    assert "allowed for how alike those of each of the 600 visitors ('user_id')" in advice.report


@pytest.mark.parametrize("case", ["clicks", "own prior", "revenue"])
def test_the_interval_of_a_rate_holds_for_visitors_in_general(case):
    rng, true_rate, held = np.random.default_rng(0), 0.3 / 2.3, 0
    for _ in range(60):
        log = visits(rng, stay=0)
        if case == "revenue":
            log["revenue"] = log.pop("click") * rng.uniform(0.5, 1.5, len(log))
        advice = advise(log, alpha=1, beta=1) if case == "own prior" else advise(log)
        held += advice.low[0] <= true_rate <= advice.high[0]
    assert held >= 52  # 95% is 57, with a standard deviation of 1.7


@pytest.mark.parametrize("heading", ["user_id", "Customer ID", "fullVisitorId", "cookie", "who"])
def test_a_visitor_who_stays_counts_once(heading):
    rows = [("u1", "A", 0, 0), ("u1", "A", 1, 5), ("u1", "A", 1, 7), ("u2", "A", 0, 0)]
    rows += [("u3", "B", 1, 2), (None, "B", 0, 0), (None, "B", 0, 0)]
    log = pd.DataFrame(rows, columns=[heading, "variant", "converted", "revenue"])
    options = {"visitor": "who"} if heading == "who" else {}
    advice = advise(log, **options)
    assert (advice.clicks.tolist(), advice.impressions.tolist()) == ([1, 1], [2, 3])
    assert f"counted each of the 5 visitors ({heading!r}) once" in advice.report
    amounts = advise(log, reward="revenue", **options)
    assert (amounts.observed_rate[0], amounts.measure) == (6, "total revenue per visitor")
    assert advise(log, visitor=False).impressions.tolist() == [4, 3]


def test_a_variant_whose_visitors_return_is_not_punished():
    """30% of B's visitors buy, and 20% of A's. B's come three times, on three days."""
    rows = []
    for n in range(2_000):
        visitor = f"u{n}", "AB"[n % 2]
        rows += [(*visitor, f"2026-03-0{day + 1}", "exposure") for day in range(1 + 2 * (n % 2))]
        rows += [(*visitor, "2026-03-09", "purchase")] * (n // 2 % 10 < 2 + n % 2)
    log = pd.DataFrame(rows[::-1], columns=["user_id", "variant", "date", "event"])
    advice = advise(log)
    assert (advice.winner, advice.observed_rate.tolist()) == ("B", [0.2, 0.3])
    assert make_problem("ThumbnailBandit-v0", data=log).click_rates == pytest.approx(
        [0.2, 0.3], abs=0.01
    )


def test_the_few_who_change_count_for_their_first_variant():
    rows = [(n, "AB"[n % 2], day, 0) for n in range(100) for day in ("2026-03-01", "2026-03-02")]
    log = pd.DataFrame([(0, "B", "2026-03-03", 1), *rows], columns=["uid", "arm", "date", "click"])
    advice = advise(log)
    assert (advice.clicks.tolist(), advice.impressions.tolist()) == ([1, 0], [50, 50])
    assert "1 visitor ('uid') saw more than one variant" in advice.report


SPELLINGS = {
    "ISO": lambda times: {"timestamp": times.astype(str)},
    "typed": lambda times: {"created_at": times},
    "American": lambda times: {"time": times.strftime("%m/%d/%Y %I:%M:%S %p")},
    "German": lambda times: {"Datum": times.strftime("%d.%m.%Y %H:%M:%S")},
    "Unix": lambda times: {"ts": times.astype("datetime64[ms]").astype("int64")},
    "apart": lambda times: {"date": times.date, "time": times.strftime("%H:%M:%S")},
    "counted": lambda times: {"timestamp": times.minute * 60 + times.second},
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_only_what_follows_the_first_view_counts(spelling):
    rows = [(1, "A", "view", 0, 70), (1, "A", "purchase", 5, 65), (2, "A", "view", 0, 70)]
    rows += [(2, "A", "purchase", 7, 70), (2, "A", "purchase", 2, 125), (3, "B", "view", 0, 9)]
    rows += [(3, "B", "view", 0, 50), (3, "B", "purchase", 4, 20), (4, "B", "purchase", 9, 20)]
    log = pd.DataFrame(rows, columns=["user_id", "variant", "event", "revenue", "second"])
    times = pd.Timestamp("2026-03-14 15:00") + pd.to_timedelta(log.pop("second").to_numpy(), "s")
    log = log.assign(**SPELLINGS[spelling](times))
    for each in (log, log[::-1]):
        assert advise(each).clicks.tolist() == [1, 1]
        amounts = advise(each, reward="revenue")
        assert (amounts.clicks.tolist(), amounts.impressions.tolist()) == ([9, 4], [2, 1])
        assert "set aside 2 clicks with no view before" in amounts.report


def test_totals_for_each_visitor_are_not_independent_impressions():
    rng, named = np.random.default_rng(0), 0
    for _ in range(40):
        sums = visits(rng, stay=1).groupby(["user_id", "variant"]).click.agg(["size", "sum"])
        named += advise(sums.set_axis(["impressions", "clicks"], axis=1)).winner is not None
    assert named <= 2


def test_a_visitor_column_in_doubt_is_asked_about():
    log = pd.DataFrame({"variant": ["A", "B"] * 60, "click": 0})
    with pytest.raises(ValueError, match=r"only 2 values.*\n.*visitor=False"):
        advise(log.assign(visitor=["new", "new", "returning"] * 40))
    with pytest.raises(ValueError, match="'user_id', 'client_id' could be the visitor"):
        advise(log.assign(user_id=np.arange(120) % 40, client_id=np.arange(120) % 60))


def test_ids_of_any_heading_are_not_passed_over():
    log = visits(np.random.default_rng(0), stay=1)
    with pytest.raises(ValueError, match=r"'shopper_id' has several.*\n.*visitor='shopper_id'"):
        advise(log.rename(columns={"user_id": "shopper_id"}))
    logged_in = log.assign(
        anonymous_id=log.user_id, user_id=log.user_id.where(log.user_id % 20 == 1)
    )
    assert advise(logged_in).impressions.sum() == 300


def test_ratings_are_not_summed():
    rows = [
        (n, "AB"[n % 2], 4.5 - n % 2 - n % 3 / 2)
        for n in range(200)
        for _ in range(1 + 2 * (n % 2))
    ]
    assert advise(pd.DataFrame(rows, columns=["user_id", "variant", "rating"])).winner == "A"


def test_off_policy_intervals_allow_for_repeat_visitors():
    rng, held = np.random.default_rng(0), []
    for _ in range(60):
        row = evaluate(visits(rng, stay=1), {"B": "B"}).loc["B"]
        held.append(row.snips_low < 0.3 / 2.3 < row.snips_high)
    assert np.mean(held) > 0.85


def test_amounts_that_are_all_equal_have_no_winner():
    log = visits(np.random.default_rng(0), stay=0).drop(columns="click").assign(profit=-3.0)
    advice = advise(log, reward="profit")
    assert advice.winner is None
    assert advice.observed_rate == pytest.approx([-3, -3])
