import nbformat
import pytest
from nbclient import NotebookClient

SET_UP = """
import time
import pandas as pd
from matplotlib import pyplot
from bandit_agents import UCB1
from bandit_envs.experiments import advise, compare, sweep, watch

results = compare("ThumbnailBandit-v0", {"<b>": UCB1()}, runs=4, horizon=50)
film = watch("ThumbnailBandit-v0", {"<b>": UCB1()}, horizon=50)
advice = advise(pd.DataFrame({"variant": ["<b>", "B"], "impressions": [90, 90], "clicks": [3, 5]}))

class Slow:
    def act(self, obs): return 0
    def update(self, obs, arm, reward): time.sleep(0.1)
"""
PLOTS = [
    "results.plot()",
    "figure = results.plot()",
    "figure",
    "results.plot(ax=pyplot.subplots(2)[1][0])",
    "advice.plot()",
    "film.plot(3)",
]
TABLES = [
    "results",
    "advice",
    "film",
    "sweep('ThumbnailBandit-v0', lambda name: UCB1(), {'name': ['<b>']}, runs=4, horizon=50)",
]
SLOW = "_ = compare('ThumbnailBandit-v0', [Slow], runs=25, horizon=1)"


@pytest.mark.thorough
def test_each_result_shows_itself_once_and_nothing_warns(monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    cells = [nbformat.v4.new_code_cell(code) for code in (SET_UP, *PLOTS, *TABLES, SLOW)]
    NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=300).execute()
    outputs = {cell.source: cell.outputs for cell in cells}
    for code in PLOTS:
        assert ["image/png" in output.data for output in outputs[code]] == [True], code
    for code in TABLES:
        (output,) = outputs[code]
        assert "<b>" not in output.data["text/html"]
        assert "lt;b&" in output.data["text/html"]
    assert [output.output_type for output in outputs[SLOW]] == ["display_data"]  # the bar
