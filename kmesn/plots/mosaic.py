"""Many small pictures or curves in one figure: centroids, input weights or examples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from bokeh.models import CustomJS, LinearColorMapper, Range1d
from bokeh.palettes import Greys256, interp_palette

from .style import KM, NEUTRAL, WRONG, Chart, add_hover, class_colour, class_key, new_figure, source

SIGNED = interp_palette(["#1B5E9E", "#6BAED6", "#F4F4F4", "#F4A582", "#B2182B"], 256)
_MOST_LINES = 4

# Keeps the tiles square and centred, whatever room the figure gets.
_FIT = """
const {inner_width: w, inner_height: h} = plot, [columns, rows, ratio] = shape.data.size
if (!(w > 0 && h > 0 && rows > 0)) return
const scale = Math.max(columns / w, rows * ratio / h), x = scale * w, y = scale * h / ratio
plot.x_range.setv({start: (columns - x) / 2, end: (columns + x) / 2}, {sync: false})
plot.y_range.setv({start: -(rows + y) / 2, end: (y - rows) / 2}, {sync: false})
"""


class Mosaic(Chart):
    """Tiles in rows. Pictures form a single image, since hundreds of plots would take a minute."""

    aspect = 1.35  # of the room that the figure usually has

    def build(self) -> None:
        self.figure = plot = new_figure(x_range=Range1d(0, 1), y_range=Range1d(-1, 0))
        self._image, self._lines = (
            source("image", "x", "y", "dw", "dh"),
            source("xs", "ys", "alpha"),
        )
        self._cells, self._shape = (
            source("x", "y", "under", "colour", "tip", "fill"),
            source("size"),
        )
        self._marks, self._colours = source("x", "y", "colour"), LinearColorMapper(Greys256)
        plot.image(
            source=self._image, color_mapper=self._colours, origin="top_left", anchor="top_left"
        )
        self.tiles = plot.rect(
            "x",
            "y",
            0.94,
            0.94,
            source=self._cells,
            fill_color=NEUTRAL,
            fill_alpha="fill",
            line_color=None,
            hover_line_color=KM,
            hover_line_width=2,
            hover_fill_alpha=0,
        )
        plot.multi_line(source=self._lines, line_color=KM, line_alpha="alpha", line_width=1.4)
        plot.rect("x", "under", 0.94, 0.08, source=self._cells, color="colour", line_color=None)
        plot.rect(
            "x",
            "y",
            0.96,
            0.96,
            source=self._marks,
            fill_color=None,
            line_color="colour",
            line_width=3,
        )
        add_hover(plot, self.tiles)
        fit = CustomJS(args={"plot": plot, "shape": self._shape}, code=_FIT)
        for model, name in ((plot, "inner_width"), (plot, "inner_height"), (self._shape, "data")):
            model.js_on_change(name, fit)

    def update(
        self,
        tiles: Sequence[np.ndarray] | np.ndarray,
        frame_shape: tuple[int, int] | None = None,
        tips: Sequence[str] | None = None,
        colours: Sequence[str] | None = None,
        signed: bool = False,
    ) -> None:
        """Each tile is (time, channels). With `frame_shape`, its last frame is shown as a picture;
        otherwise its channels as curves over time, or a single frame as a profile."""
        n = len(tiles)
        ratio = frame_shape[0] / frame_shape[1] if frame_shape else 0.8
        columns = max(
            range(1, n + 2), key=lambda c: min(self.aspect / c, 1 / ratio / max(1, -(-n // c)))
        )
        rows = max(1, -(-n // columns))
        x, y = np.arange(n) % columns + 0.5, -(np.arange(n) // columns) - 0.5
        self._image.data = {name: [] for name in self._image.data}
        self._lines.data = {name: [] for name in self._lines.data}
        if n and frame_shape:
            pictures = np.array([tile[-1] for tile in tiles], float).reshape(n, *frame_shape)
            self._draw_pictures(pictures, columns, rows, signed)
        elif n:
            self._draw_curves(tiles, x, y)
        self._cells.data = {
            "x": x,
            "y": y,
            "under": y - 0.43,
            "colour": list(colours or ["#00000000"] * n),
            "tip": list(tips or map(str, range(n))),
            "fill": np.full(n, 0 if frame_shape else 0.12),
        }
        self._shape.data = {"size": [columns, rows, ratio]}

    def mark(self, colours: dict[int, str]) -> None:
        """Frame some tiles."""
        places = list(colours)
        at = {axis: np.asarray(self._cells.data[axis])[places] for axis in "xy"}
        self._marks.data = at | {"colour": list(colours.values())}

    def _draw_pictures(self, pictures: np.ndarray, columns: int, rows: int, signed: bool) -> None:
        low, high = np.quantile(pictures.ravel()[:: 1 + pictures.size // 50_000], [0.002, 0.998])
        if signed:
            high = max(-low, high) or np.abs(pictures).max()
            low = -high
        grey = np.clip(1 + 254 * (pictures - low) / (high - low or 1), 1, 255).astype(np.uint8)
        zoom = max(1, 24 // min(grey.shape[1:]))  # so that the gaps stay thin
        grey = grey.repeat(zoom, axis=1).repeat(zoom, axis=2)
        grey = np.pad(grey, [(0, rows * columns - len(grey)), (1, 1), (1, 1)])
        sheet = grey.reshape(rows, columns, *grey.shape[1:]).swapaxes(1, 2)
        palette = ["#00000000", *(SIGNED if signed else Greys256)[1:]]  # 0 marks the gaps
        self._colours.update(palette=palette, low=0, high=256)
        image = sheet.reshape(rows * grey.shape[1], -1)
        self._image.data = {"image": [image], "x": [0], "y": [0], "dw": [columns], "dh": [rows]}

    def _draw_curves(self, tiles: Any, x: np.ndarray, y: np.ndarray) -> None:
        everything = np.concatenate(tiles).astype(float)
        center, spread = everything.mean(axis=0), everything.std(axis=0)
        spread = np.where(spread > 0, spread, 1)
        reach = np.quantile(np.abs(everything - center) / spread, 0.995) or 1
        curves: list[tuple[Any, Any, float]] = []
        for tile, at_x, at_y in zip(tiles, x, y, strict=True):
            values = np.clip((tile - center) / spread / reach, -1, 1)
            for number, line in enumerate(values if len(tile) == 1 else values.T[:_MOST_LINES]):
                line = line.repeat(2) if len(line) == 1 else line[:: 1 + len(line) // 100]
                across = np.linspace(-0.42, 0.42, len(line))
                curves.append(
                    (
                        (at_x + across).tolist(),
                        (at_y + 0.04 + 0.38 * line).round(3).tolist(),
                        0.6**number,
                    )
                )
        self._lines.data = dict(
            zip(("xs", "ys", "alpha"), map(list, zip(*curves, strict=True)), strict=True)
        )


class Centroids(Mosaic):
    """The result of `describe_clusters`."""

    title = "What does each neuron look for?"
    caption = "Each tile is a centroid, and one neuron's input weights."
    order = np.zeros(0, int)  # the cluster at each place

    def update(  # type: ignore[override]
        self,
        clusters: xr.Dataset,
        frame_shape: tuple[int, int] | None = None,
        names: Sequence[str] | None = None,
        order: np.ndarray | None = None,
        difference: bool = False,
    ) -> None:
        """`difference` subtracts the mean frame. `names` are those of the classes."""
        shapes, sizes = clusters.centroid.values, clusters["size"].values
        self.order = np.arange(len(sizes)) if order is None else order
        if difference:
            shapes = shapes - np.average(shapes, axis=0, weights=sizes)
        tips = [f"Centroid {k}: {size:,} frames" for k, size in enumerate(sizes)]
        colours = None
        if "count" in clusters:
            counts, names = clusters["count"].values, names or list(map(str, clusters.label.values))
            tips = [
                f"{tip}\n{class_mix(row, names)}" for tip, row in zip(tips, counts, strict=True)
            ]
            colours = [
                class_colour(counts[k].argmax()) if sizes[k] else NEUTRAL for k in self.order
            ]
            self.key = class_key(names)
        super().update(
            shapes[self.order], frame_shape, [tips[k] for k in self.order], colours, difference
        )
        self._flawed = (sizes == 0) | (clusters.duplicate_of.values >= 0)

    def point_out(self, chosen: int | None = None) -> None:
        """Frame empty and duplicate clusters, and the chosen one."""
        colours = {at: WRONG for at, k in enumerate(self.order) if self._flawed[k]}
        self.mark(colours | {at: KM for at, k in enumerate(self.order) if k == chosen})


def class_mix(counts: np.ndarray, names: Sequence[str]) -> str:
    """Such as 80% “open”, 20% “closed”."""
    largest = [c for c in np.argsort(-counts, kind="stable")[:4] if counts[c]]
    return ", ".join(f"{counts[c] / counts.sum():.0%} “{names[c]}”" for c in largest)
