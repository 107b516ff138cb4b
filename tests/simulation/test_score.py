"""`score`, and its suite."""

import json
import math
from unittest import mock

import numpy as np
import pytest

from bandit_agents import Random, ThompsonSampling
from bandit_envs.experiments import score
from bandit_envs.problems import make_problem
from bandit_envs.simulation import fingerprints, suite


class OnlyClicks:
    def act(self, obs):
        return 0

    def update(self, obs, arm, reward):
        if reward not in (0, 1):
            raise ValueError("that is no <b>click</b>")


@pytest.fixture(scope="module")
def card():
    conditions = {name: suite.CONDITIONS[name] for name in ("daily cycle", "revenue")}
    with mock.patch.dict(suite.CONDITIONS, conditions, clear=True):
        return score([ThompsonSampling(), Random(), OnlyClicks], runs=8)


def test_each_row_has_the_regret_beside_two_yardsticks(card):
    thompson, random, first = card.summary().loc["daily cycle"].itertuples()
    assert first.regret == pytest.approx(10_000 * (0.14 - 0.1))  # over whole days
    assert random.regret_low < 10_000 * (0.14 - 0.096) < random.regret_high
    assert (thompson.ratio, thompson.vs_standard, random.vs_standard) == (1, "too close", "worse")
    assert (first.standard, first.standard_regret) == ("ThompsonSampling", thompson.regret)
    assert first.our_best == "Gittins"


def test_a_condition_that_an_agent_cannot_take_gives_the_reason(card):
    thompson, random, python = card.summary().loc["revenue"].itertuples()
    assert "assumes rewards from 0 to 1" in thompson.reason and "no <b>click" in python.reason
    assert math.isnan(thompson.regret) and (random.reason, random.runs) == ("", 8)
    assert 'It could not run in "revenue"' in card.verdict


def test_the_picture_and_the_page(card, tmp_path):
    axes = card.plot().axes[0]
    assert [text.get_text() for text in axes.texts] == [
        "could not run: ThompsonSampling,\nOnlyClicks"
    ]
    card.to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "no &lt;b&gt;click" in page and "data:image/png" in page


def test_the_suite_changes_only_with_its_version():
    problems = [
        (make_problem(each.env_id, horizon=suite.HORIZON, **each.options), each.batch, each.delay)
        for each in suite.CONDITIONS.values()
    ]
    assert (suite.VERSION, fingerprints._plain(problems)) == (2, "9899573bb89fb400")


@pytest.mark.exhaustive
def test_the_command_runs_every_condition(command, tmp_path):
    line = "score gittins --runs 2 --format json --plot a.png --report a.html"
    rows = json.loads(command(*line.split(), cwd=tmp_path).stdout)
    assert [row["condition"] for row in rows] == list(suite.CONDITIONS)
    assert [row["condition"] for row in rows if row["reason"]] == ["revenue"]
    assert np.isfinite([row["our_best_regret"] for row in rows]).all()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.html", "a.png"]
