"""What becomes of uploaded files: each upload is a data set of its own, with a place for a test
file. Nothing here replaces or forgets an earlier one unless it is asked to."""

from __future__ import annotations

import secrets
from dataclasses import replace
from itertools import count

import param

from ..data.limits import MAX_UPLOAD_BYTES, format_bytes
from ..data.upload import load_upload, named_test_file, preview_upload
from .experiment import Experiment
from .records import Record, Upload
from .store import Store
from .url import UPLOAD
from .wording import explained
from .workspace import Workspace, load_code

MOST_BYTES = 5 * MAX_UPLOAD_BYTES  # in all of a visitor's uploads


def current(store: Store) -> Upload | None:
    """The upload that the form shows."""
    return store.draft or (store.record.upload if store.key else None)


def add_data(store: Store, files: dict[str, bytes]) -> None:
    upload, names = current(store), list(files)
    if upload and len(files) == 1 and names[0] not in upload.files:
        waits_for_test = not upload.test_file
        if waits_for_test and named_test_file([*upload.files, *names]) == names[0]:
            return add_test(store, files)
    for key, record in store.records.items():
        if record.upload and files in (record.upload.files, record.upload.training.files):
            return store.enter(key, record, f"This is already loaded, as “{record.title}”.")
    test = named_test_file(names)
    read(store, Upload(f"{UPLOAD}-{secrets.token_hex(3)}", files, {"test": test} if test else {}))


def add_test(store: Store, files: dict[str, bytes]) -> None:
    upload = current(store)
    if upload is None:
        return store.tell("A test file belongs to your own training data, so upload that first.")
    if len(files) > 1:
        return store.tell("The test data is one file. Pack several as zip.")
    ((name, content),), training = files.items(), dict(upload.training.files)
    if content in training.values():
        return store.tell(f"{name} is the same as the training data, so it can't test the model.")
    while name in training:
        name = f"test_{name}"
    options = {**upload.options, "test": name}
    read(store, replace(upload, files=training | {name: content}, options=options))


def remove_file(store: Store, upload: Upload, name: str) -> None:
    files = {other: content for other, content in upload.files.items() if other != name}
    options = {k: v for k, v in upload.options.items() if k not in ("test", "labels") or v != name}
    read(store, replace(upload, files=files, options=options))


def forget(store: Store, upload: Upload) -> None:
    with param.parameterized.batch_call_watchers(store):
        store.draft = None
        store.stop_loading(upload.key)
        if upload.key in store.records:
            others = {key: record for key, record in store.records.items() if key != upload.key}
            if not others:
                return store.tell("Choose another data set before you remove this one.")
            for place, run in store.runs.items():
                if place[0] == upload.key:
                    run.job.cancel()
            store.runs = {at: run for at, run in store.runs.items() if at[0] != upload.key}
            store.records = others
            store.enter(*list(others.items())[-1])


def read(store: Store, upload: Upload) -> None:
    """If that fails, the upload stays in the form, where its options can be corrected."""
    if empty := [name for name, content in upload.files.items() if not content]:
        return store.tell(f"{empty[0]} is empty.")
    held = [r.upload.n_bytes for key, r in store.records.items() if r.upload and key != upload.key]
    if sum(held) + upload.n_bytes > MOST_BYTES:
        return store.tell(
            f"Together, your uploads may have {format_bytes(MOST_BYTES)}. Remove one of them first."
        )
    if (known := store.records.get(upload.key)) and known.upload == upload:
        store.stop_loading(upload.key)
        return store.enter(upload.key, known)
    files, options = dict(upload.files), dict(upload.options)
    source = f"{{name: Path(name).read_bytes() for name in {list(files)!r}}}"

    def work() -> tuple[Upload, Experiment | str]:
        seen = replace(upload, preview=preview_upload(files, **options))
        try:
            code = load_code("kmesn.load_upload", source, options)
            workspace = Workspace(load_upload(files, **options), code, upload.key)
            return seen, Experiment.opening(workspace)
        except ValueError as error:
            return seen, explained(error)

    def arrived(result: tuple[Upload, Experiment | str]) -> None:
        seen, opening = result
        if isinstance(opening, str):
            store.param.update(draft=seen, message=opening)
        elif upload.key in store.records:
            store.arrive(upload.key, store.records[upload.key].read_again(opening, seen))
        else:
            store.arrive(upload.key, Record(_new_title(store, opening), opening, seen))

    with param.parameterized.batch_call_watchers(store):
        store.load(upload.key, ", ".join(list(files)[:4]), work, arrived)
        store.draft = upload  # so that a test file finds it, while it is still being read


def _new_title(store: Store, opening: Experiment) -> str:
    name, taken = opening.workspace.data.name, {record.title for record in store.records.values()}
    titles = (f"{name} (yours{f', {n}' * (n > 1)})" for n in count(1))
    return next(title for title in titles if title not in taken)
