"""The whole workbench for one visitor: a store, its controls, and a tab for each view."""

from __future__ import annotations

from typing import Any

import panel as pn
import panel_material_ui as pmui
import param

from ..data import Dataset, load_data
from ..data.builtin import BUILTIN
from .controls import Controls
from .experiment import Experiment
from .notebook import use_notebook
from .parts import banner, progress, text
from .store import Store
from .upload import Upload
from .views import VIEWS, View
from .workspace import Workspace, builtin_workspace, load_code

TABS = list(VIEWS)
_COMPACT_TABS = {"& .MuiTab-root": {"minWidth": 0, "padding": "0 12px", "textTransform": "none"}}


class Explorer(pn.viewable.Viewer):
    """The dashboard as a Panel object. In a notebook, `model` and `fit` take its state back."""

    tab: Any = param.Selector(objects=TABS)

    def __init__(self, store: Store, tab: str = TABS[0]) -> None:
        super().__init__(tab=tab)
        pn.config.respect_explicit_sizing = True
        self.store, self.controls = store, Controls(store)
        self._views: dict[str, View] = {}
        self._singles: list[tuple[str, pn.Column]] = []
        self._workspace: Workspace | None = None
        self._upload: Upload | None = None
        self.tabs = pmui.TabMenu(
            items=[name.capitalize() for name in TABS],
            active=TABS.index(tab),
            margin=0,
            sx=_COMPACT_TABS,
        )
        self.tabs.param.watch(lambda event: self.param.update(tab=TABS[event.new]), "active")
        self._notice = text(visible=False, margin=(0, 0, 8, 0))
        self._stage = pn.Column(sizing_mode="stretch_width", margin=0)
        self.main = pn.Column(self._notice, self._stage, sizing_mode="stretch_width", margin=0)
        self._shows_tabs = False
        store.param.watch(self._follow, ["experiment", "clip"])
        store.param.watch(self._show_notice, ["loading", "message"])

    @property
    def model(self) -> Any:
        """An unfitted estimator with the present settings."""
        return self.store.experiment.model.variant()

    @property
    def cv(self) -> Any:
        """The present validation scheme."""
        return self.store.experiment.cv

    def fit(self) -> Any:
        """The model with the present settings, fitted to the training data."""
        return self.store.experiment.fitted()

    def view(self, name: str) -> pn.Row:
        """One view beside the controls: "overview", "data", "centroids", "reservoir",
        "validation", "search", "compare" or "keep". All of them follow the same settings."""
        if name not in VIEWS:
            raise ValueError(f"The views are {', '.join(TABS)}, not {name!r}.")
        holder = pn.Column(sizing_mode="stretch_width", margin=0)
        self._singles.append((name, holder))
        self._follow()
        return self._beside_controls(Controls(self.store), self._notice, holder)

    def show_tabs(self) -> None:
        self._shows_tabs = True
        self._follow()

    def close(self) -> None:
        """Stop all background work."""
        self.store.close()
        self._close_views()

    def __panel__(self) -> pn.Row:
        self.show_tabs()
        return self._beside_controls(self.controls, self.tabs, self.main)

    def _beside_controls(self, controls: Controls, *content: Any) -> pn.Row:
        main = pn.Column(
            *content, sizing_mode="stretch_width", styles={"gap": "6px", "min-width": "0"}
        )
        layout = pn.Row(
            pn.Column(controls, width=270),
            main,
            sizing_mode="stretch_width",
            styles={"--kmesn-height": "760px"},
        )
        self.store.screen.roots.append(layout)
        self.store.screen.settle(600)  # a notebook drops changes that come while it still draws
        return layout

    @param.depends("tab", watch=True)
    def _switch(self) -> None:
        with pn.io.hold():
            self.tabs.active = TABS.index(self.tab)
            self._follow()

    def _follow(self, *_: Any) -> None:
        experiment = self.store.experiment
        if experiment is None:
            return
        if experiment.workspace is not self._workspace:  # so old results can't reach new views
            self._close_views()
            self._workspace = experiment.workspace
        places = {f"{name} {n}": (name, holder) for n, (name, holder) in enumerate(self._singles)}
        if self._shows_tabs:
            places[self.tab] = self.tab, self._stage
        for place, (name, holder) in places.items():
            if place not in self._views:
                self._views[place] = VIEWS[name](self.store)
            content = [self._views[place].__panel__()]
            if name == "data":
                self._upload = self._upload or Upload(self.store)
                content.insert(0, self._upload.__panel__())
            if holder.objects != content:
                holder[:] = content
        for place, view in self._views.items():
            view.set_visible(place in places)

    def _close_views(self) -> None:
        for view in self._views.values():
            view.close()
        self._views = {}

    def _show_notice(self, *_: Any) -> None:
        store = self.store
        html = progress(store.loading) if store.loading else banner(store.message)
        self._notice.param.update(object=html, visible=bool(html))


def explore(data: Any = "door", model: Any = None, **options: Any) -> Explorer:
    """The dashboard for a notebook cell.

    Parameters
    ----------
    data : Dataset, or whatever `load_data` takes with its `options`
    model : estimator
        Start from its settings, such as those of a tuned model.

    Returns
    -------
    Explorer
        Shows itself as a cell's result. ``.view(name)`` is a single view, ``.model`` the estimator
        that the sliders describe, and ``.fit()`` that estimator fitted.
    """
    use_notebook()
    store = Store()
    store.opening = Experiment.opening(workspace_for(data, options))
    store.experiment = store.opening if model is None else store.opening.like(model)
    return Explorer(store)


def workspace_for(source: Any, options: dict[str, Any]) -> Workspace:
    if isinstance(source, Dataset):
        return Workspace(source)
    if isinstance(source, str) and source in BUILTIN and not options:
        return builtin_workspace(source)
    named = isinstance(source, str) or hasattr(source, "__fspath__")
    code = load_code("kmesn.load_data", repr(str(source)), options) if named else ""
    return Workspace(load_data(source, **options), code)
