"""The sidebar: the data set, five sliders, presets, and sections for the rest."""

from __future__ import annotations

from typing import Any

import panel as pn

from ..data.builtin import BUILTIN
from .choices import CHOICES, MAIN
from .experiment import Experiment
from .follower import Follower
from .parts import column, hint, text
from .presets import Presets, failure_presets, good_presets
from .store import Store
from .widgets import Control, Section, button, control_for, menu

_CUSTOM = "Your own settings"
_WIDE: dict[str, Any] = {"width": None, "sizing_mode": "stretch_width"}


class Controls:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.panel = pn.Column(sizing_mode="stretch_width", margin=(14, 16, 10, 16))
        self._controls: dict[str, Control] = {}
        self._about, self._about_preset = text(margin=(4, 0, 10, 0)), text(margin=(2, 0, 6, 0))
        names = dict.fromkeys(choice.section for choice in CHOICES.values() if choice.section)
        self._sections = {name: Section(store.screen, self.refresh) for name in names}
        self._failures: Presets = {}
        self._failing = Follower(store.screen, failure_presets, self._offer, self.refresh)
        store.screen.when_idle.append(self._find_failures)

    def refresh(self) -> None:
        if not self.store.key:
            return
        experiment, data = self.store.experiment, self.store.experiment.workspace.data
        if not self.store.screen.n_jobs:
            self._find_failures()
        if not self._controls:
            self._build()
        for control in self._controls.values():
            control.refresh()
        self._about.html = hint(data.description or data.task.replace("_", " "))
        from_paper = self._preset().startswith("Paper")
        self._about_preset.html = hint("The paper tuned these for films of a door.") * from_paper
        for title, section in self._sections.items():
            names = [name for name in experiment.values if CHOICES[name].section == title]
            n_changed = len(set(names) & set(experiment.differences(experiment.only())))
            section.name(title + f" · {n_changed} changed" * bool(n_changed))
            section.panel.visible = bool(names)
            if section.body.visible:  # each widget slows the page a little, so they wait till now
                widgets = [self._control(name) for name in names]
                if section.body.objects != widgets:
                    section.body[:] = widgets

    def close(self) -> None:
        self._failing.pause()

    def _build(self) -> None:
        store, screen = self.store, self.store.screen
        data = menu(screen, "Data set", self._data_sets, self._data_set, store.open, **_WIDE)
        presets = menu(
            screen,
            "Preset",
            lambda: {name: name for name in (*self._presets(), self._preset())},
            self._preset,
            lambda name: store.change(**self._presets().get(name, {})),
            **_WIDE,
        )
        self._controls |= {"data set": data, "preset": presets}
        auto = button(screen, "Auto scale", store.auto_scale, "text", width=84, height=24)
        auto.styles = {"position": "absolute", "top": "0", "right": "-6px", "z-index": "1"}
        sliders = [
            column(
                self._control(name),
                text(hint(choice.hint), margin=(-12, 0, 10, 0)),
                *[auto] * (name == "input_scaling"),
                position="relative",
            )
            for name, choice in CHOICES.items()
            if choice.section == MAIN
        ]
        sections = [section.panel for section in self._sections.values()]
        presets.widget.margin = (6, 0, 0, 0)
        self.panel[:] = [data.widget, self._about, *sliders, presets.widget, self._about_preset]
        self.panel.extend(sections)

    def _control(self, name: str) -> Any:
        store, choice = self.store, CHOICES[name]
        if name not in self._controls:
            self._controls[name] = control_for(
                store.screen,
                choice,
                lambda: store.experiment.values.get(name, choice.values[0]),
                lambda value: store.change(**{name: value}),
            )
        return self._controls[name].widget

    def _data_sets(self) -> dict[str, str]:
        records, served = self.store.records, self.store.served
        own = {served.key: served.title} if served else {}
        own |= {key: record.title for key, record in records.items()}
        titles = {title: key for key, title in own.items() if key not in BUILTIN}
        return titles | {name: name for name in BUILTIN}

    def _data_set(self) -> str:
        loading = self.store.loading
        return loading if loading in self._data_sets().values() else self.store.key

    def _find_failures(self) -> None:
        if self.store.key:
            self._failing.ask((self.store.experiment.only(),))

    def _offer(self, failures: Presets, opening: Experiment) -> None:
        self._failures = failures

    def _presets(self) -> Presets:
        opening = self.store.experiment.only()
        return good_presets(opening) | (
            self._failures if self._failing.answered == (opening,) else {}
        )

    def _preset(self) -> str:
        values = self.store.experiment.values.items()
        return next(
            (n for n, preset in self._presets().items() if preset.items() <= values), _CUSTOM
        )
