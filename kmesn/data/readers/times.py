"""Time stamps in their many spellings. Nothing is guessed from a single row."""

from __future__ import annotations

import numpy as np
import pandas as pd

from kmesn.data.dataset import DataError
from kmesn.data.names import quote

MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
LOOKS_LIKE_TIME = (
    r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}(?:[ T,_].*)?|\d{4}[-/]\d\d?|\d\d?[-/]\d{4}"
    r"|\d+:\d\d.*|\d{8}T\d+Z?|\d{4}\W?[qmw]\d\d?|q\d\W?\d{4}"
    rf"|(?:[a-z]+,? )?(?:\d+\W+)?{MONTH}\W+\d.*|\d{{4}}\W{MONTH}|\d\d?\W+\pL+\W+\d{{4}}(?: .*)?"
)
CLOCK = r"(?P<h>\d+):(?P<m>\d\d)(?::(?P<s>\d\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?$"
DAY_FIRST, MONTH_FIRST = ["%d %m %Y", "%d %m %y"], ["%m %d %Y", "%m %d %y"]
UNMISTAKABLE = ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %Y", "%Y %b", "%m %Y", "%b %y"]
# The longest season, in steps, for the usual steps between dates in days.
SEASONS = {365.25 / 4: 4, 365.25 / 12: 12, 7: 52, 1: 7, 1 / 24: 168, 1 / 48: 336, 1 / 96: 672}


def parse_times(cells: pd.Series, dayfirst: bool | None) -> pd.Series:
    """Dates as datetime64 and clock times as timedelta64. The index numbers the lines."""
    cells = cells.astype(str).str.strip().str.slice(0, 80)
    if cells.str.match(r"\d{4}(-\d\d(-|$)|\d{4}T)").all():
        times = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
        if times.notna().all():
            return times.dt.tz_localize(None)
    lower = cells.str.lower().str.replace(r" ?(utc|gmt|z)$", "", regex=True)
    lower = lower.str.replace(r"^(\d+:\d\d[.,]\d+)$", r"0:\1", regex=True)  # a stopwatch
    clock = _parse_clock(lower)
    dates = lower.str.replace(f"[ ,t_]*{CLOCK}", "", regex=True)
    times = clock
    if (dates != "").any():
        is_new = ~dates.duplicated().to_numpy()
        days = _parse_dates(dates[is_new], cells[is_new], dayfirst)
        times = days.iloc[pd.factorize(dates)[0]].set_axis(cells.index)
    if times.isna().any():
        raise DataError(
            f"{at_first(times.isna())}: {quote(cells[times.isna()].iloc[0])} is not a date or "
            "time like the others. Write it as 2024-01-31 17:45:00, or pass time=False to "
            "keep the order of the rows."
        )
    return times if times is clock else times + clock.fillna(pd.Timedelta(0))


def at_first(flags: pd.Series) -> str:
    """Where the first flag is set, such as ``line 12``."""
    return f"{flags.index.name or 'row'} {flags.index[flags.to_numpy().argmax()]}"


def _parse_clock(cells: pd.Series) -> pd.Series:
    parts = cells.str.extract(CLOCK)
    hours = parts["h"].astype(float)
    hours = hours.where(parts["half"].isna(), hours % 12 + 12 * (parts["half"] == "pm"))
    seconds = parts["s"].fillna("0").str.replace(",", ".").astype(float)
    seconds += 3600 * hours.where(hours < 10**5) + 60 * parts["m"].astype(float)
    return pd.to_timedelta((seconds * 1e6).round(), unit="us")


def _parse_dates(dates: pd.Series, cells: pd.Series, dayfirst: bool | None) -> pd.Series:
    words = dates
    for pattern, replacement in (
        (r"^q(\d)\W?(\d{4})$", r"\2q\1"),
        (r"^(\d{4})\W?q([1-4])$", lambda m: f"{m[1]} {3 * int(m[2]) - 2} 1"),
        (r"^(\d{4})\W?w(\d\d?)$", r"\1w\2 1"),
        (r"^(\d{4})[-/m](\d\d?)$", r"\1 \2 1"),
        (r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+", ""),
        (r"([a-z]{3})[a-z]+", r"\1"),
        (r"[-/., ]+", " "),
    ):
        words = words.str.replace(pattern, replacement, regex=True)

    def parse(formats: list[str]) -> pd.Series:
        # A format is only tried on words of its own shape, since failing is slow.
        n_words = words.str.count(" ").median()
        fitting = [each for each in formats if each.count(" ") == n_words] or formats[:1]
        readings = (pd.to_datetime(words, format=each, errors="coerce") for each in fitting)
        return max(readings, key=pd.Series.count)

    if dayfirst is None and dates.str.fullmatch(r"\d+\. ?\d+\. ?\d+").all():
        dayfirst = True  # nobody writes the month first with points
    times = parse([*UNMISTAKABLE, "%Gw%V %u", *(MONTH_FIRST if dayfirst is False else DAY_FIRST)])
    if dayfirst is None:
        other = parse(MONTH_FIRST)
        if other.count() == times.count() and (differ := other.notna() & (other != times)).any():
            raise DataError(
                f"{at_first(differ)}: {quote(cells[differ].iloc[0])} could have the day or the "
                "month first. Pass dayfirst=True or dayfirst=False."
            )
        times = max(times, other, key=pd.Series.count)
    if not words.str.contains(r"\d{4}").any():  # strptime reads the year 49 as 2049
        too_late = times.dt.year > pd.Timestamp.now().year + 10
        times = times.mask(too_late, times - pd.DateOffset(years=100))
    return times


def numbers_as_dates(numbers: pd.Series) -> pd.Series:
    """Read a date column's numbers as 20240131, spreadsheet days or Unix seconds, if they fit."""
    if numbers.between(1800_01_01, 2200_01_01).all():
        dates = pd.to_datetime(numbers.astype(int).astype(str), format="%Y%m%d", errors="coerce")
        return dates if dates.notna().all() else numbers
    if numbers.between(10_000, 80_000).all():
        seconds = (numbers.astype(float) * 86_400).round()
        return pd.Timestamp("1899-12-30") + pd.to_timedelta(seconds, unit="s")
    return pd.to_datetime(numbers, unit="s") if numbers.between(5e8, 4e9).all() else numbers


def find_season(times: pd.Index) -> int | None:
    """The steps in a year, or in a week for steps of up to a day; None for other spacings."""
    if len(times) < 3:
        return None
    if isinstance(times, pd.DatetimeIndex):
        step = times.diff().median() / pd.Timedelta(days=1)
    elif times.dtype.kind == "f" and times[0] > 1500 and times[-1] < 2200:  # years with decimals
        step = np.median(np.diff(times)) * 365.25
    else:
        return None
    return next((n for days, n in SEASONS.items() if abs(step / days - 1) < 0.05), None)
