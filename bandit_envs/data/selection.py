"""``where=``: one test from a file of many."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from bandit_envs.data import columns
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.table import Table, count, quoted

#: ``{"test": 7}``, ``"test=7"``, a list of such texts, or a bare value of the test column.
Where: TypeAlias = Mapping[str, object] | Sequence[str] | str | int | float


def conditions(where: Where | None) -> list[tuple[str | None, str]]:
    """Pairs of a column (None for the test column) and the text it must hold."""
    if where is None:
        return []
    if isinstance(where, Mapping):
        return [(str(column), cells.text(value)) for column, value in where.items()]
    texts = where if isinstance(where, list | tuple) else [where]
    parts = (cells.text(text).partition("=") for text in texts)
    return [(left, right.strip()) if equals else (None, left) for left, equals, right in parts]


def select(table: Table, where: Where | None) -> None:
    """Set aside the rows that fail any condition."""
    for name, value in conditions(where):
        column = (
            _test_column(table, value) if name is None else columns.by_name(table, name, "where")
        )
        texts = table.distinct(column)[1]
        matches = {value} & set(texts) or {t for t in texts if _loosely(t) == _loosely(value)}
        if len(matches) != 1:
            raise table.error(
                f"where= asks for {value!r} in {table.heading(column)!r}, which holds "
                f"{quoted(sorted(matches) or texts, 5)}"
            )
        others = ~table.test(column, matches.__contains__)
        table.set_aside(others, "row", f"where {table.heading(column)!r} is not {value!r}")


def require_one_test(table: Table, arms: Sequence[int]) -> None:
    """Refuse to pool separate tests, whose visitors differ, unless ``arm=`` keeps them apart."""
    for column in table.named(names.TEST):
        tests = [text for text in table.distinct(column)[1] if text]
        if len(tests) > 1 and column not in arms:
            heading = table.heading(column)
            raise table.error(
                f"{heading!r} holds {count(len(tests), 'separate test')}. Pick one with where=, "
                f'such as where="{heading}={tests[0]}"'
            )


def _test_column(table: Table, value: str) -> int:
    found = table.named(names.TEST)
    if len(found) != 1:
        raise table.error(
            f'where={value!r} does not say which column. Write where="column={value}". '
            f"The columns are {columns.quoted_columns(table)}"
        )
    return found[0]


def _loosely(text: str) -> str:
    """7, 7.0 and 007 are alike, and so are True and TRUE. Long ids never pass through a float."""
    number = re.fullmatch(r"0*(\d+)(?:(\.\d*[1-9])0*|\.0*)?", text)
    return "".join(number.groups("")) if number else text.casefold()
