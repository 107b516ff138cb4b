"""Which columns say when and to whom a variant was shown: the periods and the segments.

Only what was settled before a variant was shown will do. Comparing within the time of a click, or
within paying and free customers, would erase the very difference that a test looks for.
"""

from bandit_envs.data import columns
from bandit_envs.data.options import Within
from bandit_envs.data.tables import cells, dates, names
from bandit_envs.data.tables.table import Table


def within_columns(table: Table, within: Within) -> list[int]:
    given = within if isinstance(within, list | tuple) else [] if within is None else [within]
    return [columns.by_name(table, name, "within") for name in given]


def is_period(table: Table, column: int) -> bool:
    heading = table.heading(column)
    if heading in names.PERIOD or dates.tells_the_time(table, column):
        return True
    return heading not in names.AFTER_THE_VISIT and dates.holds_dates(table, column)


def is_segment(table: Table, column: int) -> bool:
    heading = table.heading(column)
    if heading in names.SEGMENT:
        return True
    if heading not in names.VISITOR or heading in names.AFTER_THE_VISIT | names.STATUS:
        return False
    # A position of 5.3 is an average.
    return not any(cells.is_number(text) and not text.isdigit() for text in table.sample(column))


def holds_other_names(table: Table, column: int) -> bool:
    """Whether a column holds names or ids, and is not headed as a period or a segment."""
    heading = table.heading(column)
    if heading in names.CIRCUMSTANCE | names.ROW_ID:
        return False
    is_headed = heading in names.ARM | names.DESIGN or names.words(heading).endswith(" id")
    return is_headed or dates.holds_names(table, column)
