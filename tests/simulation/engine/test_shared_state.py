"""`compare`, `check_agent` and the grader agree on Python agents that keep data outside self."""

import functools
import importlib
import sys
import tempfile
import threading

import numpy as np
import pytest

from bandit_agents import AgentError, check_agent
from bandit_agents.checks.snapshots import Snapshot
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
import threading
import numpy as np
COUNTS, LOG = np.ones((2, 4)), []
RNG, LOCK = np.random.default_rng(0), threading.Lock()
enclosed = (lambda counts: lambda: counts)(np.ones((2, 4)))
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
LEFT_OVER = [
    "pass",
    "self.rng = np.random.default_rng()",
    "self.rng = RNG",
    "self.rng = np.random",
    "self.counts = Helper().counts",
    "self.counts = COUNTS",
    "self.counts = default",
    "self.counts = enclosed()",
    "self.counts = COUNTS; LOCK.locked()",
]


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


@pytest.mark.thorough
@pytest.mark.parametrize("start", MADE_ANEW)
def test_shared_data_that_each_run_makes_anew_passes_everywhere(start, three_ways):
    graded, new_class = three_ways(start)
    on_self, sound_class = three_ways("self.counts = np.ones((2, 4))")
    assert (graded.passed, graded.regret) == (True, on_self.regret)
    check_agent(new_class())
    assert np.array_equal(race(new_class()).regret, race(sound_class()).regret)


@pytest.mark.sample(1)
@pytest.mark.filterwarnings("ignore:.*ignores `rng`")
@pytest.mark.parametrize("start", LEFT_OVER)
def test_data_that_one_run_leaves_to_the_next_fails_everywhere(start, three_ways):
    graded, new_class = three_ways(start)
    assert (graded.passed, "to the next" in graded.feedback) == (False, True)
    for door in (check_agent, race):
        with pytest.raises(AgentError, match=r"to the next.* Make it anew"):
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


@pytest.mark.thorough
@pytest.mark.filterwarnings("ignore:.*ignores `rng`")
@pytest.mark.parametrize("generator", ["RNG", "np.random", "np.random.default_rng()"])
def test_another_generator_and_a_log_are_no_fault(generator, three_ways, capsys):
    start = f"self.counts, self.rng = np.ones((2, 4)), {generator}; self.rng.random(); print('new')"
    namespace = define(start)
    assert race(namespace["Agent"]).pulls.sum() == len(namespace["LOG"])
    assert capsys.readouterr().out.count("new") == 20
    assert three_ways(start)[0].passed


@pytest.fixture
def module_of(tmp_path, monkeypatch):
    def write(source):
        (tmp_path / "my_module.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        return importlib.import_module("my_module")

    yield write
    del sys.modules["my_module"]


def test_a_class_that_its_factory_imports_is_checked_too(module_of):
    module = module_of(THOMPSON.format(start="pass"))
    agent_class = module.Agent

    def make(num_arms, rng):
        from my_module import Agent

        return Agent(num_arms, rng)

    with pytest.raises(AgentError, match="to the next"):
        race(make)
    assert (module.Agent, len(module.LOG)) == (agent_class, OPTIONS["horizon"])


def test_data_in_another_module_passes_only_if_each_run_makes_it_anew(module_of):
    helper = module_of(
        "import numpy as np\ndef reset():\n    global COUNTS\n    COUNTS = np.ones((2, 4))\n"
    )

    def race_with(start):
        namespace = define(start)
        namespace["helper"] = helper
        return race(namespace["Agent"]).regret

    on_self = race_with("self.counts = np.ones((2, 4))")
    assert np.array_equal(race_with("helper.reset(); self.counts = helper.COUNTS"), on_self)
    helper.reset()
    with pytest.raises(AgentError, match="to the next"):
        race_with("self.counts = helper.COUNTS")


def test_a_copy_shares_data_sets_locks_and_files_with_the_original():
    with tempfile.TemporaryFile() as file:
        shared, small = [np.zeros(2 * 10**6), threading.Lock(), file], np.zeros(3)
        *copies, small_copy = Snapshot([*shared, small]).new_copy()
        assert list(map(id, copies)) == list(map(id, shared))
        assert small_copy is not small


def test_shared_data_that_cannot_be_copied_gives_a_warning():
    namespace = define("self.counts, self.nested = np.ones((2, 4)), NESTED")
    namespace["NESTED"] = functools.reduce(lambda inner, _: [inner], range(100_000), [])
    with pytest.warns(UserWarning, match="cannot be copied"):
        assert race(namespace["Agent"]).pulls.sum() == len(namespace["LOG"])
