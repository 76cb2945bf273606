"""Frame labels from a table of ranges: start, end, label, and optionally the file."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from kmesn.data.assemble import natural_type
from kmesn.data.dataset import DataError
from kmesn.data.names import CLASS_NAME, is_named, listing, quote
from kmesn.data.part import Part, Table
from kmesn.data.readers import columns as col
from kmesn.data.readers.table import tidy
from kmesn.data.readers.times import at_first

UNLABELLED = "unlabelled"
NAMES = {
    "start": r"(.* )?(start|from|begin|onset|first)( .*)?",
    "end": r"(.* )?(end|to|stop|until|offset|last)( .*)?",
    "duration": r"duration.*",
    "file": r"(file|video|clip|film) ?(name|path|id)?",
    "label": rf"{CLASS_NAME}|state|target|event",
}
CLOCK = r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)"


@dataclass
class Ranges:
    """Rows of start, end, label and perhaps file. Bounds are in seconds, or count frames from 0."""

    rows: pd.DataFrame
    in_frames: bool

    @classmethod
    def from_table(cls, table: Table) -> Ranges:
        frame = tidy(table.frame)
        names = list(frame.columns)
        found = {role: next((n for n in names if is_named(n, NAMES[role])), None) for role in NAMES}
        if not table.has_header and len(names) == 3:
            found |= dict(zip(("start", "end", "label"), names, strict=True))
        if found["label"] is None and len(rest := set(names) - set(found.values())) == 1:
            found["label"] = rest.pop()
        start, end, label = found["start"], found["end"] or found["duration"], found["label"]
        if not (start and end and label) or frame.empty:
            raise DataError(f"ranges need the columns start, end and label, not {listing(names)}.")
        in_frames = "frame" in start.lower()
        rows = pd.DataFrame({"start": _bounds(frame[start]), "end": _bounds(frame[end])})
        if not found["end"]:
            rows["end"] += rows["start"] - in_frames
        rows["label"] = natural_type(col.targets_of(frame[[label]], Part([])))
        if (is_bad := ~((rows["start"] >= 0) & (rows["start"] <= rows["end"]))).any():
            raise DataError(f"{at_first(is_bad)}: the range must run forwards from 0 or later.")
        if found["file"]:
            rows["file"] = frame[found["file"]].map(_stem)
        return cls(rows, in_frames)

    def label(self, part: Part, name: str, seconds: np.ndarray | None) -> Part:
        """Give each frame of a one-sequence part the label of the range that it lies in."""
        rows = self.rows
        if "file" in rows and (rows := rows[rows["file"] == _stem(name)]).empty:
            raise DataError(f"the table of ranges has no row for {quote(name)}.")
        at = np.arange(len(part.X[0])) if self.in_frames else seconds
        if at is None:
            raise DataError("images have no times; name the columns start_frame and end_frame.")
        at = at.round(6)
        if (is_late := rows["start"] > at[-1] + (0 if self.in_frames else 1)).any():
            unit = "frame" if self.in_frames else "second"
            raise DataError(
                f"the range in {at_first(is_late)} starts after the end, at {unit} {at[-1]:g}. "
                "Columns named start_frame and end_frame count frames; others hold seconds."
            )
        codes, labels = pd.factorize(rows["label"])
        y, reached = np.full(len(at), -1), (-np.inf, -1)
        # A range includes its end, unless the next one starts there.
        for index in np.lexsort((rows["end"], rows["start"])):
            start, end = rows["start"].iloc[index], rows["end"].iloc[index]
            if start < reached[0] - 1e-9 and codes[index] != reached[1]:
                place = f"{rows.index.name or 'row'} {rows.index[index]}"
                raise DataError(f"the range in {place} overlaps one with another label.")
            y[np.searchsorted(at, start - 1e-9) : np.searchsorted(at, end, "right")] = codes[index]
            reached = max(reached, (end, codes[index]))
        if n_outside := int((y < 0).sum()):
            part.notes.append(
                f"{n_outside:,} frames of {name} lie in no range: class {UNLABELLED!r}."
            )
        part.y, part.kind = [np.array([*map(str, labels), UNLABELLED], object)[y]], "classification"
        return part


def _stem(name: object) -> str:
    text = f"{name:g}" if isinstance(name, float) else str(name)
    return PurePosixPath(text.replace("\\", "/")).stem.casefold()


def _bounds(column: pd.Series) -> pd.Series:
    """Numbers as they are, or seconds from milliseconds, 01:30 and 00:01:30.5."""
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    if col.is_numeric(column):
        in_milliseconds = re.search(r"(\b|_)(ms|milli)", str(column.name), re.IGNORECASE)
        return column.astype(float) / (1000 if in_milliseconds else 1)
    cells = column.astype(str)
    parts = cells.str.extract(f"^{CLOCK}$").replace(",", ".", regex=True).astype(float)
    seconds = 3600 * parts[0].fillna(0) + 60 * parts[1] + parts[2]
    seconds = seconds.fillna(pd.to_numeric(cells, errors="coerce"))
    if (is_bad := seconds.isna()).any():
        raise DataError(f"{at_first(is_bad)}: {quote(cells[is_bad].iloc[0])} is not a time.")
    return seconds
