"""The docs' snippets, the docstrings' examples, the example scripts and the notebook all run."""

import doctest
import importlib
import inspect
import pydoc
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import bandit_agents
from bandit_agents import AGENTS
from bandit_envs import experiments
from bandit_envs.experiments import advise
from bandit_envs.problems import PROBLEMS, option_names

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
HANDOUTS = sorted(ROOT.glob("examples/assignments/*/handout.md"))
BLOCK = re.compile(r"^```(\w+)(?: title=\"(\S+)\")?\n(.*?)^```", re.MULTILINE | re.DOTALL)


def commands_in(code):
    return [shlex.split(found) for found in re.findall(r"(?:^|&& )bandit-envs (.*)", code, re.M)]


def steps_of(page):
    """Lines of Python that follow the page from top to bottom, and define no name of their own."""
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        language, title, code = block.groups()
        if title:
            yield f"__import__('pathlib').Path({title!r}).write_text({code!r}, encoding='utf-8')"
        if language == "python":
            lines_above = text.count("\n", 0, block.start(3))  # so that an error shows its line
            yield f"exec(compile('\\n' * {lines_above} + {code!r}, {str(page)!r}, 'exec'))"
        for arguments in commands_in(code) if language == "bash" else []:
            line = [sys.executable, "-m", "bandit_envs.cli", *arguments]
            yield f"__import__('subprocess').run({line!r}, check=True)"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.thorough
def test_snippets_run_in_a_fresh_interpreter(page, python, tmp_path, monkeypatch):
    """A block with a title is saved under that name. Python blocks share one namespace."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    python("\n".join(steps_of(page)), XDG_CACHE_HOME=str(tmp_path / "cache"))


@pytest.mark.parametrize("handout", HANDOUTS, ids=lambda page: page.parent.name)
@pytest.mark.sample(0, thorough=1)
def test_the_handouts_commands_run_on_the_solution(handout, command, tmp_path):
    *others, grade = commands_in(handout.read_text(encoding="utf-8"))
    assert grade == ["grade", "assignment.toml", "starter.py"]  # which tests/grading runs
    assert [words[0] for words in others[-2:]] == ["compare", "check"]
    shutil.copy(handout.with_name("solution.py"), tmp_path / "starter.py")
    for words in others:
        done = command(*words, cwd=tmp_path)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_env_option_and_agent_is_documented():
    envs, agents = ((ROOT / f"docs/{n}.md").read_text("utf-8") for n in ("environments", "agents"))
    options = [f"`{name}" for env_id in PROBLEMS for name in option_names(env_id)]
    assert [name for name in [*PROBLEMS, *options] if name not in envs] == []
    assert [name for name in AGENTS if f"`{name}`" not in agents] == []


@pytest.mark.parametrize(
    "module", ["naming", "running.stepper.stepper", "checking", "peers.other_names"]
)
def test_docstrings(module):
    failed, attempted = doctest.testmod(importlib.import_module(f"bandit_agents.{module}"))
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.sample(0, thorough=3)
@pytest.mark.parametrize(
    ("line", "pictures"),
    [("thumbnails.py", 1), ("ads.py", 1), ("sutton_barto.py 16", 6), ("your_data.py", 1)]
    + [(f"course/{script.name}", 1) for script in sorted(ROOT.glob("examples/course/*.py"))],
)
def test_examples_draw_their_pictures(line, pictures, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", line.split())
    runpy.run_path(str(ROOT / "examples" / sys.argv[0]), run_name="__main__")
    assert len(list(tmp_path.glob("*.png"))) >= pictures


@pytest.mark.thorough
def test_the_tutorial_runs_top_to_bottom(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(ROOT / "examples" / "tutorial.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 4
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    table = next(each.data for each in outputs if "MyEpsilonGreedy " in str(each.get("data")))
    regret = dict(re.findall(r"^(My\w+) +([\d.]+)", table["text/plain"], re.M))
    assert float(regret["MyGreedy"]) > 1.3 * float(regret["MyEpsilonGreedy"])  # its lesson


def test_the_story_of_one_test_quotes_the_advice():
    days = pd.read_csv(ROOT / "examples/data/daily_test.csv")
    story = re.findall(
        r"^\| (\d+) \| (.*) \|$", (ROOT / "docs/your-data.md").read_text("utf-8"), re.M
    )
    assert len(story) == 3
    for day, opening in story:
        assert advise(days[: 3 * int(day)]).verdict.startswith(opening)


def test_the_api_reference_has_every_public_name():
    reference = (ROOT / "docs/api.rst").read_text(encoding="utf-8")
    names = {*bandit_agents.__all__, *experiments.__all__} - {"AGENTS"}
    assert [name for name in names if f".{name}\n" not in reference] == []


def functions_in_the_api_reference():
    """Each function, class and method that the page shows, by its name."""
    reference = (ROOT / "docs/api.rst").read_text(encoding="utf-8")
    for name, no_members in re.findall(
        r"^\.\. auto\w+:: (\S+)(\n +:no-members:)?", reference, re.M
    ):
        found = pydoc.locate(name)
        if callable(found):
            yield name, found
        for member in [] if no_members else vars(found):
            value = getattr(found, member)
            if not member.startswith("_") and inspect.isroutine(value):
                yield f"{name}.{member}", value


def arguments_of(function):
    if function in PROBLEMS.values():  # its docstring is about its options
        function = function.create
    elif function is bandit_agents.Stepper:  # its __new__ takes anything
        function = function.__init__
    return [name for name in inspect.signature(function).parameters if name != "self"]


def test_a_list_of_arguments_leaves_none_out():
    missing = []
    for name, function in functions_in_the_api_reference():
        if section := re.search(r"^Args:\n((?: .*\n?)+)", inspect.getdoc(function) or "", re.M):
            listed = re.findall(r"^    \**(\w+):", section[1], re.M)
            missing += [f"{name}: {each}" for each in arguments_of(function) if each not in listed]
    assert missing == []
