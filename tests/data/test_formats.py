"""Sheets, Parquet, JSON and archives; the options that overrule a guess; and the limits."""

import gzip
import json
import sys
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

from bandit_envs.data import read_click_table, read_log, read_totals
from bandit_envs.data.tables import limits
from bandit_envs.experiments import advise, evaluate
from bandit_envs.problems import make_problem

FRAME = pd.DataFrame({"variant": ["Café", "007"], "impressions": [1200, 800], "clicks": [50, 24]})
RECORDS = FRAME.to_dict("records")
NESTED = [
    {"ad": {"name": r["variant"]}, "tags": [1], "metrics": r | {"variant": None}} for r in RECORDS
]
WRITERS = {
    "a.csv": lambda path: FRAME.to_csv(path, index=False),
    "a.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "a.parquet": FRAME.to_parquet,
    "indexed.parquet": FRAME.set_index("variant").to_parquet,
    "records.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "columns.json": FRAME.to_json,
    "table.json": lambda path: FRAME.to_json(path, orient="table", index=False),
    "split.json": lambda path: FRAME.to_json(path, orient="split"),
    "index.json": lambda path: FRAME.set_index("variant").to_json(path, orient="index"),
    "lists.json": lambda path: path.write_text(json.dumps(FRAME.to_dict("list"))),
    "nested.json": lambda path: path.write_text(json.dumps({"data": NESTED, "paging": {}})),
    "a.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "lines.json": lambda path: FRAME.to_json(path, orient="records", lines=True),
}


def check(totals):
    assert (totals.labels, totals.clicks.tolist()) == (("Café", "007"), [50, 24])


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_bare_and_packed(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    data = path.read_bytes()
    (tmp_path / f"{name}.GZ").write_bytes(gzip.compress(data))
    files = {f"out/{name}": data, f"__MACOSX/out/._{name}": b"\0", "README.md": b"Hi"}
    for source in (path, tmp_path / f"{name}.GZ", zipped(tmp_path / "export.zip", files)):
        check(read_totals(source))


def test_a_zip_of_several_tables(tmp_path):
    files = {"Chart data.csv": "day,views\n1,2\n", "Table data.csv": FRAME.to_csv(index=False)}
    path = zipped(tmp_path / "export.zip", files)
    with pytest.raises(ValueError, match=r"'Chart data.csv', 'Table data.csv'. Pass sheet="):
        read_totals(path)
    check(read_totals(path, sheet="table data.csv"))


def test_parquet_without_its_extra(tmp_path, monkeypatch):
    FRAME.to_parquet(tmp_path / "a.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ValueError, match=r"bandit-envs\[parquet\]"):
        read_totals(tmp_path / "a.parquet")


def test_a_json_of_columns_may_have_more_rows_than_a_table_has_columns(tmp_path):
    clicks = np.arange(limits.MAX_COLUMNS + 1) % 3 // 2
    pd.DataFrame({"arm": "A", "click": clicks}).to_json(tmp_path / "a.json")
    np.testing.assert_array_equal(read_log(tmp_path / "a.json").rows.rewards, clicks)


def test_long_ids_in_json_stay_apart(file):
    records = [{"ad": 2**60, "click": 1}, {"ad": 2**60 + 1, "click": 0, "note": "x"}]
    assert len(read_log(file(json.dumps(records), name="a.json")).labels) == 2


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, state in [
        ("Old", "veryHidden"),
        ("Draft", "hidden"),
        ("May", "visible"),
        ("2027", "visible"),
    ]:
        sheet = book.create_sheet(name)
        sheet.sheet_state = state
        sheet.append(["variant", "impressions", "clicks"])
        sheet.append([f"In {name}", 100, 5])
    book.active = 2
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize(
    ("sheet", "read"), [(None, "May"), ("draft", "Draft"), (2027, "2027"), (0, "Old")]
)
def test_hidden_sheets_are_passed_over_unless_named(workbook, sheet, read):
    assert read_totals(workbook, sheet=sheet).labels == (f"In {read}",)


def test_an_unknown_sheet(workbook):
    with pytest.raises(ValueError, match=r"sheet= names 'June'.*'May'"):
        read_totals(workbook, sheet="June")


def test_lines_pasted_into_the_first_column_of_a_sheet(tmp_path):
    lines = pd.Series(FRAME.to_csv(index=False).splitlines())
    lines.to_excel(tmp_path / "a.xlsx", index=False, header=False)
    check(read_totals(tmp_path / "a.xlsx"))


@pytest.mark.filterwarnings("ignore:Too few rows")
def test_encoding_and_sep_overrule_the_guesses_at_every_door(file, command):
    path = file("arm:click\nÉté:1\nØl:0\n", "cp850")
    options = {"encoding": "cp850", "sep": ":", "header": True}
    assert advise(path, **options).labels == ("Été", "Øl")
    assert evaluate(path, {"mine": "Été"}, **options).attrs["logged"] == 0.5
    for env in ("LogReplay-v0", "ThumbnailBandit-v0"):
        assert make_problem(env, data=path, **options).labels == ("Été", "Øl")
    labelled = make_problem("ClassificationBandit-v0", data=path, label="arm", **options)
    assert labelled.labels == ("Été", "Øl")
    done = command("advise", path, "--encoding", "cp850", "--sep", ":", "--header", "0")
    assert "Øl" in done.stdout, done.stderr
    ads = file("Été:1:0\nØl:0:0\n", "cp850")
    options |= {"header": None, "transpose": True}
    assert make_problem("AdsCTR-v0", data=ads, **options).labels == ("Été", "Øl")


@pytest.mark.thorough
def test_the_command_says_how_to_answer_about_running_totals(file, command):
    path = file("ad,day,impressions,clicks\nA,1,100,5\nA,2,200,9\nA,3,300,15\n")
    assert command("advise", path).stderr.endswith(" --no-cumulative\n")
    assert ",300," in command("advise", path, "--cumulative", "--format", "csv").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "utf-8"}, "not text in utf-8. Pass the right encoding="),
        ({"encoding": "nonsense"}, "encoding= must be a name"),
        ({"encoding": "hex"}, "encoding= must be a name"),
        ({"sep": "::"}, "sep= must be one character"),
        ({"sheet": "May"}, "sheet= has no meaning"),
    ],
)
def test_options_that_do_not_fit(file, options, message):
    with pytest.raises(ValueError, match=message):
        read_totals(file(FRAME.to_csv(), "cp1252"), **options)


def test_file_options_need_a_file():
    with pytest.raises(ValueError, match="sep= says how to read a file"):
        read_totals(FRAME, sep=";")
    with pytest.raises(ValueError, match="needs data="):
        make_problem("AdsCTR-v0", header=None)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv.gz", gzip.compress(b"arm,click\nA,1\n")[:-9], "cannot be unpacked"),
        ("a.csv.gz", b"arm,click\n", "cannot be unpacked"),
        ("a.zip", b"arm,click\n", "cannot be unpacked"),
        ("a.parquet", b"arm,click\n", "cannot be read as Parquet"),
        ("a.json", b'[{"arm": "A",]', "cannot be read as JSON"),
        ("a.json", b"[" * 100_000, "cannot be read as JSON"),
        ("a.json", b"[1, 2]", "no list of records"),
        ("a.json", b'{"a": [{"x": 1}], "b": [{"x": 2}]}', "several tables, 'a', 'b'"),
    ],
    ids=["cut gzip", "no gzip", "no zip", "no parquet", "bad JSON", "deep JSON", "list", "two"],
)
def test_damaged_files(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(ValueError, match=message):
        read_log(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "kind"), [("a.csv", "text"), ("a.xlsx", "Excel"), ("a.json", "JSON")]
)
def test_a_file_past_the_limit_is_refused(tmp_path, name, kind):
    with (tmp_path / name).open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES[kind] + 1)
    with pytest.raises(ValueError, match="above the limit"):
        read_log(tmp_path / name)


def test_an_archive_is_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setitem(limits.MAX_BYTES, "text", 10_000)
    data = b"A,1\n" * 3000
    (tmp_path / "a.gz").write_bytes(gzip.compress(data))
    for path in (tmp_path / "a.gz", zipped(tmp_path / "a.zip", {"a.csv": data})):
        with pytest.raises(ValueError, match="above the limit"):
            read_log(path)


LONG = "x" * (limits.MAX_CELL_LENGTH + 1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "0," * limits.MAX_COLUMNS + "1\n", "100,001 columns, above the limit"),
        (lambda: "a," * 9000 + "a\n" + "1\n" * 9000, "rows lack most of its columns"),
        (lambda: "0," * limits.MAX_LINE_BYTES, "a line above the limit"),
        (lambda: f"arm,click\n{LONG},1\n", "a cell above the limit"),
        (lambda: "arm,click\n" + "A,1\n" * 2000 + f"{LONG},1\n", "2002, column 1.*above the limit"),
    ],
)
def test_widths_and_lengths_past_their_limits(file, make, message):
    with pytest.raises(ValueError, match=message):
        read_log(file(make()))


def test_an_array_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="above the limit"):
        read_click_table(np.broadcast_to(np.uint8(0), (10**9, 2)))


def test_nested_figures_of_one_name_need_a_decision(file):
    record = {
        "ad": "A",
        "campaign": {"impressions": 9000},
        "own": {"impressions": 400, "clicks": 9},
    }
    path = file(json.dumps([record]), name="a.json")
    with pytest.raises(ValueError, match=r"'campaign.impressions', 'own.impressions' could be"):
        read_totals(path)
    assert read_totals(path, impressions="own.impressions").impressions.tolist() == [400]


def test_decimals_and_bytes_in_a_frame():
    log = read_log(pd.DataFrame({"arm": [b"A"], "revenue": [Decimal("8.317")]}))
    assert (log.labels, log.rows.rewards.tolist()) == (("A",), [8.317])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["ad", "impressions", "CTR (%)"], ["A", 1000, 0.08]], "0.08 in .* may be a percentage"),
        ([["ad", "impressions", "clicks"], ["A", 90, 5], ["B", 80, "#REF!"]], "row 3.*'#REF!'"),
        ([["Account", "Acme"], ["Month", "May"]], "the sheets are 'Sheet', 'Results'"),
    ],
)
def test_sheets_that_must_not_be_read_as_they_stand(tmp_path, rows, message):
    book = openpyxl.Workbook()
    book.create_sheet("Results")
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match=message):
        read_totals(tmp_path / "a.xlsx")
