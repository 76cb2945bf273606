"""Pinned settings side by side, each against the first on the same folds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import xarray as xr

from ...plots.report import Markup, table
from ...plots.style import shown
from ...selection.comparison import mean_and_margin
from ..choices import VALIDATION
from ..experiment import Experiment
from ..parts import Card, bar, hint, link, text
from ..widgets import button
from ..wording import explained
from .base import View

Pins = Mapping[int, Mapping[str, Any]]


def pins_card(view: View, span: tuple[int, int]) -> Card:
    store, listing = view.store, text()

    def pin() -> None:
        pins, values = store.record.pins, store.experiment.values
        if same := [number for number, pinned in pins.items() if pinned == values]:
            store.tell(f"These settings are already pin {same[0]}.")
        else:
            store.write(pins={**pins, max(pins, default=0) + 1: values})

    def act(action: str) -> None:
        verb, number = action.split()
        pins = dict(store.record.pins)
        values = pins.pop(int(number), {})
        if verb == "use":
            store.change(**values)
        else:
            store.write(pins=pins)

    listing.on_action(lambda action: view.screen.act(lambda: act(action)))
    card = Card(
        "Which settings are better?",
        "Mean ± standard deviation over the folds. Differences are paired by fold, with a rough "
        "95% interval.",
        bar(button(view.screen, "Pin these settings", pin, width=160)),
        listing,
        span=span,
    )
    view.follow(
        _table,
        lambda html, *_: listing.param.update(html=html),
        card,
        on=Experiment.only,
        also=lambda: (store.record.pins,),
    )
    return card


def _table(opening: Experiment, pins: Pins) -> str:
    if not pins:
        return hint("Pin the present settings, move some sliders, and pin again.")
    experiments = {number: opening.changed(**values) for number, values in pins.items()}
    (first_number, first), name = next(iter(experiments.items())), "error"
    errors: dict[int, xr.DataArray] = {}
    rows = []
    for number, e in experiments.items():
        differing = e.differences(first)
        settings = e.description(*differing)
        try:
            errors[number] = error = e.validation().error
        except ValueError as problem:
            score, difference, settings = "–", "–", f"{settings}. {explained(problem)}"
        else:
            name, difference = error.long_name, "–"
            score = shown(float(error.mean()), name)
            if len(error) > 1:
                score += f" ± {shown(float(error.std(ddof=1)), name)}"
            if set(differing) & set(VALIDATION) - {"strict", "final"}:
                difference = "other folds"
            elif number != first_number and first_number in errors:
                mean, margin = map(float, mean_and_margin(error - errors[first_number], "fold"))
                difference = interval(mean, mean - margin, mean + margin, name)
        actions = link("Use", f"use {number}", f"Use pin {number}")
        actions += link("✕", f"remove {number}", f"Remove pin {number}")
        cells = (f"Pin {number}", score, difference)
        rows.append((*map(_unbroken, cells), settings, Markup(f"<nobr>{actions}</nobr>")))
    title = name.replace("classification ", "")
    return table(rows, ("", title, f"less pin {first_number}", "settings", ""))


def interval(mean: float, low: float, high: float, name: str) -> str:
    bounds = f" ({shown(low, name)} to {shown(high, name)})" if low <= high else ""
    return "+" * (mean > 0) + shown(mean, name) + bounds


def _unbroken(cell: str) -> Markup:
    return Markup(
        " ".join(f"<nobr>{part}</nobr>" for part in cell.replace(" (", "\n(").split("\n"))
    )
