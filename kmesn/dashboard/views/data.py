"""Bring data in, and see what it is like."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from ... import plots
from ...inspection.clips import targets_at
from ...inspection.frames import frame_map, profile
from ...plots.report import table
from ..experiment import Experiment
from ..parts import Card, grid, hint, text
from ..wording import in_page_words
from .base import View
from .clip_player import ClipPlayer


class DataView(View):
    def build(self) -> list[Any]:
        self._facts = text()
        facts = Card(
            "What is in the training data?",
            "What the reader found, and what looks odd.",
            self._facts,
            span=(5, 1),
        )
        self._player = ClipPlayer(self, None, (7, 1))
        self._player.chart.title = "What does it look like?"
        spread = "How are the values spread?", "Long tails hint at outliers, which pull centroids."
        lengths = "How long are the sequences?", "The washout must stay below the shortest."
        self._targets = self.card(
            plots.ClassBalance() if self.names else plots.Histogram().named(*spread)
        )
        self._lengths = self.card(plots.Histogram().named(*lengths))
        frames = self.card(plots.FrameMap())
        self.follow(
            lambda e: e.remembered("profile", lambda: (self.data.summary(), profile(e.stages))),
            self._show_profile,
            *(facts, self._player.card, self._targets, self._lengths),
            on=Experiment.only,
        )
        self.follow(
            lambda e: frame_map(e.model, e.stages),
            lambda found, e: frames.chart.update(found, self.names),
            frames,
            on=Experiment.for_centroids,
        )
        return [grid(facts, self._player.card, self._targets, self._lengths, frames, above=54)]

    def draw(self) -> None:
        self._player.load(self._player.chosen())

    def _show_profile(
        self, result: tuple[dict[str, Any], xr.Dataset], experiment: Experiment
    ) -> None:
        (summary, found), n = result, len(self.data.X)
        names = np.array(
            self.data.channel_names or [f"channel {c}" for c in range(summary["channels"])]
        )
        outliers = "none"
        if found.outliers.any():
            outliers = (
                f"{int(found.outlying_frames.sum()):,} frames, most in "
                f"{names[found.outliers.values.argmax()]}"
            )
        rows = [
            ("Name", self.data.name),
            (
                "Task",
                self.data.task.replace("_", " ")
                + (f" of {self.data.target_name}" if self.data.target_name else ""),
            ),
            ("Size", f"{summary['frames']:,} frames in {n:,} sequence{'s' * (n > 1)}"),
            ("Channels", _some(names) if self.data.channel_names else summary["channels"]),
            (
                "Test split",
                f"{summary['test_frames']:,} frames" if self.data.X_test else "none",
            ),
            ("Gaps filled", f"{summary['filled']:,}"),
            ("Constant channels", _some(names[found.constant.values]) or "none"),
            ("Far outliers", outliers),
        ]
        self._facts.html = table(rows) + "".join(
            f"<div>{hint(in_page_words(note))}</div>" for note in self.data.notes
        )
        self._lengths.chart.update(found.length.values, "frames in a sequence", "sequences")
        stages = experiment.stages
        unit = "frames" if stages.per_frame else "sequences"
        if self.names:
            self._targets.chart.update(self.names, list(summary["class_counts"].values()), unit)
        elif stages.y is None:
            self._targets.chart.update(
                np.concatenate([x[:, 0] for x in self.data.X]), names[0], "frames"
            )
        else:
            rows_ = stages.rows(None) if stages.per_frame else stages.data.offsets[:-1]
            self._targets.chart.update(
                targets_at(self.workspace.task, stages, rows_), "target", unit
            )


def _some(names: np.ndarray, most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
