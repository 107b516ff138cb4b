"""What every reader shares: encodings, separators, titles, workbooks and numbers."""

import csv
import io
import math
from operator import attrgetter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_envs.data import read_click_table, read_labelled, read_log, read_totals
from bandit_envs.data.tables import cells

SHAPES = {
    "click table": (
        read_click_table,
        [["Café", "Ad 2", "Ad 3"], [1, 0, 0], [0, 1, 1], [0, 0, 1], [1, 0, 1]],
        {
            "labels": ["Café", "Ad 2", "Ad 3"],
            "clicks": [[1, 0, 0], [0, 1, 1], [0, 0, 1], [1, 0, 1]],
        },
    ),
    "totals": (
        read_totals,
        [["variant", "impressions", "clicks"], ["Café", 1200, 50], ["Yes, really", 800, 24]],
        {"labels": ["Café", "Yes, really"], "impressions": [1200, 800], "clicks": [50, 24]},
    ),
    "log": (
        read_log,
        [["arm", "reward"], ["Café", 1], ["B", 0], ["Café", 0], ["B", 3]],
        {"labels": ["B", "Café"], "rows.arms": [1, 0, 1, 0], "rows.rewards": [1, 0, 0, 3]},
    ),
    "labelled": (
        read_labelled,
        [["age", "dose", "label"], [30, 5, "Café"], [41, 7, "B"], [52, 5, "Café"]],
        {"labels": ["B", "Café"], "classes": [1, 0, 1], "features": [[30, 5], [41, 7], [52, 5]]},
    ),
}


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def with_index(rows):
    return [["", *rows[0]], *([number, *row] for number, row in enumerate(rows[1:]))]


SAVES = {
    "clean": as_csv,
    "tabs": lambda rows: as_csv(rows, delimiter="\t"),
    "semicolons": lambda rows: as_csv(rows, delimiter=";"),
    "bars": lambda rows: as_csv(rows, delimiter="|"),
    "CRLF": lambda rows: as_csv(rows, lineterminator="\r\n"),
    "CR": lambda rows: as_csv(rows, lineterminator="\r"),
    "all quoted": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "titles": lambda rows: 'My report\n"1 March, 2026"\n\n' + as_csv(rows),
    "titles and CR": lambda rows: "My report\r\r" + as_csv(rows, lineterminator="\r"),
    "title with commas": lambda rows: "Report, March\n\n" + as_csv(rows, delimiter=";"),
    "padded title": lambda rows: as_csv([["Report"] + [""] * (len(rows[0]) - 1), *rows]),
    "export details": lambda rows: "Account,12345\nExported,2026-03-01\n\n" + as_csv(rows),
    "separator hint": lambda rows: "sep=;\n" + as_csv(rows, delimiter=";"),
    "blank rows": lambda rows: "\n" + as_csv(rows, lineterminator="\n\n") + " \n,\n",
    "index": lambda rows: as_csv(with_index(rows)),
    "trailing separator": lambda rows: as_csv([*row, ""] for row in rows),
    "trailing separator in the header": lambda rows: as_csv([[*rows[0], ""], *rows[1:]]),
    "trailing separator in the rows": lambda rows: as_csv([rows[0], *([*r, ""] for r in rows[1:])]),
    "each line in one cell": lambda rows: as_csv([line] for line in as_csv(rows).splitlines()),
    "decomposed accents": lambda rows: as_csv(rows).replace("é", "e\u0301"),
}


def check(result, expected):
    assert {name: np.asarray(attrgetter(name)(result)).tolist() for name in expected} == expected
    assert "\n" not in result.report


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("save", SAVES)
def test_every_way_of_saving_gives_the_clean_result(file, shape, save):
    read, rows, expected = SHAPES[shape]
    check(read(file(SAVES[save](rows))), expected)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(file, shape, encoding):
    read, rows, expected = SHAPES[shape]
    check(read(file(as_csv(rows), encoding)), expected)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Größer schön", "cp1252"),
        ("It’s “new” – 5 €", "cp1252"),
        ("Niño pequeño", "cp1252"),
        ("Закат на море", "cp1251"),
        ("夕焼けの写真", "cp932"),
        ("26 ℃ 👩‍🔬", "utf-8"),
    ],
)
def test_names_in_other_scripts(file, name, encoding):
    path = file(f"variant,impressions,clicks\n{name},100,5\nB,100,6\n", encoding)
    assert read_totals(path).labels == (name, "B")


@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_an_accent_far_down_a_file(file, line_end):
    path = file(line_end.join(["arm,reward", *["A,0"] * 60_000, "Café close-up,1", ""]), "cp1252")
    assert read_log(path).labels == ("A", "Café close-up")


@pytest.mark.parametrize("shape", SHAPES)
def test_workbooks_and_frames(tmp_path, shape):
    read, rows, expected = SHAPES[shape]
    frame = pd.DataFrame(rows[1:], columns=rows[0])
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame(["A cover note"]).to_excel(book, sheet_name="Cover", index=False)
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
    from_book = read(tmp_path / "book.xlsx")
    check(from_book, expected)
    assert "used sheet 'Data'" in from_book.report
    for same in (frame, frame.astype(str), frame.convert_dtypes(), frame.astype("category")):
        before = same.copy()
        check(read(same), expected)
        pd.testing.assert_frame_equal(same, before)


@pytest.mark.parametrize(
    ("read", "shape", "env"),
    [
        (read_click_table, "totals", "ThumbnailBandit-v0"),
        (read_click_table, "log", "LogReplay-v0"),
        (read_log, "click table", "AdsCTR-v0"),
        (read_log, "totals", "ThumbnailBandit-v0"),
        (read_labelled, "click table", "AdsCTR-v0"),
    ],
)
def test_the_wrong_shape_names_the_env_that_fits(file, read, shape, env):
    with pytest.raises(ValueError, match=f"fits? {env}"):
        read(file(as_csv(SHAPES[shape][1])))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("arm,reward\n", "no rows"),
        ("arm,reward\nA,1\nB,0,1\n", "line 3, column 3: the header and the rows differ in width"),
        ("Title\narm,reward\n" + "A,1\n" * 2000 + "B,0,1\n", "line 2003, column 3: the header"),
        ('Title\narm,reward\nA,1\n"B,0\nA,1\n', "line 4: a quote is never closed"),
        ('Title\n\narm,reward\n"two\nlines",1\n\nB,x\n', r"line 7, column 2 \('reward'\).*'x'"),
    ],
    ids=["empty", "header only", "wide row", "wide row far down", "open quote", "line count"],
)
def test_broken_files(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_log(file(text))


@pytest.mark.parametrize("rows_below", [0, 3, 50_000])
def test_an_open_quote_far_down_is_found_on_its_own_line(file, rows_below):
    above = 'arm,reward\n"two\nlines",1\n' + "A,1\n" * 2000
    with pytest.raises(ValueError, match="line 2004: a quote is never closed"):
        read_log(file(above + '"B,0\n' + "A,1\n" * rows_below))


def test_things_that_are_not_tables(tmp_path, file):
    with pytest.raises(FileNotFoundError, match=r"absent\.csv"):
        read_log(tmp_path / "absent.csv")
    with pytest.raises(ValueError, match="not a file"):
        read_log(tmp_path)
    with pytest.raises(ValueError, match="cannot be read"):
        read_log(file("arm,reward\nA,1\n", name="renamed.xlsx"))
    np.save(tmp_path / "array.npy", np.arange(100))
    with pytest.raises(ValueError, match=r"array\.npy"):
        read_log(tmp_path / "array.npy")


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", "\u202f,", "\xa0,", "’."]))
def test_numbers_in_every_locale(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert cells.decimal_mark([text]) == marks[1]
    assert cells.number(text, marks[1]) == cents / 100


@pytest.mark.parametrize("text", ["", ".", "1.03.2026", "1,23,4", "1_000", "inf", "12 34", "< 10%"])
def test_what_is_not_a_number(text):
    assert math.isnan(cells.number(text, "."))
    assert math.isnan(cells.number(text, ","))
