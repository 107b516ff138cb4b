"""From the grades back to the course system: the gradebook, regrading and the rosters."""

import csv
import errno
from pathlib import Path

import pytest

from bandit_envs.data import Question
from bandit_envs.grading import Grade, TaskGrade, read_assignment
from bandit_envs.grading.results_folder import ResultsFolder
from bandit_envs.grading.rosters import read_roster
from bandit_envs.grading.submissions import find_submissions

#: The grade and the feedback that are filled in stand between braces.
ROSTERS = {
    "Canvas": (
        "Student,ID,SIS User ID,SIS Login ID,Section,Essay (76),Quiz (77),Current Score\r\n"
        ",,,,,,Manual Posting,\r\n    Points Possible,,,,,5.00,20.00,(read only)\r\n"
        '"Müller, Ann",1001,007,ann,"A ""1""",4.50,{13.33},90\r\n'
        '"Two, Bo",1002,008,bo,A,,3.00,0\r\n'
    ),
    "Canvas, in German": (
        "LastName;FirstName;ID;Section;Hausaufgabe (77)\nPoints Possible;;;;10,00\n"
        "Müller;Ann;1001;A;{6,67}\nTwo;Bo;1002;A;"
    ),
    "Moodle": (
        'Identifier,"Full name",Grade,"Maximum Grade","Last modified (grade)","Feedback comments"\n'
        '"Participant 1001","Ann Müller",{66.67},100.00,-,{FEEDBACK}\n'
        '"Participant 1002","Two, Bo",,100.00,-,"Keep\nthis"\n'
    ),
    "Blackboard": (
        '"Last Name"\t"First Name"\t"Username"\t"Total [Total Pts: up to 9 Score] |1"\t'
        '"Quiz [Total Pts: 6 Score] |77"\t"Grading Notes"\t"Notes Format"\t"Feedback to Learner"\n'
        '"Müller"\t"Ann"\t"1001"\t""\t"{4.00}"\t""\t""\t"{FEEDBACK}"\n"Two"\t"Bo"\t"bo"\t""\t""\t""\t""\t""\n'
    ),
}
FEEDBACK = "Quiz<br>ann: 2 of 3 points<br><br>first: 2 of 3<br>  a &lt;b&gt;"
FEEDBACK += "<br>End of the automatic feedback"


@pytest.fixture
def assignment(course):
    return read_assignment(course({})[0])


@pytest.fixture
def save(assignment, tmp_path):
    """Saves grades of (student, id, points), and returns the folder's notes."""

    def run(*rows, roster=None, column=None, update=False):
        class_list = roster and read_roster(roster, assignment.title, column)
        folder = ResultsFolder(tmp_path / "out", assignment, class_list, update, False)
        for student, own_id, points in rows:
            task = TaskGrade(assignment.tasks[0].rules, points / 3, "a <b>")
            folder.add(Grade(student, (task,), own_id))
        return "\n".join(folder.finish() + folder.warnings())

    return run


def blank_and_filled(text):
    parts = text.replace("FEEDBACK", FEEDBACK).replace("}", "{").split("{")
    return "".join(parts[::2]), "".join(parts)


@pytest.mark.parametrize("system", ROSTERS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_roster_comes_back_with_only_the_grades_changed(system, encoding, save, tmp_path):
    blank, filled = blank_and_filled(ROSTERS[system])
    (tmp_path / "roster.csv").write_bytes(blank.encode(encoding))
    notes = save(("ann", "1001", 2), ("cy", "1003", 3), roster=tmp_path / "roster.csv")
    assert (tmp_path / "out/upload.csv").read_bytes() == filled.encode(encoding)
    assert "Handed in nothing, so left as they were: Two, Bo\n" in notes
    assert "so not in upload.csv: cy (1003)\n" in notes


def test_a_login_finds_its_row_and_an_excused_student_stays_excused(save, tmp_path):
    blank, filled = blank_and_filled(ROSTERS["Canvas"].replace(",3.00,", ",EX,"))
    (tmp_path / "roster.csv").write_bytes(blank.encode())
    notes = save(("Ann", "", 2), ("bo", "1002", 1), roster=tmp_path / "roster.csv")
    assert (tmp_path / "out/upload.csv").read_bytes() == filled.encode()
    assert "Excused, so left as they were: Two, Bo" in notes


@pytest.mark.parametrize("system", ["Canvas", "Moodle", "Blackboard"])
@pytest.mark.parametrize("name", ["Müller, Ann", "ann_mu\u0308ller"])
def test_a_full_name_finds_its_row(system, name, save, tmp_path):
    (tmp_path / "roster.csv").write_text(blank_and_filled(ROSTERS[system])[1], "utf-8")
    notes = save((name, "", 2), roster=tmp_path / "roster.csv")
    assert ("Filled in 1 of 2" in notes, "replaced" in notes) == (True, False)


def test_the_column_is_asked_for_if_no_title_matches(tmp_path):
    (path := tmp_path / "roster.csv").write_text(blank_and_filled(ROSTERS["Canvas"])[0], "utf-8")
    with pytest.raises(Question) as asked:
        read_roster(path, "Homework", None)
    assert [read_roster(path, "Homework", **each).column for each in asked.value.choices] == [5, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,mark\nAnn,\n", "not a gradebook from Canvas"),
        ("Student,ID,Section,Current Score\nAnn,1,A,\n", "no column for an assignment"),
        ("Student,ID,Section,Quiz (7)\nPoints Possible,,,0.00\nAnn,1,A,\n", "no maximum"),
        ("Identifier,Grade,Scale\nParticipant 7,,Good\n", "no maximum"),
        ("Username,Essay [Total Pts: 9] |1,Quiz [Total Pts: 9 Letter] |2\nann,8,\n", "as a score"),
        ("Username,Essay [Total Pts: 9 Score] |1\nann,8\n", "which column"),
        ("PK\x03\x04", "not a CSV file"),
    ],
)
def test_a_roster_that_cannot_be_filled(text, message, tmp_path):
    (tmp_path / "roster.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_roster(tmp_path / "roster.csv", "Quiz", None)


def test_regrading_keeps_the_others_and_what_was_typed_in(save, tmp_path):
    save(("=ann", "1001", 3), ("bo", "1002", 0), ("dee", "", 1))
    book = tmp_path / "out/gradebook.csv"
    header, ann, *others = book.read_text("utf-8-sig").replace(",", ";").splitlines()
    typed = [f"{header};note", ann.replace(";3;3;3", ";3;2,5;3;für Ann"), *others]
    book.write_text("\n".join(typed), "cp1252")  # as a German Excel saves it
    (roster := tmp_path / "roster.csv").write_text(blank_and_filled(ROSTERS["Moodle"])[0], "utf-8")
    save(("bo_married", "1002", 1.5), ("cy", "", 3), update=True, roster=roster)
    assert book.read_text("cp1252").splitlines() == [
        *typed[:2],
        "bo_married;1002;;1,5;1,5;3",
        "cy;;;3;3;3;",
        typed[3],
    ]
    upload = list(csv.DictReader((tmp_path / "out/upload.csv").open(encoding="utf-8")))
    assert [row["Grade"] for row in upload] == ["83.33", "50.00"]
    assert "=ann: 3 of 3" in upload[0]["Feedback comments"]
    assert "out of date" in save(("dee", "", 2), update=True)


def test_an_update_finds_the_students_row_and_its_scale(save, tmp_path):
    save(("ann", "01001", 2), ("bo", "1002", 0))
    book = tmp_path / "out/gradebook.csv"
    book.write_text(book.read_text("utf-8").replace("01001,,2,2,3", "1001,,1,2,4"), "utf-8")
    text = blank_and_filled(ROSTERS["Canvas"])[0].replace(",1001,", ",01001,")
    (roster := tmp_path / "roster.csv").write_text(text, "utf-8")
    notes = save(("BO", "", 3), ("cy", "", 3), update=True, roster=roster)
    upload = list(csv.DictReader((tmp_path / "out/upload.csv").open(encoding="utf-8")))
    assert [row["Quiz (77)"] for row in upload[2:]] == ["10.00", "20.00"]
    assert "bo,1002,,3,3,3" in book.read_text("utf-8").splitlines()
    assert "bo: 3 of 3" in (tmp_path / "out/students/bo_1002/feedback.txt").read_text("utf-8")
    assert "Added as new students: cy\n" in notes
    assert "not the sum of their tasks: Müller, Ann\n" in notes
    assert "Had another grade, which is replaced: Two, Bo\n" in notes


def test_someone_elses_comment_stays_and_ours_is_replaced(save, tmp_path):
    (roster := tmp_path / "roster.csv").write_text(blank_and_filled(ROSTERS["Moodle"])[0], "utf-8")
    save(("bo", "1002", 1), roster=roster)
    uploaded = (tmp_path / "out/upload.csv").read_text("utf-8")
    roster.write_text(uploaded.replace("automatic feedback", "automatic feedback<br>Hi"), "utf-8")
    save(("bo", "1002", 2), roster=roster, update=True)
    upload = list(csv.DictReader((tmp_path / "out/upload.csv").open(encoding="utf-8")))
    assert upload[1]["Feedback comments"] == "Keep\nthis<br>Hi<br>" + FEEDBACK.replace("ann", "bo")


def test_a_moodle_group_s_grade_goes_to_its_members(save, tmp_path):
    (roster := tmp_path / "roster.csv").write_text(
        "Identifier,Full name,Group,Grade,Maximum Grade\nParticipant 12,Cy,Team B,,9\n"
        "Participant 13,Ann,Team_A,,9\nParticipant 14,Bo,Team_A,,9\n"
    )
    save(("Team A", "12", 3), ("Team B", "13", 1), roster=roster)
    upload = csv.DictReader((tmp_path / "out/upload.csv").open(encoding="utf-8"))
    assert [row["Grade"] for row in upload] == ["3.00", "9.00", "9.00"]


def test_feedback_is_found_after_a_spreadsheet_drops_an_id_s_zeros(save, tmp_path):
    save(("ann", "001001", 2))
    book = tmp_path / "out/gradebook.csv"
    book.write_text(book.read_text("utf-8").replace("001001", "1001"), "utf-8")
    text = blank_and_filled(ROSTERS["Blackboard"])[0].replace('"1001"', '"001001"')
    (roster := tmp_path / "roster.csv").write_text(text, "utf-8")
    save(("bo", "bo", 1), roster=roster, update=True)
    assert FEEDBACK in (tmp_path / "out/upload.csv").read_text("utf-8")


def test_one_file_of_a_download_stands_for_all_of_its_student(course):
    names = "bo_102_5002_20231234_hw.py", "bo_102_5003_utils.py", "ann_101_5001_a.py"
    folder = course(dict.fromkeys(names, ""))[1]
    for given in (names[:1], names[:2]):
        (bo,) = find_submissions([folder / name for name in given])
        assert (bo.student, bo.id, len(bo.files)) == ("bo", "102", 2)


def test_two_submissions_for_one_row_are_refused(save, assignment, tmp_path):
    save(("bo", "1002", 0))
    (path := tmp_path / "roster.csv").write_text(blank_and_filled(ROSTERS["Canvas"])[0], "utf-8")
    folder = ResultsFolder(
        tmp_path / "out", assignment, read_roster(path, "Quiz", None), True, False
    )
    with pytest.raises(ValueError, match="two submissions of bo"):
        folder.require_one_each([Grade("bo", (), "1002"), Grade("BO", ())])


@pytest.mark.thorough
def test_a_student_s_own_folder_can_be_regraded(save, course, command, good, tmp_path):
    save(("ann", "", 0))
    toml, folder = course({"ann/agents.py": good})
    assert "ann, from 0 to 3" in (
        command("grade", toml, folder / "ann", "--out", tmp_path / "out", "--update").stderr
    )


def test_an_update_does_not_pass_over_an_unfinished_overwrite(save, assignment, tmp_path):
    save(("ann", "", 3))
    ResultsFolder(tmp_path / "out", assignment, None, False, False).add(
        Grade("ann", (TaskGrade(assignment.tasks[0].rules, 0, ""),))
    )
    with pytest.raises(ValueError, match=r"stopped early.*unfinished"):
        save(("bo", "", 3), update=True)


def test_another_assignments_gradebook_is_not_updated(save, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/gradebook.csv").write_text("student,id,late,other,total,out of\n")
    with pytest.raises(ValueError, match="has no column 'first'"):
        save(("ann", "", 3), update=True)


def test_a_gradebook_that_is_open_on_windows_loses_no_grade(save, tmp_path, monkeypatch):
    save(("ann", "", 3))
    replace = Path.replace

    def replace_as_on_windows(draft, target):
        if target.name == "gradebook.csv" and target.parent.name == "out":
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace_as_on_windows)
    assert "gradebook-new.csv" in save(("bo", "", 2), update=True)
    rows = (tmp_path / "out/gradebook-new.csv").read_text("utf-8").splitlines()
    assert rows[1:] == ["ann,,,3,3,3", "bo,,,2,2,3"]
    with pytest.raises(ValueError, match="Keep the one with the right grades"):
        save(("cy", "", 1), update=True)
    assert "gradebook-new.csv" in save(("cy", "", 1))


@pytest.mark.thorough
def test_from_a_download_to_the_upload_and_a_late_one(course, command, good, tmp_path):
    toml, folder = course({"ann_1001_5001_a.py": good, "late/bo_LATE_1002_5002_a.py": good})
    (folder / "late").rename(tmp_path / "late")
    (tmp_path / "roster.csv").write_text(blank_and_filled(ROSTERS["Canvas"])[0], "utf-8")
    options = "--out", "grades", "--roster", "roster.csv"
    assert "Handed in nothing" in command("grade", toml, folder, *options, cwd=tmp_path).stdout
    assert "--update" in command("grade", toml, "late", *options, cwd=tmp_path).stderr
    assert command("grade", toml, "late", *options, "--update", cwd=tmp_path).returncode == 0
    rows = list(csv.DictReader((tmp_path / "grades/upload.csv").open(encoding="utf-8")))
    assert [row["Quiz (77)"] for row in rows[2:]] == ["20.00", "20.00"]
