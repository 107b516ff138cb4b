"""The agents that we recommend, against Thompson sampling. The bounds are the project's targets."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

from bandit_agents import AdaptiveGittins, Gittins, Stepper, ThompsonSampling
from bandit_agents.protocol import NO_HORIZON
from bandit_envs.experiments import compare
from bandit_envs.problems import make_problem


class NoHorizon(Gittins):
    def init(self, key, spec):
        return super().init(key, dataclasses.replace(spec, horizon=NO_HORIZON))


def fixed(rates):
    return make_problem("BernoulliBandit-v0", rates=rates, horizon=10_000)


def ratio(agent, *problems, runs, batch=1):
    pair = {"ours": agent, "theirs": ThompsonSampling()}
    results = [compare(problem, pair, runs=runs, batch=batch) for problem in problems]
    ours, theirs = (sum(each[name].regret[:, -1].mean() for each in results) for name in pair)
    return ours / theirs


def five_ratios(agent, runs, batch=1):
    problems = [
        make_problem("ThumbnailBandit-v0"),
        fixed(make_problem("AdsCTR-v0").column_means),
        fixed([0.1] + [0.05] * 3 + [0.02] * 3 + [0.01] * 3),
        make_problem("BernoulliBandit-v0"),
        fixed([0.9] + [0.8] * 9),
    ]
    return [ratio(agent, problem, runs=runs, batch=batch) for problem in problems]


def geometric_mean(ratios):
    return np.exp(np.log(ratios).mean())


@pytest.mark.thorough
def test_at_fixed_rates_and_a_known_horizon(shared_data):
    table = pd.read_csv(shared_data / "upworthy_tests.csv")
    tests = (table.clicks / table.impressions).groupby(table.clickability_test_id).agg(list)
    headlines = ratio(Gittins(), *map(fixed, tests[tests.map(len) == 4][:100]), runs=16)
    ratios = [*five_ratios(Gittins(), 2000), headlines]
    assert max(ratios) <= 0.85
    assert geometric_mean(ratios) <= 0.72


@pytest.mark.parametrize(
    ("agent", "batch", "most"),
    [
        (Gittins(), 100, 0.70),
        (Gittins(), 1000, 0.92),
        (NoHorizon(), 1, 0.80),
        (AdaptiveGittins(), 1, 1.10),
    ],
    ids=["batches of 100", "batches of 1000", "no horizon", "adaptive"],
)
@pytest.mark.sample(0, thorough=1)
def test_at_fixed_rates(agent, batch, most):
    assert geometric_mean(five_ratios(agent, 512, batch)) <= most


@pytest.mark.thorough
def test_on_bessons_problem():
    assert ratio(AdaptiveGittins(), make_problem("PiecewiseBandit-v0"), runs=512) < 0.25


@pytest.mark.thorough
def test_on_rare_clicks_that_change():
    rates = [np.roll([0.02, 0.015, 0.01], turn) for turn in range(3)]
    problem = make_problem("PiecewiseBandit-v0", rates=rates, horizon=150_000)
    assert ratio(AdaptiveGittins(), problem, runs=64) < 0.45


@pytest.mark.thorough
@pytest.mark.parametrize(("later_rate", "changes"), [(0.3, 0), (0.1, 1), (0.6, 1)])
def test_a_change_drops_the_counts_from_before_it(later_rate, changes):
    stepper, rates = (
        Stepper(AdaptiveGittins(), 2, 10**6),
        np.repeat([0.3, later_rate], [4000, 1000]),
    )
    stepper.learn(np.zeros(5000), np.random.default_rng(0).random(5000) < rates)
    a, b = (float(counts[0]) for counts in stepper.state.posterior)
    assert stepper.state.changes == changes
    assert a / (a + b) == pytest.approx(later_rate, abs=0.05)


@pytest.mark.thorough
def test_past_its_horizon_gittins_goes_on_as_with_none():
    steppers = Stepper(Gittins(), 2, horizon=10), Stepper(Gittins(), 2)
    for stepper in steppers:
        stepper.learn([0] * 100 + [1] * 4, [1, 0] * 50 + [1, 0, 0, 0])
        assert stepper.probabilities().tolist() == [0, 1]  # a greedy agent would give up on arm 1
