"""The visitors of a log. A test that shows one visitor two variants blurs their difference."""

import numpy as np
import pandas as pd

from bandit_envs.data.grouping.arms import Arms
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.table import Codes, Table, count

_NO_ID = [spelled(text) for text in cells.NOT_A_NUMBER for spelled in (str, str.upper, str.title)]


def note_visitors_of_two_arms(table: Table, arms: Arms) -> None:
    found = table.named(names.PERSON_ID) or table.named(names.PLAIN_ID)
    if not (found := [column for column in found if column not in arms.columns]):
        return
    visitors, num_arms = ids(table, found[0]), len(arms.labels)
    pairs = np.sort((visitors * num_arms + arms.of_row)[visitors >= 0])
    pairs = pairs[np.diff(pairs, prepend=-1) > 0] // num_arms  # a visitor, once for each variant
    if mixed := len(pd.unique(pairs[1:][pairs[1:] == pairs[:-1]])):
        heading = table.heading(found[0])
        table.notes.append(f"{count(mixed, 'visitor')} ({heading!r}) saw more than one variant")


def ids(table: Table, column: int) -> Codes:
    """A number for each row's id, and -1 where it has none. Ids are too many to tidy each."""
    values = table.values[column]
    if values.dtype == object and any(text.endswith(".0") for text in table.sample(column)):
        values = np.array([text.removesuffix(".0") for text in map(cells.text, values)], object)
    is_whole = isinstance(values, np.ndarray) and values.dtype.kind in "iu"
    if is_whole and values.min() >= 0 and values.max() < 2**32:
        return values.astype(np.int64)
    codes, found = pd.factorize(values)
    if not table.is_numeric(column):
        is_missing = pd.Series(found, dtype=found.dtype).isin(_NO_ID)
        codes[np.append(is_missing, True)[codes]] = -1
    return codes
