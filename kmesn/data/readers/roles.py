"""Which column of a table is the time, the sequence id, the target or a channel."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import pandas as pd

from kmesn.data.assemble import MAX_GUESSED_CLASSES
from kmesn.data.dataset import DataError
from kmesn.data.names import (
    CLASS_NAME,
    GROUP_NAME,
    MAYBE_TIME_NAME,
    ROW_NAME,
    SEQUENCE_NAME,
    TIME_NAME,
    UNNAMED,
    find,
    is_named,
    listing,
    match,
    quote,
    target_pattern,
)
from kmesn.data.part import Options, Table, is_given
from kmesn.data.readers import columns as col


class Roles:
    """The user's choices, then what the names say, then what the values say.

    ``of`` maps each column to its role; `having` lists the columns with one role.
    """

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.frame, self.options = table, table.frame, options
        self.of: dict[str, str] = {}
        self.numeric = [name for name, column in self.frame.items() if col.is_numeric(column)]
        self._take_options()
        for name in self._free():
            if self.frame[name].isna().all():
                self.of[name] = "ignored: empty"
        if table.has_header:
            self._read_names()
        for name in self._free():
            if col.holds_times(self.frame[name]):
                self._propose(name, "time", options.time)
        # Ids that take turns look like a counter, so they are sought before and after counters.
        self._find_sequence_id()
        self._find_counters()
        self._find_sequence_id()
        self._find_numbered_blocks()
        self._find_target()
        self._find_channels()

    def having(self, role: str) -> list[str]:
        return [name for name, its_role in self.of.items() if its_role == role]

    def _free(self) -> list[str]:
        return [name for name in self.frame.columns if name not in self.of]

    def _last_values(self, name: str) -> bool:
        """Whether no other column is left to be a channel."""
        others = (other for other in self.numeric if other != name and other not in self.of)
        return self.options.channels is None and next(others, None) is None

    def _propose(self, name: str, role: str, option: Any) -> None:
        """Give a role, unless the user gave it to another column or to none."""
        self.of[name] = role if option is None else f"ignored: looks like a {role}"

    def _take_options(self) -> None:
        options, names = self.options, list(self.frame.columns)
        given = {
            "channel": options.channels,
            "target": options.target,
            "sequence id": options.sequence_id,
            "time": options.time,
            "group": None if options.groups_are_sequences else options.groups,
        }
        may_lack = ("target", "time", "group") if options.may_lack_target else ()
        for role, wanted in given.items():
            if not is_given(wanted):
                continue
            for each in wanted if isinstance(wanted, list | tuple) else [wanted]:
                if role in may_lack and match(each, names) is None:
                    continue
                name = find(each, names)
                if name in self.of:
                    raise DataError(f"column {quote(name)} is both {self.of[name]} and {role}.")
                self.of[name] = role

    def _read_names(self) -> None:
        options = self.options
        target_name = target_pattern(self.frame.columns)
        for name in self._free():
            column = self.frame[name]
            if is_named(name, TIME_NAME) or col.holds_times(column):
                self._propose(name, "time", options.time)
            elif is_named(name, UNNAMED) and not self._last_values(name):
                if col.could_be_key(column) or column.is_monotonic_increasing:
                    self.of[name] = "row number"
            elif is_named(name, ROW_NAME) and column.is_unique and col.could_be_key(column):
                if not self._last_values(name):
                    self.of[name] = "row number"
            elif is_named(name, CLASS_NAME) or name == self.table.target:
                self._propose(name, "target", options.target)
            elif is_named(name, GROUP_NAME):
                self._propose(name, "group", options.groups)
            elif is_named(name, SEQUENCE_NAME):
                self._propose(name, "sequence id", options.sequence_id)
                if column.is_unique:
                    self.of[name] = "row number"
        for name in self._free():
            if is_named(name, target_name) and not self._last_values(name):
                self._propose(name, "target", options.target)
            elif is_named(name, "sample"):  # a whole sequence beside a time, and else a step
                if self.having("time") and not self.frame[name].is_unique:
                    self._propose(name, "sequence id", options.sequence_id)
                else:
                    self._propose(name, "time", options.time)

    def _find_counters(self) -> None:
        for name in self._free():
            column = self.frame[name]
            if col.is_numeric(column) and not self._last_values(name):
                unnamed_first = not self.table.has_header and name == self.frame.columns[0]
                suspect = is_named(name, MAYBE_TIME_NAME)
                if (
                    col.is_counter(column)
                    or (suspect and self._advances(column))
                    or (unnamed_first and len(column) > 8 and (col.steps(column) > 0).all())
                ):
                    self._propose(name, "time", self.options.time)

    def _advances(self, column: pd.Series) -> bool:
        """Whether values mostly rise, or recur on a grid that the sequences share."""
        if len(column) < 2 or (col.steps(column) > 0).mean() > 0.8:
            return True
        ids = self.having("sequence id") + self.having("group")
        if ids:
            return not self.frame.duplicated([*ids, column.name]).any() and (
                column.nunique() < 0.75 * len(column) or col.is_whole(column)
            )
        return col.is_counter(column.sort_values())

    def _find_sequence_id(self) -> None:
        """Where times repeat and nothing is named an id, look for the column that explains it."""
        times = self.having("time")
        named = self.having("sequence id") or self.having("group")
        if named or not times or self.options.sequence_id is False:
            return
        if self.frame.duplicated(times).mean() < 0.25:
            return
        found = [
            name
            for name in self._free()
            if col.could_be_key(column := self.frame[name])
            and column.nunique() <= len(column) / 2
            and not self.frame.duplicated([*times, name]).any()
        ]
        if len(found) > 1:
            raise DataError(
                f"the times in {listing(times)} repeat, and any of {listing(found)} could tell the "
                "sequences apart. Name one with sequence_id=."
            )
        self.of |= dict.fromkeys(found, "sequence id")

    def _find_numbered_blocks(self) -> None:
        """Without an id so far, take a column that counts 1, 1, 1, 2, 2, 3, … beyond any label."""
        if self.having("sequence id") or self.having("group") or self.options.sequence_id is False:
            return
        labels = [self.frame[name] for name in self.having("target")]
        fewest = labels[0].nunique() if labels else MAX_GUESSED_CLASSES
        for name in self._free():
            column = self.frame[name]
            if col.counts_blocks(column, fewest) and not self._last_values(name):
                holds_one_label = (
                    each.groupby(column.to_numpy()).nunique().max() == 1 for each in labels
                )
                if name == self.frame.columns[0] or (labels and all(holds_one_label)):
                    self.of[name] = "sequence id"
                    return

    def _find_target(self) -> None:
        options, targets = self.options, self.having("target")
        may_guess = options.guess_target and options.task != "forecasting"
        if options.target is None and not targets and may_guess:
            ids = self.having("sequence id")
            free, all_names = self._free(), self.frame.columns
            targets = [
                name
                for name in free
                if col.could_be_labels(self.frame[name], name in (all_names[0], all_names[-1]))
                and not (col.is_numeric(self.frame[name]) and self._last_values(name))
            ]
            if ids and len(targets) > 1:
                distinct = self.frame.groupby(ids, observed=True)[targets].nunique().max()
                targets = [name for name in targets if distinct[name] == 1] or targets
            if all_names[-1] in targets and not col.is_numeric(self.frame[all_names[-1]]):
                targets = [all_names[-1]]
            if len(targets) == 1:
                self.of[targets[0]] = "target"
        if len(targets) > 1 and options.target is None and options.wants_target:
            raise DataError(
                f"any of {listing(targets)} could be the target. Name one with target=, "
                "or pass target=False if there is none."
            )

    def _find_channels(self) -> None:
        for name in self._free():
            column = self.frame[name]
            holds_numbers = col.is_numeric(column) or col.is_spoilt_number(column)
            if self.options.channels is not None:
                self.of[name] = "ignored"
            else:
                self.of[name] = "channel" if holds_numbers else "ignored: text"
        targets = self.having("target")
        if targets and self.options.task == "forecasting" and self.options.target is not None:
            self.of |= dict.fromkeys(self.having("channel"), "ignored")
        if not self.having("channel") and self.options.target is not None:
            self.of |= dict.fromkeys(targets, "channel")  # a target alone is a series to forecast
        if not self.having("channel"):
            raise DataError(
                f"none of the columns {listing(list(self.of))} holds input values. "
                "Name some with channels=."
            )
        if self.options.frame_shape and self.options.channels is None:
            self._keep_pixels(math.prod(self.options.frame_shape))

    def _keep_pixels(self, n_pixels: int) -> None:
        """Of the channels, keep the family P000, P001, … that fills a frame, if there is one."""
        stems = {name: name.rstrip("0123456789") for name in self.having("channel")}
        stem, count = Counter(stems.values()).most_common(1)[0]
        if count == n_pixels:
            self.of |= {name: "ignored: no pixel" for name in stems if stems[name] != stem}
