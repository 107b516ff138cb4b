"""Reading users' files, DataFrames and arrays into the arrays that problems replay.

``tables`` finds the cells, and ``columns`` tells which shape they have. Each shape has a reader of
its own: ``click_table``, ``labelled``, ``log`` and ``totals``. The last two share ``grouping``.
"""

from bandit_envs.data.click_table import ClickTable, read_click_table
from bandit_envs.data.grouping.rows import Rows
from bandit_envs.data.grouping.selection import Where
from bandit_envs.data.grouping.strata import Within
from bandit_envs.data.labelled import LabelledTable, read_labelled
from bandit_envs.data.log.propensities import Propensity
from bandit_envs.data.log.reading import Log, read_log
from bandit_envs.data.tables.header import Header
from bandit_envs.data.tables.sources import Source
from bandit_envs.data.totals.reading import Totals, read_tests, read_totals

__all__ = [
    "ClickTable",
    "Header",
    "LabelledTable",
    "Log",
    "Propensity",
    "Rows",
    "Source",
    "Totals",
    "Where",
    "Within",
    "read_click_table",
    "read_labelled",
    "read_log",
    "read_tests",
    "read_totals",
]
