"""A column of dates or times, in any usual spelling, as its days and its hours."""

import re
import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.table import SAMPLE, Codes, Table

Hours = NDArray[np.datetime64]

_DATE = re.compile(
    r"""\d\d[-./年]\d+[-./月]\d | \d[-./]\d+[-./]\d\d  # 2026-03-02, 2.3.26
    | \d\.?[ /-][^\W\d]{3,}[ ,./-]+\d\d            # 2 Mar 2026
    | [^\W\d]{3}\.?\ +\d+,?\ (\d{4}|\d+:\d\d)      # March 2, 2026
    | ^20\d\d[01]\d[0-3]\d(T\d{4,6}Z?|\d{6})$      # 20260302T101500Z
    """,
    re.VERBOSE,
)
#: Such as 10:15:00.5, or 10.15 after a date. The hour is kept.
_CLOCK = r"(?:(?<!\d)(\d\d?):|(?<= )(\d\d?)\.(?=\d\d(?:\.\d\d)?$))\d\d(?:[:.]\d\d)?(?:[.,]\d+)?"
_DURATION = re.compile(
    r"(PT?)?([\d.,]+ ?(d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?|ms)[ ,]*)+[\d:.]*",
    re.IGNORECASE,
)
_PLAIN_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]+Z?")
_LETTER_OR_RELEASE = re.compile(r"[^\W\d_]|\d\.\d+\.\d")  # W, 1.2.0
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})*(\.\d+)?")  # in seconds, milliseconds and so on
_EXCEL_TIME = re.compile(r"4\d{4}(\.\d+)?")  # in days


def holds_dates(table: Table, column: int) -> bool:
    """Whether nine in ten cells near the top are dates. Numbers also need a telling heading."""
    texts = [text for text in table.top(column) if not cells.is_missing(text)]
    patterns = [_DATE.search]
    if table.heading(column) in names.TIME_WORD:
        patterns += [_UNIX_TIME.fullmatch, _EXCEL_TIME.fullmatch]
    short = [text for text in texts if len(text) < 80]
    return any(sum(map(bool, map(matches, short))) > 0.9 * len(texts) for matches in patterns)


def holds_times_or_figures(table: Table, column: int) -> bool:
    """Whether a column holds times or figures, and not names.

    ``Mar 1``, ``0:02:10``, ``2m 10s`` and ``< 10%`` count, but ``Spring 2026`` and ``W`` do not.
    """
    return all(
        not _LETTER_OR_RELEASE.fullmatch(text)
        and all(word in names.CALENDAR for word in re.findall(r"[^\W\d_]+", text))
        for text in table.sample(column)
        if not cells.is_missing(text)
    ) or holds_durations(table, column)


def holds_durations(table: Table, column: int) -> bool:
    """Whether a column holds durations, such as ``7 days`` or ``2m 10s``."""
    texts = [text for text in table.sample(column) if text not in cells.DASHES]
    return bool(texts) and all(len(text) < 40 and _DURATION.fullmatch(text) for text in texts)


def days_and_hours(table: Table, column: int) -> tuple[Codes, Codes]:
    """For each row, a number for its day and one for its hour. Later ones are higher."""
    values: pd.Series = pd.Series(table.values[column], copy=False)
    first = max(table.sample(column), key=len)
    if values.dtype.kind == "M":
        return _numbered(
            pd.DatetimeIndex(values).tz_localize(None).to_numpy().astype("datetime64[h]")
        )
    if _UNIX_TIME.fullmatch(first):
        numbers = table.numbers(column)
        numbers = np.where(abs(numbers) < 1e20, numbers, np.nan)
        seconds = numbers / 1000 ** np.floor(np.log10(np.nanmax(numbers) / 1e9) / 3)
        return _numbered(np.floor(seconds / 3600).astype("datetime64[h]"))
    if _EXCEL_TIME.fullmatch(first):
        return _numbered(np.floor(table.numbers(column) * 24 + 1e-6).astype("datetime64[h]"))

    if len(table.sample(column)) <= SAMPLE / 2 and not _PLAIN_ISO_TIME.fullmatch(first):
        codes, texts = table.distinct(column)  # dates that repeat are read once
        days, hours = _of_texts(pd.Series(texts, dtype=object), first)
        return days[codes], hours[codes]
    return _of_texts(values.astype(str) if table.is_numeric(column) else values, first)


def _of_texts(texts: pd.Series, example: str) -> tuple[Codes, Codes]:
    # pandas reads ISO dates much faster than others, which are cut to the hour and read once each.
    if _PLAIN_ISO_TIME.fullmatch(example) and getattr(texts.dtype, "storage", "") == "pyarrow":
        codes, cut_hours = pd.factorize(texts.str.slice(0, len("2026-03-02T10")).fillna(""))
        hours = _parse(cut_hours, format="ISO8601")[codes]  # Arrow cuts faster still
    else:
        hours = _parse(texts, format="ISO8601")
    if not (others := np.isnat(hours)).any():
        return _numbered(hours)
    cut = texts[others].astype(str).str.replace(_CLOCK, r"\1\2:00", n=1, regex=True)
    codes, spellings = pd.factorize(cut.fillna(""))
    readings = []
    for dayfirst in (False, True):
        hours[others] = _parse(pd.Index(spellings), format="mixed", dayfirst=dayfirst)[codes]
        readings.append(hours.copy())
    # 02/03 and 03/03 are two days in March, and not a day each in February and March.
    hours = min(readings, key=lambda hours: np.fmax.reduce(hours) - np.fmin.reduce(hours))

    # A date that pandas cannot read is still the same date wherever it is spelled the same.
    days, hour_numbers = _numbered(hours)
    unread = np.isnat(hours)
    dates_alone = pd.Index(spellings).str.replace(r"\d+:00( ?[AaPp][Mm])?", "", n=1, regex=True)
    days[unread] = len(days) + pd.factorize(dates_alone)[0][codes[unread[others]]]
    hour_numbers[unread] = len(days) + codes[unread[others]]
    return pd.factorize(days, sort=True)[0], pd.factorize(hour_numbers, sort=True)[0]


def _numbered(hours: Hours) -> tuple[Codes, Codes]:
    days = hours.astype("datetime64[D]")
    day_numbers, hour_numbers = (
        pd.factorize(t.view(np.int64), sort=True)[0] for t in (days, hours)
    )
    return day_numbers, hour_numbers


def _parse(values: ArrayLike, format: str, dayfirst: bool = False) -> Hours:
    with warnings.catch_warnings(action="ignore"):  # of time zones that pandas does not know
        times = pd.to_datetime(
            np.asarray(values, object), format=format, dayfirst=dayfirst, utc=True, errors="coerce"
        )
    return times.tz_localize(None).to_numpy().astype("datetime64[h]")
