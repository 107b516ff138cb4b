"""Agents with other method names."""

import numpy as np
import pytest

from bandit_agents import AgentError, check_agent
from bandit_agents.peers import adapt
from bandit_envs.experiments import compare, sweep

OPTIONS = {"rates": [0, 1, 0], "horizon": 30}


class Optimist:
    def __init__(self, n_arms, start=2.0):
        self.values = np.full(n_arms, start)

    def give_pull(self):
        return self.values.argmax()

    def get_reward(self, arm_index, reward):
        self.values[arm_index] += (reward - self.values[arm_index]) / 2

    def select_arm(self, t, context):
        assert (t >= 1, context.tolist()) == (True, [1])
        return self.give_pull()

    def update(self, reward, chosen_arm, step=0.5):
        self.values[chosen_arm] += step * (reward - self.values[chosen_arm])

    def learn(self, i, x):
        self.get_reward(i, x)

    def choose(self, candidates):
        return candidates[0]


def pulls(agent):
    return compare("BernoulliBandit-v0", {"": agent}, runs=2, env_kwargs=OPTIONS)[""].pulls.tolist()


@pytest.mark.parametrize(
    "agent",
    [
        adapt(Optimist, act="give_pull", update="get_reward"),
        adapt(Optimist, act="select_arm"),
        adapt(Optimist, act="give_pull", update="learn"),
        adapt(Optimist(3), act="give_pull", update="get_reward"),
        adapt(lambda num_arms: Optimist(num_arms), act="give_pull"),
    ],
)
def test_each_method_gets_what_it_names(agent):
    assert pulls(agent) == [[1, 28, 1]] * 2


def test_settings_reach_the_constructor():
    agent = adapt(Optimist, act="give_pull", start=0.0)
    assert (agent.__name__, pulls(agent)) == ("Optimist(start=0)", [[30, 0, 0]] * 2)
    study = sweep("BernoulliBandit-v0", agent, {"start": [0.0, 2.0]}, runs=2, env_kwargs=OPTIONS)
    assert study.summary().total_reward.tolist() == [0, 28]
    assert check_agent(adapt(Optimist, act="give_pull", start=5.0)) is None


@pytest.mark.parametrize(
    ("names", "message"),
    [({"act": "pull"}, "no method 'pull'.*give_pull"), ({"act": "choose"}, "'candidates'")],
)
def test_what_cannot_be_adapted_is_named(names, message):
    with pytest.raises(AgentError, match=message):
        pulls(adapt(Optimist, **names))


def test_each_run_has_its_own_settings_and_its_own_draws():
    class Lists(Optimist):
        def __init__(self, values):
            self.values = values

    assert pulls(adapt(Lists, act="give_pull", values=np.full(3, 2.0))) == [[1, 28, 1]] * 2
    drawing = Optimist(3)
    drawing.rng = np.random.default_rng()
    drawing.__class__ = type("Drawing", (Optimist,), {"act": lambda self: self.rng.integers(3)})
    first, second = pulls(adapt(drawing))
    assert first != second
    assert pulls(adapt(drawing)) == [first, second]


def test_optional_parameters_are_filled_too():
    seen = []

    class Optional:
        def act(self, t=1):
            return t % 3

        def update(self, arm, success=False):
            seen.append((arm, success))

    pulls(adapt(Optional))
    assert seen[:3] == [(1, 1), (2, 0), (0, 0)]


def test_a_sweep_leaves_the_envs_options_to_the_env():
    agent = adapt(Optimist, act="give_pull", start=0.0)
    study = sweep("BernoulliBandit-v0", agent, {"rates": [[0], [1]]}, runs=2, horizon=9)
    assert study.summary().total_reward.tolist() == [0, 9]
