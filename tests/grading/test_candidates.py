"""Which of the things that a student wrote is graded, and how much of it is run."""

import json

import pytest

BAD = "class Agent:\n    def act(self, obs): return 0\n    def update(self, *step): pass\n"


def notebook(*sources):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [cell | {"source": source} for source in sources]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


@pytest.fixture
def needs_prior(good):
    return good.replace("np.ones(", "PRIOR * np.ones(")


@pytest.fixture
def losers(course, graded):
    """The feedback of those who lose points, for work that is given as a list of cells."""

    def grade(work, as_notebooks):
        files = {f"{name}.ipynb": notebook(*cells) for name, cells in work.items()}
        files = files if as_notebooks else {f"{n}.py": "\n".join(c) for n, c in work.items()}
        grades = graded(*course(files))
        assert len(grades) == len(work)
        return {name: each.tasks[0].feedback for name, each in grades.items() if each.points < 3}

    return grade


@pytest.mark.thorough
@pytest.mark.parametrize("as_notebooks", [True, False])
def test_only_what_the_class_needs_is_run(as_notebooks, losers, good, needs_prior):
    helper = good.replace("np.random.beta(*self.counts)", "draw(self.counts)")
    plots = good.replace("    def act", "    def show(self): absent.plot()\n    def act")
    hinted = good.replace("def act(self, obs)", "def act(self, obs: Array) -> Undefined")
    work = {
        "scratch": ["from google.colab import drive", good, "while True: print(Agent)", "input()"],
        "magic": ["%%bash\nls -l", "files = !ls\nnp.argmax?", "%%time" + good, "def broken(:"],
        "helper_later": [helper, "def draw(counts):\n    return np.random.beta(*counts)"],
        "method_later": [
            good.replace("def act", "def choose"),
            "def act(self, obs):\n    return self.choose(obs)\nsetattr(Agent, 'act', act)",
        ],
        "settings": ["CONFIG = {}\nCONFIG['a'] = 1\nPRIOR = CONFIG['a']", needs_prior],
        "set_by_a_call": ["def set_up():\n    global PRIOR\n    PRIOR = 1\nset_up()", needs_prior],
        "set_later": [needs_prior.replace("PRIOR", "self.prior"), "Good.prior = 1"],
        "long_line": ["!pip install a \\\n  b\nPRIOR = 1", needs_prior],
        "missing_library": ["import absent", plots],
        "hints": ["from absent import Array", hinted],
        "local_name": ["while True: reward = 1", good],
        "broken_neighbour": ["class Other:\n    def act(self:\n        pass", good, "def f():"],
        "indented_neighbour": [good.replace("Agent = Good", " class Other: pass"), "Agent = Good"],
        "stray_indent": [good.replace("as np\n", "as np\n import math\n")],
        "one_import_line": [good.replace("import numpy", "import absent, numpy")],
        "constant_below_two": [needs_prior, BAD, "PRIOR = 1"],
        "shadowed_later": [good.replace("np.ones(", "min(1, 2) * np.ones("), "min = 0"],
        "registered_above": [
            "import builtins\nvars(builtins).update(PRIOR=1)",
            needs_prior,
            "from bandit_agents import UCB1 as Agent",
        ],
        "modulo": ["%pip list\n" + good.replace(".argmax()", ".argmax(\n) + (0\n% 2)")],
        "set_elsewhere": [
            "import os\nos.environ.setdefault('PRIOR', '1')",
            needs_prior.replace("PRIOR", "int(os.environ['PRIOR'])"),
        ],
        "old_name": ["while True: PRIOR = 2", "PRIOR: int = 1", needs_prior],
        "plots_later": [plots, "def run():\n    while True: pass\nabsent = run()"],
        "added_by_a_decorator": [
            "add_to = lambda cls: lambda method: setattr(cls, method.__name__, method)",
            good.replace("def act", "def choose"),
            "@add_to(Agent)\ndef act(self, obs):\n    return self.choose(obs)",
            "while True: pass",
        ],
        "filled_by_a_call": [
            "TABLE = []\ndef fill(table): table.append(1)\nfill(TABLE)",
            needs_prior.replace("PRIOR", "TABLE[0]"),
        ],
        "one_line": [
            good.replace("def act", "def a").replace("def update", "def b"),
            "Agent.act = Agent.a; Agent.update = Agent.b",
        ],
        "empty_neighbour": ['"""A\nlong text."""\nclass Other:\n    def act(self):', good],
    }
    assert losers(work, as_notebooks) == {}


def test_scripts_that_were_exported_from_notebooks(course, graded, good):
    files = {
        "renamed.py": notebook("%pip list", good),
        "timed.py": f"get_ipython().run_cell_magic('time', '', {good!r})",
        "colab.py": "# %%time" + good.replace("\n", "\n# ") + "\n",
    }
    assert [each.points for each in graded(*course(files)).values()] == [3, 3, 3]


@pytest.mark.thorough
@pytest.mark.parametrize("as_notebooks", [True, False])
def test_every_version_is_a_candidate(as_notebooks, losers, good, needs_prior):
    helper = good.replace("np.random.beta(*self.counts)", "draw(self.counts)")
    work = {
        "mended": [BAD, "Agent().act(1 / 0)", good],
        "varied": [good, BAD],
        "raced": [good, "from bandit_agents import UCB1 as Agent"],
        "unfinished": [good, "class Agent:\n  def act(:"],
        "changed": [good, "Agent.act = lambda self, obs: 0"],
        "swept": ["PRIOR = 1", needs_prior, "for PRIOR in [-1]:\n    pass", "PRIOR = -1"],
        "swept_on_the_class": [good, "for act in [0]:\n    Agent.act = act"],
        "set_in_a_subclass": [good, "class Agent(Agent):\n    act = None"],
        "swept_between": [BAD, "while True: Agent.c = 1", good],
        "set_and_changed": ["PRIOR = -1", needs_prior, "PRIOR = 1", "PRIOR = -2"],
        "helper_varied": [
            "draw = lambda c: np.random.beta(*c)",
            helper,
            "def draw(c): return c[0]",
        ],
        "extended": [good, "class Agent(Agent):\n    def act(self, obs): return 0"],
    }
    assert list(losers(work, as_notebooks)) == ["extended"]


def test_the_feedback_names_the_version(course, graded, good, needs_prior):
    files = {
        "best.ipynb": notebook("x = 1", good, BAD),
        "draft/hw.py": BAD,
        "draft/old.py": good,
        "crash.ipynb": notebook("x = 1", BAD.replace("return 0", "return 1 / 0")),
        "needed.ipynb": notebook("PRIOR = open('absent.txt')", needs_prior),
        "two.py": BAD + "class Agent:\n  def act(:",
        "damaged.ipynb": "{",
    }
    feedback = {name: each.tasks[0].feedback for name, each in graded(*course(files)).items()}
    assert feedback["best"].startswith("Graded best.ipynb, code cell 2, line 11. Mean regret")
    assert feedback["draft"].startswith("Graded old.py, line 11.")
    assert "crash.ipynb, code cell 2, line 2: def act(self, obs): return 1 / 0" in feedback["crash"]
    assert "the statement that sets PRIOR raised FileNotFoundError" in feedback["needed"]
    assert feedback["two"].startswith("Graded two.py, line 1. Mean regret")
    assert "Also tried two.py, line 4. two.py: loading it raised SyntaxError" in feedback["two"]
    assert "cannot be read as a notebook" in feedback["damaged"]


def test_a_class_is_not_cut_off_at_its_own_syntax_error(losers, good):
    broken = good.replace("Good:", "Agent:").partition("Agent = Good")[0].rstrip()
    feedback = losers({"ann": [broken, "         self.counts *= 0"]}, as_notebooks=False)
    assert "IndentationError" in feedback["ann"]
