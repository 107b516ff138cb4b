"""Which column is which.

A column gets its role from an option, from a usual heading, or because no other column could
serve. In any other case the user is asked.
"""

from collections.abc import Iterable, Sequence

from bandit_envs.data.asking import Choice
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.table import Table, quoted

_MOST_CHOICES = 8


def by_name(table: Table, name: object, option: str) -> int:
    """The column that an option names: exactly, in any case and punctuation, or by its place."""
    wanted = cells.text(name)
    found = (
        [c for c in table.columns if table.heading(c) == wanted]
        or [
            c
            for c in table.columns
            if names.words(table.heading(c)) in (names.words(wanted), f"column {wanted}")
        ]
        or [c for c in table.columns if wanted == f"column {c + 1}"]
    )
    if len(found) > 1:
        raise ambiguous(table, option, found)
    if not found:
        raise table.error(
            f"{option}= names {wanted!r}, but no column has that name. {listed(table)}"
        )
    return found[0]


def name_of(table: Table, column: int) -> str:
    """A name by which `by_name` finds a column, even if its heading is repeated."""
    heading = table.heading(column)
    is_plain = (table.header or []).count(heading) <= 1 and heading.isprintable()
    return heading if is_plain else f"column {column + 1}"


def first_named(table: Table, *usual: names.Usual) -> list[int]:
    """The columns with a usual heading, from the first set that has any."""
    return next(filter(None, map(table.named, usual)), [])


def find(table: Table, option: str, given: object, *usual: names.Usual) -> int | None:
    """The column given, or else the one with a usual heading."""
    if given is not None:
        return by_name(table, given, option)
    if len(found := first_named(table, *usual)) > 1:
        raise ambiguous(table, option, found)
    return found[0] if found else None


def listed(table: Table) -> str:
    sheets = f", and the sheets are {quoted(table.sheets)}" if len(table.sheets) > 1 else ""
    return f"The columns are {quoted(map(table.heading, table.columns), 60)}{sheets}"


def choices(table: Table, option: str, candidates: Iterable[int]) -> list[Choice]:
    return [{option: name_of(table, column)} for column in list(candidates)[:_MOST_CHOICES]]


def ambiguous(table: Table, option: str, found: Sequence[int]) -> ValueError:
    question = f"any of {table.headings(found)} could be the {option} column. Pass {option}="
    return table.ask(f"{question} to choose", choices(table, option, found))


def missing(table: Table, option: str, offers: Sequence[Choice], hint: str = "") -> ValueError:
    question = f"found no {option} column. Pass {option}= to name it{hint}. {listed(table)}"
    return table.ask(question, offers[:_MOST_CHOICES])


def is_binary(table: Table, column: int) -> bool:
    """Whether the top of a column is 0 and 1, but for the odd cell that a reader will report."""
    top = table.top(column)
    others = sum(not cells.bit(text) >= 0 for text in top)
    return others <= (len(top) > 2) + len(top) // 10 and not cells.are_letters(set(top))


def holds_bits(table: Table, column: int) -> bool:
    """Whether the top of a column has only 0, 1 and blanks."""
    texts = set(table.sample(column)) - cells.DASHES
    return bool(texts) and all(cells.bit(t) >= 0 for t in texts) and not cells.are_letters(texts)


def varies(table: Table, column: int) -> bool:
    return len(table.sample(column)) > 1 or len(table.distinct(column)[1]) > 1


def data_columns(table: Table) -> list[int]:
    """All columns but a leading index."""
    first, *rest = table.columns
    return rest if len(rest) >= 2 and table.counts_rows(first) else table.columns
