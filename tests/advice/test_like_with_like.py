"""Periods and segments."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_envs.experiments import advise, evaluate
from bandit_envs.posterior.counts import Counts
from bandit_envs.posterior.matching import matched_counts
from bandit_envs.problems import make_problem


@pytest.fixture
def paradox(totals):
    """B is about 20% better in both parts, but had most of its traffic in the bad one."""

    def table(column, *parts):
        parts = parts if len(parts) == 4 else np.repeat(parts, 2)
        rows = [("A", 90_000, 5400), ("B", 10_000, 720), ("A", 10_000, 200), ("B", 90_000, 2250)]
        return totals(*((part, *row) for part, row in zip(parts, rows, strict=True)), by=[column])

    return table


@pytest.mark.parametrize(
    "column",
    [
        ("date", "2026-03-02", "2026-03-03"),
        ("Date", "2026-03-02", "02/03/2026", "Mar 3, 2026", "3.3.2026"),
        ("Day", 1, 2),
        ("Day of week", "Monday", "Tuesday"),
        ("Week", "Week 1", "Week 2"),
        ("Hour of day", 9, 21),
        ("Reporting starts", "2026-03-02", "2026-03-03"),
        ("Start date", "2026-03-02", "2026-03-09"),
        ("exported", "2026-03-02", "2026-03-03"),
        ("Datum", "2. März 2026", "3. März 2026"),
        ("Tag", "02.03.2026", "03.03.2026"),
        ("device", "Desktop", "desktop", "MOBILE", "Mobile"),
        ("Device category", "desktop", "mobile"),
        ("Country/Territory", "NA", "DE"),
        ("Audience", "new", "returning"),
        ("Age", "18-24", "25-34"),
    ],
    ids=lambda column: f"{column[0]} {column[1]}",
)
def test_a_report_is_compared_within_its_parts(paradox, column, tmp_path):
    paradox(*column).to_csv(tmp_path / "report.csv", index=False)
    advice = advise(tmp_path / "report.csv")
    assert (advice.winner, advice.impressions.tolist()) == ("B", [100_000, 100_000])
    assert advice.lift[1] == pytest.approx(0.21, abs=0.01)
    assert f"like with like, within each {column[0]!r}" in advice.report


def test_within_names_the_columns_or_sums_them(paradox):
    table = paradox("shop", "north", "south")
    assert advise(table, within="shop").winner == "B"
    for options in ({}, {"arm": "variant"}):
        with pytest.raises(ValueError, match=r"differ in 'shop'.*\n.*within=\['shop'\]"):
            advise(table, **options)
    assert advise(table, arm="variant", within=[]).winner == "A"
    with pytest.raises(ValueError, match="within= names 'variant', the arm"):
        advise(table, within=["shop", "variant"], arm="variant")


def test_independent_priors_compare_like_with_like_too(paradox):
    assert advise(paradox("day", 1, 2), alpha=1).probability_best[1] > 0.99


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("Status", ["enabled", "paused"]),
        ("Video publish time", ["Mar 2, 2026", "Mar 9, 2026"]),
        ("created_at", ["2026-03-02 10:00", "2026-03-03 11:00"]),
        ("Watch time (hours)", [10.5, 20.25]),
        ("Time", [31, 45]),
        ("Language", ["en", "es"]),
    ],
)
def test_a_column_that_describes_the_variant_is_no_period(totals, column, values):
    table = totals(("A", 10_000, 500), ("B", 10_000, 300)).assign(**{column: values})
    assert advise(table).winner == "A"


TIMES = pd.Timestamp("2026-03-01") + pd.to_timedelta(np.arange(40_000) / 20_000, "D")


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("timestamp", lambda: TIMES),
        ("time", lambda: TIMES.tz_localize("Asia/Tokyo")),
        ("created_at", lambda: TIMES.astype(str)),
        ("Time", lambda: TIMES.strftime("%m/%d/%Y %I:%M:%S %p")),
        ("ts", lambda: TIMES.astype("datetime64[ms]").astype("int64")),
        ("date", lambda: TIMES.date),
        ("timestamp", lambda: ["N/A", "0000-00-00 00:00:00", *TIMES[2:].astype(str)]),
        ("timestamp", lambda: TIMES.strftime("%Y%m%dT%H%M%SZ")),
        ("timestamp", lambda: TIMES.strftime("%Y%m%d%H%M%S").astype("int64")),
        ("timestamp", lambda: TIMES.strftime("%d/%b/%Y:%H:%M:%S +0000")),
        ("timestamp", lambda: TIMES.strftime("%a %b %d %H:%M:%S %Y")),
        ("timestamp", lambda: TIMES.strftime("%Y-%m-%d %H:%M:%S Europe/Berlin")),
        ("timestamp", lambda: TIMES.strftime("%d.%m.%Y %H.%M")),
        ("timestamp", lambda: TIMES.strftime("%Y年%m月%d日 %H:%M")),
        ("timestamp", lambda: 46_082 + np.arange(40_000) / 20_000),
        ("first_exposure", lambda: TIMES.astype(str)),
        ("created_at", lambda: TIMES.astype("datetime64[s]").astype("int64")),
        ("geo.country", lambda: np.repeat(["FR", "DE"], 20_000)),
        ("round", lambda: np.arange(40_000)),
        ("t", lambda: np.arange(40_000)),
        ("device", lambda: np.repeat(["desktop", "phone"], 20_000)),
    ],
)
def test_a_log_is_compared_within_its_parts(lopsided_log, column, values):
    log = lopsided_log[["variant", "click"]].assign(**{column: values()})
    advice = advise(log.sample(frac=1, random_state=0))
    assert advice.winner == "B"
    assert advice.lift_low[1] < 0.5 < advice.lift_high[1]
    assert ((advice.low < [0.05, 0.075]) & (advice.high > [0.05, 0.075])).all()


def test_what_a_log_learns_after_the_click_is_no_stratum():
    log = pd.DataFrame({"variant": ["A", "B"] * 2_000, "click": ([0] * 15 + [1, 1, 1, 0, 1]) * 200})
    log["time"] = 5 + 30 * log.click  # seconds on the page
    log["click_date"] = np.where(log.click, "2026-03-02", "1970-01-01")
    log["country"] = np.where(log.click, "FR", "")
    advice = advise(log)
    assert (advice.winner, advice.strata) == ("B", "")


def test_sorting_a_log_by_the_seconds_on_the_page_does_not_make_them_the_time(lopsided_log):
    log = lopsided_log[["variant", "click"]].assign(time=np.arange(40_000) // 100)
    assert advise(log).strata == ""


def test_a_segment_that_gives_away_the_outcome_is_no_stratum():
    log = pd.DataFrame({"variant": ["A", "B"] * 2_000, "click": ([0] * 15 + [1, 1, 1, 0, 1]) * 200})
    advice = advise(log.assign(customer_type=np.where(log.click, "paying", "free")))
    assert advice.winner == "B"
    assert "'customer_type', which gives away the outcome" in advice.report


def test_an_average_position_is_no_segment(totals):
    rows = [(1, "A", 5_000, 200), (1, "B", 5_000, 300), (2, "A", 5_000, 200), (2, "B", 5_000, 300)]
    assert advise(totals(*rows, by=["day"]).assign(Position=[5.3, 5.1, 4, 5.2])).winner == "B"


def test_a_reports_rows_may_be_stamped_minutes_apart(totals):
    rows = [("2026-03-02 09:58", "A", 9_000, 300), ("2026-03-02 10:01", "B", 9_000, 500)]
    assert advise(totals(*rows, by=["timestamp"])).winner == "B"


def test_a_fine_segment_is_used_only_where_the_shares_differ():
    rng = np.random.default_rng(0)
    country, city, day = rng.integers([30, 2_000, 28], size=(6_000, 3)).T
    is_b = rng.random(6_000) < np.where(country < 15, 0.9, 0.1)
    click = rng.random(6_000) < np.where(country < 15, 0.12, 0.02)
    log = pd.DataFrame(
        {"arm": 1 * is_b, "click": click, "day": day, "country": country, "city": city}
    )
    for within in (None, ["day", "country"]):
        advice = advise(log, within=within)
        assert (advice.winner, advice.strata) == (None, "'day' and 'country'")


def test_the_order_of_a_logs_rows_is_not_time():
    rows = [("b", 1) if n % 8 == 3 else ("a", int(n % 4 == 0)) for n in range(200)]
    log = pd.DataFrame(rows + [("b", 0)] * 150, columns=["variant", "converted"])
    expected = advise(log.sample(frac=1, random_state=0)).summary()
    pd.testing.assert_frame_equal(advise(log).summary(), expected)
    assert expected.observed_rate.tolist() == pytest.approx([2 / 7, 1 / 7])
    assert evaluate(log, {"b": "b"}).snips["b"] == pytest.approx(1 / 7)
    assert make_problem("LogReplay-v0", data=log).fixed_means == pytest.approx([2 / 7, 1 / 7])


def test_a_column_of_an_unusual_name_that_goes_with_the_arm_is_named(lopsided_log):
    log = lopsided_log[["variant", "click", "late"]].sample(frac=1, random_state=0)
    assert "shares differ with 'late'" in advise(log).report
    assert advise(log, within="late").winner == "B"


def test_variants_that_never_ran_together(totals):
    table = totals(("2026-03-02", "A", 9_000, 540), ("2026-03-03", "B", 9_000, 200), by=["date"])
    advice = advise(table)
    assert (advice.winner, advice.status, advice.impressions_needed) == (
        None,
        "cannot compare",
        None,
    )
    assert "cannot be compared" in advice.verdict
    assert "cannot be compared" in advice.report
    assert np.isnan([*advice.probability_best, *advice.expected_loss, advice.lift[1]]).all()
    assert advice.next_share.tolist() == [0.5, 0.5]
    assert advice.rate == pytest.approx([540 / 9_000, 200 / 9_000], rel=0.01)


def test_a_variant_that_ran_alone_gets_no_credit_for_those_days(totals):
    rows = [(1, "A", 5_000, 200), (1, "B", 5_000, 200), (2, "B", 50_000, 9_000)]
    advice = advise(totals(*rows, by=["week"]))
    assert advice.rate == pytest.approx([0.04, 0.04], rel=0.01)


@pytest.mark.parametrize("beside", ["Hail", "Frost"])
def test_a_variant_that_ran_almost_alone_keeps_its_own_rate(totals, beside):
    rows = [(1, "Frost", 50, 20), (1, "Thaw", 50, 24), (2, beside, 3, beside == "Frost")]
    rows += [(2, "Sleet", 3, 0), (3, "Sleet", 9_000, 200), (4, "Hail", 8_000, 150)]
    table = totals(*rows, by=["week"]).astype({"clicks": int})
    summary = advise(table).summary().loc[["Sleet", "Hail"]]
    assert summary.rate.tolist() == pytest.approx([200 / 9_003, 150 / 8_000], rel=0.01)


def test_a_chain_gives_a_lift_but_no_winner(totals):
    rows = [(1, "A", 90_000, 5400), (1, "B", 90_000, 4050), (2, "B", 90_000, 2000)]
    advice = advise(totals(*rows, (2, "C", 90_000, 1000), by=["week"]))
    assert advice.lift == pytest.approx([0, -0.25, -0.625], abs=0.005)
    assert (advice.winner, advice.leader, advice.never_met) == (None, "A", ("C",))


def test_a_slight_overlap_is_no_comparison(totals):
    rows = [(1, "A", 90_000, 4000), (1, "B", 90_000, 4400), (2, "A", 10, 0), (2, "C", 1_000, 300)]
    advice = advise(totals(*rows, by=["week"]))
    assert (advice.status, advice.never_met) == ("cannot compare", ("C",))
    assert advice.rate[2] == pytest.approx(0.3, abs=0.001)
    assert advice.lift_low[1] > 0.03  # and it takes nothing from A against B


@given(st.lists(st.integers(0, 100), min_size=6, max_size=6))
def test_equal_shares_give_the_sums(clicks):
    clicks, shown = np.reshape(clicks, (2, 3)) * 1.0, np.outer([1, 4], [100.0, 300, 200])
    matched = matched_counts(Counts(shown, clicks, np.ones(3)))
    assert matched[0] == pytest.approx(clicks.sum(axis=0), abs=1e-3)
    assert matched[1] == pytest.approx(shown.sum(axis=0), rel=1e-3)


@given(
    st.lists(
        st.tuples(st.integers(-1, 9), st.sampled_from([0, 0.01, 0.5, 1])), min_size=12, max_size=12
    )
)
def test_any_strata_give_sound_counts(cells):
    shown = np.array([int(10**digits) for digits, _ in cells], float).reshape(3, 4)
    clicks = np.floor(shown * np.reshape([rate for _, rate in cells], (3, 4)))
    matched_clicks, matched_shown = matched_counts(Counts(shown, clicks, np.ones(4)))
    assert np.isfinite(matched_shown).all()
    assert ((matched_clicks >= 0) & (matched_clicks <= matched_shown)).all()


def test_the_interval_of_the_lift_is_honest_when_shares_swing(totals):
    rng, tests = np.random.default_rng(0), 200
    shown = np.array([[9_000, 1_000], [500, 9_500], [9_900, 100]])
    rates = np.outer([0.08, 0.02, 0.05], [1, 1.2])
    rows = [
        (test, day, "AB"[arm], shown[day, arm], clicks)
        for test in range(tests)
        for (day, arm), clicks in np.ndenumerate(rng.binomial(shown, rates))
    ]
    summary = advise(totals(*rows, by=["test", "day"]), by="test", alpha=1).summary()
    of_b = summary.xs("B", level="variant")
    assert 0.9 < ((of_b.lift_low < 0.2) & (of_b.lift_high > 0.2)).mean() < 0.995
