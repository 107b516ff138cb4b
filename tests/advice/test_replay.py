"""`evaluate` with learning agents."""

import numpy as np
import pandas as pd
import pytest

from bandit_agents import UCB1, Gittins, LinUCB, Random, ThompsonSampling
from bandit_envs.advice.evaluation import DoubtfulEstimate
from bandit_envs.experiments import compare, evaluate
from bandit_envs.problems import make_problem


def log_of(rates, chances, rows=8_000):
    """``rates`` and ``chances`` have a row for each device, and a column for each arm."""
    rng = np.random.default_rng(0)
    device = rng.integers(len(rates), size=rows)
    arm = (rng.random((rows, 1)) > np.cumsum(chances, axis=1)[device]).sum(axis=1)
    return pd.DataFrame(
        {
            "device": np.array(["phone", "laptop"])[device],
            "arm": np.array(list("ABC"))[arm],
            "reward": 1 * (rng.random(rows) < np.array(rates)[device, arm]),
            "propensity": np.array(chances)[device, arm],
        }
    )


class Counting:
    """It plays the arms in turn, and checks that it is told of just the pulls that it made."""

    def __init__(self, num_arms):
        self.arms, self.steps, self.told = num_arms, 0, 0

    def act(self, obs):
        self.steps += 1
        return self.steps % self.arms

    def update(self, obs, arm, reward):
        self.told += 1
        assert (self.told, arm) == (self.steps, self.steps % self.arms)


class ByDevice:
    def act(self, obs):
        return int(obs[0] > 0)  # the first value in the alphabet, which is "laptop"

    def update(self, obs, arm, reward):
        pass


def test_an_agent_earns_on_a_log_what_it_would_online():
    rates = [0.2, 0.3, 0.5]
    log = log_of([rates], [[0.6, 0.3, 0.1]], 20_000).sort_values(["arm", "reward"])
    found = evaluate(log, {"ucb": UCB1(), "in turn": Counting})
    online = compare("BernoulliBandit-v0", [UCB1()], horizon=2000, env_kwargs={"rates": rates})
    assert found.snips_low["ucb"] < online["UCB1"].reward.mean() < found.snips_high["ucb"]
    assert found.snips_low["in turn"] < np.mean(rates) < found.snips_high["in turn"]
    assert found.rows_counted.tolist() == pytest.approx([2000, 2000, 20_000], 0.05)
    assert f"{found.rows_counted['ucb']:,} rows counted for 'ucb'" in found.attrs["report"]


@pytest.mark.sample(1)
@pytest.mark.parametrize("has_propensities", [True, False])
def test_context_tells_agents_apart_on_a_log_that_favoured_the_good_arms(has_propensities):
    log = log_of([[0.5, 0.1], [0.1, 0.5]], [[0.8, 0.2], [0.2, 0.8]], 20_000)
    log = log if has_propensities else log.drop(columns="propensity")
    agents = {"linear": LinUCB(), "blind": Gittins(), "by device": ByDevice}
    found = evaluate(log, agents, context="device", runs=2).snips
    assert found.tolist() == pytest.approx([0.5, 0.3, 0.5, 0.3], abs=0.03)


def test_a_seed_repeats():
    log = log_of([[0.2, 0.5]], [[0.5, 0.5]], 500)
    first, again, other = (evaluate(log, {"x": ThompsonSampling}, seed=x) for x in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


def test_one_rare_propensity_leaves_too_few_rows():
    log = log_of([[0.2, 0.5]], [[0.5, 0.5]], 500)
    log.loc[0, "propensity"] = 1e-4
    with pytest.warns(DoubtfulEstimate):
        assert evaluate(log, {"x": Random()}).too_few["x"]


def test_refusals():
    log = log_of([[0.2, 0.5]], [[0.5, 0.5]], 200)
    for agents, context, message in [
        ({"x": UCB1()}, ["reward"], "cannot see the arm, the reward"),
        ({"x": UCB1()}, ["age"], "no column has that name"),
        ({"x": "A"}, ["device"], "context= is for agents"),
        ({"x": Counting(2)}, None, "pass the class"),
    ]:
        with pytest.raises(ValueError, match=message):
            evaluate(log, agents, context=context)
    with pytest.raises(ValueError, match="Use GaussianThompson"):
        evaluate(log.assign(reward=np.arange(200) % 7 * 1.5), {"x": ThompsonSampling()})


def test_log_replay_names_the_columns_that_it_ignores():
    log = log_of([[0.2, 0.5]] * 2, [[0.5, 0.5]] * 2, 200)
    report = make_problem("LogReplay-v0", data=log).report
    assert "do not see the columns 'device'" in report and "evaluate(" in report
    assert "evaluate" not in make_problem("LogReplay-v0", data=log.drop(columns="device")).report
