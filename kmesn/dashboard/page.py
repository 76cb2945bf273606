"""The page that the server gives each visitor."""

from __future__ import annotations

import threading
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

import panel as pn
import panel_material_ui as pmui

from ..plots.style import FONT, KM
from . import patches, visits
from .browser import Address
from .choices import LABELLED
from .experiment import Experiment
from .explorer import TABS, Explorer
from .store import Store
from .url import UPLOAD, go_to, query_for
from .workspace import Workspace, builtin_workspace

_THEME = {
    "palette": {"primary": {"main": KM}},
    "typography": {"fontFamily": FONT, "button": {"textTransform": "none"}},
    "shape": {"borderRadius": 8},
}
_LOOK = {
    "& .MuiAppBar-root": {"background": "#14213A", "boxShadow": "none"},
    "& .MuiToolbar-root": {"minHeight": "52px !important"},
    "& .MuiAppBar-root .MuiToolbar-root > .MuiBox-root:last-of-type": {"minWidth": 0},
}
_HEADER_TABS = {
    "marginLeft": "clamp(8px, 50vw - 440px, 156px)",
    "& .MuiTab-root": {
        "color": "#ffffffb8",
        "minWidth": 0,
        "fontSize": "clamp(13px, 1.6vw, 15px)",
        "padding": "0 clamp(7px, 3vw - 18px, 16px)",
    },
    "& .MuiTab-root.Mui-selected, & .MuiTabs-scrollButtons": {"color": "#fff"},
    "& .MuiTabs-indicator": {"backgroundColor": "#6DB4F5", "height": "3px"},
}


def create_page(served: Workspace | None = None) -> pmui.Page:
    """The dashboard, opening on `served`, on the data that the URL names, or on `door`."""
    store = Store(served)
    explorer = Explorer(store)
    address = _connect_address(store)
    stage = explorer.stage()
    stage.margin = (10, 14, 10, 14)
    stage.styles = stage.styles | {"--kmesn-height": "calc(100vh - 76px)"}
    stage.extend([address, store.screen.receipt])
    page = patches.Page(
        title="kmesn",
        header=[explorer.tabs(sx=_HEADER_TABS, margin=0, align="center")],
        sidebar=[explorer.controls()],
        main=[stage],
        sidebar_width=280,
        sidebar_resizable=False,
        busy_indicator=None,
        theme_config=_THEME,
        sx=_LOOK,
    )
    address.dark = page.param.dark_theme
    store.screen.settle(0.15)  # results that are cached go out with the page itself

    def leave(_: Any) -> None:
        explorer.close()
        visits.end(visit)

    visit = address.visit
    pn.state.on_session_destroyed(leave)
    return page


def _connect_address(store: Store) -> Address:
    """Open what the URL describes, and from then on keep the two the same."""
    query = {k: v[-1].decode(errors="replace") for k, v in pn.state.session_args.items()}
    needs_records = query.get("data", "").startswith(UPLOAD)

    def write() -> None:
        if store.key and not store.loading:
            address.point_to(query_for(store, TABS))

    def arrived(earlier_visit: str) -> None:
        records, cut_short = visits.take_over(earlier_visit)
        if records or needs_records:
            store.resume(records)
            go_to(store, query, TABS)
        if cut_short:
            store.tell("The reload stopped a search or comparison that was under way.")
        write()

    def went(search: str) -> None:
        go_to(store, dict(parse_qsl(search.lstrip("?"))), TABS)
        write()

    address = Address(
        lambda visit: store.screen.act(lambda: arrived(visit)),
        lambda search: store.screen.act(lambda: went(search)),
        visit=visits.begin(store),
    )
    store.on_change(write)
    if not needs_records:
        go_to(store, query, TABS)
    return address


def warm_up(served: Workspace | None = None) -> None:
    """Start on the first screen's results before anyone asks for them."""

    def work() -> None:
        with suppress(ValueError, RuntimeError):  # the first visitor is told, or Python is exiting
            opening = Experiment.opening(served or builtin_workspace("door")).estimated()
            if opening.workspace.data.task in LABELLED:
                opening.validation("kmeans")
                opening.validation("random")
            opening.clusters()

    threading.Thread(target=work, daemon=True).start()
