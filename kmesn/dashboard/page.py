"""The page that the server gives each visitor."""

from __future__ import annotations

import ctypes
import gc
import threading
from contextlib import suppress
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.util import edit_readonly

from ..data.builtin import BUILTIN
from ..plots.style import FONT, KM
from .choices import LABELLED
from .experiment import Experiment
from .explorer import TABS, Explorer
from .store import Store
from .url import query_for, restored
from .workspace import Workspace, builtin_workspace

_THEME = {
    "palette": {"primary": {"main": KM}},
    "typography": {"fontFamily": FONT, "button": {"textTransform": "none"}},
    "shape": {"borderRadius": 8},
}
_LOOK = {
    "& .MuiAppBar-root": {"background": "#14213A", "boxShadow": "none"},
    "& .MuiToolbar-root": {"minHeight": "52px !important"},
}
_HEADER_TABS = {
    "& .MuiTab-root": {"color": "#ffffffb8", "minWidth": 0, "fontSize": "15px"},
    "& .MuiTab-root.Mui-selected": {"color": "#fff"},
    "& .MuiTabs-indicator": {"backgroundColor": "#6DB4F5", "height": "3px"},
}
_OTHERS_KEYS = ("theme",)


def create_page(served: Workspace | None = None) -> pmui.Page:
    """The dashboard, opening on `served`, on the data that the URL names, or on `door`."""
    arguments = pn.state.session_args
    query = {
        k: v[-1].decode(errors="replace") for k, v in arguments.items() if k not in _OTHERS_KEYS
    }
    name, tab = query.pop("data", None), query.pop("tab", TABS[0])
    ignored = [f"data={name}"[:60]] if name not in (None, *BUILTIN) else []
    ignored += [f"tab={tab}"[:60]] if tab not in TABS else []

    store = Store()
    explorer = Explorer(store, tab if tab in TABS else TABS[0])
    explorer.show_tabs()
    name = name if name in BUILTIN else None if served else "door"
    store.open(
        "the data",
        lambda: builtin_workspace(name) if name else served,  # type: ignore[arg-type, return-value]
        lambda opening: restored(opening, query, ignored),
    )

    def write_url(*_: Any) -> None:
        if location and store.experiment and store.opening:
            own = store.experiment.workspace is served
            search = query_for(
                store.experiment,
                store.opening,
                own,
                "" if explorer.tab == TABS[0] else explorer.tab,
            )
            if location.search != search:
                location.search = search

    def leave(_: Any) -> None:
        explorer.close()
        _release_memory()

    location = pn.state.location
    store.param.watch(write_url, "experiment")
    explorer.param.watch(write_url, "tab")
    pn.state.on_session_destroyed(leave)

    store.screen.settle(0.15)  # results that are cached go out with the page itself
    explorer.tabs.param.update(sx=_HEADER_TABS, margin=(0, 0, 0, 180), align="center")
    explorer.main.param.update(
        margin=(10, 14, 0, 14), styles={"--kmesn-height": "calc(100vh - 76px)"}
    )
    page = pmui.Page(
        title="kmesn",
        header=[explorer.tabs],
        sidebar=[explorer.controls],
        main=[explorer.main],
        sidebar_width=300,
        sidebar_resizable=False,
        busy_indicator=None,
        theme_config=_THEME,
        sx=_LOOK,
    )
    # The page follows the whole server's busy flag, at 50 ms for each visitor on each event.
    with edit_readonly(page):
        page.busy = False
    return page


def warm_up(served: Workspace | None = None) -> None:
    """Start on the first screen's results before anyone asks for them."""

    def work() -> None:
        with suppress(ValueError, RuntimeError):  # the first visitor is told, or Python is exiting
            opening = Experiment.opening(served or builtin_workspace("door"))
            opening = opening.estimated() or opening
            if opening.workspace.data.task in LABELLED:
                opening.validation("kmeans")
                opening.validation("random")
            opening.clusters()

    gc.freeze()  # each full collection would go through all modules, and stall the page
    gc.enable()
    threading.Thread(target=work, daemon=True).start()


def _release_memory() -> None:
    """glibc keeps freed blocks for itself until it is asked for them."""
    gc.collect()
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)
