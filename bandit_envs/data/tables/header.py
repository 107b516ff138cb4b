"""Where the table starts among the first lines of a file, and whether it has a header."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from bandit_envs.data.asking import Question
from bandit_envs.data.options import Header
from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.limits import check_shape
from bandit_envs.data.tables.table import quoted
from bandit_envs.text import count

Record = Sequence[str]

#: The records that are examined before the rest is read: enough for an index to pass 1,000.
HEAD = 1100

_MAX_TITLE_LINES = 30
_MOST_HEAD_CELLS = 100_000
#: The number of cells by which a record is judged.
_GLANCE = 200


def take_head(name: str, records: Iterable[Sequence[Any]]) -> list[Record]:
    """The first records, as text. A wide table gives fewer."""
    head: list[Record] = []
    size = 0
    for record in islice(records, HEAD):
        check_shape(name, 1, len(record) or 1)
        head.append([*map(cells.text, record)])
        size += len(record)
        if size > _MOST_HEAD_CELLS and len(head) > _MAX_TITLE_LINES:
            break
    return head


def split_head(
    name: str, head: Sequence[Record], locate: Callable[[int], str], given: Header
) -> tuple[list[str] | None, int, list[str]]:
    """The header, the place of the first record of data, and notes on what lies above."""
    used = [place for place, record in enumerate(head) if any(record)]
    if not used:
        raise ValueError(f"{name} is empty.")
    first, has_header = _find_table([r[:_GLANCE] if any(r[:_GLANCE]) else r for r in head], used)
    if given is None or isinstance(given, bool):
        has_header = bool(given)
    elif isinstance(given, int) and 0 <= given < len(used):
        first, has_header = used[given], True
    elif given != "auto":
        raise ValueError(
            f"header= must be True, False, or a row's number from 0 to {len(used) - 1}, "
            f"not {given!r}."
        )
    elif has_header is None:
        raise Question(
            f"{name}, {locate(first)}: {quoted(head[first], 5)} may be the header or a row of "
            "data. Pass header=True or header=False:",
            [{"header": True}, {"header": False}],
        )
    titles = used.index(first)
    notes = [f"set aside {count(titles, 'title line')}"] if titles else []
    if not has_header:
        return None, first, [*notes, "no header"]
    if first == used[-1]:
        raise ValueError(f"{name} has a header, but no rows of data.")
    width = _extent(head[first])
    for row, record in enumerate(head[first:], first):
        if any(record[width:]):
            raise too_wide(name, locate(row), _extent(record), width)
    return list(head[first]), first + 1, notes


def too_wide(name: str, line: str, found: int, width: int) -> ValueError:
    return ValueError(
        f"{name}, {line}, column {width + 1}: the header and the rows differ in width. The "
        f"table has {count(width, 'column')}, but this row has {found}. Name every column, "
        "and quote any cell that holds the separator."
    )


def _extent(record: Record) -> int:
    """The width of a record, less the empty cells that end it."""
    return max((place + 1 for place, cell in enumerate(record) if cell), default=0)


def _find_table(records: Sequence[Record], used: Sequence[int]) -> tuple[int, bool | None]:
    """The place of the table's first record, and whether that is a header, or None if in doubt."""
    for place in used[:_MAX_TITLE_LINES]:
        record = records[place]
        usual = {cell for cell in record if len(cell) > 1 and cell in names.HEADING}
        if len(usual - _repeated(records, place)) >= 2 and not _holds_data(record):
            return place, True

    # Otherwise the header is the fullest line of words above the first full line of data.
    widths = Counter(_filled(records[place]) for place in used)
    width = max(widths, key=lambda width: (width * widths[width], width))
    full = [place for place in used if _filled(records[place]) >= width][:_MAX_TITLE_LINES]
    first = next((place for place in full if _holds_data(records[place])), None)
    if first is None:  # only words: a value comes again in its column, and a heading does not
        first = next(p for p in used if not _is_title(records, p, width) or p == full[0])
        words, repeated = set(records[first]) - {""}, _repeated(records, first)
        is_header = not repeated or any(word in names.HEADING for word in words - repeated)
        return first, False if repeated == words else is_header or None
    above = [place for place in used if place < first][: 2 * _MAX_TITLE_LINES]
    worded = [p for p in above if not (_holds_data(records[p]) or _is_title(records, p, width))]
    if worded:  # its first cell may be blank, over an index
        return max(worded, key=lambda place: len(set(records[place][1:]) - {""})), True
    first = next(place for place in used if _holds_data(records[place]))
    return first, _is_numbered_header(records[first], [records[p] for p in used if p > first][:20])


def _repeated(records: Sequence[Record], place: int) -> set[str]:
    """The cells of a record that come again in their columns, but not in a copy of the record."""
    record = records[place]
    others = [other for other in records[:_GLANCE] if other != record]
    return {a for other in others for a, b in zip(record, other, strict=False) if a and a == b}


def _filled(record: Record) -> int:
    return sum(map(bool, record))


def _holds_data(record: Record) -> bool:
    filled = [cell.casefold() for cell in record if cell]
    return (
        any(map(cells.is_number, filled))
        or all(cell in cells.YES_NO for cell in filled)
        or (len(filled) == 2 and filled[1] in ("true", "false", "yes", "no"))
    )


def _is_title(records: Sequence[Record], place: int, width: int) -> bool:
    """``Report`` and ``Report,,`` are titles. ``Ad 1,`` over three columns is a short header."""
    record = records[place]
    alone = _extent(record) == 1 < width and (len(record) == 1 or len(record) >= width)
    apart = _extent(record) < width and (record[0].startswith("#") or not any(records[place + 1]))
    return alone or apart or record[0].startswith("sep=")  # Excel's hint of the separator


def _is_numbered_header(record: Record, below: Sequence[Record]) -> bool:
    """Whether a line with numbers names the columns, as ``0,1,2`` or ``user,101,102`` does."""
    filled = [cell for cell in record if cell]
    numbers = [cell for cell in filled if cells.is_number(cell)]
    if not below or len(set(filled)) < len(filled):
        return False
    counts_up = any(numbers == [str(n + start) for n in range(len(numbers))] for start in (0, 1))
    if counts_up and len(numbers) >= (3 if record[0] and record[0] not in names.ARM else 2):
        return True
    if not numbers or {"0", "1"} & set(numbers):
        return False
    columns = [
        (name, [row[place] for row in below[:-1] or below if place < len(row)])
        for place, name in enumerate(record)
    ]
    over_clicks = all(
        cells.bit(cell) >= 0 for name, column in columns[1:] if name for cell in column
    )
    word_over_numbers = any(
        not cells.is_missing(name)
        and not any(map(str.isdigit, name))
        and all(map(cells.is_number, column))
        for name, column in columns
    )
    return (over_clicks and len(numbers) >= 2 and len(below) >= 2) or word_over_numbers
