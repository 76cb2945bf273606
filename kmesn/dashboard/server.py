"""Starting a server: `kmesn serve` from an installed package, or `panel serve app` in a clone."""

from __future__ import annotations

import gc
import secrets
from typing import Any

import panel as pn

from . import patches
from .page import create_page, warm_up
from .workspace import Workspace, workspace_for


def prepare(served: Workspace | None = None) -> None:
    """What each server does once, when its handlers exist."""
    patches.use_own_login_pages()
    gc.freeze()  # each full collection would go through all modules, and stall the page
    warm_up(served)


def serve_dashboard(
    data: str | None,
    options: dict[str, Any],
    address: str,
    port: int,
    origins: list[str],
    password: str | None,
    show: bool,
    prefix: str,
) -> None:
    """Serve until interrupted. Only this caller names a path; visitors can't."""
    served = workspace_for(data, options) if data else None
    login = {"basic_auth": password, "cookie_secret": secrets.token_hex()} if password else {}
    server: Any = pn.serve(
        lambda: create_page(served),
        address=address,
        port=port,
        prefix=prefix,
        websocket_origin=[f"localhost:{port}", f"127.0.0.1:{port}", *origins] if port else None,
        show=show,
        start=False,
        title="kmesn",
        **login,
    )
    prepare(served)
    server.run_until_shutdown()
