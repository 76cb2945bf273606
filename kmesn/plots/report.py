"""Charts and text as one HTML page that opens offline."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from typing import Any

from bokeh.embed import components
from bokeh.layouts import column
from bokeh.models import Div
from bokeh.resources import Resources

from .style import FONT, Chart, escape

_STYLE = f"body {{ font-family: {FONT}; width: 860px; margin: 24px auto; }}"


class Markup(str):
    """HTML of our own."""


def table(rows: Iterable[Sequence[Any]], header: Sequence[Any] = ()) -> str:
    """An HTML table whose cells are literal text, unless they are `Markup`."""
    cell = "padding:2px 14px 2px 0;vertical-align:top;text-align:left;border-bottom:1px solid #8883"

    def line(values: Sequence[Any], tag: str) -> str:
        texts = (v if isinstance(v, Markup) else escape(v) for v in values)
        return "<tr>" + "".join(f'<{tag} style="{cell}">{t}</{tag}>' for t in texts) + "</tr>"

    body = line(header, "th") * bool(header) + "".join(line(row, "td") for row in rows)
    return f'<table style="border-collapse:collapse;font-size:13px;color:inherit">{body}</table>'


def html_page(title: str, parts: Iterable[Chart | str]) -> str:
    """`parts` are fresh charts, or HTML made with `escape` and `table`."""
    blocks: list[Any] = []
    for part in [f"<h1>{escape(title)}</h1>", *parts]:
        text = part if isinstance(part, str) else part.heading()
        blocks.append(Div(text=text, disable_math=True, width=860, margin=(16, 0, 4, 0)))
        if isinstance(part, Chart):
            blocks.append(column(part.figure, width=860, height=340, sizing_mode="fixed"))
    # Bokeh's own page would also link to the scripts of Panel, once that has been imported.
    library = Resources("inline", components=["bokeh", "bokeh-widgets"]).js_raw
    scripts = "".join(f"<script>{code}</script>" for code in library)
    head = f'<meta charset="utf-8"><title>{html.escape(title)}</title><style>{_STYLE}</style>'
    return f"<!doctype html><html>{head}{scripts}<body>{''.join(components(column(blocks)))}</html>"
