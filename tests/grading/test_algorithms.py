"""Tasks that compare an agent's choices with the reference's."""

import runpy
from pathlib import Path

import pytest

from bandit_envs.grading import read_assignment
from bandit_envs.grading.grader import judge_of

ROOT = Path(__file__).parents[2]
ASSIGNMENTS = sorted((ROOT / "examples" / "assignments").glob("*/assignment.toml"))
ANSWERS = runpy.run_path(str(ROOT / "benchmarks" / "answers.py"))["ANSWERS"]
SOURCES = {(each.folder[0], each.class_name, each.name): each.source for each in ANSWERS}


def algorithm_tasks(folder, class_name):
    """An assignment's text, with only its tasks on the algorithm of one class."""
    text = (ROOT / "examples/assignments" / folder / "assignment.toml").read_text("utf-8")
    head, *tasks = text.split("[[task]]")
    kept = [task for task in tasks if "kind = " in task and f'"{class_name}"' in task]
    return "[[task]]".join([head, *kept])


@pytest.mark.parametrize("toml", ASSIGNMENTS, ids=lambda path: path.parent.name)
@pytest.mark.sample(0, thorough=1)
def test_shipped_solutions_pass_and_starters_fail(toml, graded):
    grades = graded(toml, toml.parent)
    assert (grades["solution"].points, grades["starter"].points) == (10, 0)
    assert sum(task.rules.kind != "regret" for task in grades["solution"].tasks) == 2


@pytest.mark.sample(0, thorough=1)
@pytest.mark.parametrize(
    "task", sorted({(each.folder, each.class_name) for each in ANSWERS}), ids=" ".join
)
def test_every_right_answer_passes_and_no_wrong_one(task, course, graded):
    answers = [each for each in ANSWERS if (each.folder, each.class_name) == task]
    files = {f"{number}.py": each.source for number, each in enumerate(answers)}
    grades = graded(*course(files, algorithm_tasks(*task)))
    passed = {
        each.name: all(t.passed for t in grades[str(n)].tasks) for n, each in enumerate(answers)
    }
    assert passed == {each.name: each.is_right for each in answers}


@pytest.mark.exhaustive
def test_the_feedback_shows_the_shortest_history_that_differs(course, graded):
    names = [
        "ε = 0.05",
        "a constant step",
        "the first of tied arms",
        "Thompson sampling",
        "ε decays slowly",
    ]
    right = ["a generator of its own with seed 42", "lists, the random module and its own last arm"]
    files = {f"{name}.py": SOURCES["1", "EpsilonGreedy", name] for name in names + right}
    solution = SOURCES["1", "EpsilonGreedy", "the solution"]
    files["reseeds.py"] = solution.replace("self.rng.", "np.random.default_rng(42).")
    grades = graded(*course(files, algorithm_tasks("1-action-values", "EpsilonGreedy")))
    assert {name for name, each in grades.items() if each.points} == {*right, "reseeds"}
    feedback = {name: grades[name].tasks[0].feedback for name in names}
    assert (
        "the first arm, as argmax does. Break ties at random" in feedback["the first of tied arms"]
    )
    assert "passes over the arm that looks best less often" in feedback["ε = 0.05"]
    assert "explores less as the run goes on" in feedback["ε decays slowly"]
    assert "The shortest history found" in feedback["a constant step"]
    assert "has 1 step:" in feedback["Thompson sampling"]


@pytest.mark.thorough
def test_one_wrong_choice_is_shown_with_its_history(course, graded):
    source = SOURCES["1", "ExploreThenCommit", "tests one pull an arm"]
    grades = graded(
        *course({"a.py": source}, algorithm_tasks("1-action-values", "ExploreThenCommit"))
    )
    feedback = grades["a"].tasks[0].feedback
    assert "has 6 steps:\n  step 1: arm 0 paid" in feedback
    assert "the reference agent plays arm" in feedback


@pytest.mark.thorough
def test_a_ucb_is_shown_the_counts_and_both_choices(course, graded):
    files = {"a.py": SOURCES["2", "UCB1", "turns greedy after 1,000 steps"]}
    feedback = graded(*course(files, algorithm_tasks("2-ad-clicks", "UCB1")))["a"].tasks[0].feedback
    lines = feedback.splitlines()
    assert [line[:8] for line in lines[2:12]] == [f"  arm {arm}:" for arm in range(10)]
    assert lines[12].startswith("Next, your agent played arm")
    assert lines[13:] == [
        "Yours has more pulls and a higher mean, so your agent explores too little."
    ]


@pytest.mark.thorough
def test_our_own_agents_are_no_answer(course, graded, good):
    files = {
        "renamed.py": "from bandit_agents import UCB1 as Agent",
        "subclass.py": "import bandit_agents\nclass Agent(bandit_agents.UCB1): pass",
        "wrapped.py": "def Agent(num_arms):\n    from bandit_agents import UCB1, Stepper\n"
        "    return Stepper(UCB1(), num_arms)",
        "copied.py": (ROOT / "agents/bandit_agents/algorithms/ucb1.py")
        .read_text("utf-8")
        .replace("class UCB1(", "class Agent("),
        "imported.py": "from bandit_agents import UCB1" + good,
    }
    grades = graded(*course(files))
    assert grades.pop("imported").points == 3
    assert all("comes with bandit_agents" in each.tasks[0].feedback for each in grades.values())


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("class_name", "kind", "wrong"),
    [
        ("ExploreThenCommit", "choices", "keeps only the last reward"),
        ("EpsilonGreedy", "distribution", "always explores"),
    ],
)
def test_an_instructors_python_reference(class_name, kind, wrong, course, graded, tmp_path):
    solution = SOURCES["1", class_name, "the solution"]
    (tmp_path / "solution.py").write_text(solution, encoding="utf-8")
    toml = f"""
        version = 2
        title = "Own"
        [[task]]
        name = "t"
        kind = "{kind}"
        class = "{class_name}"
        env = "BernoulliBandit-v0"
        options = {{ num_arms = 3, horizon = 100 }}
        reference = "solution.py:{class_name}"
        runs = 20
        steps = 25
        points = 1
    """
    shares_state = f"{solution}\nLOG = []\nclass {class_name}({class_name}):\n"
    shares_state += (
        "    def act(self, obs):\n        LOG.append(1)\n        return super().act(obs)\n"
    )
    files = {
        "right.py": solution,
        "wrong.py": SOURCES["1", class_name, wrong],
        "logs.py": shares_state,
    }
    points = {name: each.points for name, each in graded(*course(files, toml)).items()}
    assert points == {"right": 1, "logs": 1, "wrong": 0}


@pytest.mark.thorough
def test_a_reference_that_fails_its_own_task_is_refused(course, quiz):
    toml, _ = course({}, quiz.replace('"ucb1"', '"thompson"\nkind = "choices"'))
    with pytest.raises(ValueError, match=r'fails its own task.*kind = "distribution"'):
        judge_of(read_assignment(toml).tasks[0], 0)
