"""The URL is the experiment: the data set, each setting that was changed, and what is in view."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from urllib.parse import urlencode

import param

from ..data.builtin import BUILTIN
from .choices import FOCUS, as_text, from_text
from .records import Record
from .store import Store
from .workspace import SERVED

UPLOAD = "upload"  # with which the key of each upload begins
_GONE = (
    "The upload in this address is gone, and its settings were left out. Upload the file again in "
    "the Data tab."
)


def query_for(store: Store, tabs: Collection[str]) -> str:
    values, defaults = store.experiment.values, store.experiment.defaults
    query = {} if store.key == SERVED else {"data": store.key}
    query |= {k: as_text(v) for k, v in values.items() if v != defaults[k] or k == "random_state"}
    query |= store.record.focus
    return "?" + urlencode(query | ({} if store.tab == next(iter(tabs)) else {"tab": store.tab}))


def go_to(store: Store, query: dict[str, str], tabs: Collection[str]) -> None:
    """Show what `query` describes, and name whatever of it can't be used."""
    query = {name: text for name, text in query.items() if name != "theme"}
    home, first_tab = store.served.key if store.served else "door", next(iter(tabs))
    key, tab = query.pop("data", home), query.pop("tab", first_tab)
    known = key in (home, *BUILTIN, *store.records)
    gone = not known and key.startswith(UPLOAD)
    unknown = [f"data={key}"] * (not known) + [f"tab={tab}"] * (tab not in tabs)

    def adjust(record: Record) -> tuple[Record, str]:
        if gone:
            return record, _GONE
        values, ignored = {}, list(unknown)
        for name, text in query.items():
            try:
                if name in record.experiment.values:
                    values[name] = from_text(name, text)
                elif name not in FOCUS:
                    raise ValueError(name)
            except ValueError:
                ignored.append(f"{name}={text}")
        focus = {name: text[:60] for name, text in query.items() if name in FOCUS}
        listed = ", ".join(part[:60] for part in ignored[:12])
        experiment = record.experiment.only().changed(**values)
        message = f"Ignored in the address: {listed}." if ignored else ""
        return replace(record, experiment=experiment, focus=focus), message

    with param.parameterized.batch_call_watchers(store):
        store.tab = tab if tab in tabs else first_tab
        store.open(key if known else home, adjust)
