"""Everything that touches another library's private parts. Each has a test in test_patches.py, and
they are why pyproject.toml caps the versions of Panel, panel-material-ui and Bokeh."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.server.server import _ServerOpts
from jinja2 import Template
from panel import auth
from panel.custom import JSComponent
from panel.io import document as panel_document
from panel.util import edit_readonly

_panels_dispatch = panel_document._dispatch_msgs


async def _dispatch_all(document: Any) -> None:
    """Panel 1.9 lifts its write block without another look at the queue, and a message that came
    in during the last write would stay there."""
    await _panels_dispatch(document)
    module: Any = panel_document
    if module._WRITE_MSGS.get(document) and document not in module._WRITE_BLOCK:
        module._WRITE_BLOCK[document] = True
        module._dispatch_write_task(document, _dispatch_all, document)


def deliver_last_message() -> None:
    if hasattr(panel_document, "_WRITE_MSGS"):  # later versions drain their queue in a loop
        panel_document._dispatch_msgs = _dispatch_all


class NoEcho(JSComponent):
    """In a notebook, Panel 1.9's browser side sends each change back to the kernel. That undoes
    later changes, and a new form is so large that the connection drops."""

    _esm = """
    export function render({view}) {
      for (const manager of view.model.document.roots()) {
        const report = manager._document_changed?.bind(manager)
        if (report) manager._document_changed = (event) => event.sync && report(event)
      }
    }"""


def listen_on_loopback() -> None:
    """Bokeh's default is every interface, and an app has no public way to change that."""
    _ServerOpts.address.property._default = "127.0.0.1"


def use_own_login_pages() -> None:
    """Panel's own take pictures from the network, and forget the link after a wrong password."""
    page = Template(Path(__file__).with_name("login.html").read_text(encoding="utf-8"))
    if auth.BasicLoginHandler._login_template is auth.BASIC_LOGIN_TEMPLATE:
        auth.BasicLoginHandler._login_template = page
    if auth.LogoutHandler._logout_template is auth.LOGOUT_TEMPLATE:
        auth.LogoutHandler._logout_template = page


def answer_at_once(widget: Any) -> None:
    """Panel would wait 50 ms for more events, but jobs merge those anyway."""
    widget._debounce = 0


class Page(pmui.Page):
    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        # It would follow the whole server's busy flag, at 50 ms for each visitor on each event.
        with edit_readonly(self):
            self.busy = False

    def get_root(self, doc: Any = None, comm: Any = None, preprocess: bool = True) -> Any:
        """Charts keep their own look. pmui would restyle them in the browser, but only those that
        are there when the page loads or its theme changes."""
        root: Any = super().get_root(doc, comm, preprocess)
        root.data._custom_theme = ["Plot", "Axis", "Grid"]
        if doc:
            doc.theme = None
        return root


def notebook_is_ready() -> bool:
    return bool(pn.config.inline and pn.extension._loaded)
