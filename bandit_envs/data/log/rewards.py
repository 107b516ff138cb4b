"""Which column of a log holds the rewards, and what each cell of it pays."""

import re
from collections.abc import Collection

import numpy as np

from bandit_envs.data import columns, shapes
from bandit_envs.data.asking import Choice
from bandit_envs.data.grouping.arm_columns import arm_columns
from bandit_envs.data.options import Arm
from bandit_envs.data.tables import cells, dates, names
from bandit_envs.data.tables.table import Mask, Numbers, Table
from bandit_envs.text import count

_NO_TIME = cells.NOT_A_NUMBER | {"0", "-1", "no", "false", "never", "\\n"}  # \N is SQL's NULL
_DAY_ZERO = ("0000-00-00", "0001-01-01", "1900-01-01", "1970-01-01")
_CLOCK = re.compile(r"\d\d?:\d\d")
_MOST_COLUMNS = 1000


def named_reward(table: Table, reward: str | None) -> int | None:
    """The column given, or the one of a usual name. An outcome of 0 and 1 comes before revenue."""
    if reward is not None or table.named(names.REWARD):
        return columns.find(table, "reward", reward, names.REWARD)
    outcomes, amounts = table.named(names.OUTCOME), table.named(names.AMOUNT)
    outcomes = outcomes or shapes.outcome_columns(table)
    if len(outcomes) == 1 and columns.holds_bits(table, outcomes[0]):
        return outcomes[0]
    if len(outcomes + amounts) > 1:
        raise columns.ambiguous(table, "reward", sorted(outcomes + amounts))
    if outcomes + amounts:
        return (outcomes + amounts)[0]
    return columns.find(table, "reward", None, names.RATING, names.DEED_TIME)


def unnamed_reward(table: Table, arm: Arm | None, others: Collection[int]) -> int:
    """Find the rewards in a table of two columns: the 0s and 1s, or else the numbers."""
    pair = [column for column in columns.data_columns(table) if column not in others]
    if len(pair) == 2:
        arms = arm_columns(table, arm, taken=[], is_log=True) if arm else []
        for found in (
            [column for column in pair if column not in arms],
            [column for column in pair if columns.is_binary(table, column)],
            [column for column in pair if not table.holds_text(column)],
        ):
            if len(found) == 1:
                return found[0]
    raise columns.missing(table, "reward", reward_choices(table, amounts=True))


def unnamed_figures(table: Table) -> list[int]:
    """The columns of numbers that have no other role."""
    return [
        column
        for column in columns.data_columns(table)[:_MOST_COLUMNS]
        if table.heading(column) not in names.ANY_ID | names.ARM | names.PERIOD | names.VISITOR
        and not (table.holds_text(column) or dates.holds_dates(table, column))
    ]


def reward_choices(table: Table, amounts: bool) -> list[Choice]:
    """The columns of 0 and 1, and then, if ``amounts`` will do, the other columns of numbers."""
    possible = unnamed_figures(table)
    bits = [column for column in possible if columns.holds_bits(table, column)]
    return columns.choices(table, "reward", dict.fromkeys(bits + possible * amounts))


def read_rewards(table: Table, column: int) -> tuple[Numbers, str]:
    """Each row's reward, or NaN; and where it came from, for the report."""
    heading = table.heading(column)
    if (clicked := _has_a_time(table, column)) is not None:
        table.notes.append(f"read {count(int((~clicked).sum()), 'row')} with no time as 0")
        return clicked.astype(np.uint8), f"reward from whether {heading!r} holds a time"
    rewards = table.numbers(column, narrow=True)
    if np.isnan(rewards).any() and _leaves_zeros_blank(heading, rewards):
        blank = table.blank(column)
        rewards = np.where(blank, 0, rewards)
        if blank.any():
            table.notes.append(f"read {count(int(blank.sum()), 'blank cell')} as 0")
    return rewards, f"reward from {heading!r}"


def _leaves_zeros_blank(heading: str, rewards: Numbers) -> bool:
    """Where no cell says 0, a blank is a visitor who did nothing, and not a missing figure."""
    filled = rewards[~np.isnan(rewards)]
    if not len(filled) or (filled == 0).any():
        return False
    is_deed = heading in names.CLICKS or heading in names.DEED or heading in names.CONVERTED
    return heading in names.MONEY or (is_deed and bool((filled == 1).all()))


def _has_a_time(table: Table, column: int) -> Mask | None:
    """If a column holds the time of each click, mark who clicked. Otherwise return None."""
    is_named = table.heading(column) in names.DEED_TIME
    top = [text for text in table.sample(column) if not _is_no_time(text)]
    starts_with_numbers = any(cells.is_number(text) or cells.bit(text) >= 0 for text in top)
    if not is_named and (table.is_numeric(column) or starts_with_numbers):
        return None
    clicked = ~table.test(column, _is_no_time)
    if not clicked.any():
        return None
    times = table.part(np.flatnonzero(clicked), table.name)
    are_times = dates.holds_dates(times, column) or any(map(_CLOCK.match, times.sample(column)))
    if clicked.all() and are_times and is_named:
        raise table.error(
            f"every row has a time in {table.heading(column)!r}, so the visitors who did nothing "
            "are missing. Pass a log with a row for each visitor"
        )
    # The column may hold the seconds until the click, with a blank for no click. If it has 0 for no
    # click, its values are read as amounts.
    are_delays = is_named and "0" not in table.distinct(column)[1] and not times.holds_text(column)
    if clicked.all() or not (are_times or (are_delays and not columns.is_binary(times, column))):
        return None
    times.require(times.test(column, lambda text: any(map(str.isdigit, text))), column, "a time")
    return clicked


def _is_no_time(text: str) -> bool:
    return text.casefold() in _NO_TIME or text.startswith(_DAY_ZERO)
