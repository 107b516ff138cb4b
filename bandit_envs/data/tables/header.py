"""Where the table starts among the first lines of a file, and whether it has a header."""

from collections import Counter
from collections.abc import Callable, Sequence

from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.table import count

Record = Sequence[str]

#: The number of records that are examined before the rest is read.
HEAD = 1000

_MAX_TITLE_LINES = 30


def split_head(
    name: str, head: Sequence[Record], locate: Callable[[int], str]
) -> tuple[list[str] | None, int, list[str]]:
    """The header, the place of the first record of data, and notes on what lies above."""
    if not any(map(any, head)):
        raise ValueError(f"{name} is empty.")
    place, start = _find_header(head)
    if not any(map(any, head[start:])):
        raise ValueError(f"{name} has a header, but no rows of data.")
    titles = sum(map(any, head[: start if place is None else place]))
    notes = [f"set aside {count(titles, 'title line')}"] if titles else []
    if place is None:
        return None, start, [*notes, "no header"]
    for row, record in enumerate(head[start:], start):
        if _extent(record) > _extent(head[place]):
            raise too_wide(name, locate(row), _extent(record), _extent(head[place]))
    return list(head[place]), start, notes


def too_wide(name: str, line: str, found: int, width: int) -> ValueError:
    return ValueError(
        f"{name}, {line}, column {width + 1}: the header and the rows differ in width. The "
        f"table has {count(width, 'column')}, but this row has {found}. Name every column, "
        "and quote any cell that holds the separator."
    )


def _extent(record: Record) -> int:
    """The width of a record, less the empty cells that end it."""
    return max((place + 1 for place, cell in enumerate(record) if cell), default=0)


def _find_header(records: Sequence[Record]) -> tuple[int | None, int]:
    """The places of the header (None if there is none) and of the first record of data."""
    used = [place for place, record in enumerate(records) if any(record)]
    top = used[:_MAX_TITLE_LINES]
    for place in top:
        usual = {cell for cell in records[place] if names.is_figure(cell) or names.is_arm(cell)}
        if len(usual) >= 2 and not _holds_data(records[place]):
            return place, place + 1

    # Otherwise the header is the fullest line of words above the first full line of data.
    widths = Counter(_filled(records[place]) for place in used)
    width = max(widths, key=lambda width: (width * widths[width], width))
    full = [place for place in used if _filled(records[place]) >= width]
    with_data = [place for place in full[:_MAX_TITLE_LINES] if _holds_data(records[place])]
    if not with_data:
        return full[0], full[0] + 1
    first = with_data[0]
    above = [place for place in used if place < first]
    worded = [p for p in above if not _holds_data(records[p]) and not _is_title(records, p, width)]

    def likeness(place: int) -> tuple[int, bool, bool, int]:
        record = records[place]
        return (
            min(_extent(record), _extent(records[first])),
            len(record) == len(records[first]),
            any(records[place + 1]),
            len(set(record) - {""}),
        )

    if worded:
        header = max(worded, key=likeness)
        return header, header + 1
    first = next((p for p in above if _holds_data(records[p])), first)
    if _is_numbered_header(records[first], [records[p] for p in used if p > first][:20]):
        return first, first + 1
    return None, first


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
    if counts_up and len(numbers) >= (3 if record[0] else 2):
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
        name.casefold() not in cells.NOT_A_NUMBER
        and not any(map(str.isdigit, name))
        and all(map(cells.is_number, column))
        for name, column in columns
    )
    return (over_clicks and len(numbers) >= 2 and len(below) >= 2) or word_over_numbers
