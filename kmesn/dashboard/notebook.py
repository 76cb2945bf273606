"""Charts with sliders, for notebook cells."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import panel as pn

from ..plots import Chart
from .choices import CHOICES, Choice
from .controls import control
from .jobs import Job
from .parts import Card, banner, grid, text
from .screen import Screen


def use_notebook() -> None:
    """Prepare a notebook to show charts and sliders, with nothing taken from the network."""
    pn.config.respect_explicit_sizing = True
    if not pn.config.inline or not pn.extension._loaded:
        pn.extension(inline=True)


def live(chart: Chart, compute: Callable[..., Any], **settings: Any) -> pn.Row:
    """A chart that follows sliders.

    Parameters
    ----------
    compute : callable
        Takes the `settings`, and returns what the chart's `update` takes, or a tuple of that.
    **settings
        The first value of one of the dashboard's controls, such as ``leakage=0.3``, or the list of
        values for a slider of your own.
    """
    use_notebook()
    screen, card, problem = Screen(), Card(chart, span=(12, 1)), text()
    widgets: dict[str, Any] = {}

    def show(result: Any) -> None:
        chart.update(*(result if isinstance(result, tuple) else [result]))
        card.refresh()

    def status(busy: bool, message: str) -> None:
        card.dim(busy or bool(message))
        problem.object = banner(message)

    def moved(_: Any) -> None:
        values = {name: widget.value for name, widget in widgets.items()}
        job.submit(lambda _: compute(**values))

    for name, value in settings.items():
        if isinstance(value, list):
            widgets[name] = control(Choice(name.replace("_", " "), value, ""), value[0], moved)
        elif name in CHOICES:
            widgets[name] = control(CHOICES[name], value, moved)
        else:
            raise ValueError(f"The dashboard has no control {name!r}, so give a list of values.")
    job = Job(screen, show, status)
    show(compute(**{name: widget.value for name, widget in widgets.items()}))
    layout = pn.Row(
        pn.Column(*widgets.values(), problem, width=210, margin=(10, 20, 0, 0)),
        pn.Column(grid(card, rows="1fr"), sizing_mode="stretch_width", styles={"min-width": "0"}),
        styles={"--kmesn-height": "360px"},
        max_width=940,
        sizing_mode="stretch_width",
    )
    screen.roots.append(layout)
    return layout
