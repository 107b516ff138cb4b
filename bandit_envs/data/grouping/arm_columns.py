"""Which column names the arms.

A column is chosen by its heading, or because it is the only one that could serve. Otherwise the
message lists those that could.
"""

from collections.abc import Collection

from bandit_envs.data import columns
from bandit_envs.data.options import Arm
from bandit_envs.data.tables import cells, dates, names
from bandit_envs.data.tables.table import Table

#: Beside a column of text, a column of numbers could name the arms if it has this many or fewer.
_FEW_VALUES = 10
#: In a table with more columns than this, the arm is found only by its heading.
_MOST_COLUMNS = 1000


def arm_names(arm: Arm | None) -> list[str]:
    if arm is None:
        return []
    return [cells.text(name) for name in (arm if isinstance(arm, list | tuple) else [arm])]


def arm_columns(
    table: Table,
    arm: Arm | None,
    taken: Collection[int],
    passed_over: Collection[int] = (),
    *,
    is_log: bool,
) -> list[int]:
    """The columns given, or else the one that names the variants.

    ``taken`` holds the outcome, and ``passed_over`` the columns that other options name.
    """
    if given := arm_names(arm):
        return _given(table, given, taken)
    free = {column for column in table.columns if column not in (*taken, *passed_over)}
    for usual in names.ARM_NAMES:
        found = [c for c in table.named(usual) if c in free and _is_usable(table, c, is_log)]
        if usual not in (names.HEADLINE, names.IMAGE):
            found = _varying(table, found) or found
            if len(found) > 1:
                raise columns.ambiguous(table, "arm", found)
        if found and is_log and not _varying(table, found):  # such as the version of an app
            rivals = _varying(table, [c for c in table.named(names.GROUP) if c in free])
            if rivals := [c for c in rivals if table.heading(c) not in names.CAMPAIGN]:
                raise columns.ambiguous(table, "arm", found + rivals)
        if found:
            return found[:1]
    return [_only_one(table, sorted(free), is_log)]


def _given(table: Table, given: list[str], taken: Collection[int]) -> list[int]:
    headings = {names.words(table.heading(column)) for column in table.columns}
    if len(given) == 1 and names.words(given[0]) not in headings:
        given = given[0].split(",")  # as typed on a command line
    found = list(dict.fromkeys(columns.by_name(table, name, "arm") for name in given))
    if clash := [column for column in found if column in taken]:
        raise table.error(f"{table.headings(clash)} cannot be both the arm and its outcome")
    return found


def _is_usable(table: Table, column: int, is_log: bool) -> bool:
    """Whether a column with a usual heading can be the arm: not blank, nor visitors' names."""
    if is_log and names.words(table.heading(column)) == "name" and _tells_rows_apart(table, column):
        return False
    return not set(table.distinct(column)[1]) <= cells.DASHES


def _only_one(table: Table, free: list[int], is_log: bool) -> int:
    """The one column that could be the arm, where none has a usual heading."""
    if len(free) > _MOST_COLUMNS:
        raise columns.missing(table, "arm")
    possible = [column for column in free if _could_serve(table, column, is_log, len(free) == 1)]
    possible = _varying(table, possible) or possible
    likely = [column for column in possible if not _is_seldom_the_arm(table, column)]
    if any(map(table.holds_text, likely)):
        likely = [c for c in likely if table.holds_text(c) or _has_few_values(table, c)]
    if len(likely) > 1:
        raise columns.ambiguous(table, "arm", likely)
    # These are never taken unasked, yet `model_id`, or "7 days" and "30 days", may be the arm.
    barred = [c for c in free if c not in possible and _is_id_or_duration(table, c)]
    if likely and not _has_rival(table, likely[0], barred, is_log):
        return likely[0]
    named = [c for c in barred if not is_log or _repeats(table, c)]
    raise columns.missing(table, "arm", columns.such_as(table, named + possible))


def _has_rival(table: Table, column: int, barred: list[int], is_log: bool) -> bool:
    """Whether the one column left may only describe what a barred column names."""
    if table.heading(column) in names.TEST:
        return False
    if any(_has_few_values(table, c) and _repeats(table, c) for c in _varying(table, barred)):
        return True
    if table.holds_text(column):  # the genre of a rated film
        return bool(table.named(names.RATING)) and any(_repeats(table, c) for c in barred)
    return is_log and any(not table.counts_rows(c) for c in barred)  # a visitor's count of pages


def _is_id_or_duration(table: Table, column: int) -> bool:
    heading = table.heading(column)
    if heading in names.CONTEXT | names.PERIOD | names.TEST:
        return False
    return heading in names.ANY_ID or dates.holds_durations(table, column)


def _repeats(table: Table, column: int) -> bool:
    """Whether it names things that many rows share, and not visitors."""
    is_of_visitors = table.heading(column) in names.PERSON_ID | names.IMPRESSION_ID
    return not is_of_visitors and len(table.distinct(column)[1]) < 0.9 * len(table)


def _could_serve(table: Table, column: int, is_log: bool, is_alone: bool) -> bool:
    """Whether a column could name the arms. Figures, ids, dates and durations cannot."""
    heading, values = table.heading(column), table.sample(column)
    if heading in names.FIGURE or heading in names.ANY_ID | names.ROW_ID | names.DEED:
        return False
    if dates.holds_dates(table, column) or (is_log and _tells_rows_apart(table, column, is_alone)):
        return False
    if table.holds_text(column):
        return not dates.holds_times_or_figures(table, column)
    if heading in names.MEASURE | names.MONEY or set(values) <= cells.NOT_A_NUMBER:
        return False
    return is_alone or len(values) < len(table.top(column))  # or else it is one more figure


def _is_seldom_the_arm(table: Table, column: int) -> bool:
    """Whether a column describes the visitor or the time, or names the one test of all rows."""
    heading = table.heading(column)
    return (
        heading in names.CONTEXT | names.PERIOD | names.GENDER
        or (heading in names.VISITOR and not table.holds_text(column))
        or (heading in names.TEST and not _varying(table, [column]))
    )


def _tells_rows_apart(table: Table, column: int, is_alone: bool = False) -> bool:
    """Whether it has so many values that each has only a few rows, as a visitor has."""
    if len(table.sample(column)) <= 4:
        return False
    values = len(table.distinct(column)[1])
    return values > 0.7 * len(table) or (not is_alone and values > max(30, len(table) / 20))


def _varying(table: Table, among: list[int]) -> list[int]:
    return [c for c in among if len(table.sample(c)) > 1 or len(table.distinct(c)[1]) > 1]


def _has_few_values(table: Table, column: int) -> bool:
    """Whether a column has as few values as arms do.

    True and False, or yes and no, do not count.
    """
    values = table.sample(column)
    is_flag = all(len(text) > 1 and text.casefold() in cells.YES_NO for text in values)
    return len(values) <= min(_FEW_VALUES, len(table) / 2) and not is_flag
