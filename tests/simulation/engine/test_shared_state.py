"""`compare`, `check_agent` and the grader agree on Python agents that keep data outside self."""

import functools

import numpy as np
import pytest

from bandit_agents import AgentError, check_agent
from bandit_envs.experiments import compare
from bandit_envs.grading import find_submissions, grade, read_assignment

OPTIONS = {"rates": [0.1, 0.1, 0.1, 0.9], "horizon": 200}
ASSIGNMENT = """
version = 1
title = "Quiz"
[[task]]
name = "task"
class = "Agent"
env = "BernoulliBandit-v0"
options = {{ rates = [0.1, 0.1, 0.1, 0.9], horizon = 200 }}
runs = 20
reference = "{reference}"
threshold = 2.0
points = 1
"""
THOMPSON = """
import numpy as np
COUNTS, LOG = np.ones((2, 4)), []
class Helper:
    def __init__(self, counts=np.ones((2, 4))):
        self.counts = counts
class Agent:
    counts = np.ones((2, 4))
    def __init__(self, num_arms, rng, default=np.ones((2, 4))):
        self.rng = rng
        {start}
    def act(self, obs):
        return self.rng.beta(*self.counts).argmax()
    def update(self, obs, arm, reward):
        LOG.append(arm)
        self.counts[int(not reward), arm] += 1
"""
MADE_ANEW = ["Agent.counts = np.ones((2, 4))", "self.counts = Helper().counts; self.counts[:] = 1"]
LEFT_OVER = {
    "pass": "Agent.counts",
    "self.rng = np.random.default_rng()": "Agent.counts",
    "self.counts = Helper().counts": "a default argument of Helper",
    "self.counts = COUNTS": "COUNTS",
    "self.counts = default": "a default argument",
}


def define(start):
    namespace = {"__name__": "notebook"}
    exec(THOMPSON.format(start=start), namespace)
    return namespace


@pytest.fixture
def three_ways(tmp_path):
    def write(start, reference="ucb1"):
        (path := tmp_path / "mine.py").write_text(THOMPSON.format(start=start))
        (tmp_path / "quiz.toml").write_text(ASSIGNMENT.format(reference=reference))
        (graded,) = grade(read_assignment(tmp_path / "quiz.toml"), find_submissions([path]))
        return graded.tasks[0], lambda: define(start)["Agent"]

    return write


def race(agent):
    return compare("BernoulliBandit-v0", {"": agent}, runs=20, env_kwargs=OPTIONS)[""]


@pytest.mark.parametrize("start", MADE_ANEW)
def test_shared_data_that_each_run_makes_anew_passes_everywhere(start, three_ways):
    graded, new_class = three_ways(start)
    on_self, sound_class = three_ways("self.counts = np.ones((2, 4))")
    assert (graded.passed, graded.regret) == (True, on_self.regret)
    check_agent(new_class())
    assert np.array_equal(race(new_class()).regret, race(sound_class()).regret)


@pytest.mark.parametrize("start", LEFT_OVER)
def test_data_that_one_run_leaves_to_the_next_fails_everywhere(start, three_ways):
    graded, new_class = three_ways(start)
    assert (graded.passed, LEFT_OVER[start] in graded.feedback) == (False, True)
    for door in (check_agent, race):
        with pytest.raises(AgentError, match=f"{LEFT_OVER[start]}.* to the next"):
            door(new_class())


def test_a_reference_agent_may_share_data_too(three_ways):
    assert three_ways(MADE_ANEW[0], reference="mine.py:Agent")[0].passed


def test_looking_for_shared_data_leaves_a_users_log_as_it_was():
    namespace = define("self.counts = np.ones((2, 4))")
    pulls = race(namespace["Agent"]).pulls
    assert np.bincount(namespace["LOG"]).tolist() == pulls.sum(axis=0).tolist()


def test_what_a_factory_hands_to_every_run_is_shared_too():
    agent_class = define("self.counts = default")["Agent"]
    one = agent_class(4, np.random.default_rng(0), np.ones((2, 4)))
    for factory in (functools.partial(agent_class, default=np.ones((2, 4))), lambda: one):
        with pytest.raises(AgentError, match="to the next"):
            race(factory)
