"""Uploaded files: the same readers, confined to a private folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from kmesn.data import limits
from kmesn.data.dataset import DataError, Dataset
from kmesn.data.load import dataset_name, finish, load_data, make_options
from kmesn.data.names import find
from kmesn.data.part import Table

PREVIEW_ROWS = 8
_TEST_IN_NAME = re.compile(r"(?<![a-z])test(ing|set|data)?(?![a-z])", re.IGNORECASE)


def load_upload(files: dict[str, bytes], **options: Any) -> Dataset:
    """Load one or several uploaded files, given as their names and contents.

    The options are those of `load_data`, except that ``test`` and ``labels`` can only name one of
    the uploaded files. Several files are read like a folder that holds them, and one that is
    named like ``test.csv`` is the test part.
    """
    from kmesn.data.readers.folder import list_files, read_files

    if options.get("test") is None:
        options["test"] = named_test_file(list(files))
    with _stored(files) as (folder, paths):
        for option in ("test", "labels"):
            if isinstance(options.get(option), str | os.PathLike):
                options[option] = paths.pop(
                    find(str(options[option]), list(paths), "uploaded file")
                )
        test, data = options.pop("test", None), set(paths.values())
        if not data:
            raise DataError("No file is left to train on. Upload one besides the test or labels.")
        name = dataset_name(Path(next(iter(paths))))  # as it was given, not as it was stored
        if len(data) == 1:
            return replace(load_data(data.pop(), test=test, **options), name=name)
        settings = make_options(options)
        settings = replace(settings, split=False) if isinstance(test, Path) else settings
        known = [path for path in list_files(folder) if path in data]
        part = read_files(folder, known or sorted(data), settings)
        return finish(name, part, settings, test)


def named_test_file(names: list[str]) -> str | None:
    """The one file that is named like a test part, beside others of its kind."""
    tests = [name for name in names if _TEST_IN_NAME.search(name)]
    kinds = [Path(name).suffix.lower() for name in names]
    kind = Path(tests[0]).suffix.lower() if len(tests) == 1 else "none"
    n_train = sum("train" in name.lower() for name in names)
    as_in_a_folder = len(names) > 2 and (kind == ".npy" or 0 < n_train < len(names) - 1)
    return tests[0] if kinds.count(kind) > 1 and not as_in_a_folder else None


def preview_upload(files: dict[str, bytes], **options: Any) -> pd.DataFrame | None:
    """The first rows of the uploaded table, under the column names that the options accept.

    It works when `load_upload` can't tell the columns' roles. None means that there is no table.
    """
    from kmesn.data.readers import file, table

    test = options.pop("test", None)
    with suppress(DataError), _stored(files) as (_, paths):
        if any(
            file.suffix(path) in (*file.VIDEOS, *file.IMAGES, ".yuv") for path in paths.values()
        ):
            return None
        name = min(paths, key=lambda name: (name == test, "train" not in name.lower()))
        found = file.open_file(paths[name], make_options(options))
        if isinstance(found, Table):
            return table.tidy(found.frame.head(PREVIEW_ROWS))
    return None


@contextmanager
def _stored(files: dict[str, bytes]) -> Iterator[tuple[Path, dict[str, Path]]]:
    from kmesn.data.readers.archive import new_file

    if not files:
        raise DataError("No file was uploaded.")
    limits.check_count(len(files), limits.MAX_FILES, "files", "Upload fewer.")
    if (size := sum(map(len, files.values()))) > limits.MAX_UPLOAD_BYTES:
        raise DataError(
            f"The upload has {limits.format_bytes(size)}, and the limit is "
            f"{limits.format_bytes(limits.MAX_UPLOAD_BYTES)}. Open larger data from disk."
        )
    with TemporaryDirectory() as private:
        folder, paths = Path(private) / "upload", {}
        try:
            for name, content in files.items():
                paths[name] = new_file(folder, name)
                paths[name].write_bytes(content)
            yield folder, paths
        except DataError as error:
            raise DataError(str(error).replace(f"{folder}{os.sep}", "")) from None
