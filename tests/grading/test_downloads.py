"""A class's work, as course systems hand it to an instructor."""

import csv
import io
import json
import shutil
import tarfile
import zipfile

import pytest

from bandit_envs.grading import candidates, find_submissions, grade, reports, uploads

BAD = "class Agent:\n    def act(self, obs): return 0\n    def update(self, *step): pass\n"


def notebook(*sources):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [cell | {"source": source.splitlines(keepends=True)} for source in sources]
    cells.append({"cell_type": "markdown", "source": "class Agent: is above"})
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, link=None):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        if link:
            entry = tarfile.TarInfo("link")
            entry.type, entry.linkname = tarfile.SYMTYPE, link
            archive.addfile(entry)
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


@pytest.fixture
def needs_prior(good):
    return good.replace("np.ones(", "PRIOR * np.ones(")


def files_graded(grades):
    """For each student with full marks, the file that their feedback names."""
    return {
        name: each.tasks[0].feedback.split(",")[0].removeprefix("Graded ")
        if each.points == 3
        else each.tasks[0].feedback
        for name, each in grades.items()
    }


def test_canvas(course, command, good, needs_prior, tmp_path):
    files = {
        "plain_1001_5001_agents.py": good,
        "plain_1011_5021_task-1.py": good,
        "plain_1011_5022_task-2.py": "",
        "late_LATE_1002_5002_agents-1.py": good,
        "notebook_1003_5003_hw1.ipynb": notebook("%matplotlib inline\n!echo hi", good, "plot(x)"),
        "exported_1004_5004_hw1.py": "get_ipython().run_line_magic('matplotlib', 'inline')" + good,
        "zipped_1005_5005_hw1.zip": zipped(
            {"hw1/agents.py": good, "__MACOSX/hw1/._agents.py": "\0"}
        ),
        "tarred_1006_5006_hw1.tar-2.gz": tarred({"hw1/agents.py": good}),
        "twofiles_1007_5007_agents.py": "from settings import PRIOR" + needs_prior,
        "twofiles_1007_5008_settings-3.py": "PRIOR = int(open('day-1.txt').read())",
        "twofiles_1007_5009_day-1.txt": "1",
        "report_1008_5009_agents.py": good,
        "report_1008_5010_answers.pdf": "%PDF-1.4\n",
        "greek_1009_5011_agents.py": 'print("ε = 0.1")' + good,
        "demo_1010_5012_agents.py": good + "import matplotlib.pyplot as plt\nplt.show()\nplot(x)",
        "onlyapdf_1012_5013_answers.pdf": "%PDF-1.4\n",
        "typed_LATE_1013_text.html": "<p>Sorry</p>",
    }
    toml, folder = course(files)
    download = shutil.make_archive(tmp_path / "submissions", "zip", folder)
    assert command("grade", toml, download, cwd=tmp_path).returncode == 0
    rows = list(csv.DictReader((tmp_path / "grades/gradebook.csv").open(encoding="utf-8-sig")))
    marks = dict.fromkeys(range(1001, 1012), "3") | {1012: "0", 1013: "0"}
    assert (len(rows), {int(row["id"]): row["total"] for row in rows}) == (13, marks)
    assert [row["student"] for row in rows if row["late"]] == ["late", "typed"]
    assert len(list(tmp_path.glob("grades/students/*/feedback.txt"))) == 13
    assert "answers.pdf" in (tmp_path / "grades/students/onlyapdf_1012/feedback.txt").read_text()

    def described(submissions):
        return sorted(
            (each.id, sorted(str(file.name) for file in each.files)) for each in submissions
        )

    wrapped = shutil.make_archive(tmp_path / "wrapped", "zip", tmp_path, "class")
    for name in ("holds the zip", "holds the folder"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "roster.csv").touch()
    shutil.copy(download, tmp_path / "holds the zip")
    shutil.copytree(folder, tmp_path / "holds the folder" / "submissions")
    holders = [[path] for path in tmp_path.glob("holds the *")]
    for paths in ([folder], [wrapped], sorted(folder.iterdir()), *holders):
        assert described(find_submissions(paths)) == described(find_submissions([download]))


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (
            ["anon_Ab3xZ_5001_a.py", "LATE_anon_12345_5002_a.py"],
            ["anon_Ab3xZ Ab3xZ", "anon_12345 12345"],
        ),
        (
            ["team_12_1001_5001_a.py", "team_2026_1002_5002_a.py"],
            ["team_12 1001", "team_2026 1002"],
        ),
        (
            ["lab_10_1001_5001_a.py", "lab_10_1001_text.html", "lab_11_LATE_1002_5002_a.py"],
            ["lab_10 1001", "lab_11 1002"],
        ),
        (["doe_1001_5001_20261234_a.py", "roe_1002_5002_a.py"], ["doe 1001", "roe 1002"]),
        (["doe_98765_5001_2026_a.py", "roe_100002_5002_a.py"], ["doe 98765", "roe 100002"]),
        (["doe_101_5001_20261234_a.py", "doe_101_5002_b.py"], ["doe 101"]),
    ],
)
def test_names_from_canvas(course, names, students):
    found = find_submissions([course(dict.fromkeys(names, ""))[1]])
    assert sorted(f"{each.student} {each.id}" for each in found) == sorted(students)


@pytest.mark.parametrize("inside", ["", "agents.py"])
def test_one_students_folder_from_moodle(course, inside):
    folder = course({"Jane Doe_2001_assignsubmission_file/agents.py": ""})[1]
    (found,) = find_submissions([folder / "Jane Doe_2001_assignsubmission_file" / inside])
    assert (found.student, found.id, str(found.files[0].name)) == ("Jane Doe", "2001", "agents.py")


@pytest.mark.parametrize(
    ("code_page", "names"),
    [
        ("cp437", "grün grön"),
        ("cp866", "Анна Инна"),
        ("cp932", "表一 表二"),
        ("ascii", "grün grön"),
    ],
)
def test_two_people_in_a_zip_from_windows_stay_two(code_page, names, tmp_path):
    class Entry(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(code_page, "replace"), 0  # no flag for UTF-8

    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        for name in names.split():
            archive.writestr(Entry(f"{name}.py"), "")
    found = find_submissions([tmp_path / "class.zip"])
    assert len({reports.paths_of(each, tmp_path) for each in found}) == len(found) == 2
    assert code_page != "cp437" or [each.student for each in found] == names.split()


@pytest.mark.thorough
def test_moodle(course, graded, good, needs_prior):
    students = {
        "Relative Import_2001": {
            "src/agents.py": "from .settings import PRIOR\nfrom ..top import ONE" + needs_prior,
            "src/settings.py": "PRIOR = 1",
            "top.py": "ONE = 1",
        },
        "Reads A File_2002": {
            "src/agents.py": "PRIOR = float(open('data/prior.txt').read())" + needs_prior,
            "data/prior.txt": "1",
        },
        "Kept The Starter_2003": {"submission.py": good, "starter.py": BAD, "agents_old.py": BAD},
        "Sent A Venv_2004": {"work.py": good, "env/pyvenv.cfg": "", "env/bin/a.py": BAD},
        "Own Statistics_2005": {
            "agents.py": "from statistics import PRIOR\nimport random\nrandom.random()"
            + needs_prior,
            "statistics.py": "PRIOR = 1",
            "random.py": "class RandomAgent: pass",
        },
        "Two Versions_2006": {"a.py": BAD, "b.py": good},
        "Zoë O'Neil-Wu_2007": {"Copy of hw.py": good, "first_try.py": BAD, "plots.zip": "PK"},
        "A Package_2009": {
            "hw/agents.py": "from . import PRIOR" + needs_prior,
            "hw/__init__.py": "PRIOR = 1",
            "pyvenv.cfg": "",
        },
    }
    files = {
        f"{student}_assignsubmission_file/{name}": content
        for student, work in students.items()
        for name, content in work.items()
    }
    files["Sent A Venv_2004_assignsubmission_onlinetext/onlinetext.html"] = "Hello"
    files["No Folder_2008_assignsubmission_file_agents.py"] = good
    grades = graded(*course(files))
    assert files_graded(grades) == {
        "Relative Import": "src/agents.py",
        "Reads A File": "src/agents.py",
        "Kept The Starter": "submission.py",
        "Sent A Venv": "work.py",
        "Own Statistics": "agents.py",
        "Two Versions": "b.py",
        "Zoë O'Neil-Wu": "Copy of hw.py",
        "A Package": "hw/agents.py",
        "No Folder": "agents.py",
    }
    assert sorted(each.id for each in grades.values()) == [str(n) for n in range(2001, 2010)]


def test_blackboard(course, good, needs_prior):
    first, second = "attempt_2026-03-02-10-15-00", "attempt_2026-03-03-09-00-00"
    files = {
        f"HW_1_j_doe_{first}.txt": "Name: Jane Doe (j_doe)\r\nAssignment: HW_1\r\n",
        f"HW_1_j_doe_{first}_my_agents.py": BAD,
        f"HW_1_j_doe_{second}_my_agents.py": "from my_settings import PRIOR" + needs_prior,
        f"HW_1_j_doe_{second}_my_settings.py": "PRIOR = 1",
        f"HW_1_b_o_{first}_agents.py": good,
        f"HW_1_b_o_{second}_report.pdf": "",
        f"HW_1_cy_{first}.txt": "Name: Cy Young (cy)\n",
    }
    found = [(each.student, each.id, each.points) for each in grade(*course(files))]
    assert sorted(found) == [("Cy Young", "cy", 0), ("Jane Doe", "j_doe", 3), ("b_o", "b_o", 3)]


def test_a_task_can_name_its_file(course, graded, good, quiz):
    files = {"a/extra.py": good, "a/hw/Agents.py": BAD, "b/other.py": good}
    grades = graded(*course(files, quiz + 'file = "agents.py"'))
    assert grades["a"].tasks[0].feedback.startswith("Graded hw/Agents.py, line 1.")
    assert (grades["a"].points, grades["b"].points) == (0, 3)


def test_a_lone_file_gets_the_helpers_and_data_beside_it(course, graded, needs_prior):
    files = {"a.py": "from helper import PRIOR" + needs_prior, "prior.txt": "1"}
    files["helper.py"] = "PRIOR = int(open('prior.txt').read())\nopen('prior.txt', 'w')"
    toml, folder = course(files)
    assert graded(toml, folder / "a.py")["a"].points == 3
    assert (folder / "prior.txt").read_text() == "1"


def test_an_archive_stays_in_its_folder_and_within_the_limit(
    course, graded, good, tmp_path, monkeypatch
):
    monkeypatch.setattr(uploads, "MOST_BYTES", 100_000)
    outside = tmp_path / "outside.txt"
    escapes = {"../" * 30 + str(outside): "x", str(outside): "x", "..\\..\\a.txt": "x"}
    files = {
        "slip.zip": zipped(escapes | {"a.py": good}),
        "link.tar.gz": tarred(
            escapes | {"link/outside.txt": "x", "a.py": good}, link=str(tmp_path)
        ),
        "nested.zip": zipped({"hw.zip": zipped({"a.py": good})}),
        "venv.zip": zipped({"a.py": good, "env/lib/site-packages/big.py": "0" * 10**6}),
        "bomb.zip": zipped({"a.py": good, "big.txt": "0" * 10**6}),
        "deep_bomb.zip": zipped({"a.py": good, "b.tar.gz": tarred({"big.txt": "0" * 10**6})}),
        "damaged.zip": b"PK\x03\x04 and nothing",
    }
    feedback = files_graded(graded(*course(files)))
    assert not outside.exists()
    assert [feedback[name] for name in ("slip", "link", "nested", "venv")] == ["a.py"] * 4
    assert "more than the limit" in feedback["bomb"]
    assert "more than the limit" in feedback["deep_bomb"]
    assert "damaged.zip cannot be unpacked" in feedback["damaged"]


def test_one_students_zip_may_be_given_alone(course, graded, needs_prior):
    work = {"hw/agents.py": "from util import PRIOR" + needs_prior, "hw/util.py": "PRIOR = 1"}
    toml, folder = course({"ann.zip": zipped(work)})
    assert files_graded(graded(toml, folder / "ann.zip")) == {"ann": "hw/agents.py"}


def test_nothing_that_one_student_hands_in_stops_the_others(course, graded, good, monkeypatch):
    def read_cells(path):
        return [1 / 0] if path.name == "odd.py" else [path.read_text("utf-8")]

    monkeypatch.setattr(candidates, "read_cells", read_cells)
    files = {"a/odd.py": "", "b.py": f"{good}NAME = '{'名' * 90}.txt'"}
    feedback = files_graded(graded(*course(files)))
    assert ("look at it by hand" in feedback["a"], feedback["b"]) == (True, "b.py")
