"""A file of many tests: ``where=`` picks one, and ``by=`` takes each in turn."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bandit_envs.data import columns
from bandit_envs.data.options import Where
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.table import Codes, Table, count, quoted

MAX_TESTS = 100_000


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
        table.whole = table.whole or replace(table)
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


def require_one_test(table: Table, allowed: Sequence[int], arms: Codes, given: bool) -> None:
    """Refuse to pool separate tests, whose visitors differ.

    The ``allowed`` columns name the arms, or are compared within. ``arms`` is each row's arm, and
    ``given`` says whether the user named its column.
    """
    for column in [*table.named(names.TEST), *table.named(names.AD_GROUP)]:
        codes, texts = table.distinct(column)
        tests, heading = [text for text in texts if text not in cells.DASHES], table.heading(column)
        if len(tests) < 2 or column in allowed:
            continue
        instead = f'If it names the variants, pass arm="{heading}"'
        if heading in names.AD_GROUP:
            pairs = split_by(codes, arms).max() + 1
            if pairs == len(texts) or (given and pairs >= 2 * (int(arms.max()) + 1)):
                continue  # each holds one variant, or the user pools ads that run in several
            instead = f'If the same ads ran in each, pass within="{heading}"'
        raise table.error(
            f"{heading!r} holds {count(len(tests), 'separate test')}. Pick one with where=, such "
            f'as where="{heading}={tests[0]}", or advise on them all with by="{heading}". {instead}'
        )


def split(table: Table, by: Sequence[int]) -> Iterator[tuple[tuple[str, ...], Codes]]:
    """Each test's texts in the columns ``by``, and its rows, in the order of the table."""
    codes, tests = combinations(table, by)
    if len(tests) > MAX_TESTS:
        raise table.error(
            f"by= makes {len(tests):,} tests of {table.headings(by)}, above the limit of "
            f"{MAX_TESTS:,}"
        )
    rows = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return zip(tests, rows, strict=True)


def combinations(table: Table, keys: Sequence[int]) -> tuple[Codes, list[tuple[str, ...]]]:
    """Each row's place among the combinations of the keys' texts, and those combinations."""
    codes, texts = table.distinct(keys[0])
    found: list[tuple[str, ...]] = [(text,) for text in texts]
    for more, texts in map(table.distinct, keys[1:]):
        codes, pairs = pd.factorize(codes.astype(np.int64) * len(texts) + more)
        found = [(*found[pair // len(texts)], texts[pair % len(texts)]) for pair in pairs]
    return codes, found


def split_by(groups: Codes, values: Codes) -> Codes:
    """Number the finer groups, whose rows share both their group and their value."""
    return pd.factorize(groups.astype(np.int64) * (int(values.max()) + 1) + values)[0]


def varies_within(values: Codes, groups: Codes) -> bool:
    """Whether two rows of one group have different values."""
    one_of_group = np.zeros(int(groups.max()) + 1, values.dtype)
    one_of_group[groups] = values
    return bool((one_of_group[groups] != values).any())


def _test_column(table: Table, value: str) -> int:
    found = table.named(names.TEST) or table.named(names.AD_GROUP)
    if len(found) != 1:
        raise table.error(
            f'where={value!r} does not say which column. Write where="column={value}". '
            f"The columns are {columns.quoted_columns(table)}"
        )
    return found[0]


def _loosely(text: str) -> str:
    """Normalise a text for matching: 7, 7.0 and 007 become equal, and so do True and TRUE.

    It works on the text, so that long ids are never rounded to a float.
    """
    number = re.fullmatch(r"0*(\d+)(?:(\.\d*[1-9])0*|\.0*)?", text)
    return "".join(number.groups("")) if number else text.casefold()
