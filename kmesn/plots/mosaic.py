"""Many small pictures or curves in one figure: centroids, input weights or examples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from bokeh.models import CustomJS, LinearColorMapper, Range1d
from bokeh.palettes import Greys256, interp_palette

from .style import KM, NEUTRAL, WRONG, Chart, add_hover, class_colour, class_key, new_figure, source

SIGNED = interp_palette(["#1B5E9E", "#6BAED6", "#F4F4F4", "#F4A582", "#B2182B"], 256)
_MOST_LINES = 4

# Only the browser knows the room that there is, so it chooses the rows and columns.
_ARRANGE = """
if (plot.properties.inner_width.is_unset) return
const {inner_width: w, inner_height: h} = plot, n = tiles.data.key.length
const [pixels] = film.data.pixels, [[height, width]] = film.data.shape, ratio = height / width
if (!(w > 0 && h > 0) || (pixels.length && pixels.length != n * height * width)) return
const size = (c) => Math.min(w / c, h / ratio / Math.max(1, Math.ceil(n / c)), 160)
let columns = Math.max(1, n)
for (let c = n; c > 0; c--) if (size(c) > size(columns)) columns = c
const rows = Math.max(1, Math.ceil(n / columns))
const across = w / size(columns), down = h / ratio / size(columns)
plot.x_range.setv({start: (columns - across) / 2, end: (columns + across) / 2})
plot.y_range.setv({start: -(rows + down) / 2, end: (down - rows) / 2})

const x = Array.from({length: n}, (_, i) => (i % columns) + 0.5)
const y = Array.from({length: n}, (_, i) => -Math.floor(i / columns) - 0.5)
cells.data = {...tiles.data, x, y, under: y.map((at) => at - 0.43)}
const moved = (parts, by) => Array.from(curves.data.tile, (t, i) => parts[i].map((v) => v + by[t]))
lines.data = {xs: moved(curves.data.xs, x), ys: moved(curves.data.ys, y), alpha: curves.data.alpha}

const sheet = new pixels.constructor(pixels.length && rows * height * columns * width,
  [rows * height, columns * width])
for (let line = 0; line * width < pixels.length; line++) {
  const i = Math.floor(line / height), row = Math.floor(i / columns) * height + (line % height)
  for (let k = 0; k < width; k++)
    sheet[(row * columns + (i % columns)) * width + k] = pixels[line * width + k]
}
const any = (value) => (pixels.length ? [value] : [])
image.data = {image: any(sheet), dw: any(columns), dh: any(rows)}
"""
_CLEAR = "#00000000"
_TILE_COLUMNS = ("key", "tip", "colour", "fill", "frame")


class Mosaic(Chart):
    """Tiles in rows. Pictures form a single image, since hundreds of plots would take a minute."""

    def build(self) -> None:
        self.figure = plot = new_figure(x_range=Range1d(0, 1), y_range=Range1d(-1, 0))
        self._tiles, self._film = source(*_TILE_COLUMNS), source("pixels", "shape")
        self._curves, self._colours = (
            source("tile", "xs", "ys", "alpha"),
            LinearColorMapper(Greys256),
        )
        self._draw_pictures(np.zeros((0, 1, 1)))
        cells = source("x", "y", "under", *_TILE_COLUMNS)
        image, lines = source("image", "dw", "dh"), source("xs", "ys", "alpha")
        cells.syncable = image.syncable = lines.syncable = False
        corner = {"x": 0, "y": 0, "origin": "top_left", "anchor": "top_left"}
        plot.image(source=image, color_mapper=self._colours, **corner)
        self.marks = plot.rect(
            width=0.94,
            height=0.94,
            source=cells,
            fill_color=NEUTRAL,
            fill_alpha="fill",
            line_color=None,
            hover_line_color=KM,
            hover_line_width=2,
            hover_fill_alpha=0,
            dilate=True,
        )
        plot.multi_line(source=lines, line_color=KM, line_alpha="alpha", line_width=1.4)
        plot.rect(
            "x", "under", 0.94, 0.08, source=cells, color="colour", line_color=None, dilate=True
        )
        frames = {"fill_color": None, "line_color": "frame", "line_width": 3, "dilate": True}
        plot.rect("x", "y", 0.96, 0.96, source=cells, **frames)
        add_hover(plot, self.marks)
        given = {"tiles": self._tiles, "film": self._film, "curves": self._curves}
        drawn = {"plot": plot, "cells": cells, "image": image, "lines": lines}
        arrange = CustomJS(args=given | drawn, code=_ARRANGE)
        for size in ("inner_width", "inner_height"):
            plot.js_on_change(size, arrange)
        for part in given.values():
            part.js_on_change("data", arrange)

    def update(
        self,
        tiles: Sequence[np.ndarray] | np.ndarray,
        frame_shape: tuple[int, int] | None = None,
        tips: Sequence[str] | None = None,
        colours: Sequence[str] | None = None,
        signed: bool = False,
        like: np.ndarray | None = None,
        keys: Sequence[int] | None = None,
    ) -> None:
        """Each tile is (time, channels). With `frame_shape`, its last frame is shown as a picture;
        otherwise its channels as curves over time, or a single frame as a profile.

        The (frames, channels) array `like` sets the scale, so that mosaics can share one.
        """
        n = len(tiles)
        tips = list(tips or map(str, range(n)))
        shown = [tile[-1:] for tile in tiles] if frame_shape else tiles
        if like is None and n:
            like = np.concatenate(shown)
        if n and frame_shape:
            self._draw_pictures(np.reshape(shown, (n, *frame_shape)), like, signed)
        else:
            self._draw_pictures(np.zeros((0, 4, 5)))
        self._draw_curves(shown if not frame_shape else [], like)
        self._tiles.data = {
            "key": list(keys or range(n)),
            "tip": tips,
            "colour": list(colours or [_CLEAR] * n),
            "fill": [0 if frame_shape else 0.12] * n,
            "frame": [_CLEAR] * n,
        }
        self._columns = lambda: _tile_table(shown, tips)

    def mark(self, colours: dict[int, str]) -> None:
        """Frame the tiles with these keys."""
        frames = [colours.get(key, _CLEAR) for key in self._tiles.data["key"]]
        self._tiles.data = dict(self._tiles.data) | {"frame": frames}

    def _draw_pictures(self, pictures: np.ndarray, like: Any = None, signed: bool = False) -> None:
        if len(pictures):
            low, high = np.quantile(like.ravel()[:: 1 + like.size // 50_000], [0.002, 0.998])
            if signed:
                high = max(-low, high) or np.abs(like).max()
                low = -high
            grey = np.clip(1 + 254 * (pictures - low) / (high - low or 1), 1, 255).astype(np.uint8)
            zoom = max(1, 24 // min(grey.shape[1:]))  # so that the gaps stay thin
            pictures = np.pad(grey.repeat(zoom, 1).repeat(zoom, 2), [(0, 0), (1, 1), (1, 1)])
            palette = [_CLEAR, *(SIGNED if signed else Greys256)[1:]]  # 0 marks the gaps
            self._colours.update(palette=palette, low=0, high=256)
        pixels = pictures.astype(np.uint8).ravel()
        self._film.data = {"pixels": [pixels], "shape": [list(pictures.shape[1:])]}

    def _draw_curves(self, tiles: Any, like: Any) -> None:
        curves: list[tuple[int, Any, Any, float]] = []
        if len(tiles):
            center, spread = like.mean(axis=0, dtype=float), like.std(axis=0, dtype=float)
            spread = np.where(spread > 0, spread, 1)
            spread *= np.quantile(np.abs(like - center) / spread, 0.995) or 1
        for place, tile in enumerate(tiles):
            values = np.clip((tile - center) / spread, -1, 1)
            for number, line in enumerate(values if len(tile) == 1 else values.T[:_MOST_LINES]):
                line = line.repeat(2) if len(line) == 1 else line[:: 1 + len(line) // 100]
                across = np.linspace(-0.42, 0.42, len(line)).round(3).tolist()
                curves.append((place, across, (0.04 + 0.38 * line).round(3).tolist(), 0.6**number))
        names = ("tile", "xs", "ys", "alpha")
        self._curves.data = {name: [curve[i] for curve in curves] for i, name in enumerate(names)}


def _tile_table(tiles: Any, tips: list[str]) -> pd.DataFrame:
    """A row for each frame of each tile."""
    if not len(tiles):
        return pd.DataFrame()
    lengths, titles = list(map(len, tiles)), [tip.split("\n")[0] for tip in tips]
    table = pd.DataFrame(np.concatenate(tiles)).add_prefix("channel ")
    table.insert(0, "step", np.concatenate([np.arange(length) for length in lengths]))
    table.insert(0, "tile", np.repeat(titles, lengths))
    return table


class Centroids(Mosaic):
    """The result of `describe_clusters`."""

    title = "What does each neuron look for?"
    caption = "Each tile is a centroid, and one neuron's input weights."

    def update(  # type: ignore[override]
        self,
        clusters: xr.Dataset,
        frame_shape: tuple[int, int] | None = None,
        names: Sequence[str] | None = None,
        order: np.ndarray | None = None,
        difference: bool = False,
        like: np.ndarray | None = None,
    ) -> None:
        """`difference` subtracts the mean frame. `names` are those of the classes."""
        shapes, sizes = clusters.centroid.values, clusters["size"].values
        order = np.arange(len(sizes)) if order is None else order
        if difference:
            shapes, like = shapes - np.average(shapes, axis=0, weights=sizes), None
        tips = [f"Centroid {k}: {size:,} frames" for k, size in enumerate(sizes)]
        colours, self.key = None, ()
        if "count" in clusters:
            counts, names = clusters["count"].values, names or list(map(str, clusters.label.values))
            tips = [
                f"{tip}\n{class_mix(row, names)}" for tip, row in zip(tips, counts, strict=True)
            ]
            colours = [class_colour(counts[k].argmax()) if sizes[k] else NEUTRAL for k in order]
            self.key = class_key(names)
        tips = [tips[k] for k in order]
        super().update(shapes[order], frame_shape, tips, colours, difference, like, order.tolist())
        self._flawed = (sizes == 0) | (clusters.duplicate_of.values >= 0)

    def point_out(self, chosen: int | None = None) -> None:
        """Frame empty and duplicate clusters, and the chosen one."""
        flawed = dict.fromkeys(np.flatnonzero(self._flawed).tolist(), WRONG)
        self.mark(flawed if chosen is None else flawed | {chosen: KM})


def class_mix(counts: np.ndarray, names: Sequence[str]) -> str:
    """Such as 80% “open”, 20% “closed”."""
    largest = [c for c in np.argsort(-counts, kind="stable")[:4] if counts[c]]
    return ", ".join(f"{counts[c] / counts.sum():.0%} “{names[c]}”" for c in largest)
