"""The upload form: a place for training and for test data, a preview, and how they are read."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import panel_material_ui as pmui

from ..data.limits import MAX_UPLOAD_BYTES, format_bytes
from ..plots.report import table
from ..plots.style import escape
from . import uploads
from .browser import FilePicker
from .choices import READING, as_text
from .parts import bar, column, hint, link, rest_of_bar, text
from .records import Upload
from .store import Store
from .widgets import Control, Section, button, menu

_ROLES = ("target", "sequence_id", "time", "groups")
_MOST_COLUMNS = 500
_MOST_NAMES = 12
_ABOUT = (
    "Tables, .ts, ARFF, MAT, NumPy, netCDF, zip, or a video with its labelled ranges, up to "
    f"{format_bytes(MAX_UPLOAD_BYTES)}. Only you see your upload."
)


class UploadForm:
    def __init__(self, store: Store) -> None:
        self.store, screen = store, store.screen

        def picker(label: str, add: Any, multiple: bool) -> FilePicker:
            return FilePicker(
                lambda files: screen.act(lambda: add(store, files)),
                lambda message: screen.act(lambda: store.tell(message)),
                label=label,
                multiple=multiple,
                width=168,
                margin=0,
            )

        self._files, self._preview = (
            text(),
            text(styles={"overflow-x": "auto"}, margin=(0, 0, 14, 0)),
        )
        self._files.on_action(lambda action: screen.act(lambda: self._remove(action)))
        self._section = Section(screen, self.refresh, is_open=True)
        self._controls: list[Control] = []
        self._built_for: Any = None
        self._fields, self._unapplied = bar(), rest_of_bar()
        again = button(screen, "Load again", self._load_again, "contained", width=120)
        self._section.body[:] = [self._preview, self._fields, bar(again, self._unapplied)]
        top = bar(
            picker("Upload training data", uploads.add_data, True),
            picker("Upload test data", uploads.add_test, False),
            rest_of_bar(hint(_ABOUT)),
        )
        self.panel = column(top, self._files, self._section.panel, margin_bottom="4px")

    def refresh(self) -> None:
        upload = uploads.current(self.store)
        self._files.html = _files_of(upload) if upload else ""
        first_reading = self.store.loading not in ("", *self.store.records)
        self._section.panel.visible = upload is not None and not first_reading
        if upload is None or first_reading:
            return
        self._section.name("How it is read")
        columns = [] if upload.preview is None else list(map(str, upload.preview.columns))
        if (shape := (columns[:_MOST_COLUMNS], list(upload.files))) != self._built_for:
            self._built_for, self._controls = shape, self._build(*shape)
            self._fields[:] = [control.widget for control in self._controls]
        for control in self._controls:
            control.refresh()
        record = self.store.records.get(upload.key)
        applied = record is not None and record.upload == upload
        roles = record.experiment.workspace.data.roles if applied else {}
        self._preview.html = "" if upload.preview is None else _preview(upload, roles)
        waiting = not applied and not self.store.loading
        self._unapplied.html = hint("The page does not show this reading yet.") * waiting

    def _build(self, columns: list[str], files: list[str]) -> list[Control]:
        menus = {name: dict(choice.options) for name, choice in READING.items() if choice.options}
        quoted, typed = {f"“{c}”": c for c in columns}, ["sheet", "encoding"]
        for role in _ROLES:
            menus[role] |= quoted
            if not columns:
                del menus[role]
        if len(files) > 1:
            menus["test"] = {"none": False} | {f"“{name}”": name for name in files}
            menus["labels"] = {f"“{name}”": name for name in files}
        controls = [
            menu(
                self.store.screen,
                READING[name].label,
                {"automatic": None} | options,
                partial(self._option, name),
                partial(self._set, name),
                width=168,
            )
            for name, options in menus.items()
        ]
        for name in typed if columns else ["target", *typed]:
            controls.append(self._field(name, pmui.TextInput, "", width=168, size="small"))
        if columns:
            controls.append(
                self._field("channels", pmui.MultiChoice, [], options=columns, width=346)
            )
        return controls

    def _field(self, name: str, kind: type, empty: Any, **look: Any) -> Control:
        def state() -> dict[str, Any]:
            value = self._option(name) or empty
            known = look.get("options")
            return {"value": [item for item in value if item in known] if known else value}

        look |= {"label": READING[name].label, "margin": 0}
        return Control(self.store.screen, kind, state, lambda v: self._set(name, v or None), **look)

    def _option(self, name: str) -> Any:
        upload = uploads.current(self.store)
        return upload and upload.options.get(name)

    def _set(self, name: str, value: Any) -> None:
        if upload := uploads.current(self.store):
            options = {k: v for k, v in {**upload.options, name: value}.items() if v is not None}
            self.store.draft = replace(upload, options=options)

    def _load_again(self) -> None:
        if upload := uploads.current(self.store):
            uploads.read(self.store, upload)

    def _remove(self, action: str) -> None:
        if upload := uploads.current(self.store):
            if action == "all":
                uploads.forget(self.store, upload)
            elif name := dict(enumerate(upload.files)).get(int(action)):
                uploads.remove_file(self.store, upload, name)


def _files_of(upload: Upload) -> str:
    places: dict[str, list[str]] = {"Training data": [], "Test data": []}
    for number, name in enumerate(upload.files):
        is_test = name == upload.test_file
        removable = is_test or len(upload.files) > 1 + bool(upload.test_file)
        entry = escape(name) + link("✕", str(number), f"Remove {name}") * removable
        places["Test data" if is_test else "Training data"].append(entry)
    listed = [
        f'<span data-place="{place}">{hint(place + ":")} {" ".join(names[:_MOST_NAMES])}'
        + f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
        + "</span>"
        for place, names in places.items()
        if names
    ]
    return " &emsp; ".join([*listed, link("Remove this upload", "all")])


def _preview(upload: Upload, roles: dict[str, str]) -> str:
    head: Any = upload.preview
    head = head.iloc[:4, :14]
    chosen = [[f"↳ {roles.get(str(c), 'unused')}" for c in head.columns]] if roles else []
    return table([*chosen, *head.map(as_text).to_numpy()], list(head.columns))
