"""Tables with one series a row, as in the UCR archive."""

from __future__ import annotations

import re

import numpy as np

from kmesn.data import limits
from kmesn.data.dataset import DataError
from kmesn.data.names import (
    CLASS_NAME,
    GROUP_NAME,
    ROW_NAME,
    SEQUENCE_NAME,
    TIME_NAME,
    UNNAMED,
    find,
    is_named,
    match,
    target_pattern,
)
from kmesn.data.part import MIN_SERIES_LENGTH, WHICH_LAYOUT, Options, Part, Table, is_given
from kmesn.data.readers import columns as col
from kmesn.data.readers.padding import remove_padding

STEP_NAME = re.compile(r"(t|time|step|att|d|day)?[\W_]*\d[\d\W]*", re.IGNORECASE)
STEP_OR_CHANNEL_NAME = re.compile(r"(v|x|var|col|column|value)[\W_]*\d+", re.IGNORECASE)


def propose_layout(table: Table, options: Options) -> str:
    """The layout: "rows" if each row is a series, "columns" if each column is a channel."""
    frame, task = table.frame, options.task or ""
    if len(frame) == 1 and not table.has_header:
        return "rows"
    by_step = [options.sequence_id, options.time, options.channels, options.frame_shape]
    if any(map(is_given, by_step)) or task.startswith(("frame", "forecast")):
        return "columns"
    is_narrow = frame.shape[1] < MIN_SERIES_LENGTH
    if frame.shape[1] < 5 or (is_narrow and (table.has_header or options.target is not None)):
        return "columns"
    first, second = frame.iloc[:, 0], frame.iloc[:, 1]
    if table.has_header:
        if any(is_named(name, TIME_NAME) for name in frame) or col.holds_times(first):
            return "columns"
        if sum(bool(STEP_NAME.fullmatch(name)) for name in frame) > 0.75 * frame.shape[1]:
            return "rows"
        if (
            sum(bool(STEP_OR_CHANNEL_NAME.fullmatch(name)) for name in frame)
            < 2 * MIN_SERIES_LENGTH
        ):
            return "columns"
    elif any(col.holds_times(each) or col.is_counter(each) for each in (first, second)):
        if is_narrow or len(frame) > frame.shape[1] or not col.is_whole(first):
            return "columns"
    elif is_narrow:
        if not col.could_be_labels(first, at_edge=True) or col.is_whole(second):
            return "columns"
    elif col.could_be_key(first) and first.nunique() <= max(len(frame) / 2, 20):
        return "rows"
    elif col.is_numeric(first) and len(frame) > 8 and (col.steps(first) > 0).all():
        return "columns"
    if task.startswith("sequence"):
        return "rows"
    raise DataError(WHICH_LAYOUT)


def read_rows(table: Table, options: Options) -> Part:
    frame, names = table.frame, list(table.frame.columns)
    part = Part([])
    roles = {}
    if (target := _find_target(table, options)) is not None:
        roles[target] = "target"
        part.y = col.targets_of(frame[[target]], part) if options.wants_target else None
    if is_given(options.groups):
        roles[group := find(options.groups, names)] = "group"
        part.groups = col.group_names(frame[group])
    if is_given(options.sequence_id):
        roles[find(options.sequence_id, names)] = "sequence id"
    described = f"{UNNAMED}|{ROW_NAME}|{SEQUENCE_NAME}|{GROUP_NAME}"
    for name in names if table.has_header else []:
        if is_named(name, described) or not re.search(r"\d", name):
            roles.setdefault(name, "ignored")
    steps = [name for name in names if name not in roles]
    if not steps:
        raise DataError("no columns are left to hold the series.")
    limits.check_shape(len(frame) * len(steps), 1)
    values = col.values_of(frame[steps])
    # One odd row among many of equal length is damage, not a set of unequal lengths.
    counts = np.unique(np.isnan(values)[:, ::-1].argmin(axis=1), return_counts=True)[1]
    if table.uneven and len(counts) == 2 and counts.min() == 1 and len(values) > 10:
        raise DataError(table.uneven)
    part.X = list(values[:, :, None])
    part.roles = roles | {f"{steps[0]} … {steps[-1]}": "time steps"}
    part.settled = {"target": False if target is None else target}
    if len(frame) == 1 and target is None:
        part.kind = "forecasting"
    else:
        part.notes.append("Each row is one series; layout='columns' reads rows as time steps.")
    if not table.has_header:
        part.target_name = None
    return remove_padding(part, options)


def _find_target(table: Table, options: Options) -> str | None:
    frame, names = table.frame, list(table.frame.columns)
    if options.target is False or (len(frame) == 1 and options.layout is None):
        return None
    if options.target is not None:
        return (match if options.may_lack_target else find)(options.target, names)
    if not table.has_header:
        if col.could_be_key(frame.iloc[:, 0]) or "regression" in (options.task or ""):
            return names[0]
        return names[-1] if col.could_be_labels(frame.iloc[:, -1], at_edge=True) else None
    named = [name for name in names if is_named(name, f"{CLASS_NAME}|{target_pattern(names)}")]
    edges = [name for name in (names[0], names[-1]) if not STEP_NAME.fullmatch(name)]
    edges = [name for name in edges if col.could_be_labels(frame[name], at_edge=True)]
    return table.target or next(iter(named + edges), None)
