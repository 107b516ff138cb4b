"""Off-policy estimates."""

import numpy as np
import pandas as pd
import pytest

from bandit_envs.experiments import advise, evaluate

pytestmark = pytest.mark.filterwarnings("error")

SMALL = pd.DataFrame(
    {"arm": list("AABB"), "reward": [1, 0, 1, 1], "propensity": [0.5, 0.25, 0.5, 0.75]}
)


@pytest.fixture
def log(lopsided_log):
    return lopsided_log.rename(columns={"chance": "propensity"})


def test_reference_values(shared_data):
    with pytest.warns(UserWarning, match="Too few rows.*'uniform'.*656"):
        row = evaluate(shared_data / "open_bandit_thompson_men.csv").loc["uniform"]
    expected = [0.003008626, 0.003189423, 0.002922733]
    assert [row.ips, row.snips, row.dr] == pytest.approx(expected, abs=1e-9)
    assert row.effective_rows == pytest.approx(655.71, abs=0.005)
    for kind in ("ips", "snips", "dr"):  # the uniform log's own rate
        assert row[f"{kind}_low"] < 0.0046 < row[f"{kind}_high"]
    own = evaluate(shared_data / "open_bandit_random_men.csv").loc["uniform"]
    assert [own.ips, own.snips, own.effective_rows] == pytest.approx([0.0046, 0.0046, 10_000])


def test_by_hand():
    """The weights are 2, 4, 0 and 0, and the model of A is 1/2."""
    with pytest.warns(UserWarning, match="Too few rows"):
        table = evaluate(SMALL, {"always A": "A"})
    row = table.loc["always A"]
    assert list(table.index) == ["always A", "uniform"]
    assert [row.ips, row.snips, row.dr, row.effective_rows] == pytest.approx(
        [0.5, 1 / 3, 0.25, 1.8]
    )
    assert row.too_few


def test_the_ways_to_write_a_policy_agree(log):
    shares = {"A": 0.25, "B": 0.75}
    ways = {"dict": shares, "series": pd.Series(shares), "function": lambda row: shares}
    table = evaluate(log, ways | {"arm": "B", "share": {"B": 1}, "choice": lambda row: "B"})
    for one, other in [
        ("dict", "series"),
        ("dict", "function"),
        ("arm", "share"),
        ("arm", "choice"),
    ]:
        assert table.loc[one].tolist() == pytest.approx(table.loc[other].tolist())
    advised = evaluate(log, {"next": advise(log).summary().next_share})
    assert advised.snips["next"] > advised.snips["uniform"]


@pytest.mark.parametrize("change", [{}, {"late": "day", "propensity": "unused"}])
def test_estimates_find_the_truth_with_or_without_propensities(log, change, tmp_path):
    log.rename(columns=change).to_csv(tmp_path / "log.csv", index=False)
    late = change.get("late", "late")
    policies = {"B": "B", "by time": lambda row: "A" if row[late] else "B"}
    table = evaluate(tmp_path / "log.csv", policies)
    truth = [0.075, (0.12 + 0.02) / 2, 0.0625]
    for kind in ("ips", "snips", "dr"):
        assert (table[f"{kind}_low"] < truth).all()
        assert (table[f"{kind}_high"] > truth).all()
        assert (table[f"{kind}_high"] - table[f"{kind}_low"] < 0.025).all()
    assert ("share of each 'day'" in table.attrs["report"]) == bool(change)


def test_a_row_holds_typed_context_and_no_outcome(tmp_path):
    text = "arm;click;age;score;new;city\n" + "A;1;30;0,5;TRUE;Köln\nB;0;41;1,25;FALSE;Bonn\n" * 50
    (tmp_path / "log.csv").write_text(text, encoding="utf-8")
    seen = []
    evaluate(tmp_path / "log.csv", {"mine": lambda row: seen.append(row) or "A"})
    assert seen[1] == {"age": 41, "score": 1.25, "new": False, "city": "Bonn"}
    assert (seen[0].new, type(seen[0].age)) == (True, int)
    with pytest.raises(KeyError, match="cannot see the arm, the reward"):
        evaluate(tmp_path / "log.csv", {"cheat": lambda row: "AB"[row["click"]]})


def test_intervals_are_honest_where_heavy_rows_are_rare():
    rng, held = np.random.default_rng(0), []
    for _ in range(200):
        is_b = rng.random(3_000) < 0.01
        click, propensity = rng.random(3_000) < 0.05, np.where(is_b, 0.01, 0.99)
        with pytest.warns(UserWarning, match="Too few rows"):
            table = evaluate(
                pd.DataFrame({"arm": 1 * is_b, "click": click, "pscore": propensity}), {"1": [0, 1]}
            )
        row = table.loc["1"]
        held.append([row[f"{k}_low"] <= 0.05 <= row[f"{k}_high"] for k in ("ips", "snips", "dr")])
    assert (np.mean(held, axis=0) > 0.9).all()


def test_choices_that_the_log_never_made_are_named(log):
    log = log[log.late == (log.variant == "B")].assign(propensity=1)
    with pytest.warns(UserWarning, match=r"cannot tell.*about 50% of its choices"):
        assert evaluate(log).too_few["uniform"]
    with pytest.warns(UserWarning, match="Too few rows|cannot tell"):
        row = evaluate(log, {"other": lambda row: "A" if row.late else "B"}).loc["other"]
    assert (row.effective_rows, row.snips_low, row.snips_high, row.too_few) == (0, 0, 1, True)


@pytest.mark.parametrize(
    ("policies", "message"),
    [
        ({"mine": {"A": 0.5, "C": 0.5}}, "Policy 'mine': Unknown arm 'C'"),
        ({"mine": {"A": 0.5, "B": 0.3}}, "add up to 1, not 0.8"),
        ({"mine": {"A": 1.5, "B": -0.5}}, "0 or more"),
        ({"mine": {"A": float("nan"), "B": 1}}, "0 or more"),
        ({"mine": [0.5, 0.5]}, "name each share's arm"),
        ({"mine": lambda row: None}, "Policy 'mine'.*None"),
        ({"A": 0.5, "B": 0.5}, "Give the shares a name"),
        (lambda row: "A", "Give each policy a name"),
    ],
)
def test_bad_policies(policies, message):
    with pytest.raises(ValueError, match=message):
        evaluate(SMALL, policies)


def test_propensities_that_do_not_add_up_are_named(log):
    with pytest.raises(ValueError, match="does not fit the log"):
        evaluate(log.assign(propensity=0.1))
    with pytest.warns(UserWarning, match="average 5.00"):  # as after deleting eight of ten arms
        evaluate(log.assign(propensity=0.1), propensity="propensity")


def test_totals_are_no_log(totals):
    with pytest.raises(ValueError, match="a row sums many visitors"):
        evaluate(totals(("A", 900, 50), ("B", 800, 70)), reward="clicks")
