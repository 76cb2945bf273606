"""A clip as film and timeline. It plays in the browser, so the server has nothing to do."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from bokeh.layouts import column, row
from bokeh.models import CustomJS, LinearColorMapper, Range1d, Slider, Span, Toggle
from bokeh.palettes import Greys256

from .mosaic import SIGNED
from .style import (
    KM,
    NEUTRAL,
    WRONG,
    Chart,
    add_hover,
    class_colour,
    class_key,
    name_ticks,
    new_figure,
    source,
)

_MOST_CHANNELS = 6
_MOST_NEURONS = 200

_SHOW = """
const t = Math.max(0, Math.min(Math.round(slider.value), slider.end))
if (t != slider.value) slider.setv({value: t}, {sync: false})
cursor.setv({location: t + 0.5}, {sync: false})
const image = shown.data.image[0], pixels = film.data.pixels
if (image && pixels.length >= (t + 1) * image.length) {
  for (let i = 0; i < image.length; i++) image[i] = pixels[t * image.length + i]
  shown.change.emit()
}
"""
_PLAY = """
clearInterval(button._timer)
button.setv({label: button.active ? "Pause" : "Play"}, {sync: false})
const stride = slider.end > 700 ? 3 : 1
if (button.active) button._timer = setInterval(() => {
  if (button.document == null) return clearInterval(button._timer)
  slider.setv({value: (slider.value + stride) % (slider.end + 1)}, {sync: false})
}, slider.end < 60 ? 400 : 40)
"""
_SCRUB = """
if (!button.active && isFinite(cb_obj.x))
  slider.setv({value: Math.max(0, Math.min(Math.floor(cb_obj.x), slider.end))}, {sync: false})
"""
_BUTTON = f""".bk-btn, .bk-btn:hover, .bk-btn.bk-active {{ background: {KM}22 !important;
  color: {KM} !important; border: 0; box-shadow: none; padding: 3px; font-weight: 600; }}"""
_SLIDER = f"""
.noUi-target {{ background: {NEUTRAL}44; border: 0; box-shadow: none; height: 4px !important; }}
.noUi-handle {{ background: {KM} !important; border: 0 !important; box-shadow: none;
  border-radius: 50% !important; width: 12px !important; height: 12px !important;
  top: -4px !important; right: -6px !important; }}"""


class Player(Chart):
    """Frames over time, with rows below them for true and predicted labels, or for states."""

    title = "What does it see, and answer?"
    caption = "Play, or move along the timeline."

    def __init__(self, frame_shape: tuple[int, int] | None = None) -> None:
        self.frame_shape = frame_shape
        super().__init__()

    def build(self) -> None:
        self.timeline = plot = new_figure("frame", "", x_range=Range1d(0, 1), y_range=Range1d(0, 1))
        plot.grid.visible = False
        self._signals, self._scores = (source("xs", "ys", "colour") for _ in range(2))
        self._true, self._predicted = (source(*_BAND_COLUMNS) for _ in range(2))
        self._states, self._borders = source("image", "dw", "dh"), source("x")
        plot.image(
            x=0, y=0, source=self._states, color_mapper=LinearColorMapper(SIGNED, low=0, high=255)
        )
        plot.vspan("x", source=self._borders, line_color=NEUTRAL, line_alpha=0.3)
        for lines in (self._signals, self._scores):
            plot.multi_line(source=lines, line_color="colour", line_width=1.4)
        bands = [
            plot.quad(source=s, color="colour", line_color=None)
            for s in (self._true, self._predicted)
        ]
        add_hover(plot, *bands)
        cursor = Span(location=0.5, dimension="height", line_color=KM, line_width=2, syncable=False)
        plot.add_layout(cursor)

        self.slider = Slider(
            start=0,
            end=1,
            value=0,
            step=1,
            show_value=False,
            title="",
            tooltips=False,
            bar_color=KM,
            sizing_mode="stretch_width",
            margin=(4, 12, 0, 10),
            stylesheets=[_SLIDER],
            syncable=False,
        )
        button = Toggle(
            label="Play", width=56, height=24, margin=0, stylesheets=[_BUTTON], syncable=False
        )
        self._film, self._shown = source("pixels"), source("image")
        parts = {"slider": self.slider, "button": button, "cursor": cursor}
        show = CustomJS(args=parts | {"film": self._film, "shown": self._shown}, code=_SHOW)
        self.slider.js_on_change("value", show)
        self._shown.js_on_change("data", show)
        self.slider.js_on_change("end", show)
        button.js_on_change("active", CustomJS(args=parts, code=_PLAY))
        for event in ("mousemove", "tap"):
            plot.js_on_event(event, CustomJS(args=parts, code=_SCRUB))

        views = [plot]
        if self.frame_shape:
            height, width = self.frame_shape
            screen = new_figure(match_aspect=True)
            screen.x_range.range_padding = screen.y_range.range_padding = 0
            screen.image(
                x=0,
                y=0,
                dw=width,
                dh=height,
                source=self._shown,
                origin="top_left",
                color_mapper=LinearColorMapper(Greys256, low=0, high=255),
            )
            plot.min_border_left = 76
            screen.styles, plot.styles = {"flex": "1 1 0"}, {"flex": "1.5 1 0"}
            views.insert(0, screen)
        self.figure = column(
            row(views, sizing_mode="stretch_both"),
            row(button, self.slider, sizing_mode="stretch_width", height=26),
            sizing_mode="stretch_both",
        )

    def update(
        self,
        frames: np.ndarray,
        sequences: np.ndarray | None = None,
        true: np.ndarray | None = None,
        names: Sequence[str] | None = None,
        channel_names: Sequence[str] | None = None,
        below: str | None = None,
    ) -> None:
        """Show (time, channels) `frames`, each from the sequence that `sequences` names.

        `true` holds class numbers if the class `names` are given, and otherwise a numeric target.
        `below` keeps room for "predictions" or "states".
        """
        n, self._names, self._target = len(frames), names, true
        self._sequences = np.zeros(n, int) if sequences is None else sequences
        self.key = class_key(names or ()) if below != "states" else ()
        self._floor = {"states": 0.66, "predictions": 0.44}.get(
            below or "", 0.18 * (true is not None)
        )
        self._true_row = (0.31, 0.41) if below == "predictions" else (0.02, 0.14)
        if self.frame_shape and not names:
            self._floor = 1 if below or true is not None else 0
        self.timeline.x_range.update(start=0, end=n)
        self.slider.update(end=max(1, n - 1))
        self._changes = self._sequences[1:] != self._sequences[:-1]
        self._borders.data = {"x": np.flatnonzero(self._changes) + 1}
        self._own = {"frame": np.arange(n), "sequence": self._sequences}
        if true is not None:
            self._own["true"] = np.array(names)[true] if names else true
        if not self.frame_shape:
            self._own |= dict(zip(_names_of(frames, channel_names), frames.T, strict=True))
        self._columns = self._own.copy
        ticks, lines = {}, []
        if self.frame_shape:
            low, high = float(frames.min()), float(frames.max())
            grey = ((frames - low) * (255 / (high - low or 1))).astype(np.uint8)
            self._film.data = {"pixels": grey.ravel()}
            self._shown.data = {"image": [grey[0].reshape(self.frame_shape).copy()]}
            if below == "states":
                self._floor = 1
            elif names and below:
                ticks[(1 + self._floor) / 2] = "scores"
            elif self._floor < 1:
                frames, channel_names = frames.mean(axis=1, keepdims=True), ["brightness"]
        if not self.frame_shape or frames.shape[1] == 1:
            count = min(frames.shape[1], 3 if below == "states" else _MOST_CHANNELS)
            edges = np.linspace(1, self._floor + 0.02, count + 1)
            for c in range(count):
                lines.append((_fitted(frames[:, c], edges[c + 1], edges[c], frames[:, c]), NEUTRAL))
                ticks[edges[c : c + 2].mean()] = _names_of(frames, channel_names)[c]
        bands = []
        if below == "states":
            ticks[self._floor / 2] = "neurons"
        elif true is not None and names:
            bands, ticks[sum(self._true_row) / 2] = self._runs(true, *self._true_row), "true"
            ticks |= {0.23: "predicted", 0.09: "wrong"} if below else {}
        elif true is not None:
            lines.append((_fitted(true, 0, self._floor, true), class_colour(0)))
            ticks[self._floor / 2] = "target"
            self.key = [("true", class_colour(0)), ("predicted", KM)][: 1 + bool(below)]
        self._true.data, self._signals.data = _band_columns(bands), _line_columns(lines)
        self._predicted.data, self._scores.data = _band_columns([]), _line_columns([])
        name_ticks(self.timeline.yaxis[0], {float(at): name for at, name in ticks.items()})

    def show_predictions(self, outputs: np.ndarray) -> None:
        """(time, outputs) out-of-fold scores or values for the clip, with NaN where it has none."""
        if not self._names:
            line = _fitted(outputs[:, 0], 0, self._floor, self._target)
            self._scores.data = _line_columns([(line, KM)])
            self._columns = lambda: self._own | {"predicted": outputs[:, 0]}
            return
        predicted = np.where(np.isnan(outputs[:, 0]), -1, np.nan_to_num(outputs).argmax(axis=1))
        names = self._names
        self._columns = lambda: (
            self._own
            | {"predicted": np.array([*names, None])[predicted]}
            | {f"score of {name}": score for name, score in zip(names, outputs.T, strict=True)}
        )
        wrong = np.where((predicted >= 0) & (predicted != self._target), predicted, -1)
        self._predicted.data = _band_columns(
            self._runs(predicted, 0.18, 0.28) + self._runs(wrong, 0.05, 0.13, WRONG)
        )
        if self.frame_shape:
            limits = np.array([-0.3, 1.3])
            scores = [_fitted(score, self._floor, 1, limits) for score in outputs.T[:10]]
            self._scores.data = _line_columns([(s, class_colour(c)) for c, s in enumerate(scores)])

    def show_states(self, states: np.ndarray) -> None:
        """(time, neurons) states for the clip. Each neuron's mean is taken off, since its bias
        would hide how it moves; the colour scale is the same for all."""
        self._columns = lambda: self._own | {f"neuron {n}": r for n, r in enumerate(states.T)}
        some = states[:, :: -(-states.shape[1] // _MOST_NEURONS)]
        moves = (some - some.mean(axis=0)).T[::-1]
        reach = max(np.quantile(np.abs(moves[:, :: 1 + len(states) // 200]), 0.98), 1e-3)
        image = np.ascontiguousarray(127.5 * (1 + np.clip(moves / reach, -1, 1)), np.uint8)
        self._states.data = {"image": [image], "dw": [len(states)], "dh": [self._floor]}

    def _runs(self, labels: np.ndarray, bottom: float, top: float, colour: str = "") -> list[Any]:
        changes = np.flatnonzero((np.diff(labels) != 0) | self._changes) + 1
        edges, names = [0, *changes.tolist(), len(labels)], self._names or []
        return [
            (
                a,
                b,
                bottom,
                top,
                colour or class_colour(labels[a]),
                f"Sequence {self._sequences[a]}: {names[labels[a]]}",
            )
            for a, b in pairwise(edges)
            if labels[a] >= 0
        ]


_BAND_COLUMNS = ("left", "right", "bottom", "top", "colour", "tip")


def _names_of(frames: np.ndarray, names: Sequence[str] | None) -> Sequence[str]:
    return names or [f"channel {c}" for c in range(frames.shape[1])]


def _band_columns(bands: list[Any]) -> dict[str, list[Any]]:
    return {name: [band[i] for band in bands] for i, name in enumerate(_BAND_COLUMNS)}


def _line_columns(lines: list[tuple[np.ndarray, str]]) -> dict[str, list[Any]]:
    return {
        "xs": [np.arange(len(line), dtype=np.float32) + 0.5 for line, _ in lines],
        "ys": [line.astype(np.float32) for line, _ in lines],
        "colour": [colour for _, colour in lines],
    }


def _fitted(values: np.ndarray, bottom: float, top: float, like: Any) -> np.ndarray:
    """Map the range of `like` onto a row of the timeline."""
    low, high = float(np.min(like)), float(np.max(like))
    shares = 0.5 + 0.8 * (values - (low + high) / 2) / (high - low or abs(high) or 1)
    return bottom + (top - bottom) * np.clip(shares, 0, 1)
