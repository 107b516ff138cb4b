"""One set of options says how to read data, wherever the data is given."""

import dataclasses

import pandas as pd
import pytest
import typer.main

from bandit_envs.cli import app
from bandit_envs.data import (
    ReadOptions,
    read_click_table,
    read_labelled,
    read_log,
    read_tests,
    read_totals,
)
from bandit_envs.experiments import advise, evaluate
from bandit_envs.problems import PROBLEMS, make_problem, option_names
from bandit_envs.problems.ads import Ads

LOG = pd.DataFrame({"arm": ["A", "B"] * 50, "click": [0, 1, 1, 1] * 25})
NAMES = {field.name for field in dataclasses.fields(ReadOptions)}
FOR_A_FILE = {"encoding", "sep", "sheet", "header"}
FOR_A_LOG = FOR_A_FILE | {"arm", "reward", "propensity", "visitor", "within", "where"}
FOR_TOTALS = FOR_A_LOG | {"impressions", "clicks", "cumulative", "percent", "wide"}


@pytest.mark.parametrize(
    "function", [read_click_table, read_labelled, read_log, read_totals, advise, evaluate]
)
def test_a_misspelt_option_gets_the_nearest_name(function):
    message = f"Unknown {function.__name__} option 'encodeing'. Did you mean 'encoding'"
    with pytest.raises(TypeError, match=message):
        function(LOG, encodeing="cp1252")


def test_a_functions_own_options_are_suggested_too():
    with pytest.raises(TypeError, match="Did you mean 'baseline'"):
        advise(LOG, basline="A")
    with pytest.raises(TypeError, match="Did you mean 'within'"):
        read_tests(LOG, "arm", whithin=[])


def test_an_option_for_another_shape_is_refused():
    with pytest.raises(TypeError, match="Unknown evaluate option 'impressions'"):
        evaluate(LOG, impressions="click")
    with pytest.raises(TypeError, match=r"Unknown Ads\.create option 'arm'"):
        Ads.create(arm="arm")


@pytest.mark.parametrize(
    ("env_id", "names"),
    [
        ("AdsCTR-v0", FOR_A_FILE | {"transpose"}),
        ("ClassificationBandit-v0", FOR_A_FILE | {"label"}),
        ("LogReplay-v0", FOR_A_LOG),
        ("ThumbnailBandit-v0", FOR_TOTALS),
    ],
)
def test_a_problem_lists_and_checks_the_options_for_its_shape(env_id, names):
    assert NAMES & set(option_names(env_id)) == names
    for source in (env_id, type("Mine", (PROBLEMS[env_id],), {})):
        with pytest.raises(ValueError, match="Did you mean 'sheet'"):
            make_problem(source, sheets=1)
    with pytest.raises(ValueError, match="header says how to read a file, so it needs data="):
        make_problem(env_id, header=None)


def test_a_subclass_with_its_own_create_may_take_other_names():
    class Doubled(Ads):
        @classmethod
        def create(cls, **options):
            return super().create(horizon=2 * options.pop("half"), **options)

    assert make_problem(Doubled, half=4, shuffle=True).horizon == 8


@pytest.mark.parametrize(("name", "names"), [("advise", FOR_TOTALS), ("evaluate", FOR_A_LOG)])
def test_a_command_has_a_flag_for_each_option(name, names):
    flags = typer.main.get_command(app).commands[name].params
    assert NAMES & {flag.name for flag in flags if flag.help} == names


def test_listing_the_options_loads_no_pandas(python):
    code = """
        import sys
        import bandit_envs.cli
        from bandit_envs.problems import make_problem
        make_problem("AdsCTR-v0")
        print("pandas" in sys.modules)
    """
    assert python(code) == "False\n"
