"""What a reader is given and what it returns."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from kmesn.data.dataset import DataError, Task

# A table or 2-D array narrower than this holds channels, not the steps of one series a row.
MIN_SERIES_LENGTH = 12
WHICH_LAYOUT = (
    "each row could be a whole series or one time step. "
    "Pass layout='rows' for series, or layout='columns' if the columns are channels."
)

Column = str | int  # a name or a position; False says that no column has the role


def is_given(option: object) -> bool:
    """Whether an option names something; position 0 does, and False does not."""
    return option is not None and option is not False


@dataclass(frozen=True)
class Options:
    """The user's overrides; see `load_data`. None leaves the choice to the reader."""

    task: str | None = None
    target: Column | None = None
    sequence_id: Column | list[Column] | None = None
    time: Column | None = None
    channels: list[Column] | None = None
    groups: Column | None = None
    labels: Any = None
    frame_shape: tuple[int, int] | None = None
    layout: str | None = None
    header: bool | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    channels_first: bool | None = None
    padding: bool | None = None
    split: bool = True
    # Set for further files that are read like a first one; these may lack its target and time.
    inherited: bool = False
    # Unset where folders give the labels: then only a column's name can make it the target.
    guess_target: bool = True

    def __post_init__(self) -> None:
        choices = {
            "task": (*get_args(Task), "classification", "regression"),
            "layout": ("columns", "rows"),
            "decimal": (".", ","),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in (None, *allowed):
                raise DataError(f"{name} must be one of {allowed}, not {getattr(self, name)!r}.")
        if self.channels is not None and not (isinstance(self.channels, list) and self.channels):
            raise DataError(f"channels must be a list of columns, not {self.channels!r}.")
        shape = self.frame_shape
        if shape is not None and not (
            np.shape(shape) == (2,)
            and all(isinstance(n, int | np.integer) and n > 0 for n in shape)
        ):
            raise DataError(f"frame_shape must be (height, width) in pixels, not {shape!r}.")

    @property
    def wants_target(self) -> bool:
        return self.task not in ("unlabelled", "forecasting")

    @property
    def groups_are_sequences(self) -> bool:
        both = is_given(self.groups) and is_given(self.sequence_id)
        return both and self.groups == self.sequence_id

    @property
    def may_lack_target(self) -> bool:
        return self.inherited or self.task == "unlabelled"


@dataclass
class Table:
    """Typed columns without roles. The index of a file's table holds its line numbers.

    ``uneven`` describes a row with too few fields, which only the row-per-series layout allows.
    ``target`` is the column that the format itself marks as the class.
    """

    frame: pd.DataFrame
    has_header: bool = True
    uneven: str | None = None
    target: str | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Table:
        """A DataFrame as a table. An index that carries names or dates becomes columns."""
        has_header = not isinstance(frame.columns, pd.RangeIndex)
        if isinstance(frame.columns, pd.MultiIndex):
            frame = frame.set_axis([" ".join(map(str, name)) for name in frame.columns], axis=1)
        index = frame.index
        is_dated = isinstance(index, pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex)
        defaults = ["sequence", "time"] if index.nlevels == 2 else ["time"] if is_dated else []
        if len(defaults) == index.nlevels:
            frame = frame.rename_axis([a or b for a, b in zip(index.names, defaults, strict=True)])
        kept = [n for n in frame.index.names if n is not None and n not in frame.columns]
        frame = frame.reset_index(kept) if kept else frame
        return cls(frame.reset_index(drop=True), has_header or bool(kept))


@dataclass
class Part:
    """Sequences as one source holds them: gaps are still NaN, and labels have any type.

    The fields are those of `Dataset`. ``y`` is a list when every frame has a target. ``kind`` is
    "classification", "regression" or "forecasting" where the source says so. ``test`` is the test
    split of a source that holds both. ``settled`` holds options that the reader inferred and that
    a separate test file must share.
    """

    X: list[np.ndarray]
    y: Any = None
    kind: str | None = None
    test: Part | None = None
    channel_names: list[str] | None = None
    target_name: str | None = None
    frame_shape: tuple[int, int] | None = None
    class_names: dict[Any, str] = field(default_factory=dict)
    groups: np.ndarray | None = None
    sequence_ids: list[str] | None = None
    times: pd.Index | None = None
    season: int | None = None
    roles: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    settled: dict[str, Any] = field(default_factory=dict)

    def like_this(self, options: Options) -> Options:
        """The options that read another file the way this part was read."""
        return replace(options, **self.settled, inherited=True)
