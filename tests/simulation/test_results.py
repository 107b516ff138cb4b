"""Saving, loading, merging and tabulating results."""

import dataclasses
import functools
import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from bandit_agents import UCB1, EpsilonGreedy, Random
from bandit_envs.experiments import Results, compare, load, sweep

OPTIONS = {"click_rates": [0.2, 0.5], "labels": ["Zoë", "=1+1"], "horizon": 50}
run = functools.partial(compare, "ThumbnailBandit-v0", runs=20, env_kwargs=OPTIONS, checkpoints=5)


@pytest.fixture(scope="module")
def results():
    return run({"ε / 0.1": EpsilonGreedy(), "header": UCB1()})


def test_saved_results_come_back_whole(results, tmp_path):
    results.save(tmp_path / "race.results")
    loaded = load(tmp_path / "race.results")
    assert [path.name for path in tmp_path.iterdir()] == ["race.results"]
    assert (loaded.env, repr(loaded)) == (results.env, repr(results))
    for name, result in results.items():
        for field, value in vars(result).items():
            np.testing.assert_array_equal(getattr(loaded[name], field), value, strict=True)
    assert len(loaded.plot(bound=True).axes[0].lines) == 3


def test_a_file_of_format_version_1_opens():
    results = load(Path(__file__).with_name("results_version_1.npz"))
    assert results.title == "BernoulliBandit-v0: 2 runs of 6 steps"
    assert (results.env.labels, results.env.bernoulli_rates) == (("no", "yes"), (0, 1))
    assert results["A/B test"].regret.tolist() == [[1, 2, 2]] * 2
    assert results["A/B test"].reward.tolist() == [[0.5, 0.5, 1]] * 2
    assert results.summary().optimal_share.item() == pytest.approx(4 / 6)


def test_a_file_of_format_version_3_keeps_the_report_and_the_clicks_in_file_order():
    results = load(Path(__file__).with_name("ads_results_version_3.npz"))
    assert results.env.report.startswith("Read click_table.csv: 1,000 rows")
    assert results.summary().clicks_in_file_order.tolist() == [5, 3]


def test_a_file_of_format_version_4_keeps_the_delay():
    results = load(Path(__file__).with_name("late_results_version_4.npz"))
    assert (results.env.delay, results.env.wait) == (3, 4)
    assert results["first"].regret[:, -1].tolist() == [6, 6]


def test_other_files_are_refused(results, tmp_path):
    results.save(good := tmp_path / "good.npz")
    (tmp_path / "cut.npz").write_bytes(good.read_bytes()[:2000])
    (tmp_path / "empty.npz").touch()
    np.savez(tmp_path / "pickled.npz", header=np.array({}, object))
    np.savez(tmp_path / "other.npz", np.ones(3))
    for name in ("cut", "empty", "pickled", "other"):
        with pytest.raises(ValueError, match="is not a file from"):
            load(tmp_path / f"{name}.npz")
    np.savez(good, header=json.dumps({"format": "bandit-envs results", "version": 5}))
    with pytest.raises(ValueError, match="format version 5"):
        load(good)


def test_an_interrupted_save_keeps_the_earlier_file(results, tmp_path, monkeypatch):
    def interrupted(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    results.save(path := tmp_path / "race.npz")
    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        results.save(path)
    assert (list(tmp_path.iterdir()), list(load(path))) == ([path], list(results))


def test_a_save_replaces_an_earlier_one_and_never_the_users_data(results, tmp_path):
    (clicks := tmp_path / "clicks.csv").write_text("a,b\n1,0\n")
    (link := tmp_path / "link.npz").symlink_to(clicks)
    for path in (clicks, link):
        with pytest.raises(ValueError, match="holds something else"):
            results.save(path)
    assert clicks.read_text() == "a,b\n1,0\n"
    (path := tmp_path / "race").touch()
    results.save(path)
    run([Random()]).save(path)
    assert list(load(path)) == ["Random"]


def test_printed_text_holds_no_control_character(results):
    nasty = "a\x1b[2J\x07\x9b\r\nb"
    env = dataclasses.replace(results.env, name=nasty, origin=nasty)
    named = Results({nasty: results["header"], "plain": results["header"]}, env)

    def agent(**settings):
        return Random()

    agent.__name__ = nasty
    study = sweep("ThumbnailBandit-v0", agent, {nasty: [nasty]}, runs=2, env_kwargs=OPTIONS)
    study = dataclasses.replace(study, comparisons=[Results(dict(study.results), env)])
    texts = [repr(named), named.verdict, named.title, repr(study), study.title]
    assert [len(text.split("\n")) for text in texts] == [4, 1, 1, 3, 1]
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "".join(texts))
    assert nasty in named.summary().index


def test_merged_results_are_those_of_one_comparison():
    merged = run([UCB1()]) | run([Random(), UCB1()])
    assert merged.summary().equals(run([UCB1(), Random()]).summary())


def test_other_seeds_and_numbers_of_runs_are_kept_and_not_paired():
    merged = run([UCB1(0.1)]) | run([Random()], seed=1) | run([Random()], runs=7)
    summary = merged.summary()
    assert summary.index.tolist() == ["UCB1(c=0.1)", "Random", "Random #2"]
    assert (summary.paired.tolist(), "7 to 20 runs" in merged.title) == ([True, False, False], True)
    two = run([UCB1(0.1)]) | run([Random()], runs=7)
    best, few = (result.regret[:, -1] for result in two.values())
    welch = stats.ttest_ind(few, best, equal_var=False)
    assert two.summary().p_value.iloc[1] == pytest.approx(welch.pvalue)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"env_kwargs": OPTIONS | {"click_rates": [0.2, 0.6]}}, "other options or data"),
        ({"env_kwargs": OPTIONS | {"horizon": 60}}, "horizon is 50, and then 60"),
        ({"checkpoints": 2}, "checkpoints"),
    ],
)
def test_results_of_other_experiments_do_not_merge(results, changes, message):
    with pytest.raises(ValueError, match=message):
        results | run([UCB1()], **changes)


def test_the_tidy_frame(results):
    frame = results.to_frame()
    assert frame.columns.tolist() == ["agent", "run", "step", "regret", "reward", "optimal"]
    assert len(frame) == 2 * 20 * 5
    row = frame.query("agent == 'header' and run == 3 and step == 20").iloc[0]
    assert (row.regret, row.reward) == (
        results["header"].regret[3, 1],
        results["header"].reward[3, 1],
    )
