"""Invented files, in shapes that public ones have. expected.json holds what each should give."""

import json
from pathlib import Path

import pytest

from bandit_envs.data import read_click_table, read_labelled, read_log
from bandit_envs.experiments import advise

FOLDER = Path(__file__).parent / "exports"
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", CASES)
def test_export(name):
    case, path = CASES[name], FOLDER / name
    if "refusal" in case:
        with pytest.raises(ValueError, match=case["refusal"]):
            advise(path, **case["options"])
    elif case["shape"] == "totals":
        table = advise(path, **case["options"]).summary()
        assert {arm: [r.clicks, r.impressions] for arm, r in table.iterrows()} == case["arms"]
    elif case["shape"] == "log":
        log = read_log(path)
        sums = zip(log.rows.sum_by_arm(log.rows.rewards), log.rows.sum_by_arm(None), strict=True)
        assert dict(zip(log.labels, map(list, sums), strict=True)) == case["arms"]
    elif case["shape"] == "click_table":
        clicks = read_click_table(path).clicks
        assert (len(clicks), clicks.sum(axis=0).tolist()) == (case["rows"], case["sums"])
    else:
        table = read_labelled(path, **case["options"])
        assert (len(table.classes), len(table.labels)) == (case["rows"], case["classes"])
