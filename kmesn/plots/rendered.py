"""Charts that no slider changes are written in HoloViews, and drawn anew for each result."""

from __future__ import annotations

from typing import Any

from bokeh.layouts import column

from .style import Chart, styled


class Rendered(Chart):
    draw: Any  # (holoviews, result...) -> element

    def build(self) -> None:
        self.figure = column(sizing_mode="stretch_both")

    def update(self, *result: Any, **options: Any) -> None:
        import holoviews as hv  # takes a second, which the first screen need not wait for
        import holoviews.plotting.bokeh

        element = self.draw(hv, *result, **options).opts(
            show_grid=True, show_legend=False, title=""
        )
        plot = hv.render(element, backend="bokeh")
        plot.update(width=None, height=None, frame_width=None, frame_height=None, title=None)
        plot.toolbar.update(active_drag=None, active_scroll=None)
        plot.output_backend = "canvas"  # the first WebGL plot on a page can stay blank
        self.finish(styled(plot, plot.xaxis[0].axis_label, plot.yaxis[0].axis_label))
        self.figure.children = [plot]

    def finish(self, plot: Any) -> None:
        """Adjust the Bokeh figure."""
