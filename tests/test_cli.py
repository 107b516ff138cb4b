import csv
import errno
import io
import json
import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from bandit_agents import AGENTS, UCB1, Batched, EpsilonGreedy
from bandit_envs import cli
from bandit_envs.cli.output import save_plot
from bandit_envs.problems import PROBLEMS
from bandit_envs.simulation import comparing
from bandit_envs.simulation.loading import load_agent

QUICK = ["--runs", "4", "--horizon", "50"]
MINE = """
print("loading")
class Mine:
    def __init__(self, num_arms, horizon, rng, arm=0): self.arm = arm
    def act(self, obs): return self.arm
    def update(self, obs, arm, reward): print("learning")
"""


@pytest.fixture
def main(monkeypatch, capsys, tmp_path):
    """The command in this process: its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "_keep_compilations", lambda: None)
    monkeypatch.setattr(cli, "_collect_garbage_rarely", lambda: None)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["bandit-envs", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.mark.thorough
def test_the_main_job(command, shared_data, tmp_path):
    data = shared_data / "Ads_Optimisation.csv"
    done = command("compare", "AdsCTR-v0", "--data", data, "--plot", "regret.png", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "2,125.0" in next(line for line in done.stdout.splitlines() if "UCB1" in line)
    assert "stand-in" not in done.stdout
    assert done.stderr.splitlines()[1:] == ["Wrote regret.png"]
    assert (tmp_path / "regret.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    "subcommand", ["", "compare", "grade", "bundle", "advise", "evaluate", "check"]
)
def test_help_loads_no_jax(python, subcommand):
    code = f"""
        import sys
        from bandit_envs.cli import app
        app({subcommand!r}.split() + ["--help"], standalone_mode=False)
        print("jax" in sys.modules)
    """
    assert python(code).endswith("False\n")


@pytest.mark.thorough
def test_a_repeat_run_skips_compilation_and_a_damaged_cache_is_replaced(python, tmp_path):
    code = """
        import atexit, sys, jax
        from bandit_envs import cli
        events, sys.stderr = [], sys.stdout
        jax.monitoring.register_event_duration_secs_listener(lambda e, *_, **__: events.append(e))
        atexit.register(lambda: print(sum("backend_compile" in event for event in events)))
        atexit.register(lambda: print("pandas" in sys.modules))
        sys.argv[1:] = "compare --agent ucb1 --agent random --runs 4".split()
        cli.main()
    """

    def run():
        *table, compilations = python(
            code, XDG_CACHE_HOME=str(tmp_path), HOME=str(tmp_path)
        ).split()
        return table, int(compilations)

    table, compilations = run()
    assert (table[-1], compilations) == ("False", 6)  # two an agent, and two trials of options
    cut_short, changed = tmp_path.rglob("*.program")
    cut_short.write_bytes(cut_short.read_bytes()[:1000])
    changed.write_bytes(changed.read_bytes()[:-200] + bytes(100) + changed.read_bytes()[-100:])
    assert [run(), run()] == [(table, 6), (table, 0)]


def test_list(main):
    words = main("list")[1].split()
    assert {*PROBLEMS, *AGENTS} <= set(words)


def test_own_agents_and_machine_readable_output(main, tmp_path):
    (tmp_path / "my_agents.py").write_text(MINE)
    line = ["compare", "--set", "click_rates=0.0,1.0", "--set", "labels=a,b", *QUICK]
    line += ["--agent", "my_agents.py:Mine", "--agent", "my_agents:Mine:arm=1", "--agent", "ucb1"]
    rows = json.loads(main(*line, "--format", "json")[1])
    assert [(row["agent"], row["regret"]) for row in rows[:2]] == [("Mine", 50), ("Mine(arm=1)", 0)]
    rows = list(csv.DictReader(io.StringIO(main(*line, "--format", "csv")[1])))
    assert [row["paired"] for row in rows] == ["True", "True", "False"]
    assert "Not paired" in main(*line)[1]


def test_the_stand_in_is_named_in_the_title(main):
    assert "generated stand-in" in main("compare", "AdsCTR-v0", "--agent", "ucb1", *QUICK)[1]


def test_check(main, tmp_path, repository):
    (tmp_path / "mine.py").write_text(MINE)
    code, _, error = main("check", "mine.py:Mine")
    assert (code, "does not learn" in error) == (1, True)
    assert main("check", f"{repository}/examples/assignments/2-ad-clicks/solution.py:UCB1")[0] == 0


@pytest.mark.parametrize(
    ("text", "agent"),
    [
        ("epsilon-greedy:epsilon=0.05,step-size=none", EpsilonGreedy(0.05)),
        ("EpsilonGreedy", EpsilonGreedy()),
        ("batched:agent=(ucb1:c=2,ties=random),size=10", Batched(UCB1(2, ties="random"), 10)),
        ("batched:size=10,agent=ucb1:c=2", Batched(UCB1(2), 10)),
        ("bandit_agents:UCB1:c=2", UCB1(2)),
    ],
)
def test_agents_from_text(text, agent):
    assert load_agent(text) == agent


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("AdsCTR", "Did you mean 'AdsCTR-v0'"),
        ("--agent tompson", "Did you mean 'thompson'"),
        ("--agent epsilon-gredy:epsilon=0.1", "Did you mean 'epsilon-greedy'"),
        ("--agent softmax:temprature=1", "Did you mean 'temperature'"),
        ("--agent softmax:temperature=0", "above 0"),
        ("--agent softmax:2", "name=value"),
        ("--agent batched", "needs the setting agent="),
        ("--agent gone.py:Mine", "no file"),
        ("--agent gone.py", "which class"),
        ("--agent json:Mine", "Unknown class"),
        ("GaussianBandit-v0 --agent thompson", "Use GaussianThompson"),
        ("--set click_rate=0.1,0.2", "Did you mean 'click_rates'"),
        ("--set click_rates=0.1,nan", "one is nan"),
        ("--set click_rates=[]", "at least one arm"),
        ("--horizon 0", "horizon"),
        ("--runs 0", "runs"),
        ("AdsCTR-v0 --data gone.csv", "gone.csv"),
        ("--plot gone/regret.png", "Cannot write"),
        ("--plot regret.txt", ".png"),
        ("AdsCTR-v0 --plot a.png --bound", "fixed Bernoulli"),
    ],
)
def test_bad_input_gets_one_message_before_the_run(main, arguments, message, monkeypatch):
    monkeypatch.setattr(comparing.Tracker, "in_parallel", None)
    code, output, error = main("compare", *arguments.split())
    assert (code, output, len(error.splitlines())) == (1, "", 1)
    assert message in error


@pytest.mark.thorough
def test_the_cache_never_runs_an_older_version_of_a_users_agent(command, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import helper\n"
        "from bandit_agents import Random\n"
        "class Mine(Random):\n"
        "    def act(self, key, state, obs): return helper.arm()\n"
    )
    for arm, share in (("0", "0.0%"), ("2 + 2", "100.0%"), ("2 + 2", "100.0%")):
        (tmp_path / "helper.py").write_text(f"def arm():\n    return {arm}\n")
        done = command("compare", "--agent", "mine.py:Mine", "--runs", 2, cwd=tmp_path)
        assert (share in done.stdout.split(), done.stderr) == (True, "")


CLICKS = "a,b,c\n" + "1,0,0\n0,1,0\n0,0,0\n" * 20
QUIZ = """
version = 2
title = "Quiz"
seed = 5
kit = ["notes.txt"]
[[task]]
name = "first"
class = "Mine"
env = "AdsCTR-v0"
options = { data = "clicks.csv" }
runs = 20
reference = "ucb1"
points = 1
"""
INPUTS = {
    "clicks.csv": CLICKS,
    "totals.csv": "variant,impressions,clicks\nA,100,5\nB,100,9\n",
    "agent.py": "import its_helper\n" + MINE.replace('print("loading")', ""),
    "its_helper.py": "",
    "world.py": "from bandit_envs.problems.thumbnail import Thumbnail",
    "quiz.toml": QUIZ,
    "notes.txt": "Good luck.",
    "class/ann.py": MINE,
}


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "its_helper", raising=False)
    (tmp_path / "class").mkdir()
    for name, text in INPUTS.items():
        (tmp_path / name).write_text(text)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize(
    ("line", "output", "source"),
    [
        ("compare AdsCTR-v0 --data clicks.csv --save a.npz", "a.npz", "clicks.csv"),
        ("compare AdsCTR-v0 --set data=clicks.csv --plot a.png", "a.png", "clicks.csv"),
        ("compare --agent agent.py:Mine --report a.html", "a.html", "agent.py"),
        ("compare --agent agent.py:Mine --report a.html", "a.html", "its_helper.py"),
        ("compare --agent agent.py:Mine:arm=notes.txt --save a.npz", "a.npz", "notes.txt"),
        ("compare world.py:Thumbnail --plot a.png", "a.png", "world.py"),
        ("watch AdsCTR-v0 --data clicks.csv --save a.gif", "a.gif", "clicks.csv"),
        ("advise totals.csv --report a.html", "a.html", "totals.csv"),
        ("grade quiz.toml class/ann.py --gradescope a.json", "a.json", "class/ann.py"),
        ("grade quiz.toml class --gradescope a.json", "a.json", "quiz.toml"),
        ("grade quiz.toml class --out o --overwrite", "o/gradebook.csv", "clicks.csv"),
        ("grade quiz.toml class --out o", "o/students/ann/feedback.txt", "class/ann.py"),
        ("bundle quiz.toml --overwrite", "autograder.zip", "quiz.toml"),
        ("bundle quiz.toml --overwrite", "student-kit.zip", "notes.txt"),
    ],
)
def test_no_output_replaces_an_input(main, inputs, tmp_path, line, output, source, link):
    (tmp_path / output).parent.mkdir(parents=True, exist_ok=True)
    link(tmp_path / output, tmp_path / source)
    code, printed, error = main(*line.split())
    assert (code, printed, "which this command reads" in error) == (1, "", True)
    assert (tmp_path / source).read_text() == INPUTS[source]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare AdsCTR-v0 --data clicks.csv --save class/../clicks.csv", "this command reads"),
        ("compare AdsCTR-v0 --set data=~/clicks.csv --save clicks.csv", "this command reads"),
        ("compare --save clicks.csv", "holds something else"),
        ("compare --save a.png --plot class/../a.png", "another output"),
        ("watch --save a.html --save a.html", "another output"),
        ("grade quiz.toml class --out . --gradescope gradebook.csv", "another output"),
    ],
)
def test_a_slip_in_an_outputs_name_changes_no_file(
    main, inputs, tmp_path, monkeypatch, line, message
):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    before = set(tmp_path.iterdir())
    code, printed, error = main(*line.split())
    assert (code, printed, message in error) == (1, "", True)
    assert (set(tmp_path.iterdir()), (tmp_path / "clicks.csv").read_text()) == (before, CLICKS)


def test_grading_again_keeps_a_private_gradebook_and_the_teachers_own_files(main, inputs, tmp_path):
    (tmp_path / "o" / "unfinished").mkdir(parents=True)
    (own := tmp_path / "o" / "unfinished" / "to do.txt").write_text("Ask Ann.")
    (book := tmp_path / "book.csv").write_text("earlier")
    book.chmod(0o600)
    mode = book.stat().st_mode
    (tmp_path / "o" / "gradebook.csv").symlink_to(book)
    assert main("grade", "quiz.toml", "class", "--out", "o", "--overwrite")[0] == 0
    assert ("ann" in book.read_text("utf-8"), book.stat().st_mode) == (True, mode)
    assert list(own.parent.iterdir()) == [own]
    assert (tmp_path / "o" / "students" / "ann" / "feedback.txt").is_file()


def test_a_full_disk_keeps_the_earlier_plot(tmp_path, monkeypatch):
    def cut_short(figure, file, **options):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    save_plot(Figure(), path := tmp_path / "plot.JPG")
    earlier = path.read_bytes()
    monkeypatch.setattr(Figure, "savefig", cut_short)
    with pytest.raises(OSError, match="No space"):
        save_plot(Figure(), path)
    assert (earlier[:2], path.read_bytes()) == (b"\xff\xd8", earlier)
