"""A file of many tests: ``where=`` picks one, and ``by=`` takes each in turn."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bandit_envs.data import columns
from bandit_envs.data.asking import Choice
from bandit_envs.data.options import Where
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.table import Codes, Table, quoted
from bandit_envs.text import count

MAX_TESTS = 100_000


class Condition(NamedTuple):
    column: str | None  # None for the column that names the tests
    value: str
    is_wanted: bool = True  # False to keep all the other values

    def __str__(self) -> str:
        sign = "=" if self.is_wanted else "!="
        return self.value if self.column is None else f"{self.column}{sign}{self.value}"


def conditions(where: Where | None) -> list[Condition]:
    if where is None:
        return []
    if isinstance(where, Mapping):
        return [Condition(str(column), cells.text(value)) for column, value in where.items()]
    texts = where if isinstance(where, list | tuple) else [where]
    return [
        Condition(left.removesuffix("!"), right.strip(), not left.endswith("!"))
        if equals
        else Condition(None, left)
        for left, equals, right in (cells.text(text).partition("=") for text in texts)
    ]


def also_where(where: Where | None, condition: str) -> Choice:
    """The choice that adds a condition to those that were given."""
    return {"where": [*map(str, conditions(where)), condition] if where is not None else condition}


def select(table: Table, where: Where | None) -> None:
    """Set aside the rows that fail any condition."""
    for name, value, is_wanted in conditions(where):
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
        others = table.test(column, matches.__contains__) != is_wanted
        why = f"where {table.heading(column)!r} {'is not' if is_wanted else 'is'} {value!r}"
        table.set_aside(others, "row", why)


def require_one_test(
    table: Table, keys: list[int], within: Collection[int], arms: Codes, where: Where | None
) -> None:
    """Refuse to pool separate tests, whose visitors differ. ``arms`` is each row's arm."""
    for column in table.named(names.TEST | names.AD_GROUP):
        codes, texts = table.distinct(column)
        tests, name = [t for t in texts if t not in cells.DASHES], columns.name_of(table, column)
        if len(tests) < 2 or column in (*keys, *within):
            continue
        if name in names.AD_GROUP and not varies_within(arms, codes):
            continue  # each ad group holds one variant
        text = (
            f"{name!r} holds {count(len(tests), 'separate test')}. Pick one with where=, or "
            "advise on them all with by="
        )
        offers = [also_where(where, f"{name}={test}") for test in tests[:3]]
        if name in names.AD_GROUP and varies_within(codes, arms):
            text += ". If the same ads ran in each, pass within="
            offers.append({"within": [columns.name_of(table, c) for c in (*within, column)]})
        elif (
            any(test in names.BASELINE for test in tests) or table.heading(keys[0]) not in names.ARM
        ):
            text += ". If it names the variants, pass arm="
            offers.append({"arm": name})
        raise table.ask(text, offers, for_advise=[{"by": name}])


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
            f"{columns.listed(table)}"
        )
    return found[0]


def _loosely(text: str) -> str:
    """Normalise a text for matching: 7, 7.0 and 007 become equal, and so do True and TRUE.

    It works on the text, so that long ids are never rounded to a float.
    """
    number = re.fullmatch(r"0*(\d+)(?:(\.\d*[1-9])0*|\.0*)?", text)
    return "".join(number.groups("")) if number else text.casefold()
