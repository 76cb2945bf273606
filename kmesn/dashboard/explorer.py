"""The whole workbench for one visitor: a store, its controls, and a tab for each view."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from .browser import Saver
from .controls import Controls
from .experiment import Experiment
from .notebook import beside_controls, use_notebook
from .parts import banner, column, progress, text
from .records import Record
from .store import Store
from .upload_form import UploadForm
from .views import VIEWS, View
from .widgets import Control
from .workspace import Workspace, workspace_for

TABS = list(VIEWS)
_COMPACT_TABS = {"& .MuiTab-root": {"minWidth": 0, "padding": "0 12px", "textTransform": "none"}}
# It takes no room, so that nothing jumps when it comes and goes.
_ACTIVITY = (
    '<div style="position:absolute;z-index:2;right:0;top:0;padding:4px 12px;border-radius:14px;'
    'border:1px solid #8885;background:var(--mui-palette-background-paper,Canvas)">{}</div>'
)


class Stage:
    """Shows the view that `name` gives. Each is built when it is first shown, and then stays."""

    def __init__(self, store: Store, name: Callable[[], str]) -> None:
        self.store, self.name = store, name
        self._views: dict[str, View] = {}
        self._workspace: Workspace | None = None
        self._form: UploadForm | None = None
        self._saver = Saver()  # it outlives the views, so a late download still arrives
        self._notice, self._above, self._holder = text(), column(), column()
        self.panel = column(
            self._notice,
            self._above,
            self._holder,
            self._saver,
            container_type="inline-size",
            position="relative",
        )

    def refresh(self) -> None:
        store, name = self.store, self.name()
        activities = "".join(map(progress, store.pending.values()))
        self._notice.html = banner(store.message) + _ACTIVITY.format(activities) * bool(activities)
        if not store.key:
            return
        if name == "data":
            self._form = self._form or UploadForm(store)
            self._form.refresh()
            if not self._above.objects:
                self._above.append(self._form.panel)
        self._above.visible = name == "data"
        if store.experiment.workspace is not self._workspace:
            self.close()
            self._workspace = store.experiment.workspace
        if name not in self._views:
            self._views[name] = VIEWS[name](store, self._saver)
        for other, view in self._views.items():
            view.show(other == name)
        if self._holder.objects != (panels := [view.panel for view in self._views.values()]):
            self._holder[:] = panels

    def close(self) -> None:
        for view in self._views.values():
            view.show(False)
        self._views = {}


class Explorer(pn.viewable.Viewer):
    """The dashboard as a Panel object. In a notebook, `model` and `fit` take its state back."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        pn.config.respect_explicit_sizing = True
        self.store = store
        self._parts: list[Any] = []
        store.on_change(self._refresh)

    @property
    def model(self) -> Any:
        """An unfitted estimator with the present settings."""
        return self.store.experiment.model

    @property
    def cv(self) -> Any:
        """The present validation scheme."""
        return self.store.experiment.cv

    def fit(self) -> Any:
        """The model with the present settings, fitted to the training data."""
        return self.store.experiment.fitted()

    def view(self, name: str) -> pn.Column:
        """One view beside the controls: "overview", "data", "centroids", "reservoir",
        "validation", "search", "compare" or "keep". All of them follow the same settings."""
        if name not in VIEWS:
            raise ValueError(f"The views are {', '.join(TABS)}, not {name!r}.")
        return self._in_cell(self.stage(name))

    def close(self) -> None:
        """Stop all background work."""
        self.store.close()
        for part in self._parts:
            if not isinstance(part, Control):
                part.close()

    def stage(self, name: str | None = None) -> pn.Column:
        """A place for one view, or for that of the chosen tab."""
        return self._add(Stage(self.store, lambda: name or self.store.tab)).panel

    def controls(self) -> pn.Column:
        return self._add(Controls(self.store)).panel

    def tabs(self, **look: Any) -> pmui.TabMenu:
        store = self.store
        tabs = Control(
            store.screen,
            pmui.TabMenu,
            lambda: {"active": TABS.index(store.tab)},
            lambda number: store.param.update(tab=TABS[number]),
            "active",
            items=[name.capitalize() for name in TABS],
            variant="scrollable",
            sizing_mode="stretch_width",
            **look,
        )
        return self._add(tabs).widget

    def __panel__(self) -> pn.Column:
        return self._in_cell(self.tabs(margin=(0, 0, 8, 0), sx=_COMPACT_TABS), self.stage())

    def _in_cell(self, *content: Any) -> pn.Column:
        layout = beside_controls(self.store.screen, self.controls(), column(*content), 720)
        self.store.screen.settle(600)  # a notebook drops changes that come while it still draws
        return layout

    def _add(self, part: Any) -> Any:
        self._parts.append(part)
        part.refresh()
        return part

    def _refresh(self) -> None:
        for part in self._parts:
            part.refresh()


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
    workspace = workspace_for(data, options)
    store, opening = Store(workspace), Experiment.opening(workspace)
    store.enter(workspace.key, Record(workspace.title, opening.like(model) if model else opening))
    return Explorer(store)
