"""Charts with sliders, for notebook cells."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

from ..plots import Chart
from . import patches
from .browser import Saver
from .choices import CHOICES, Choice
from .follower import Follower
from .parts import ChartCard, banner, column, text
from .screen import Screen
from .widgets import control_for


def use_notebook() -> None:
    """Prepare a notebook to show charts and sliders, with nothing taken from the network."""
    pn.config.respect_explicit_sizing = True
    if not patches.notebook_is_ready():
        pn.extension(inline=True)


def beside_controls(screen: Screen, controls: Any, content: Any, height: int) -> pn.Column:
    """The whole of a cell's output. In a narrow cell, the content goes below the controls."""
    sides = column(controls, screen.receipt, patches.NoEcho(margin=0)), column(content)
    for side, flex in zip(sides, ("1 1 260px", "99 1 420px"), strict=True):
        side.stylesheets.append(f":host {{ flex: {flex} !important; }}")
    layout = column(*sides, **{"--kmesn-height": f"{height}px"})
    layout.stylesheets.append(":host { flex-flow: row wrap !important; }")
    screen.roots.append(layout)
    return layout


def live(chart: Chart, compute: Callable[..., Any], **settings: Any) -> pn.Column:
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
    screen, saver, problem, choices = Screen(), Saver(), text(), {}
    card = ChartCard(screen, saver, chart, span=(12, 1))
    for name, value in settings.items():
        if isinstance(value, list):
            choices[name], settings[name] = Choice(name.replace("_", " "), value), value[0]
        elif name in CHOICES:
            choices[name] = CHOICES[name]
        else:
            raise ValueError(f"The dashboard has no control {name!r}, so give a list of values.")

    def show(result: Any, values: dict[str, Any]) -> None:
        chart.update(*(result if isinstance(result, tuple) else [result]))

    def refresh() -> None:
        follower.ask((dict(settings),))
        card.refresh(follower.stale)
        problem.html = banner(follower.problem)

    def move(name: str, value: Any) -> None:
        settings[name] = value
        refresh()

    follower = Follower(screen, lambda values: compute(**values), show, refresh)
    show(compute(**settings), settings)  # here, so that a mistake in it raises in the cell
    follower.answered = (dict(settings),)
    refresh()
    widgets = [
        control_for(screen, choice, partial(settings.get, name), partial(move, name)).widget
        for name, choice in choices.items()
    ]
    controls = pn.Column(*widgets, problem, margin=(10, 20, 0, 10), sizing_mode="stretch_width")
    content = pn.Column(card.panel, saver, height=360, margin=0, sizing_mode="stretch_width")
    layout = beside_controls(screen, controls, content, 360)
    layout.max_width = 940
    return layout
