"""Charts of a reservoir's dynamics."""

from __future__ import annotations

import numpy as np
import xarray as xr
from bokeh.models import Range1d

from .style import KM, NEUTRAL, WRONG, Chart, new_figure, short_numbers, source


class Eigenvalues(Chart):
    """The result of `eigenvalues`."""

    title = "Do echoes fade?"
    caption = "Eigenvalues of the recurrent weights. Those outside the unit circle amplify."

    def build(self) -> None:
        self.figure = plot = new_figure("real part", "imaginary part", match_aspect=True)
        angles, self._points = np.linspace(0, 2 * np.pi, 120), source("x", "y", "colour")
        plot.line(np.cos(angles), np.sin(angles), color=NEUTRAL, line_dash="dashed")
        plot.scatter(source=self._points, size=4, color="colour", line_color=None)

    def update(self, values: np.ndarray) -> None:
        colours = [WRONG if size > 1 + 1e-9 else KM for size in np.abs(values)]
        self._points.data = {"x": values.real.copy(), "y": values.imag.copy(), "colour": colours}
        self._columns = lambda: {"real part": values.real, "imaginary part": values.imag}


class Decay(Chart):
    """The `impulse` or `distance` of `diagnose`, on a logarithmic scale."""

    title = "How long does it remember?"
    caption = "What is left of one frame. A slow decay is a long memory."

    def build(self) -> None:
        self.figure = new_figure(
            "step", "RMS state difference", y_axis_type="log", y_range=Range1d(1e-6, 2)
        )
        self._line = source("x", "y")
        self.figure.line(source=self._line, color=KM, line_width=2)
        short_numbers(self.figure.yaxis[0])

    def update(self, curve: xr.DataArray) -> None:
        self._line.data = {"x": curve.step.values, "y": np.maximum(curve.values, 1.1e-6)}
        self._columns = lambda: {"step": curve.step.values, "RMS state difference": curve.values}


class Activity(Chart):
    """One neuron's state over time, and when its centroid was the nearest."""

    title = "When does its neuron fire?"
    caption = "Its state around the nearest frame. Dots are frames of this cluster."

    def build(self) -> None:
        self.figure = plot = new_figure("frame", "state")
        self._line, self._members = source("x", "y"), source("x", "y")
        for axis in plot.axis:
            axis.ticker.desired_num_ticks = 3
        plot.line(source=self._line, color=NEUTRAL, line_width=1.5)
        plot.scatter(source=self._members, color=KM, size=5)

    def update(self, state: np.ndarray, member: np.ndarray) -> None:
        self._line.data = {"x": np.arange(len(state)), "y": state.copy()}
        self._members.data = {"x": np.flatnonzero(member), "y": state[member]}
        self._columns = lambda: {"frame": range(len(state)), "state": state, "in cluster": member}
