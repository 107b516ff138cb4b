"""Logs and reports as they are exported, in which a guess would name the wrong winner."""

import numpy as np
import pandas as pd
import pytest

from bandit_envs.data import Question
from bandit_envs.experiments import advise

DAYS = pd.date_range("2026-03-25", periods=14)
SPELLINGS = {
    "day": np.arange(1, 15),
    "date": DAYS.strftime("%Y%m%d").astype(int),
    "period": [f"Day {n}" for n in range(1, 15)],
    "week": [f"2025-W{n}" for n in range(46, 53)] + [f"2026-W0{n}" for n in range(1, 8)],
}


def ramp(heading="date", days=DAYS):
    """Equal variants. The new one gets more traffic later, so its visitors come back less."""
    rng = np.random.default_rng(0)
    first = rng.integers(14, size=8000)
    is_new = rng.random(8000) < np.where(first < 7, 0.1, 0.5)
    user, day = np.nonzero((np.arange(14) > first[:, None]) & (rng.random((8000, 14)) < 0.5))
    user, day = np.append(user, np.arange(8000)), np.append(day, first)
    log = {"user_id": user, heading: np.asarray(days)[day]}
    log["variant"] = np.where(is_new[user], "new", "control")
    return pd.DataFrame({**log, "converted": 1 * (rng.random(len(user)) < 0.05)})


def choices(data, **options):
    with pytest.raises(Question) as raised:
        advise(data, **options)
    return raised.value.choices


@pytest.mark.parametrize("heading", SPELLINGS)
def test_numbered_periods_tell_the_first_visit(heading):
    advice = advise(ramp(heading, SPELLINGS[heading]))
    pd.testing.assert_frame_equal(advice.summary(), advise(ramp()).summary())


@pytest.mark.parametrize("days", [DAYS.day, DAYS.strftime("%a %d %b")])
def test_periods_of_an_unknown_order_are_refused_where_the_shares_changed(days):
    with pytest.raises(ValueError, match="the order in time is not known"):
        advise(ramp("day", days))


def test_one_blank_date_changes_little():
    log = ramp()
    gap = log.assign(date=log.date.mask(log.index == 0))
    assert advise(gap).lift == pytest.approx(advise(log).lift, abs=0.01)


def test_an_hour_beside_the_date_tells_the_first_visit():
    log = ramp("hour", np.arange(14)).assign(date="2026-03-25")
    assert advise(log).lift == pytest.approx(advise(ramp()).lift)


def test_a_click_in_the_next_month_is_not_taken_to_precede_its_view():
    views = pd.DataFrame({"user_id": range(62), "day": [*range(1, 32)] * 2, "event": "view"})
    views["variant"] = np.repeat(["A", "B"], 31)
    clicks = views.assign(event="click", day=views.day % 31 + 1)
    assert advise(pd.concat([views, clicks])).clicks.tolist() == [31, 31]


@pytest.mark.parametrize("days", [np.arange(14), np.array(list("qwertyuiopasdf"))])
@pytest.mark.parametrize("order", ["event", "day"])
def test_a_click_counts_in_its_own_period(days, order):
    views = ramp("day", days).drop(columns="user_id")
    clicks = views[views.converted == 1].assign(event="click")
    events = pd.concat([views.assign(event="view"), clicks]).drop(columns="converted")
    assert advise(events.sort_values(order)).lift == pytest.approx(advise(views).lift)


@pytest.mark.parametrize(
    ("usual", "groups"),
    [("version", "group"), ("title", "ab_group"), ("item_id", "bucket"), ("campaign", "cell")],
)
def test_the_groups_of_a_test_are_not_passed_over(usual, groups):
    log = ramp().rename(columns={"variant": groups})
    log[usual] = np.where(log.user_id % 2, "x", "y")
    assert choices(log) == [{"arm": usual}, {"arm": groups}]


@pytest.mark.parametrize("heading", ["shopper_id", "hashed_user", "member"])
def test_the_ids_of_sessions_do_not_hide_the_visitors(heading):
    log = ramp().rename(columns={"user_id": heading}).reset_index(names="session_id")
    assert choices(log)[0] == {"visitor": heading}


def test_totals_for_each_id_may_be_of_visitors():
    totals = ramp().groupby(["user_id", "variant"]).converted.agg(["size", "sum"]).reset_index()
    totals.columns = ["id", "variant", "views", "clicks"]
    assert choices(totals) == [{"visitor": "id"}, {"visitor": False}]


def test_one_keen_visitor_is_no_placeholder():
    log = ramp()
    keen = log.assign(user_id=log.user_id.mask(log.index % 10 == 0, 426))
    assert advise(keen).unit == "visitor"


def test_kinds_of_visitor_that_an_option_names_are_no_ids():
    log = ramp().rename(columns={"user_id": "visitor"})
    log["visitor"] = np.where(log.visitor % 2, "new", "returning")
    assert advise(log, within="visitor").impressions.sum() == len(log)


def test_guests_are_not_one_visitor():
    log = ramp()
    guests = np.arange(len(log)) % 2 == 0
    assert choices(log.assign(user_id=log.user_id.mask(guests, -1)))[0] == {"where": "user_id!=-1"}
    advice = advise(log.assign(user_id=log.user_id.astype(str).mask(guests, "anonymous")))
    assert advice.impressions.sum() == guests.sum() + log.user_id[~guests].nunique()


@pytest.mark.parametrize("logged", [0.74, 0.5, 0.2])
def test_propensities_that_are_off_name_no_winner_even_as_offered(logged):
    rng = np.random.default_rng(0)
    in_app, as_planned = rng.random(40_000) < 0.5, rng.random(40_000) < 0.8
    log = pd.DataFrame({"variant": np.where(in_app == as_planned, "B", "A"), "app": 1 * in_app})
    log["click"] = 1 * (rng.random(40_000) < np.where(in_app, 0.2, 0.05))
    assert advise(log.assign(propensity=np.where(as_planned, 0.8, 0.2))).winner is None
    log["propensity"] = np.where(as_planned, logged, 1 - logged)
    assert advise(log, **choices(log)[0]).winner is None


def test_where_may_drop_a_variant_that_has_propensities():
    rng = np.random.default_rng(0)
    arms = rng.choice(3, 9000, p=(shares := np.array([0.7, 0.2, 0.1])))
    log = pd.DataFrame({"variant": np.array(list("ABC"))[arms], "propensity": shares[arms]})
    log["click"] = 1 * (rng.random(9000) < 0.1)
    assert advise(log, where="variant!=B").labels == ("A", "C")
    assert choices(log[arms != 1].assign(test="x"), where="test=x")


def totals(variants, shown, clicks, **more):
    return pd.DataFrame({"variant": variants, "visitors": shown, "clicks": clicks, **more})


@pytest.mark.parametrize("heading", ["Total Unique Clicks", "Unique Clicked", "Uniq. Clicks"])
def test_among_people_unique_clicks_count(heading):
    assert advise(totals(["A", "B"], 10_000, [900, 500], **{heading: [300, 400]})).winner == "B"


@pytest.mark.parametrize("name", ["(not in test)", "$false", "both", "A|B", "multiple variants"])
def test_a_small_bucket_of_leftovers_is_asked_about(name):
    report = totals(["A", "B", name], [20_000, 20_000, 900], [1000, 1040, 200])
    assert advise(report, **choices(report)[0]).labels == ("A", "B")


@pytest.mark.parametrize("name", ["Holdout - no email", "Control (no email)", "ctrl"])
def test_a_baseline_may_have_a_remark(name):
    assert advise(totals(["A", name], 1000, [50, 40])).baseline == name


def test_a_variant_with_many_clicks_in_few_impressions_leads():
    assert advise(totals(["control", "B"], [10**6, 2500], [1000, 10])).leader == "B"


def test_a_small_sure_loss_is_not_among_the_close():
    advice = advise(totals(["A", "B", "C"], 5 * 10**6, [500_000, 499_900, 497_000]))
    assert (advice.status, advice.near_best) == ("too close", ("A", "B"))


def test_a_table_of_tests_keeps_each_test_s_warnings():
    shown, clicks = [53_000, 47_000, 5000, 5000, 300], [2000, 2400, 200, 210, 90]
    report = totals([*"ABAB", "$multiple"], shown, clicks, test=[*"xxyyy"])
    tests = advise(report, by="test")
    assert "53,000 against 47,000" in tests.verdicts().next_step["x"]
    assert """in "y", set aside 1 row of '$multiple'""" in tests.report


def test_the_lift_over_a_rival_holds_for_losses():
    profit = np.random.default_rng(0).normal(np.tile([-4, -12], 2000), 1)
    log = pd.DataFrame({"test": "x", "variant": ["control", "B"] * 2000, "profit": profit})
    lift = advise(log, by="test", reward="profit").verdicts().lift_over_rival["x"]
    assert lift == pytest.approx(8 / 12, abs=0.02)
