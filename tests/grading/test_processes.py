"""A submission's process: its faults, its limits and its end; and the command's files."""

import csv
import errno
import json
import signal
import subprocess
import textwrap
import time
from pathlib import Path

import psutil
import pytest

from bandit_envs.grading import find_submissions


@pytest.fixture
def doing(good):
    """The source of a good agent that also runs some statements at each step."""

    def source(statements):
        body = textwrap.indent(textwrap.dedent(statements), " " * 8)
        head = "class Agent(Good):\n    def act(self, obs):"
        base = good.replace("Agent = Good", "")
        return f"{base}{head}\n{body}\n        return Good.act(self, obs)\n"

    return source


def is_gone(pid_file):
    try:
        process = psutil.Process(int(pid_file.read_text()))
        return not psutil.wait_procs([process], 5)[1] or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.thorough
def test_each_fault_costs_only_its_own_task(course, graded, doing, good, quiz):
    faults = {
        "crash": (doing("1 / 0"), "ZeroDivisionError: division by zero\n  crash.py, line"),
        "numpy": (doing("self.rng.beta(0, 1)"), "numpy.py, line 14: self.rng.beta(0, 1)"),
        "syntax": (doing("1 +"), "SyntaxError"),
        "exit": (doing("sys.exit(0)"), "must not call sys.exit"),
        "hard_exit": (doing("print('bye'); os._exit(7)"), "exit code 7. It last printed:\nbye"),
        "keyboard": (doing("input('name?')"), "remove input()"),
        "flood": (doing("while True: print('x' * 100_000)"), "printed more than"),
        "memory": (doing("self.a = []\nwhile True: self.a.append(np.ones(10**6))"), "memory limit"),
        "range": (doing("return 5"), "out of range"),
        "empty": ("", "No .py file or notebook defines Agent"),
        "always_four": (doing("return 4"), "does it explore?"),
    }
    second_task = quiz[quiz.index("[[task]]") :].replace("first", "second").replace("Agent", "Good")
    files = {f"{name}.py": source for name, (source, _) in faults.items()}
    grades = graded(*course(files | {"chatty.py": doing("print('A' * 1000)")}, quiz + second_task))
    assert grades["chatty"].points == 6
    for name, (_, message) in faults.items():
        first, second = grades[name].tasks
        assert (first.passed, message in first.feedback) == (False, True), (name, first.feedback)
        assert second.passed == (name != "empty")
    causes = {name: grades[name].tasks[0].cause for name in ("syntax", "crash", "flood", "empty")}
    assert list(causes.values()) == ["syntax error", "crash", "too much output", "no code"]


def test_text_costs_nothing_in_any_locale(course, graded, doing, monkeypatch):
    for name, value in {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONUTF8": "0"}.items():
        monkeypatch.setenv(name, value)
    source = doing("print('ε = 0.1 \\udc80'); assert open('notes.txt').read() == 'ε'")
    assert graded(*course({"a/a.py": source, "a/notes.txt": "ε"}))["a"].points == 3


def test_output_is_counted_once(course, graded, doing):
    assert graded(*course({"a.py": doing("print('.' * 25_000)")}))["a"].points == 3  # 100 MB


@pytest.mark.thorough
def test_the_time_limit_is_on_the_processor(course, graded, doing, quiz):
    waits = doing("if not os.path.exists('done'): open('done', 'w'); time.sleep(4)")
    spins = doing("while self.counts.sum() > 60: pass")
    grades = graded(*course({"waits.py": waits, "spins.py": spins}, quiz.replace("= 60", "= 3")))
    assert (grades["waits"].points, grades["spins"].tasks[0].cause) == (3, "timeout")
    assert "It had made 1,020 of its 4,000 choices (26%)" in grades["spins"].tasks[0].feedback


@pytest.mark.thorough
def test_code_that_only_waits_is_ended_by_the_clock(course, graded, doing, quiz, monkeypatch):
    monkeypatch.setattr("bandit_envs.grading.process._CLOCK_FACTOR", 0)
    monkeypatch.setattr("bandit_envs.grading.process._CLOCK_SECONDS", 1)
    (task,) = graded(*course({"a.py": doing("time.sleep(600)")}))["a"].tasks
    assert (task.cause, "by waiting" in task.feedback) == ("timeout", True)


def test_a_dead_pipe_on_windows_ends_only_that_task(course, graded, doing, good, monkeypatch):
    close = subprocess.Popen.__exit__

    def close_as_on_windows(process, *exception):
        close(process, *exception)
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(subprocess.Popen, "__exit__", close_as_on_windows)
    grades = graded(*course({"a.py": doing("os._exit(1)"), "b.py": good}))
    assert (grades["a"].points, grades["b"].points) == (0, 3)


@pytest.mark.thorough
def test_an_endless_loop_ends_with_all_that_it_started(course, tmp_path, graded, doing, quiz):
    source = doing(f"""
        sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
        child = subprocess.Popen(sleeper, start_new_session=True)
        open({str(tmp_path / "child")!r}, "w").write(str(child.pid))
        open({str(tmp_path / "worker")!r}, "w").write(str(os.getpid()))
        while True: pass
    """)
    grades = graded(*course({"loop.py": source}, quiz.replace("= 60", "= 8")))
    assert "time limit of 8 seconds" in grades["loop"].tasks[0].feedback
    assert is_gone(tmp_path / "child")
    assert is_gone(tmp_path / "worker")


@pytest.mark.thorough
def test_a_killed_grader_leaves_its_grades_and_no_process(course, command, tmp_path, doing, good):
    source = doing(f"""
        sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
        child = subprocess.Popen(sleeper, start_new_session=True)
        open({str(tmp_path / "child")!r}, "w").write(str(child.pid))
        open({str(tmp_path / "worker")!r}, "w").write(str(os.getpid()))
        print(os.getcwd(), file=open({str(tmp_path / "folder")!r}, "w"), end="")
        10 ** 10 ** 10  # which lets no other thread run
    """)
    paths = course({"a.py": good, "b.py": good, "c.py": source})
    with command("grade", *paths, "--jobs", 1, cwd=tmp_path, wait=False) as process:
        assert "Graded 2 of 3" in process.stderr.readline() + process.stderr.readline()
        while not (tmp_path / "folder").exists() or not (tmp_path / "folder").read_text():
            time.sleep(0.05)
        process.kill()
        process.stderr.read()  # until the keeper has ended too
    assert (is_gone(tmp_path / "worker"), is_gone(tmp_path / "child")) == (True, True)
    assert not Path((tmp_path / "folder").read_text()).exists()
    assert len((tmp_path / "grades/gradebook.csv").read_text().splitlines()) == 3


def test_the_process_holds_neither_the_rates_nor_the_seed(course, graded, doing):
    source = doing("""
        import gc
        seed = self.rng.bit_generator.seed_seq
        found = repr([sys.argv, dict(os.environ), list(sys.modules), seed])
        for value in gc.get_objects():
            if isinstance(value, (dict, list, tuple)):
                items = value.values() if isinstance(value, dict) else value
                found += repr([x for x in items if isinstance(x, (int, float, np.ndarray))])
        secrets = ["0.12345", "987654321", "quiz.toml", "bandit_envs.problems"]
        raise ValueError([secret for secret in secrets if secret in found] + ["searched"])
    """)
    assert "ValueError: ['searched']" in graded(*course({"a.py": source}))["a"].tasks[0].feedback


def test_grades_depend_only_on_the_seed(course, graded, good):
    paths = course({"a.py": good, "b/notes.py": "", "b/src/mine.PY": good})
    first, again, other = graded(*paths), graded(*paths, jobs=1), graded(*paths, seed=1)
    assert first["a"].tasks == again["a"].tasks != other["a"].tasks
    assert first["a"].tasks[0].regret == first["b"].tasks[0].regret


def test_the_form_can_be_required(course, graded, good, quiz):
    grades = graded(*course({"a.py": good}, quiz + 'form = "jax"'))
    assert "must be a JAX agent" in grades["a"].tasks[0].feedback


@pytest.mark.thorough
def test_checking_ones_own_file_leaves_no_folder(course, command, good, tmp_path):
    toml, folder = course({"a.py": good})
    done = command("grade", toml, "a.py", cwd=folder)
    assert (done.stdout.splitlines()[1], [*folder.iterdir()]) == (
        "a: 3 of 3 points",
        [folder / "a.py"],
    )


def test_students_with_one_file_name_stay_apart(course, good):
    _, folder = course({"ann/hw.py": good, "bo/hw.py": good})
    found = find_submissions(sorted(folder.glob("*/hw.py")))
    assert [each.student for each in found] == ["ann/hw.py", "bo/hw.py"]


@pytest.mark.thorough
def test_the_commands_files(course, command, tmp_path, good):
    files = {"=1+1.py": good, "[bold]Zoë.py": "", "late.ipynb": "{}", "notes.txt": ""}
    paths = course(files)
    done = command("grade", *paths, cwd=tmp_path)
    assert (done.returncode, "[bold]Zoë" in done.stdout, "notes.txt" in done.stderr) == (
        0,
        True,
        True,
    )
    book = (tmp_path / "grades" / "gradebook.csv").read_text("utf-8-sig")
    assert list(csv.reader(book.splitlines())) == [
        ["student", "id", "late", "first", "total", "out of"],
        ["'=1+1", "", "", "3", "3", "3"],
        ["[bold]Zoë", "", "", "0", "0", "3"],
        ["late", "", "", "0", "0", "3"],
    ]
    assert "late no code first" in " ".join(done.stdout.partition("Each zero")[2].split())
    assert "Mean regret" in (tmp_path / "grades/students/=1+1/feedback.txt").read_text("utf-8")

    assert "--overwrite" in command("grade", *paths, "--out", "grades", cwd=tmp_path).stderr
    command("grade", *paths, "--gradescope", "results.json", cwd=tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["score"], results["tests"][0]["max_score"]) == (3, 3)
    assert (tmp_path / "grades" / "gradebook.csv").read_text("utf-8-sig") == book

    command("grade", paths[0], paths[1] / "=1+1.py", "--out", "grades", "--overwrite", cwd=tmp_path)
    assert len((tmp_path / "grades" / "gradebook.csv").read_text("utf-8").splitlines()) == 2
    assert not (tmp_path / "grades" / "unfinished").exists()


@pytest.mark.parametrize("overwrites", [False, True])
@pytest.mark.thorough
def test_results_survive_ctrl_c(overwrites, course, command, tmp_path, doing):
    pid_file = tmp_path / "worker"
    endless = doing(f"open({str(pid_file)!r}, 'w').write(str(os.getpid()))\nwhile True: pass")
    waiting = doing(f"while not os.path.exists({str(pid_file)!r}): time.sleep(0.05)")
    paths = course({"a.py": waiting, "b.py": endless})
    book = tmp_path / "grades" / "gradebook.csv"
    if overwrites:
        book.parent.mkdir()
        book.write_text("earlier")
    options = "--jobs", 2, "--out", "grades", "--overwrite"
    with command("grade", *paths, *options, cwd=tmp_path, wait=False) as process:
        assert "Graded 1 of 2" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 130
    if overwrites:
        assert book.read_text() == "earlier"
        book = book.parent / "unfinished" / book.name
    assert book.read_text().splitlines()[1:] == ["a,,,3,3,3"]
    assert is_gone(pid_file)
