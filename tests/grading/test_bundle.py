"""The autograder for Gradescope, and the students' kit."""

import io
import json
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest

from bandit_envs.grading import bundles, read_assignment

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Gradescope's scripts need bash")

HIDDEN = """
[[task]]
name = "surprise"
class = "Agent"
env = "ThumbnailBandit-v0"
options = { data = "secret.csv", horizon = 100 }
reference = "ucb1"
hidden = true
points = 2

[[task]]
name = "like mine"
class = "Agent"
env = "ThumbnailBandit-v0"
options = { data = "data/public.csv", horizon = 100 }
reference = "mine.py:Agent"
threshold = 3
points = 1
"""


@pytest.fixture
def assignment(course, quiz, good, tmp_path):
    totals = "ad,impressions,clicks\nA,100,10\nB,100,80\n"
    files = {"secret.csv": totals, "data/public.csv": totals, "mine.py": "from helper import *"}
    files |= {
        "helper.py": good,
        "handout.md": "Hello",
        "starter.py": "",
        "starter_solution.py": good,
    }
    (tmp_path / "data").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return course({"ann.py": good}, quiz + HIDDEN)[0]


def unpacked(assignment, good, root, minutes=10):
    """The folders as Gradescope lays them out."""
    (root / "submission").mkdir(parents=True)
    (root / "submission" / "agents.py").write_text(good)
    (root / "a.zip").write_bytes(bundles.autograder(read_assignment(assignment), minutes))
    shutil.unpack_archive(root / "a.zip", root / "source")
    shutil.copy(root / "source/run_autograder", root)
    return root


def marks(root):
    subprocess.run(["bash", "run_autograder"], cwd=root, check=True, capture_output=True)
    results = json.loads((root / "results/results.json").read_text())
    return [(test["score"], test["visibility"]) for test in results["tests"]]


def with_this_python(root):
    python = root / "source/venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    return root


def assert_has_only_what_students_need(kit):
    install, toml, wheel, *others = sorted(kit.namelist())
    assert (toml, others) == ("assignment.toml", ["data/public.csv", "handout.md", "starter.py"])
    assert f"pip install {wheel}" in kit.read(install).decode()


FULL_MARKS = [(3, "visible"), (2, "after_due_date"), (1, "visible")]


@pytest.mark.thorough
def test_the_kit_has_no_answer_and_no_hidden_task(assignment, command, graded, tmp_path):
    done = command("bundle", assignment, "--out", tmp_path / "out")
    assert "'like mine' has a fixed limit" in done.stderr
    kit = zipfile.ZipFile(tmp_path / "out/student-kit.zip")
    assert_has_only_what_students_need(kit)
    written = tomllib.loads(kit.read("assignment.toml").decode())
    assert (written["seed"], [task["name"] for task in written["task"]]) == (
        0,
        ["first", "like mine"],
    )
    kit.extractall(tmp_path / "kit")
    assert graded(tmp_path / "kit/assignment.toml", tmp_path / "class")["ann"].points == 4

    autograder = zipfile.ZipFile(tmp_path / "out/autograder.zip")
    assert autograder.getinfo("run_autograder").external_attr >> 16 & 0o111
    assert not [name for name in autograder.namelist() if "ann" in name]
    assert "--overwrite" in command("bundle", assignment, "--out", tmp_path / "out").stderr


@pytest.mark.thorough
def test_run_autograder(assignment, good, tmp_path):
    root = with_this_python(unpacked(assignment, good, tmp_path / "autograder"))
    assert marks(root) == FULL_MARKS


@pytest.mark.thorough
def test_a_submission_finds_no_solution_to_open(assignment, tmp_path):
    root = tmp_path / "autograder"
    looks = f"import pathlib\nFOUND = sorted(pathlib.Path({str(root)!r}).rglob('*.*'))\n"
    looks += "def Agent():\n    raise ValueError(FOUND)"
    marks(with_this_python(unpacked(assignment, looks, root)))
    seen = json.loads((root / "results/results.json").read_text())["tests"][0]["output"]
    assert ("setup.sh" in seen, "helper" in seen, "toml" in seen) == (True, False, False)
    assert (root / "source/assignment/helper.py").exists()


@pytest.mark.exhaustive
def test_an_endless_task_leaves_time_for_the_others(course, quiz, good, tmp_path):
    second = quiz[quiz.index("[[task]]") :].replace("first", "second").replace("Agent", "Good")
    toml, _ = course({}, quiz.replace("time_limit = 60", "time_limit = 6000") + second)
    source = good.replace("Agent = Good", "def Agent():\n    while True: pass")
    root = with_this_python(unpacked(toml, source, tmp_path / "autograder", minutes=1))
    assert marks(root) == [(0, "visible"), (3, "visible")]
    assert "share of the time limit" in (root / "results/results.json").read_text()


@pytest.mark.thorough
def test_results_are_written_as_it_goes(course, quiz, good, command, tmp_path):
    results = tmp_path / "results.json"
    reads = f"def Reader():\n    raise ValueError(open({str(results)!r}).read().split())\n"
    second = quiz[quiz.index("[[task]]") :].replace("first", "second").replace("Agent", "Reader")
    command(
        "grade",
        *course({"a.py": good + reads}, quiz + second),
        "--gradescope",
        results,
        cwd=tmp_path,
    )
    seen = json.loads(results.read_text())["tests"][1]["output"]
    assert "'\"score\":', '3.0,'" in seen
    assert "stopped" in seen


@pytest.mark.thorough
def test_both_scripts_from_nothing(assignment, good, tmp_path):
    """This one installs the bundle's wheel and all that it needs."""
    root = unpacked(assignment, good, tmp_path / "autograder")
    subprocess.run(["bash", root / "source/setup.sh"], check=True)
    assert marks(root) == FULL_MARKS
    shutil.rmtree(root)


def test_a_wide_pattern_packs_no_solution_and_no_other_assignment(assignment, tmp_path):
    (tmp_path / "solutions").mkdir()
    (tmp_path / "solutions/agents.py").touch()
    shutil.copy(assignment, tmp_path / "last year.toml")
    assignment.write_text('kit = ["*.*", "s*/*"]' + assignment.read_text())
    kit = zipfile.ZipFile(io.BytesIO(bundles.kit(read_assignment(assignment))[0]))
    assert_has_only_what_students_need(kit)
