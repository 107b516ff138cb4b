"""Among many arms, the operations take other paths. The agents stay as they are written."""

import numpy as np
import pytest

from bandit_agents import AGENTS, Greedy
from bandit_envs.experiments import compare


def test_untried_arms_are_given_up_in_time():
    options = {"num_arms": 500, "horizon": 300}
    pulls = compare("GaussianBandit-v0", {"": Greedy()}, runs=3, env_kwargs=options)[""].pulls
    assert (pulls > 0).sum(axis=1).tolist() == [100] * 3


@pytest.mark.parametrize(("arms", "runs"), [(83, 20), (610, 3)])
@pytest.mark.parametrize("name", [name for name in AGENTS if not name.startswith(("lin", "batch"))])
@pytest.mark.sample(0, thorough=1)
def test_the_engines_agree(name, arms, runs, caplog):
    rates = np.random.default_rng(0).random(arms)
    options = {"runs": runs, "env_kwargs": {"rates": rates, "horizon": arms + 50}}
    tuned, plain = (
        compare("BernoulliBandit-v0", {"": AGENTS[name]()}, engine=engine, **options)[""]
        for engine in ("tuned", "plain")
    )
    assert not caplog.records
    assert np.array_equal(tuned.pulls, plain.pulls)
    assert tuned.regret[:, -1] == pytest.approx(tuned.pulls @ (rates.max() - rates), rel=1e-5)


@pytest.mark.sample(0, thorough=1)
@pytest.mark.parametrize("engine", ["tuned", "plain"])
@pytest.mark.parametrize("name", ["greedy", "epsilon-greedy", "ucb1", "ab-test"])
def test_an_agent_plays_as_its_empty_subclass_does(name, engine):
    class Unchanged(AGENTS[name]):
        pass

    options = {"runs": 9, "engine": engine, "env_kwargs": {"num_arms": 83, "horizon": 400}}
    ours, theirs = compare("BernoulliBandit-v0", [AGENTS[name](), Unchanged()], **options).values()
    assert np.array_equal(ours.pulls, theirs.pulls)
