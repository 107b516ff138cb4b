"""The winner, the lift and the plan."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from bandit_envs.advice import verdict
from bandit_envs.experiments import advise


@pytest.mark.parametrize(
    ("periods", "log_e"),
    [
        ([(10_000, 500, 10_000, 400)], 4.012282),
        ([(1_000, 72, 9_000, 540), (9_000, 225, 1_000, 20)], 0.619074),
    ],
)
def test_known_answers_of_the_plain_bet(periods, log_e):
    """The known answers are for equal stakes on these ratios, priced as if clicks were rare."""
    shown_a, clicks_a, shown_b, clicks_b = np.array(periods, float).T
    ratios = np.array([[1.05], [1.1], [1.2], [1.4], [2], [4]])
    price = verdict.log_price_if_rare(clicks_a + clicks_b, shown_a / (shown_a + shown_b), ratios)
    plain = (clicks_a * np.log(ratios) - price).sum(axis=1)
    assert special.logsumexp(plain, b=1 / 6) == pytest.approx(log_e, abs=1e-6)
    ours = verdict.log_growth(shown_a, clicks_a, shown_b, clicks_b, ratios).sum(axis=1)
    assert (ours >= plain - 1e-9).all()


@given(st.integers(0, 300), st.integers(1, 300), st.floats(0, 1), st.floats(0, 1))
def test_no_bet_expects_to_gain_unless_a_is_better(shown_a, shown_b, rate_b, part):
    clicks_a, clicks_b = np.arange(shown_a + 1.0)[:, None], np.arange(shown_b + 1.0)
    for rate_a in (rate_b, part * rate_b):
        chances = stats.binom.logpmf(clicks_a, shown_a, rate_a)
        chances = chances + stats.binom.logpmf(clicks_b, shown_b, rate_b)
        for ratio in verdict.RATIOS:
            growth = verdict.log_growth(shown_a, clicks_a, shown_b, clicks_b, ratio)
            assert special.logsumexp(chances + growth) <= 1e-9
    assert verdict.STAKES.sum() == pytest.approx(1)


def days_to_a_winner(rates, tests, days):
    """1,000 visitors a day at an even split, with a look every day."""
    rng, shown = np.random.default_rng(0), np.full((days, 2), 500.0)
    found = []
    for _ in range(tests):
        clicks = rng.binomial(500, rates, (days, 2))
        ours, theirs = clicks.T[:, :, None], clicks.T[::-1, :, None]
        growth = verdict.log_growth(shown[:, :1], ours, shown[:, :1], theirs, verdict.RATIOS)
        stakes = special.logsumexp(growth.cumsum(axis=1), axis=2, b=verdict.STAKES).max(axis=0)
        found.append(min(np.flatnonzero(stakes >= verdict.log_target(2)) + 1, default=np.inf))
    return np.array(found)


def test_peeking_is_safe_and_a_verdict_is_quick():
    assert np.isfinite(days_to_a_winner([0.04, 0.04], 1_000, 100)).mean() <= 0.05
    assert np.median(days_to_a_winner([0.05, 0.04], 1_000, 100)) <= 15


def test_following_the_advice_reaches_a_verdict_in_drifting_traffic(totals):
    rng, rows, shares = np.random.default_rng(0), [], [0.5, 0.5]
    for day in range(100):
        shown = rng.multinomial(1_000, shares)
        clicks = rng.binomial(shown, np.array([0.04, 0.055]) * (1 + 0.5 * np.sin(day)))
        rows += zip([day, day], "AB", shown, clicks, strict=True)
        advice = advise(totals(*rows, by=["day"]))
        if advice.winner:
            break
        shares = advice.next_share
    assert (advice.winner, advice.impressions_needed) == ("B", 0)


def test_a_probability_of_95_percent_is_no_winner(totals):
    advice = advise(totals(("A", 10_000, 400), ("B", 10_000, 465)))
    assert advice.probability_best[1] > 0.95
    assert (advice.winner, advice.leader, advice.status) == (None, "B", "no winner yet")


def test_the_winner_has_beaten_every_other(totals):
    rows = [("A", 10_000, 400), ("B", 10_000, 600)]
    assert advise(totals(*rows)).winner == "B"
    assert advise(totals(*rows, ("C", 10_000, 590))).winner is None
    assert advise(totals(*rows, ("C", 0, 0))).winner is None


def test_the_forecast_is_about_when_a_verdict_comes(totals):
    """The rates are well known here, and go on as they began."""
    advice = advise(totals(("A", 100_000, 4_000), ("B", 100_000, 4_230)))

    def winner_after(part):
        shown = (100_000 + part * advice.impressions_needed * advice.next_share).round()
        clicks = advice.clicks + ((shown - 100_000) * advice.rate).round()
        return advise(totals(*zip("AB", shown, clicks, strict=True))).winner

    assert (advice.winner, winner_after(0.3), winner_after(1.5)) == (None, None, "B")


@pytest.mark.parametrize(
    ("rows", "sentence"),
    [
        (
            [("Control", 10_000, 400), ("B", 10_000, 500)],
            r'"B" is the winner: its click rate is 2\d% higher than that of "Control" \(95% ',
        ),
        (
            [("A", 10_000, 500), ("B", 10_000, 400)],
            r'"A", the baseline, is the winner: .* "B", is 1\d% lower',
        ),
        (
            [("A", 1_000, 40), ("B", 1_000, 50)],
            r'No winner yet: "B" leads, .* about \d\d,000 more impressions\.',
        ),
        (
            [("A", 10**6, 50_000), ("B", 10**6, 50_010), ("C", 10**6, 100)],
            '"B" and "A" are too close for the choice to matter',
        ),
        (
            [("A", 500_000, 20_000), ("B", 500_000, 25_000), ("oops", 50, 2)],
            'No winner yet: "B" leads, having beaten all but "oops"',
        ),
        ([("A", 10_000, 400), ("B", 10_000, 410), ("New", 10, 0)], 'No winner yet: "B" leads'),
        ([("A", 10_000, 500), ("B", 1, 0)], 'No winner yet: only "A" has been shown enough'),
        ([("A", 10, 10), ("B", 10, 10)], "No winner yet"),
        ([("A", 100, 0), ("B", 100, 0)], "No winner yet: no variant has any clicks"),
        ([("A", 0, 0), ("B", 0, 0)], "No winner yet: no variant has any impressions"),
        ([("A", 10, 1)], 'No winner: "A" is the only variant'),
    ],
)
def test_the_opening_sentence(totals, rows, sentence):
    assert pd.Series([repr(advise(totals(*rows)))]).str.match(sentence).all()


@pytest.mark.parametrize(
    ("labels", "given", "baseline"),
    [
        (["X", "Y", "Z"], None, "X"),
        (["X", "ORIGINAL", "Z"], None, "ORIGINAL"),
        (["X", "Y", "Control (C)"], None, "Control (C)"),
        (["X", "Holdout", "Z"], None, "Holdout"),
        (["X", "Y", "none"], None, "none"),
        (["X", "holdout", "Control group"], None, "Control group"),
        (["X", "Birth control tips", "Z"], None, "X"),
        (["X", "control", "Z"], "z", "Z"),
        ([1, 2, 3], 2, "2"),
    ],
)
def test_lift_is_over_the_baseline(totals, labels, given, baseline):
    clicks = np.array([40_000, 50_000, 60_000])
    advice = advise(totals(*zip(labels, [10**6] * 3, clicks, strict=True)), baseline=given)
    summary, base = advice.summary(), advice.labels.index(baseline)
    assert advice.baseline == baseline
    assert summary.lift.tolist() == pytest.approx(clicks / clicks[base] - 1, abs=1e-3)
    error = (
        (1 + summary.lift)
        * np.sqrt(1 / clicks + 1 / clicks[base] - 2e-6)
        * (clicks != clicks[base])
    )
    assert (summary.lift_high - summary.lift_low).tolist() == pytest.approx(3.92 * error, rel=0.05)


def test_the_winner_gets_all_the_traffic(totals):
    advice = advise(totals(("A", 50_000, 2_000), ("B", 50_000, 2_600), ("C", 50_000, 2_000)))
    assert advice.next_share.tolist() == [0, 1, 0]
    assert advice.verdict.endswith('Stop the test, and show "B" to everyone.')


def test_a_small_sure_loss_is_named(totals):
    advice = advise(totals(("control", 3_000_000, 600_000), ("new", 3_000_000, 595_200)))
    assert advice.winner == "control"
    assert '"new", is 0.8% lower (95% interval -1.1% to -0.5%)' in advice.verdict
    unproved = advise(totals(("control", 3_000_000, 600_000), ("new", 3_000_000, 597_000)))
    assert unproved.status == "no winner yet"
    assert '0.5% higher than that of "new" (95% interval +0.' in unproved.verdict


def test_no_figure_is_invented(totals):
    advice = advise(totals(("control", 100_000, 4_000), ("B", 100_000, 5_200), ("New", 0, 0)))
    assert advice.summary().loc["New"].dropna().index.tolist() == [
        "impressions",
        "clicks",
        "next_share",
    ]
    assert (advice.winner, advice.next_share[2]) == (None, pytest.approx(1 / 3))
    assert '"New" must be shown more before any variant can win' in advice.verdict
    from_zero = advise(totals(("control", 500, 0), ("new", 500, 25)))
    assert np.isnan([from_zero.lift, from_zero.lift_low, from_zero.lift_high]).all()
    assert from_zero.gap.low < 0.05 < from_zero.gap.high
    assert "percentage points higher" in from_zero.verdict


def test_next_share_has_a_floor(totals):
    table = totals(("A", 10_000, 400), ("B", 10_000, 480))
    assert advise(table).next_share == pytest.approx([0.35, 0.65], abs=0.005)
    assert advise(table, min_share=0.05).next_share == pytest.approx([0.05, 0.95], abs=0.01)
    thompson = advise(totals(("A", 100, 4), ("B", 100, 6)), min_share=0)
    assert thompson.next_share == pytest.approx(thompson.probability_best)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_share": 0.6}, "at most 1/2"),
        ({"min_share": 5}, "a fraction such as 0.05"),
        ({"min_share": float("nan")}, "a fraction"),
        ({"baseline": "Contrl"}, "Did you mean 'Control'"),
        ({"by": "variant"}, "arm"),
        ({"split": "equal"}, 'split= must be "even"'),
        ({"split": {"Control": 0.5, "B": 0.2}}, "add up to 1"),
        ({"split": {"Control": 1}}, 'no share for "B"'),
        ({"split": {"Control": 0.5, "C": 0.5}}, "Unknown variant in split= 'C'"),
        ({"split": "even", "min_share": 0.1}, "leave out min_share="),
        ({"finished": "no"}, "finished"),
        ({"by": []}, "name of a column"),
        ({"propensity": "clicks"}, "is for a log"),
    ],
)
def test_bad_options(totals, options, message):
    with pytest.raises(ValueError, match=message):
        advise(totals(("Control", 100, 4), ("B", 100, 6)), **options)


def test_by_gives_each_test_its_own_advice(totals, tmp_path):
    rows = [(7, "A", 9_000, 300), (3, "A", 100, 9), (7, "B", 9_000, 500), (3, "C", 100, 3)]
    table = totals(*rows, (3, "Total", 200, 12), by=["test_id"])
    path = tmp_path / "tests.csv"
    path.write_text(table.to_csv(index=False) + "Total,,18200,812\n")
    assert list(advise(table, by="test_id")) == [7, 3]
    tests = advise(path, by="Test ID")
    assert list(tests) == ["7", "3"]
    for test in (7, 3):
        pd.testing.assert_frame_equal(tests[test].summary(), advise(table, where=test).summary())
    assert [each.baseline for each in advise(path, by="test_id", baseline="B").values()] == [
        "B",
        "A",
    ]
    assert tests.verdict.startswith("2 tests: 1 with a winner, 1 with no winner yet.")
    assert tests.verdicts().leader.tolist() == ["B", "A"]
    assert tests.summary().loc[("3", "C")].clicks == 3
    assert list(advise(table.assign(site="x"), by=["site", "test_id"])) == [("x", 7), ("x", 3)]


def test_other_tests_do_not_settle_the_unit_of_a_rate():
    table = pd.DataFrame(
        {"test": list("xxyy"), "ad": list("ABAB"), "impressions": 1_000, "CTR": [0.1, 0.2, 3, 4]}
    )
    for options in ({"by": "test"}, {"where": "x"}):
        with pytest.raises(ValueError, match=r"0\.2 in 'CTR' may be a percentage"):
            advise(table, **options)
    assert advise(table, by="test", percent=True)["x"].clicks.tolist() == [1, 2]
    assert advise(table, where="x", percent=False).clicks.tolist() == [100, 200]
    assert advise(table, where="y").clicks.tolist() == [30, 40]


@pytest.mark.thorough
def test_every_upworthy_test(shared_data):
    path = shared_data / "upworthy_tests.csv"
    tests, table = advise(path, by="clickability_test_id"), pd.read_csv(path)
    assert len(tests) == 947
    assert tests.summary().clicks.sum() == table.clicks.sum()
    assert tests.summary().groupby("test").probability_best.sum().tolist() == pytest.approx(
        [1] * 947
    )
