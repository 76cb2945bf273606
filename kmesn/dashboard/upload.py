"""The upload form: files in, a preview, and the roles that the reader proposes."""

from __future__ import annotations

from typing import Any

import panel as pn
import panel_material_ui as pmui

from ..data.limits import MAX_UPLOAD_BYTES, format_bytes
from ..data.upload import load_upload, preview_upload
from ..plots import table
from .choices import as_text
from .jobs import Job
from .parts import bar, button, hint, menu, text
from .store import Store
from .workspace import Workspace, load_code

_AUTO = {"automatic": None}
_FORMAT_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "task": (
        "Task",
        {name: name for name in ("classification", "regression", "forecasting", "unlabelled")},
    ),
    "layout": ("Layout", {"a channel in each column": "columns", "a series in each row": "rows"}),
    "header": ("First row", {"holds names": True, "holds data": False}),
    "decimal": ("Decimal mark", {"point": ".", "comma": ","}),
    "dayfirst": ("01/02 is", {"1 February": True, "2 January": False}),
    "channels_first": ("Arrays are", {"time × channels": False, "channels × time": True}),
    "padding": ("Trailing NaN or zeros", {"are padding": True, "are data": False}),
    "frame_shape": ("Frame size", {f"{n} × {n}": (n, n) for n in (8, 16, 30, 48, 64)}),
}
_ROLES = {"target": "Target", "sequence_id": "Sequence id", "time": "Time", "groups": "Groups"}


class Upload(pn.viewable.Viewer):
    """It outlives the views, so that roles can be corrected after the data has loaded."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self._files: dict[str, bytes] = {}
        self._input = LimitedFileInput(store)
        self._input.param.watch(self._receive, "value")
        self._options: dict[str, Any] = {}
        self._form = pn.Column(sizing_mode="stretch_width", margin=0, styles={"gap": "6px"})
        self._preview = text(styles={"overflow-x": "auto"})
        self._job = Job(store.screen, self._show_form, lambda busy, message: None)
        store.param.watch(lambda _: self._show_preview(), "experiment")
        self._table: Any = None
        self._shown: Any = None
        about = (
            "Tables, .ts, ARFF, MAT, NumPy, netCDF, zip or video, up to "
            f"{format_bytes(MAX_UPLOAD_BYTES)}. Choose several files to add a test split, or a "
            "video's labelled ranges. Only you see your upload."
        )
        top = pn.Row(
            self._input,
            text(hint(about), align="center"),
            sizing_mode="stretch_width",
            margin=0,
            styles={"gap": "12px"},
        )
        self._layout = pn.Column(top, self._form, sizing_mode="stretch_width", margin=(6, 0, 8, 0))

    def __panel__(self) -> pn.Column:
        return self._layout

    def _receive(self, event: Any) -> None:
        if event.new:
            self._files = dict(zip(self._input.filename, event.new, strict=True))
            self._options = {}
            self._load()

    def _load(self) -> None:
        files = self._files
        options = {
            name: w.value for name, w in self._options.items() if w.value not in (None, [], "")
        }
        source = f"{{name: Path(name).read_bytes() for name in {list(files)!r}}}"
        code = load_code("kmesn.load_upload", source, options)
        self.store.open(", ".join(files), lambda: Workspace(load_upload(files, **options), code))
        self._code = code
        self._job.submit(lambda _: (preview_upload(files, **options), options))

    def _show_form(self, result: tuple[Any, dict[str, Any]]) -> None:
        self._table, chosen = result
        columns = [] if self._table is None else list(map(str, self._table.columns))[:500]
        menus = {"task": _FORMAT_OPTIONS["task"]}
        if columns:
            menus |= {
                role: (label, {"no column": False} | {f"“{c}”": c for c in columns})
                for role, label in _ROLES.items()
            }
        menus |= _FORMAT_OPTIONS
        if len(self._files) > 1:
            names = {name: name for name in self._files}
            menus |= {"test": ("Test file", names), "labels": ("Labelled ranges", names)}
        self._options = {
            name: menu(
                label,
                _AUTO | options,
                value=chosen.get(name) if chosen.get(name) in options.values() else None,
                width=168,
            )
            for name, (label, options) in menus.items()
        }
        if columns:
            picked = [c for c in chosen.get("channels", []) if c in columns]
            self._options["channels"] = pmui.MultiChoice(
                label="Channels", options=columns, value=picked, width=346, margin=0
            )
        else:
            self._options["target"] = pmui.TextInput(
                label="Target variable",
                value=chosen.get("target", ""),
                width=168,
                margin=0,
                size="small",
            )
        for name in ("sheet", "encoding"):
            self._options[name] = pmui.TextInput(
                label=name.capitalize(),
                value=chosen.get(name, ""),
                width=168,
                margin=0,
                size="small",
            )
        again, hide = button("Load again", self._load, main=True), button("Hide", self._form.clear)
        self._form[:] = [self._preview, bar(*self._options.values(), again, hide)]
        self._shown = None
        self._show_preview()

    def _show_preview(self) -> None:
        workspace = self.store.experiment and self.store.experiment.workspace
        if self._table is None:
            self._preview.object = ""
        elif workspace is not self._shown:
            self._shown, head = workspace, self._table.iloc[:4, :14]
            roles = workspace.data.roles if workspace.code == self._code else {}
            chosen = [[f"↳ {roles.get(str(c), 'unused')}" for c in head.columns]] if roles else []
            self._preview.object = table(
                [*chosen, *head.map(as_text).to_numpy()], list(head.columns)
            )


class LimitedFileInput(pmui.FileInput):
    """Past its own limit pmui only turns an icon red, so the server counts and explains."""

    def __init__(self, store: Store) -> None:
        super().__init__(
            label="Upload your data",
            multiple=True,
            margin=0,
            size="small",
            width=190,
            uploaded_label="Uploaded",
            align="center",
        )
        self._store, self._received = store, 0

    def _process_chunk(self, msg: dict[str, Any]) -> None:
        self._received += len(msg["data"])
        if self._received <= MAX_UPLOAD_BYTES:
            super()._process_chunk(msg)
        else:
            self._file_buffer.clear()
            self._buffer.clear()
            self._store.message = (
                f"The upload is larger than the limit of {format_bytes(MAX_UPLOAD_BYTES)}. Open "
                "larger data with: kmesn serve FILE"
            )

    def _flush_buffer(self) -> None:
        self._received = 0
        super()._flush_buffer()
