"""The few parts that Panel has no widget for. Each has its browser half in a file beside this."""

from __future__ import annotations

import base64
from collections.abc import Callable
from typing import Any

import param
from panel.custom import JSComponent

from ...data.limits import MAX_UPLOAD_BYTES, format_bytes
from ...plots.style import FONT, KM, Chart

_TEXT = f"""
:host {{ font: 13px/1.4 {FONT} !important; overflow-wrap: anywhere; min-width: 0; }}
td, th {{ overflow-wrap: break-word; }}
button {{ font: inherit; font-size: 12px; color: {KM}; background: none; border: 0;
  border-radius: 4px; padding: 1px 5px; cursor: pointer; white-space: nowrap; }}
button:hover {{ background: {KM}22; }}
"""
_PICKER = f"""
button {{ font: 500 13px {FONT}; width: 100%; padding: 8px; border-radius: 8px; cursor: pointer;
  color: {KM}; background: {KM}14; border: 1px dashed {KM}; }}
button:hover, button.over {{ background: {KM}33; }}
"""


class _Unseen(JSComponent):
    def __init__(self, **params: Any) -> None:
        super().__init__(width=0, height=0, margin=0, styles={"position": "absolute"}, **params)


class Text(JSComponent):
    """HTML in which all outside text has been through `escape`.

    A button in it calls `on_action` with its ``data-action``. While `stale` is not 0, the text
    carries the attribute ``data-stale``, and soon also ``data-dim``, for style sheets to use.
    """

    html = param.String("")
    stale = param.Integer(0)

    _esm = "text.js"
    _stylesheets = [_TEXT]  # noqa: RUF012

    def on_action(self, callback: Callable[[str], Any]) -> None:
        self.on_msg(lambda event: callback(str(event.data)))


class Saver(_Unseen):
    """Hands files to the browser, one for each call."""

    _esm = "saver.js"

    def give(self, name: str, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        self._send_msg({"name": name, "base64": base64.b64encode(data).decode()})

    def give_picture(self, name: str, chart: Chart, description: str) -> None:
        """The browser draws the chart again as SVG, under its title and key."""
        heading = {"title": chart.title, "key": [list(entry) for entry in chart.key]}
        self._send_msg({"name": name, "figure": chart.figure.id, "about": description} | heading)


class Receipt(_Unseen):
    """Tells whether the browser has received what was sent up to some moment."""

    sent = param.Integer(0)

    _esm = "receipt.js"
    _seen = float("inf")  # until there is a browser

    def mark(self) -> int:
        self.sent += 1
        return self.sent

    def has_seen(self, mark: int) -> bool:
        return mark <= self._seen

    def _handle_msg(self, data: Any) -> None:
        self._seen = data


class Address(_Unseen):
    """The address bar, Back and Forward, and the notice of a lost connection.

    `arrived` gets the `visit` that this browser tab had before a reload, and `went` the query
    that Back or Forward led to.
    """

    visit = param.String("")
    dark = param.Boolean(False)

    _esm = "address.js"

    def __init__(self, arrived: Callable[[str], Any], went: Callable[[str], Any], **params: Any):
        super().__init__(**params)
        self._handlers, self._shown = {"arrived": arrived, "went": went}, ""
        self._listening = False

    def point_to(self, query: str) -> None:
        if self._listening and query != self._shown:
            self._shown = query
            self._send_msg({"query": query})

    def _handle_msg(self, data: Any) -> None:
        if data["kind"] == "ping":
            self._send_msg({})
        else:
            self._listening, self._shown = True, ""
            self._handlers[data["kind"]](str(data["text"]))


class FilePicker(JSComponent):
    """A button and drop zone. Files come in small pieces, each after the last was confirmed, since
    a notebook's connection takes no large messages."""

    label = param.String("")
    multiple = param.Boolean(False)

    _esm = "file_picker.js"
    _stylesheets = [_PICKER]  # noqa: RUF012

    def __init__(
        self,
        received: Callable[[dict[str, bytes]], Any],
        refused: Callable[[str], Any],
        **params: Any,
    ) -> None:
        super().__init__(**params)
        self._received, self._refused = received, refused
        self._pieces: dict[str, list[bytes]] = {}
        self._room = 0

    def _handle_msg(self, data: Any) -> None:
        if "size" in data:
            self._pieces, self._room = {}, data["size"]
            if self._room > MAX_UPLOAD_BYTES:
                self._room = -1
                self._refused(
                    f"The upload has {format_bytes(data['size'])}, and the limit is "
                    f"{format_bytes(MAX_UPLOAD_BYTES)}. Open larger data with: kmesn serve FILE"
                )
        elif "problem" in data:
            self._pieces = {}
            self._refused(f"The browser could not read {data['problem']}. Pack a folder as zip.")
        elif "name" in data:
            piece = base64.b64decode(data["base64"])
            self._room -= len(piece)
            if self._room >= 0:
                self._pieces.setdefault(str(data["name"]), []).append(piece)
        elif self._room == 0:
            pieces, self._pieces = self._pieces, {}
            self._received({name: b"".join(parts) for name, parts in pieces.items()})
        self._send_msg(self._room >= 0)
