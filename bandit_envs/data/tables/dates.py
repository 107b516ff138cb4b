"""A column of dates or times, in any usual spelling."""

import contextlib
import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from bandit_envs.data.tables import cells, names
from bandit_envs.data.tables.table import SAMPLE, Codes, Numbers, Table

Times = NDArray[np.datetime64]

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
_MINUTES = r"\d[:.](\d\d)(?:[:.](\d\d(?:\.\d+)?))?(?![.\d])"
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:[\d.]+)?( ?[AaPp][Mm])?")
_DURATION = re.compile(
    r"(PT?)?([\d.,]+ ?(d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?|ms)[ ,]*)+[\d:.]*",
    re.IGNORECASE,
)
_PLAIN_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]+Z?")
_TIME_ZONE = re.compile(r":[\d.]+(Z|[+-][\d:]+)$")
_LETTER_OR_RELEASE = re.compile(r"[^\W\d_]|\d\.\d+\.\d")  # W, 1.2.0
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})*(\.\d+)?")  # in seconds, milliseconds and so on
_DIGITS_ONLY = re.compile(r"20\d\d[01]\d[0-3]\d")  # 20260302
_NUMBERED = re.compile(r"\D*(20\d\d\D+)?(\d{1,9})\D*")  # 3, Day 3, 2026-W13
_EXCEL_TIME = re.compile(r"4\d{4}(\.\d+)?")  # in days


def holds_dates(table: Table, column: int) -> bool:
    """Whether nine in ten cells near the top are dates. Numbers also need a telling heading."""
    texts = [text for text in table.top(column) if not cells.is_missing(text)]
    patterns = [_DATE.search]
    if table.heading(column) in names.TIME_WORD:
        patterns += [_UNIX_TIME.fullmatch, _EXCEL_TIME.fullmatch, _DIGITS_ONLY.fullmatch]
    short = [text for text in texts if len(text) < 80]
    return any(sum(map(bool, map(matches, short))) > 0.9 * len(texts) for matches in patterns)


def holds_names(table: Table, column: int) -> bool:
    """Whether a column holds names, and not times or figures.

    ``Spring 2026`` and ``W`` are names. ``Mar 1``, ``0:02:10``, ``2m 10s`` and ``< 10%`` are not.
    """
    has_words = not table.is_numeric(column) and any(
        _LETTER_OR_RELEASE.fullmatch(text)
        or any(word not in names.CALENDAR for word in re.findall(r"[^\W\d_]+", text))
        for text in table.sample(column)
        if not cells.is_missing(text)
    )
    return has_words and not holds_durations(table, column)


def holds_durations(table: Table, column: int) -> bool:
    """Whether a column holds durations, such as ``7 days`` or ``2m 10s``."""
    texts = [text for text in table.sample(column) if text not in cells.DASHES]
    return bool(texts) and all(len(text) < 40 and _DURATION.fullmatch(text) for text in texts)


def tells_the_time(table: Table, column: int) -> bool:
    """Whether a column headed ``time`` holds times, and not the seconds that a visitor stayed."""
    if table.heading(column) not in names.CLOCK:
        return False
    is_step = table.heading(column) in names.STEP and not table.holds_text(column)
    return is_step or holds_dates(table, column) or _holds_times_of_day(table, column)


def moments(table: Table) -> Numbers | None:
    """A number for each row that grows with its time, or NaN. None if the table has no times."""
    headed = table.named(names.TIMESTAMP | names.CLOCK | names.PERIOD)
    if not (dated := [column for column in headed if holds_dates(table, column)]):
        counted = [c for c in table.named(names.TIMESTAMP | names.STEP) if not table.holds_text(c)]
        return table.numbers(counted[0]) if counted else None
    # A date may stand beside a timestamp, which is then the later of the two.
    times = np.fmax.reduce([times_of(table, column, exactly=True) for column in dated])
    for column in headed:  # or beside a time of day
        if _holds_times_of_day(table, column):
            codes, texts = table.distinct(column)
            clock = _parse(pd.Index(texts), "mixed")[codes]
            times = times.astype("datetime64[D]") + (clock - clock.astype("datetime64[D]"))
        elif table.heading(column) in names.HOUR and not table.holds_text(column):
            hours = table.numbers(column).clip(0, 24).astype("timedelta64[h]")
            times = np.fmax(times, times.astype("datetime64[D]") + hours)
    return (times - np.datetime64("2000")) / np.timedelta64(1, "s")


def period_numbers(table: Table) -> Numbers | None:
    """The numbers of periods such as ``3`` or ``Day 3``, if a table has one such column."""
    found = [c for c in table.named(names.PERIOD) if table.heading(c) not in names.CYCLE]
    if len(found) != 1:
        return None
    if table.is_numeric(found[0]):
        numbers = table.numbers(found[0])
    else:
        codes, texts = table.distinct(found[0])
        matches = [match for text in texts if (match := _NUMBERED.fullmatch(text))]
        if len(matches) < len(texts) or len({re.sub(r"\d+", "", text) for text in texts}) > 1:
            return None
        years = np.array([int((match[1] or "0")[:4]) for match in matches])
        numbers = (100.0 * years + [int(match[2]) for match in matches])[codes]
    # The days 30, 31, 1 and 2, and the weeks 52 and 1, are not in the order of their numbers.
    starts_again = np.nanmax(numbers) <= 53 and (np.diff(np.unique(numbers)) > 3).any()
    return None if starts_again else numbers


def _holds_times_of_day(table: Table, column: int) -> bool:
    texts = set(table.sample(column)) - cells.DASHES
    return bool(texts) and all(map(_TIME_OF_DAY.fullmatch, texts))


def times_of(table: Table, column: int, exactly: bool) -> Times:
    """A column's times. Unless they are needed exactly, some are cut to the hour, for speed."""
    values: pd.Series = pd.Series(table.values[column], copy=False)
    first = max(table.sample(column), key=len)
    if values.dtype.kind == "M":
        return pd.DatetimeIndex(values).tz_localize(None).to_numpy().astype("datetime64[ms]")
    if _UNIX_TIME.fullmatch(first):
        numbers = table.numbers(column)
        numbers = np.where(abs(numbers) < 1e20, numbers, np.nan)
        seconds = numbers / 1000 ** np.floor(np.log10(np.nanmax(numbers) / 1e9) / 3)
        return np.round(1000 * seconds).astype("datetime64[ms]")
    if _EXCEL_TIME.fullmatch(first):
        return np.round(table.numbers(column) * 86_400).astype("datetime64[s]")
    if len(table.sample(column)) <= SAMPLE / 2 and not _PLAIN_ISO_TIME.fullmatch(first):
        codes, distinct = table.distinct(column)  # dates that repeat are read once
        texts = pd.Series(distinct, dtype=object)
        return _with_other_spellings(_iso_times(texts), texts, exactly)[codes]
    texts = values.astype(str) if table.is_numeric(column) else values
    if column not in table.iso_times:
        table.iso_times[column] = _iso_times(texts)
    return _with_other_spellings(table.iso_times[column].copy(), texts, exactly)


def _iso_times(texts: pd.Series) -> Times:
    """The times that are written as ISO 8601, and NaT for the others."""
    if getattr(texts.dtype, "storage", "") == "pyarrow":
        # Arrow is ten times as fast, but it refuses a column with even one odd cell.
        zone = ", tz=UTC" if _TIME_ZONE.search(str(texts.iloc[0])) else ""
        with contextlib.suppress(ValueError):
            times: Any = texts.astype(pd.api.types.pandas_dtype(f"timestamp[ns{zone}][pyarrow]"))
            in_utc = times.astype("timestamp[ns][pyarrow]")
            return in_utc.to_numpy("datetime64[ns]").astype("datetime64[ms]")
    return _parse(texts, "ISO8601")


def _with_other_spellings(times: Times, texts: pd.Series, exactly: bool) -> Times:
    """Fill in the missing times. pandas is slow with these, so it reads each hour only once."""
    if not (others := np.isnat(times)).any():
        return times
    places, spellings = cut_to_the_hour(texts[others])
    readings = []
    for dayfirst in (False, True):
        times[others] = _parse(spellings, "mixed", dayfirst)[places]
        readings.append(times.copy())
    # 02/03 and 03/03 are two days in March, and not a day each in February and March.
    times = min(readings, key=lambda times: np.fmax.reduce(times) - np.fmin.reduce(times))
    if exactly:
        clock = texts[others].astype(str).str.extract(rf"[ T:]\d?{_MINUTES}").astype(float)
        times[others] += (clock.fillna(0).to_numpy() @ [60_000, 1000]).astype("timedelta64[ms]")
    return times


def cut_to_the_hour(texts: pd.Series) -> tuple[Codes, pd.Index]:
    """Each row's place among the different spellings that are left, and those spellings."""
    cut = texts.astype(str).str.replace(_CLOCK, r"\1\2:00", n=1, regex=True)
    codes, spellings = pd.factorize(cut.fillna(""))
    return codes, pd.Index(spellings)


def _parse(values: ArrayLike, format: str, dayfirst: bool = False) -> Times:
    with warnings.catch_warnings(action="ignore"):  # of time zones that pandas does not know
        times = pd.to_datetime(
            np.asarray(values, object),
            format=format,
            dayfirst=dayfirst,
            utc=True,
            errors="coerce",
            cache=False,
        )
    return times.tz_localize(None).to_numpy().astype("datetime64[ms]")
