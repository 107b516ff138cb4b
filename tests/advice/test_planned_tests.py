"""What an analyst says of a test: its direction, its end and its split."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bandit_envs.advice import one_look
from bandit_envs.advice.pairs import Pairs
from bandit_envs.experiments import advise


@pytest.mark.parametrize("prior", [{}, {"alpha": 1}])
def test_lower_can_be_better(totals, prior):
    table = totals(("control", 9_000, 90), ("B", 9_000, 22), ("C", 9_000, 95))
    table = table.rename(columns={"clicks": "Churned"})
    advice = advise(table, clicks="Churned", lower_is_better=True, **prior)
    assert (advice.winner, advice.next_share.tolist()) == ("B", [0, 1, 0])
    assert advice.probability_best[1] > 0.999
    assert advice.expected_loss[0] == pytest.approx(advice.rate[0] - advice.rate[1], rel=1e-3)
    assert advice.lift[1] == pytest.approx(22 / 90 - 1, abs=0.03)
    assert 'A lower "Churned" rate counts as better' in advice.verdict
    assert 'A higher "Churned" rate' in advise(table, clicks="Churned").verdict


def test_the_direction_does_not_change_the_wait_for_two_variants(totals):
    table = totals(("A", 10_000, 400), ("B", 10_000, 450))
    higher, lower = advise(table), advise(table, lower_is_better=True, min_share=0.5)
    assert (higher.leader, lower.leader) == ("B", "A")
    assert lower.impressions_needed == advise(table, min_share=0.5).impressions_needed


def test_a_variant_that_has_not_yet_had_its_large_cost_does_not_win():
    costs = np.tile([0] * 19 + [20], 200)
    log = pd.DataFrame({"arm": ["A"] * 4_000 + ["B"] * 4_001, "cost": [*costs, *costs, 50_000]})
    assert advise(log, reward="cost", lower_is_better=True).winner is None
    dearer = log[:8_000].assign(cost=[*costs, *3 * costs])
    assert advise(dearer, reward="cost", lower_is_better=True).winner == "A"


@pytest.mark.parametrize("rate", [0.004, 0.2, 0.97])
def test_one_look_agrees_with_the_z_test(rate):
    shown, gap = 400_000, 2.2 * np.sqrt(2 * 400_000 * rate * (1 - rate))
    counts = shown, shown * rate + gap / 2, shown, shown * rate - gap / 2
    assert one_look.p_values(Pairs(*np.reshape(counts, (4, 1, 1)))) == pytest.approx(
        stats.norm.sf(2.2), rel=0.01
    )


@pytest.mark.parametrize("shown", [(10, 10), (30, 300), (300, 30), (200, 200)])
@pytest.mark.parametrize("rate", [0.01, 0.1, 0.5, 0.95])
def test_one_look_keeps_its_risk_on_small_tests(shown, rate):
    a, b = (grid.reshape(1, -1) for grid in np.mgrid[: shown[0] + 1, : shown[1] + 1])
    chances = (stats.binom.pmf(a, shown[0], rate) * stats.binom.pmf(b, shown[1], rate))[0]
    of_a, of_b = (shown[0] + 0.0 * a, a), (shown[1] + 0.0 * b, b)
    named = one_look.is_beaten(Pairs(*of_a, *of_b), 2) | one_look.is_beaten(Pairs(*of_b, *of_a), 2)
    assert chances @ named < 0.055  # the counts are whole numbers, so no test hits 5% exactly


def test_a_finished_test_gets_one_look(totals):
    rows = [("control", 40_000, 8_000), ("later", 40_000, 7_765)]  # p = 0.037
    running, finished = advise(totals(*rows)), advise(totals(*rows), finished=True)
    assert (running.winner, finished.winner) == (None, "control")
    assert "finished=True" in running.verdict
    assert finished.lift[1] == pytest.approx(7_765 / 8_000 - 1)
    assert finished.lift_high[1] < 0
    assert advise(totals(*rows, ("unused", 0, 0)), finished=True).winner == "control"
    of_three = advise(totals(*rows, ("third", 40_000, 7_000)), finished=True)
    assert (of_three.status, of_three.impressions_needed) == ("no winner", None)
    assert 'could explain its lead over "later"' in of_three.verdict


def test_a_finished_test_compares_like_with_like(totals):
    rows = [(1, "A", 9_000, 540), (1, "B", 1_000, 60), (2, "A", 1_000, 20), (2, "B", 9_000, 180)]
    assert advise(totals(*rows, by=["day"]), finished=True).winner is None


def test_a_broken_split_withholds_the_winner(totals):
    table = totals(("control", 53_000, 2_650), ("new", 47_000, 2_800))
    unasked, even = advise(table), advise(table, split="even")
    assert (unasked.winner, even.winner, even.status) == ("new", None, "broken split")
    assert "split is nearly even, but too far off for chance (53,000 against" in unasked.verdict
    with_holdout = pd.concat([table, totals(("holdout", 5_000, 200))])
    assert "split is nearly even" in advise(with_holdout).verdict
    planned = advise(table, split={"Control": 53, "new": 47})
    assert (planned.winner, "split" in planned.verdict) == ("new", False)


@pytest.mark.parametrize("shown", [(50_200, 49_800), (90_000, 10_000), (53, 47)])
def test_a_split_that_is_even_or_plainly_uneven_is_not_mentioned(totals, shown):
    assert "split" not in advise(totals(("A", shown[0], 5), ("B", shown[1], 5))).verdict


def test_a_planned_split_is_kept_and_is_checked_on_visitors():
    user = np.repeat(np.arange(2_000), np.tile([1, 3], 1_000))
    advice = advise(pd.DataFrame({"user_id": user, "arm": user % 2, "click": 0}), split="even")
    assert (advice.status, advice.next_share.tolist()) == ("no winner yet", [0.5, 0.5])
