"""Users' text cannot make a terminal do anything, such as clear the screen or hide a line."""

import re

import pandas as pd
import pytest

from bandit_envs.experiments import advise, evaluate

ESCAPES = "\x1b[2J\x9b31m\x07\x08\r\n\t\x7f!"
A, B, C = (name + ESCAPES for name in "ABC")


def controls_in(text):
    return re.findall(r"[\x00-\x1f\x7f-\x9f]", text)


def assert_plain(advice, table):
    """The only line breaks are those of the table, and one on each side of it."""
    breaks = ["\n"] * (str(table).count("\n") + 2)
    assert controls_in(advice.verdict) == controls_in(advice.report) == []
    assert controls_in(repr(advice)) == controls_in(str(advice)) == breaks


@pytest.mark.parametrize(
    ("rows", "status"),
    [
        ([(A, 900, 9), (B, 900, 90)], "winner"),
        ([(A, 90, 9), (B, 90, 10)], "no winner yet"),
        ([(A, 10**7, 10**6), (B, 10**7, 10**6)], "too close"),
        ([(A, 90, 9)], "one variant"),
    ],
)
def test_names_of_variants(totals, rows, status):
    advice = advise(totals(*rows))
    assert advice.status == status
    assert_plain(advice, advice.summary())
    assert advice.summary().index[0] == A  # a program still gets the real name


def test_names_of_segments_and_of_variants_that_never_met(totals):
    rows = [("x", A, 90, 9), ("x", B, 90, 8), ("y", C, 90, 7)]
    advice = advise(totals(*rows, by=[ESCAPES]), within=ESCAPES)
    assert advice.status == "cannot compare"
    assert_plain(advice, advice.summary())


def test_the_heading_of_amounts():
    log = pd.DataFrame({"arm": ["A", "B"] * 500, "gain" + ESCAPES: [1, 9, 2, 8] * 250})
    advice = advise(log, reward="gain" + ESCAPES)
    assert "mean gain" in advice.verdict
    assert_plain(advice, advice.summary())


def test_names_of_tests(totals):
    table = totals((C, A, 900, 9), (C, B, 900, 90), ("y", A, 90, 9), by=["test"])
    tests = advise(table, by="test", baseline=B)
    assert_plain(tests, tests.verdicts())
    assert controls_in(tests[C].report) == []
    with pytest.raises(ValueError, match="min_share") as refusal:
        advise(table, by="test", min_share=0.9)
    assert controls_in(str(refusal.value)) == []


def test_the_doubts_and_the_report_of_estimates():
    log = pd.DataFrame({"arm": [A, B] * 4, "click": [0, 1] * 4, ESCAPES: [*"xxxxyyyy"]})
    with pytest.warns(UserWarning, match="Too few rows") as warned:
        found = evaluate(log, {C: A}, within=ESCAPES).attrs
    assert len(found["doubts"]) == 2
    texts = [*found["doubts"], found["report"], *(str(each.message) for each in warned)]
    assert controls_in("".join(texts)) == []
