"""Tables with one row per time step: streams, long tables and series to forecast."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kmesn.data import limits
from kmesn.data.dataset import DataError
from kmesn.data.names import is_named, quote, words
from kmesn.data.part import Options, Part, Table
from kmesn.data.readers import columns as col
from kmesn.data.readers import wide
from kmesn.data.readers.roles import Roles
from kmesn.data.readers.times import at_first, find_season, numbers_as_dates, parse_times

DATE_NAME = r"(.* )?(date|datum|ds|time ?stamp|epoch|week|month|quarter)( ?time)?"

CALENDAR = ["year", "month", "day", "hour", "minute", "second"]


def read_table(table: Table, options: Options) -> Part:
    """Read a table in whichever layout it has."""
    if table.frame.empty:
        raise DataError("the table has no rows of data.")
    limits.check_memory(32 * table.frame.size)
    table = replace(table, frame=tidy(table.frame))
    layout = options.layout or wide.propose_layout(table, options)
    part = wide.read_rows(table, options) if layout == "rows" else _read_columns(table, options)
    part.notes[:0] = table.notes
    part.settled["layout"] = layout
    return part


def tidy(frame: pd.DataFrame) -> pd.DataFrame:
    """Give columns distinct text names, and NumPy numbers or text whatever type they came in."""
    names, seen = [], Counter[str]()
    for name in (str(name).strip() for name in frame.columns):
        seen[name] += 1
        while seen[name] > 1:
            name = f"{name} ({seen[name]})"
            seen[name] += 1
        names.append(name)
    frame = frame.set_axis(names, axis=1)
    for position, dtype in enumerate(frame.dtypes):
        if not isinstance(dtype, np.dtype) or dtype.kind not in "fiubmM":
            frame.isetitem(position, _tidy_column(frame.iloc[:, position]))
    return frame


def _tidy_column(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if column.dtype.kind in "mM":
        return column
    if col.is_numeric(column):
        return column.astype(float)
    cells = column.astype("string[pyarrow]").str.strip()
    cells = cells.mask(cells.isin(["", "?", "NA", "NaN", "nan", "#N/A"]))
    if cells.str.lower().isin(["true", "false"]).all():
        return (cells.str.lower() == "true").astype(bool)
    first = pd.to_numeric(cells.dropna().head(20).astype(object), errors="coerce")
    if first.notna().all():
        numbers = pd.to_numeric(cells.astype(object).where(cells.notna()), errors="coerce")
        if numbers.count() == cells.count():
            return numbers
    return cells


def _read_columns(table: Table, options: Options) -> Part:
    frame = table.frame
    if table.uneven:
        raise DataError(table.uneven)
    limits.check_shape(len(frame), len(options.channels or ()) or frame.shape[1])
    roles = Roles(table, options)
    channels, targets, groups = map(roles.having, ("channel", "target", "group"))
    ids = roles.having("sequence id")
    if options.sequence_id is None:
        ids = groups + ids  # trial 1 of one person is not trial 1 of the next
    values = col.values_of(frame[channels])
    part = Part([], channel_names=channels if table.has_header else None)
    times = _times(frame[roles.having("time")], options)
    order, starts = _order(frame[ids], times, part.notes)
    part.X = np.split(values[order], starts[1:])
    if targets and options.wants_target:
        y = col.targets_of(frame[targets], part)[order]
        is_constant = (y == np.repeat(y[starts], list(map(len, part.X)), axis=0)).all()
        part.y = y[starts] if is_constant and len(starts) > 1 else np.split(y, starts[1:])
    if len(starts) == 1:
        part.times = None if times is None else pd.Index(times.iloc[order])
        if part.y is None and not options.frame_shape:
            part.kind = "forecasting"
            part.season = None if part.times is None else find_season(part.times)
            if isinstance(part.times, pd.DatetimeIndex):
                step = part.times.diff()[1:]
                if n_jumps := int((step > 1.5 * step.median()).sum()):
                    part.notes.append(f"Jumps in the dates: {n_jumps}. Each row is still one step.")
    if groups or options.groups_are_sequences:
        part.groups = col.group_names(frame[(groups or ids)[0]].iloc[order[starts]])
    if ids:
        firsts = frame[ids].iloc[order[starts]]
        keys = zip(*(col.group_names(firsts[name]) for name in ids), strict=True)
        part.sequence_ids = [" ".join(map(str, key)) for key in keys]
    part.roles = {name: roles.of[name] for name in frame.columns}
    target: Any = targets[0] if len(targets) == 1 else targets or False
    part.settled = {"channels": channels, "target": target, "sequence_id": ids or False}
    return part


def _times(columns: pd.DataFrame, options: Options) -> pd.Series | None:
    """One time per row, from one column, a date and a clock, or year, month and so on."""
    parsed = {}
    for name, column in columns.items():
        if (lacking := column.isna() | (col.is_numeric(column) and np.isinf(column))).any():
            raise DataError(f"{at_first(lacking)}: column {quote(name)} has no time.")
        if col.is_numeric(column):
            column = numbers_as_dates(column) if is_named(name, DATE_NAME) else column
        elif is_named(name, "month") and col.mostly(column, "[a-z]+"):
            column = parse_times(column + " 2000", None).dt.month
        elif column.dtype.kind not in "mM":
            if not col.holds_times(column) and options.time is None and columns.shape[1] > 1:
                continue  # such as the day of the week, beside a date
            column = parse_times(column, options.dayfirst)
        parsed[name] = column.rename(name)
    dates, clocks = ([t for t in parsed.values() if t.dtype.kind == kind] for kind in "Mm")
    numbers = {words(name): t for name, t in parsed.items() if col.is_numeric(t)}
    if not dates and "year" in numbers and numbers.keys() & {"month", "quarter"}:
        fields = {"month": 3 * numbers.get("quarter", 1) - 2, "day": 1}
        fields |= {unit: numbers[unit] for unit in CALENDAR if unit in numbers}
        dates = [pd.to_datetime(pd.DataFrame(fields), errors="coerce").rename("date")]
        if dates[0].isna().any():
            raise DataError(f"{at_first(dates[0].isna())}: there is no such date.")
    if dates:
        if not clocks and "hour" in numbers and numbers["hour"].between(0, 24).all():
            clocks = [pd.to_timedelta(numbers["hour"], unit="h")]
        whole_days = (dates[0] == dates[0].dt.normalize()).all()
        return (dates[0] + clocks[0]).rename(dates[0].name) if clocks and whole_days else dates[0]
    if clocks:
        step = clocks[0].diff()
        is_midnight = step < -pd.Timedelta(hours=12)
        if ((step < pd.Timedelta(0)) == is_midnight).all():
            return clocks[0] + pd.to_timedelta(is_midnight.cumsum(), unit="D").rename(
                clocks[0].name
            )
        return clocks[0]
    if len(numbers) > 1 and not any(t.is_unique for t in numbers.values()):
        keys = pd.DataFrame(numbers)
        return keys.groupby(sorted(numbers, key=_coarseness)).ngroup().rename("time")
    return max(numbers.values(), key=lambda t: (t.nunique(), not col.is_whole(t)), default=None)


def _coarseness(unit: str) -> int:
    units = ["year", "quarter", "month", "week", *CALENDAR[2:]]
    return units.index(unit) if unit in units else len(units)


def _order(
    ids: pd.DataFrame, times: pd.Series | None, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The rows sorted by sequence and time, and where each sequence starts among them."""
    sequence = np.zeros(len(ids), int)
    if ids.shape[1]:
        if (lacking := ids.isna().any(axis=1)).any():
            raise DataError(f"{at_first(lacking)}: the sequence id is missing.")
        sequence = ids.groupby(list(ids.columns), observed=True).ngroup().to_numpy()
    order = np.argsort(sequence, kind="stable")
    same = np.diff(sequence[order]) == 0
    if times is not None:
        rank = pd.factorize(times, sort=True)[0]
        if (np.diff(rank[order])[same] < 0).any():
            order = np.lexsort((rank, sequence))
            if (repeats := same & (np.diff(rank[order]) == 0)).any():
                flags = pd.Series(np.append(False, repeats), times.index[order])
                raise DataError(
                    f"{at_first(flags)}: the time in column {quote(times.name)} repeats, and the "
                    "rows are not in order. Name the column that tells sequences apart with "
                    "sequence_id=, or pass time=False to keep the order of the rows."
                )
            notes.append(f"Sorted the rows by {quote(times.name)}.")
    return order, np.flatnonzero(np.append(True, ~same))
