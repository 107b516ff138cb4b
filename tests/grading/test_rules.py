"""What an instructor can ask for in the TOML file."""

import json
import re
from pathlib import Path

import pytest

from bandit_envs.grading import read_assignment

SAME_NAME = """[[task]]
name = "first"
class = "A"
env = "BernoulliBandit-v0"
max_regret = 1
points = 1
[[task]]"""
OWN_PROBLEM = """
from dataclasses import dataclass
import numpy as np
from bandit_envs.problems import Problem

@dataclass(frozen=True, kw_only=True, eq=False)
class Doses(Problem):
    def means(self, backend, state, time):
        return np.array([0.0, 0.5, 1.0])
"""
ALWAYS = """
class Agent:
    def __init__(self, dose=0): self.dose = dose
    def act(self, obs): return self.dose
    def update(self, obs, arm, reward): pass
"""


@pytest.fixture
def doses(course, tmp_path):
    """Grades a source on three arms that pay 0, 0.5 and 1, for 100 steps and 4 points a task."""
    (tmp_path / "doses.py").write_text(OWN_PROBLEM)

    def write(source, *tasks):
        common = 'class = "Agent"\nenv = "doses.py:Doses"\npoints = 4\nruns = 30\n'
        common += 'options = { horizon = 100, labels = ["low", "middle", "high"] }\n'
        tasks = [f'[[task]]\nname = "t{n}"\n{common}{keys}\n' for n, keys in enumerate(tasks)]
        return course({"a.py": source}, 'version = 2\ntitle = "Doses"\n' + "".join(tasks))

    return write


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 2", "version = 3", "'version' is 3"),
        ("version = 2", "", "'version' is missing"),
        ("points = 3", "pionts = 3", "task 1: Unknown key 'pionts'. Did you mean 'points'"),
        ("runs = 20", 'runs = "20"', "task 1: 'runs': should be a valid integer"),
        ("time_limit = 60", "time_limit = 0", "'time_limit'"),
        ('class = "Agent"', "", "'class' is missing"),
        ("Bernoulli", "Bernouli", "task 1: 'env': .*Did you mean"),
        ("0.9]", "9]", "'options': rates"),
        ('"ucb1"', '"ucb1:c=-1"', "'reference': UCB1: c"),
        ("[[task]]", "[task]", r"\[\[task\]\]"),
        ("points = 3", "points = ", "line 13"),
        ("points = 3", "points = 3\nfloor = 2", "'floor'"),
        ('reference = "ucb1"', "", "task 1: 'reference' is missing"),
        ("points = 3", "points = 3\nsteps = 5", "'steps' is not for a task of kind 'regret'"),
        ("points = 3", "points = 3\nthreshold = 2\nmax_regret = 9", "only one of"),
        ("points = 3", "points = 3\nno_credit_at = 1", "must be worse than the limit, 1.5"),
        ("points = 3", "points = 3\nmethods = { akt = 'go' }", "Did you mean 'act'"),
        ("runs = 20", "runs = 10000\nkind = 'choices'", "at most 2,000,000"),
        ('"ucb1"', '"epsilon-greedy"\nkind = "distribution"', "Add initial_value=0"),
        ("[[task]]", SAME_NAME, "task 2: 'name'"),
    ],
)
def test_a_mistake_in_the_file_names_the_key(course, quiz, old, new, message):
    with pytest.raises(ValueError, match=message):
        read_assignment(course({}, quiz.replace(old, new))[0])


@pytest.mark.parametrize("reference", ["lin-ucb", "bandit_agents:LinUCB", "lin-ucb:ridge=1"])
def test_a_reference_has_its_textbook_settings(reference, quiz, tmp_path):
    (tmp_path / "quiz.toml").write_text(quiz.replace('"ucb1"', f'"{reference}"'))
    assert read_assignment(tmp_path / "quiz.toml").tasks[0].reference.alpha == 1


def test_limits_partial_credit_and_settings(doses, graded):
    middle = "shuffle_arms = false\nsettings = { dose = 1 }\n"
    tasks = {
        middle + "max_regret = 50": 4,
        middle + "max_regret = 49": 0,
        middle + "max_regret = 40\nno_credit_at = 80": 3,
        middle + "max_regret = 10\nno_credit_at = 20": 0,
        middle + "min_reward = 40": 4,
        "shuffle_arms = false\nmin_reward = 30\nno_credit_at = -10": 1,
        "shuffle_arms = false\nsettings = { dose = 2 }\nmax_regret = 0": 4,
        "settings = { dose = 2 }\nmax_regret = 10": 0,
        "settings = { epsilon = 0.3 }\nmax_regret = 100": 0,
    }
    grades = graded(*doses(ALWAYS, *tasks))["a"].tasks
    assert [task.points for task in grades] == list(tasks.values())
    assert "must take epsilon" in grades[-1].feedback


def test_partial_credit_against_a_reference(doses, graded, tmp_path):
    (tmp_path / "mine.py").write_text(ALWAYS)
    keys = 'shuffle_arms = false\nreference = "mine.py:Agent:dose=1"\nno_credit_at = 3.5'
    assert graded(*doses(ALWAYS, keys))["a"].points == 3  # twice the reference's regret


@pytest.mark.thorough
def test_a_limit_within_the_noise_is_refused_with_the_runs_that_it_needs(
    course, quiz, good, graded
):
    lucky = quiz.replace('"ucb1"', '"solution.py:Agent"').replace(
        "runs = 20", "runs = 3\nthreshold = 1.2"
    )
    toml, folder = course({"a.py": good}, lucky)
    toml.with_name("solution.py").write_text(good.replace("np.random", "self.rng"))
    with pytest.raises(ValueError, match=r"within the noise.*Set runs = \d+") as refusal:
        graded(toml, folder)
    toml.write_text(lucky.replace("runs = 3", re.search(r"runs = \d+", str(refusal.value))[0]))
    assert all(graded(toml, folder, seed=seed)["a"].points for seed in range(4))


def test_the_reference_does_not_share_the_students_random_numbers(course, quiz, good, graded):
    source = good.replace("np.random", "self.rng")
    toml, folder = course(
        {"a.py": source}, quiz.replace('"ucb1"', '"class/a.py:Agent"\nthreshold = 3')
    )
    (task,) = graded(toml, folder)["a"].tasks
    assert f"has a regret of {task.regret:.4g}," not in task.feedback


def test_own_method_names_and_batches(doses, graded):
    source = """
class Agent:
    def __init__(self, n_arms): self.pulls = self.told = 0
    def give_pull(self):
        assert self.told == self.pulls // 25 * 25
        self.pulls += 1
        return 0
    def get_reward(self, arm_index, reward): self.told += 1
"""
    keys = 'methods = { act = "give_pull", update = "get_reward" }\nmax_regret = 100\nbatch = '
    assert [task.ran for task in graded(*doses(source, keys + "25", keys + "20"))["a"].tasks] == [
        True,
        False,
    ]


@pytest.mark.thorough
def test_the_reference_learns_in_batches_too(doses, graded):
    source = "from bandit_agents import Greedy\nAgent = Greedy(initial_value=1, ties='first')"
    keys = (
        'reference = "greedy:ties=first"\nallow_built_in = true\nthreshold = 1.001\nfloor = 0.999\n'
    )
    keys += "shuffle_arms = false\n"  # or else another rule for ties would give another regret
    late, prompt = graded(*doses(source, keys + "batch = 50", keys))["a"].tasks
    assert (late.passed, prompt.passed, late.regret > 5 * prompt.regret) == (True, True, True)


@pytest.mark.thorough
def test_hidden_tasks_stay_hidden_until_the_deadline(doses, command, tmp_path):
    paths = doses(ALWAYS, "max_regret = 100", "max_regret = 100\nhidden = true")
    before = command("grade", *paths, cwd=tmp_path)
    own = tmp_path / "grades/students/a"
    text = (own / "feedback.txt").read_text()
    assert ("t1" in text, "4 of 4 points" in text, "8 / 8" in before.stdout) == (False, True, True)
    tests = json.loads((own / "results.json").read_text())["tests"]
    assert [test["name"] for test in tests] == ["t0"]
    assert "t1: 4 of 4" in command("grade", *paths, "--after-deadline", cwd=tmp_path).stdout


@pytest.mark.thorough
def test_version_1_keeps_its_meaning(graded, repository, tmp_path):
    samples, shipped = Path(__file__).parent / "version_1", repository / "examples/assignments"
    old, new = (
        read_assignment(p)
        for p in (samples / "5-linucb.toml", shipped / "5-linucb/assignment.toml")
    )
    dosing = [task for task in (*old.tasks, *new.tasks) if task.rules.name == "dosing"]
    assert [task.shuffles_arms for task in dosing] == [True, False]
    source = "import bandit_agents as a\nEpsilonGreedy, ExploreThenCommit = a.Gittins(), a.Random()"
    (tmp_path / "a.py").write_text(source)
    tasks = graded(samples / "1-action-values.toml", tmp_path / "a.py")["a"].tasks
    assert [task.points for task in tasks] == [5, 0]
