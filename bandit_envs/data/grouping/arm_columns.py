"""Which column names the arms."""

from collections.abc import Collection

from bandit_envs.data import columns
from bandit_envs.data.grouping.selection import varies_within
from bandit_envs.data.options import Arm
from bandit_envs.data.tables import cells, dates, names
from bandit_envs.data.tables.table import Table, quoted

#: Beside other columns, one of numbers could name the arms if it has this many values or fewer.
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
    free = [column for column in table.columns if column not in (*taken, *passed_over)]
    headed = [c for c in table.named(names.ARM) if c in free and _is_usable(table, c, is_log)]
    varying = [column for column in headed if columns.varies(table, column)]
    if len(table.sheets) > 1 and len(table) > 1 and not varying:
        named = [c for c in _could_serve(table, free, is_log) if table.holds_text(c)]
        raise columns.missing(
            table,
            "arm",
            columns.choices(
                table,
                "arm",
                [c for c in named if c not in headed and not _has_another_role(table, c)],
            ),
            f". If each of the sheets {quoted(table.sheets)} holds one variant, copy them into "
            "one, with a column that names the variant",
        )
    for usual in names.ARM_NAMES:
        found = [column for column in headed if table.heading(column) in usual]
        if not found:
            continue
        if usual in (names.HEADLINE, names.IMAGE):
            found = found[:1]  # `group` adds any other part in which the variants differ
        else:
            found = [c for c in found if c in varying] or found + varying
        if is_log and table.heading(found[0]) not in names.SURE_ARM:
            found += _rivals(table, found[0], [c for c in free if c not in found])
        if len(found) > 1:
            raise columns.ambiguous(table, "arm", found)
        return found

    possible = _could_serve(table, free, is_log)
    rivals = [column for column in possible if not _has_another_role(table, column)]
    if len(rivals) > 1:
        raise columns.ambiguous(table, "arm", rivals)
    # Ids, durations and numbers may name the arms, but more often they describe the visit.
    is_doubtful = not rivals or _is_id_or_duration(table, rivals[0])
    if is_doubtful or (len(free) > 1 and _holds_plain_numbers(table, rivals[0])):
        raise columns.missing(table, "arm", columns.choices(table, "arm", possible))
    return rivals


def _rivals(table: Table, headed: int, free: list[int]) -> list[int]:
    """The columns that look like a test's groups, and cut across one such as ``version``."""
    is_weak = table.heading(headed) in names.WEAK_ARM
    return [
        column
        for column in free[:_MOST_COLUMNS]
        if (
            table.heading(column) in names.ASSIGNMENT
            or any(text in names.CONTROL for text in table.sample(column)[:_FEW_VALUES])
            or (is_weak and columns.holds_bits(table, column))
        )
        and _could_serve(table, [column], is_log=True)
        and not _has_another_role(table, column)
        and varies_within(table.distinct(column)[0], table.distinct(headed)[0])
    ]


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
    if is_log and names.words(table.heading(column)) == "name" and _names_rows(table, column):
        return False
    return not set(table.distinct(column)[1]) <= cells.DASHES


def _could_serve(table: Table, free: list[int], is_log: bool) -> list[int]:
    """The columns that could name the arms. Figures, dates and the names of visitors cannot."""

    def serves(column: int) -> bool:
        heading, values = table.heading(column), table.sample(column)
        if heading in names.FIGURE | names.DEED | names.ANY_VISITOR_ID | names.ROW_ID:
            return False
        if dates.holds_dates(table, column) or (is_log and _names_rows(table, column)):
            return False
        if table.holds_text(column):
            return dates.holds_durations(table, column) or dates.holds_names(table, column)
        if heading in names.MEASURE | names.MONEY or set(values) <= cells.NOT_A_NUMBER:
            return False
        is_few = len(values) <= min(_FEW_VALUES, len(table) / 2)
        return is_few or len(free) == 1 or heading in names.ANY_ID

    found = [column for column in free if serves(column)] if len(free) <= _MOST_COLUMNS else []
    return [column for column in found if columns.varies(table, column)] or found


def _has_another_role(table: Table, column: int) -> bool:
    """Whether a column is headed as the visitor or the time, or only tells the rows apart."""
    heading = table.heading(column)
    if _is_id_or_duration(table, column) and len(table.distinct(column)[1]) == len(table):
        return True
    return (
        heading in names.CONTEXT | names.PERIOD | names.GENDER
        or (heading in names.VISITOR and not table.holds_text(column))
        or (heading in names.TEST and not columns.varies(table, column))
    )


def _is_id_or_duration(table: Table, column: int) -> bool:
    return table.heading(column) in names.ANY_ID or dates.holds_durations(table, column)


def _holds_plain_numbers(table: Table, column: int) -> bool:
    return not (table.holds_text(column) or columns.holds_bits(table, column))


def _names_rows(table: Table, column: int) -> bool:
    """Whether a column has nearly as many values as there are rows."""
    return len(table.sample(column)) > 4 and len(table.distinct(column)[1]) > 0.7 * len(table)
