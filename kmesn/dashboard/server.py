"""`kmesn serve`: the dashboard from an installed package."""

from __future__ import annotations

import secrets
from pathlib import Path
from typing import Any

import panel as pn

from .explorer import workspace_for
from .page import create_page, warm_up


def serve_dashboard(
    data: str | None,
    options: dict[str, Any],
    address: str,
    port: int,
    origins: list[str],
    password: str | None,
    show: bool,
) -> None:
    """Serve until interrupted. Only this caller names a path; visitors can't."""
    served = workspace_for(data, options) if data else None
    warm_up(served)
    login = {"basic_auth": password, "cookie_secret": secrets.token_hex()} if password else {}
    pn.serve(
        lambda: create_page(served),
        address=address,
        port=port,
        websocket_origin=[f"localhost:{port}", f"127.0.0.1:{port}", *origins] if port else None,
        show=show,
        title="kmesn",
        login_template=str(Path(__file__).with_name("login.html")),
        **login,
    )
