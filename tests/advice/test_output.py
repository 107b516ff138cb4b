"""The plot of the advice, and the commands `advise` and `evaluate`."""

import io
import json

import pandas as pd
import pytest
from matplotlib import pyplot
from typer.testing import CliRunner

from bandit_envs.cli import app
from bandit_envs.experiments import advise
from bandit_envs.text import percent


def test_a_probability_is_never_rounded_to_a_certainty():
    assert [percent(p) for p in (0.00004, 0.123, 0.99996)] == ["<0.1%", "12.3%", ">99.9%"]


def test_names_stay_text_in_the_plot(totals):
    long = "A headline that goes on and on " * 5
    labels = [f"{long}one", f"{long}two", "$5 or $10", "_draft", r"$\broken$"]
    figure = advise(totals(*[(label, 1000, 40 + n) for n, label in enumerate(labels)])).plot()
    figure.savefig(io.BytesIO(), format="png")
    shown = [text.get_text() for text in figure.axes[0].texts]
    assert {r"\$5 or \$10", "_draft"} <= set(shown)
    assert {"one", "two"} <= {text[-3:] for text in shown}
    assert figure.axes[0].get_title().startswith(r'No winner yet: "\$\broken\$" leads')


def test_the_plot_uses_given_axes_and_stays_on_the_variants_with_data(totals):
    figure, axes = pyplot.subplots()
    advice = advise(totals(("A", 12000, 504), ("B", 10000, 450), ("C", 0, 0)), alpha=1)
    assert advice.plot(axes) is figure
    low, high = axes.get_xlim()
    assert 0.03 < low < 0.042 < 0.045 < high < 0.06


def test_the_plot_of_amounts():
    log = pd.DataFrame({"arm": ["A", "B"] * 50, "gain in $": [-3, -1, -9, 2] * 25})
    (axes,) = advise(log, reward="gain in $").plot().axes
    assert axes.get_xlim()[0] < -6
    assert axes.get_xlabel().startswith(r"Mean gain in \$")


@pytest.fixture
def run(tmp_path):
    tests = "test,ad,impressions,clicks\nx,[bold]A,1,1\nx,=1+1,1,0\ny,C,900,9\ny,D,900,90\n"
    log = "arm,click,phone\n" + '"Yes, [b]=1",1,1\nNo,0,1\n"Yes, [b]=1",0,0\nNo,0,0\n' * 50
    (tmp_path / "advise.csv").write_text(tests)
    (tmp_path / "evaluate.csv").write_text(log)

    def run(name, *options):
        arguments = [name, str(tmp_path / f"{name}.csv"), *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


def test_advise_opens_with_the_verdict_and_draws(run, tmp_path):
    options = "--where", "test=x", "--alpha", "1", "--min-share", "0"
    result = run("advise", *options, "--plot", str(tmp_path / "advice.png"))
    first, _, _, row, intervals, *_ = result.output.splitlines()
    assert first.startswith('No winner yet: "[bold]A" leads, with a chance of 83.3%')
    assert " ".join(row.split()) == "[bold]A 83.3% baseline 83.3% 66.67% 100.00% 1 33.33"
    assert intervals.split() == ["15.81", "to", "98.74%", "1"]
    assert "2 rows, 2 arms" in result.stderr
    assert (tmp_path / "advice.png").read_bytes().startswith(b"\x89PNG")


def test_advise_writes_csv_and_json(run):
    frame = pd.read_csv(io.StringIO(run("advise", "--by", "test", "--format", "csv").stdout))
    assert frame.variant.tolist() == ["[bold]A", "'=1+1", "C", "D"]
    assert frame[["leader", "rival", "test_status"]].iloc[2].tolist() == ["D", "C", "winner"]
    assert f"{frame.lift_over_rival[2]:+,.0%}" in run("advise", "--by", "test").stdout
    assert frame.winner.tolist() == [False, False, False, True]
    rows = json.loads(run("advise", "--arm", "test", "--arm", "ad", "--format", "json").stdout)
    assert [row["variant"] for row in rows] == ["x / [bold]A", "x / =1+1", "y / C", "y / D"]


def test_advise_lists_many_tests(run):
    lines = run("advise", "--by", "test").stdout.splitlines()
    assert lines[0].startswith("2 tests: 1 with a winner, 1 with no winner yet. A higher click")
    assert " ".join(lines[4].split()).startswith("y D C winner: show the leader to everyone +")


def test_the_command_names_its_own_flags(run):
    with pytest.raises(ValueError, match=r"where= asks for 'z'.*where= is --where"):
        run("advise", "--where", "test=z")


def test_the_command_takes_a_direction_an_end_and_a_split(run):
    options = "--where", "test=y", "--lower-is-better", "--finished", "--split"
    assert run("advise", *options, "even").stdout.startswith('"C", the baseline, is the')
    assert run("advise", *options, "C=90%,D=10%").stdout.startswith("No winner: the split")


def test_evaluate_takes_arms_shares_and_functions(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def choose(row):\n    print('hello')\n    return 'Yes, [b]=1' if row.phone else 'No'\n"
        "def broken(row):\n    return 1 / 0\n"
    )
    policies = ["No", "Yes, [b]=1=0.8, No=20%", f"{tmp_path / 'mine.py'}:choose"]
    options = [part for policy in policies for part in ("--policy", policy)]
    rows = json.loads(run("evaluate", *options, "--format", "json").stdout)
    assert [row["snips"] for row in rows] == pytest.approx([0, 0.4, 0.5, 0.25])
    assert run("evaluate").stdout.splitlines()[3].split() == ["uniform", *["25.00%"] * 3, "200"]
    with pytest.raises(ValueError, match=r"ZeroDivisionError.*\n.*mine.py, line 5"):
        run("evaluate", "--policy", f"{tmp_path / 'mine.py'}:broken")


def test_evaluate_says_when_rows_are_too_few(run, tmp_path):
    (tmp_path / "evaluate.csv").write_text("arm,click\nA,1\nB,0\nA,0\n")
    assert "Too few rows to tell anything about 'uniform'" in run("evaluate").stdout


def test_advice_and_estimates_load_no_jax(python, repository):
    code = f"""
        import sys
        from bandit_envs.experiments import advise, evaluate
        path = {str(repository / "examples/data/button_log.csv")!r}
        advise(path), evaluate(path)
        print({{"jax", "scipy.stats", "matplotlib"}} & set(sys.modules))
    """
    assert python(code) == "set()\n"
