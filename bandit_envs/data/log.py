"""A log: a row an impression, with the arm that was shown and the reward it earned."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bandit_envs.data import columns
from bandit_envs.data.arms import Arm, Arms, arm_columns, arm_names, group
from bandit_envs.data.selection import Where, conditions, select
from bandit_envs.data.tables import names
from bandit_envs.data.tables.sources import Source, load
from bandit_envs.data.tables.table import Numbers, Table, count


@dataclass(frozen=True, eq=False)
class Log:
    #: The first arm's rewards in the order logged, then the second's, and so on.
    rewards: NDArray[np.float64]
    #: The number of rewards of each arm.
    counts: NDArray[np.int64]
    labels: tuple[str, ...]
    name: str
    report: str


def read_log(
    source: Source, *, arm: Arm | None = None, reward: str | None = None, where: Where | None = None
) -> Log:
    """Read a log. ``arm`` and ``reward`` name its columns, and ``where`` picks rows."""
    table = load_selected(source, arm, where)
    shape = columns.shape_of(table)
    if reward is None and (shape == "totals" or (shape == "click table" and arm is None)):
        raise columns.wrong_shape(table, shape, "a log")
    arms, rewards, column = log_rows(table, arm, reward)
    by_arm, counts = _sort_by_arm(arms, rewards)
    used = [f"arm from {table.headings(arms.columns)}, reward from {table.heading(column)!r}"]
    return Log(
        by_arm, counts, arms.labels, table.name, table.report(count(len(counts), "arm"), used)
    )


def load_selected(source: Source, arm: Arm | None, where: Where | None) -> Table:
    as_text = arm_names(arm) + [name for name, _ in conditions(where) if name]
    table = load(source, as_text=as_text, with_index=True)
    select(table, where)
    return table


def log_rows(table: Table, arm: Arm | None, reward: str | None) -> tuple[Arms, Numbers, int]:
    """Each row's arm and reward, and the column of the rewards."""
    column = columns.find(table, "reward", reward, names.REWARD, names.OUTCOME)
    if column is None:
        column = _unnamed_reward(table, arm)
    keys = arm_columns(table, arm, taken=[column])
    rewards = table.numbers(column, narrow=True)
    for row in (-1, 0):
        if _is_total_row(table, row, keys[0], rewards):
            table.set_aside(table.only(row), "total row")
            rewards = rewards[1:] if row == 0 else rewards[:-1]
    table.require(np.isfinite(rewards), column, "a finite number")
    return group(table, keys, given=arm is not None, is_log=True), rewards, column


def _sort_by_arm(arms: Arms, rewards: Numbers) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Sorted in blocks, so that no index as long as the log is needed."""
    num_arms = len(arms.labels)
    size = 4096 * max(num_arms, 32)
    blocks = []
    for start in range(0, len(rewards), size):
        of_row = arms.of_row[start : start + size]
        in_order = rewards[start : start + size].take(np.argsort(of_row, kind="stable"))
        blocks.append(np.split(in_order, np.bincount(of_row, minlength=num_arms).cumsum()[:-1]))
    by_arm = list(zip(*blocks, strict=True))
    counts = np.array([sum(map(len, pieces)) for pieces in by_arm], np.int64)
    return np.concatenate([piece for pieces in by_arm for piece in pieces], dtype=float), counts


def _unnamed_reward(table: Table, arm: Arm | None) -> int:
    """Of two columns, the one of 0 and 1, or the one of numbers beside one of names."""
    pair = columns.data_columns(table)
    if len(pair) == 2:
        arms = arm_columns(table, arm, taken=[]) if arm else []
        for found in (
            [column for column in pair if column not in arms],
            [column for column in pair if columns.is_binary(table, column)],
            [column for column in pair if not table.holds_text(column)],
        ):
            if len(found) == 1:
                return found[0]
    raise columns.missing(table, "reward")


def _is_total_row(table: Table, row: int, key: int, rewards: Numbers) -> bool:
    """A first or last row that alone is called Total, or is unnamed and holds the sum."""
    name = table.cell(row, key)
    if len(table) < 3 or name not in names.MAYBE_TOTAL or table.test(key, name.__eq__).sum() > 1:
        return False
    labelled = any(names.is_total(table.cell(row, column)) for column in table.columns)
    holds_sum = np.isclose(2 * rewards[row], rewards.sum(), rtol=1e-9) and abs(rewards[row]) > 1
    return labelled or bool(holds_sum)
