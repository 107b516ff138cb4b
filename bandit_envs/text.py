"""Users' text, kept as text in messages, plots, terminals and spreadsheets."""

import difflib
import math
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MOST_CHOICES = 40


def unknown(kind: str, name: object, known: Iterable[str], also: Iterable[str] = ()) -> str:
    """The message for a name that does not exist, with the nearest one that does.

    The names in ``also`` may be suggested, but are too many to list.
    """
    known = list(known)
    choices = {choice.casefold(): choice for choice in (*also, *known)}
    nearest = difflib.get_close_matches(str(name).casefold(), choices, n=1, cutoff=0.5)
    hint = f" Did you mean {choices[nearest[0]]!r}?" if nearest else ""
    more = f" and {len(known) - _MOST_CHOICES:,} more" if len(known) > _MOST_CHOICES else ""
    listed = ", ".join(known[:_MOST_CHOICES]) or "none"
    return f"Unknown {kind} {name!r}.{hint} Choices: {listed}{more}."


def one_line(text: str) -> str:
    """Text with no line break or control character, which a terminal would obey."""
    return _CONTROL.sub(" ", text)


def count(number: int, noun: str) -> str:
    """``1 row``, or ``2,000 rows``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def named(labels: Sequence[str], limit: int = 3) -> str:
    """``"A"``, ``"A" and "B"``, or ``"A", "B", "C" and 4 more``."""
    names = [f'"{one_line(label)}"' for label in labels[:limit]]
    if len(labels) > limit:
        names.append(f"{len(labels) - limit:,} more")
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def with_notes(report: str, notes: Iterable[str]) -> str:
    """A one-line report, with more clauses before its full stop."""
    return "; ".join([report.removesuffix("."), *notes]) + "."


def for_plot(text: str, width: int = 40, max_lines: int = 3) -> str:
    """Text wrapped for Matplotlib, which would read ``$5 or $10`` as mathematics."""
    lines = textwrap.wrap(one_line(text), width, max_lines=max_lines, placeholder=" …")
    return "\n".join(lines).replace("$", r"\$")


def for_spreadsheet(text: str) -> str:
    """Text for a CSV cell, where a spreadsheet would run ``=1+1`` as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def percent(probability: float) -> str:
    """A probability to one decimal, never rounded to a certainty."""
    if math.isnan(probability):
        return "-"
    if 0.001 <= probability <= 0.999:
        return f"{probability:.1%}"
    return "<0.1%" if probability < 0.5 else ">99.9%"


def signed(lift: float) -> str:
    """+4.2%, or +25% where the decimal would add nothing."""
    if math.isnan(lift):
        return "-"
    if lift >= 99.995:
        return ">+9,999%"
    return f"{lift:+.1%}" if abs(lift) < 0.0995 else f"{lift:+,.0%}"


def rate_format(rates: Iterable[float], are_clicks: bool) -> tuple[Callable[[float], str], str]:
    """A way to write numbers of this size with about three digits, and the unit to put after."""
    scale, unit = (100, "%") if are_clicks else (1, "")
    largest = scale * max(map(abs, rates)) or 1
    digits = min(max(2 - math.floor(math.log10(largest)), 2), 10)
    return lambda rate: f"{scale * rate:,.{digits}f}", unit


def span(low: float, high: float, number: Callable[[float], str], unit: str) -> str:
    return f"{number(low)} to {number(high)}{unit}"
