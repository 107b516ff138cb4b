"""A test that has a column for each variant, and in each cell what one visitor did."""

from dataclasses import replace

import numpy as np

from bandit_envs.data.click_table import ad_columns, without_totals
from bandit_envs.data.grouping.arms import Arms, numbered_if_repeated
from bandit_envs.data.grouping.rows import Figures, are_bits
from bandit_envs.data.tables.table import Table


def read_wide(table: Table, amounts: bool) -> tuple[Table, Figures, Arms]:
    """Give each cell a row of its own. A blank is a visitor who was not shown that variant."""
    variants, others = ad_columns(table)
    grid = np.stack([table.numbers(column) for column in variants], axis=1)
    grid = without_totals(table, grid, variants, others)
    for column, values in zip(variants, grid.T, strict=True):
        is_good = np.isfinite(values) if amounts else (values == 0) | (values == 1)
        table.require(is_good | table.blank(column), column, "a number" if amounts else "0 or 1")
    rows, arms = np.nonzero(~np.isnan(grid))
    rewards, labels = grid[rows, arms], numbered_if_repeated([*map(table.heading, variants)])
    visitor = max(table.columns) + 1  # a new column, which holds the row's number
    cells = replace(table, values={c: table.values[c] for c in others}, _distinct={})
    cells = cells.part(rows, table.name)
    cells.values[visitor] = rows
    cells.header = [*(table.header or [""] * visitor)[:visitor], "row"]
    used = (
        f"a variant from each of the columns {table.headings(variants)}, and a row from each cell"
    )
    is_amount = not are_bits(rewards)
    outcome = "amount" if is_amount else "click"
    figures = Figures([], variants, used, outcome, rewards, visitor=visitor, are_amounts=is_amount)
    return cells, figures, Arms(tuple(labels), arms, [])
