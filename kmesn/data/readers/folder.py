"""Folders and archives: which files are data, which train or test, and which class they show."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from kmesn.data import limits
from kmesn.data.assemble import select_channels, targets_per_frame
from kmesn.data.dataset import DataError, naming
from kmesn.data.names import listing
from kmesn.data.part import Options, Part
from kmesn.data.readers import archive, file
from kmesn.data.readers.file import IMAGES, READERS, TABLES, VIDEOS, suffix
from kmesn.data.readers.npy import is_set_of_variables, read_npy_files

NOT_DATA = re.compile(r"\.|__MACOSX|~\$|(readme|licen[cs]e|changelog|citation)\b", re.IGNORECASE)
TRAIN, TEST = re.compile("train", re.IGNORECASE), re.compile("test", re.IGNORECASE)


def read_path(path: Path, options: Options) -> Part:
    """Read a file, a folder or an archive."""
    unpack = {".zip": archive.unpack_zip, ".gz": archive.unpack_gzip}.get(suffix(path))
    if path.is_dir():
        return read_files(path, list_files(path), options)
    if unpack is None or not path.is_file():
        return file.read_file(path, options)
    with TemporaryDirectory() as folder:
        unpacked = unpack(path, Path(folder))
        return (read_path if unpacked.is_dir() else file.read_file)(unpacked, options)


def list_files(folder: Path) -> list[Path]:
    """The files that could hold data, with frame 2 before frame 10."""
    paths = list(islice(folder.rglob("*"), 2 * limits.MAX_FILES))
    limits.check_count(len(paths), limits.MAX_FILES, "files", "Choose a smaller folder.")
    return sorted(
        (
            path
            for path in paths
            if suffix(path) in (*READERS, *VIDEOS, *IMAGES)
            and not any(map(NOT_DATA.match, path.relative_to(folder).parts))
            and path.is_file()
        ),
        key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(30), str(path).lower()),
    )


def read_files(folder: Path, paths: list[Path], options: Options) -> Part:
    """Read the files of a folder as one training part, with a test part if their names say so."""
    if not paths:
        raise DataError("it holds no data files. Archives inside archives are not opened.")
    folder = _common_folder(paths)
    if options.labels is None and is_set_of_variables(paths):
        return read_npy_files(paths, options)
    tops = {path: path.relative_to(folder).parts[0] for path in paths}
    train = [path for path in paths if TRAIN.search(tops[path])]
    test = [path for path in paths if TEST.search(tops[path]) and not TRAIN.search(tops[path])]
    if not train or not test:
        return _read_split(folder, paths, options)
    options = replace(options, split=False)
    part = _read_split(folder, train, options)
    part.test = _read_split(folder, test, part.like_this(options))
    if others := sorted({tops[path] for path in set(paths) - {*train, *test}}):
        part.notes.append(f"Left out {listing(others)}: neither train nor test.")
    return part


def _common_folder(paths: list[Path]) -> Path:
    return Path(os.path.commonpath([path.parent for path in paths]))


def _read_split(root: Path, paths: list[Path], options: Options) -> Part:
    data, tables = _choose(paths)
    folder = _common_folder(data)
    if options.inherited and len(data[0].relative_to(root).parts) > 2 and folder == data[0].parent:
        folder = folder.parent  # a test folder may hold only one of the classes
    in_folders = all(path.parent != folder for path in data)
    if suffix(data[0]) in (*VIDEOS, *IMAGES) and options.wants_target:
        shared = [table for table in tables if table.stem not in {path.stem for path in data}]
        if options.labels is None and len(shared) == 1 and not in_folders:
            options = replace(options, labels=shared[0])
        options = replace(options, labels=file.read_ranges(options.labels, options))
        if (
            options.labels
            and "file" not in options.labels.rows
            and len(data) > 1
            and suffix(data[0]) in VIDEOS
        ):
            raise DataError("with several videos, the table of ranges needs a column named file.")
    options = replace(options, guess_target=not in_folders)

    parts: list[Part] = []
    names = []
    for name, clip in _clips(folder, data, in_folders and options.labels is None).items():
        with naming(name.relative_to(root) if name != root else name.name):
            like_first = parts[0].like_this(options) if parts else options
            if suffix(clip[0]) in IMAGES:
                parts.append(file.read_clip(clip, name.name, like_first))
            else:
                parts.append(file.read_file(name, like_first))
            select_channels(parts[-1], parts[0].channel_names)
            if in_folders and parts[-1].y is None:
                parts[-1].y = np.full(len(parts[-1].X), name.relative_to(folder).parts[0])
                parts[-1].kind = "classification"
                parts[-1].notes.append("The labels are the names of the folders.")
            names.append(name)
    if (n_unused := len(paths) - len(data) - len(tables)) > 0:
        parts[0].notes.append(
            f"Read the {suffix(data[0]) or 'text'} files, and left out {n_unused} of another kind."
        )
    return _join(parts, [name.relative_to(folder).as_posix() for name in names])


def _choose(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """The data files, and the tables that may label them."""
    tables = [path for path in paths if suffix(path) in TABLES]
    for kinds in ((".yuv",), VIDEOS, IMAGES):
        found = [path for path in paths if suffix(path) in kinds]
        if found and (kinds is not IMAGES or 2 * len(found) > len(paths)):
            return found, tables
    for kind in READERS:
        if found := [path for path in paths if suffix(path) == kind]:
            return found, []
    return paths, []


def _clips(folder: Path, paths: list[Path], by_class: bool) -> dict[Path, list[Path]]:
    """Images in one folder are a clip, unless that is a class's folder. Other files stand alone."""
    clips = defaultdict(list)
    for path in paths:
        is_frame = suffix(path) in IMAGES and not (by_class and path.parent.parent == folder)
        clips[path.parent if is_frame else path].append(path)
    return clips


def _join(parts: list[Part], names: list[str]) -> Part:
    if len(parts) == 1:
        return parts[0]
    for has in (lambda part: part.y is not None, lambda part: part.test is not None):
        if odd := [
            name for name, part in zip(names, parts, strict=True) if has(part) != has(parts[0])
        ]:
            raise DataError(
                f"{listing(odd)} and {names[0]!r} differ in having labels or a test part."
            )
    joined = replace(parts[0], X=[x for part in parts for x in part.X], times=None, season=None)
    joined.sequence_ids = [
        name if len(part.X) == 1 else f"{name} {each}"
        for name, part in zip(names, parts, strict=True)
        for each in part.sequence_ids or range(len(part.X))
    ]
    joined.notes = [note for part in parts for note in part.notes]
    if joined.y is None:
        joined.kind = None
    elif any(isinstance(part.y, list) for part in parts):
        joined.y = [y for part in parts for y in targets_per_frame(part)]
        if not joined.frame_shape and all((y == y[0]).all() for y in joined.y):
            joined.y = np.array([y[0] for y in joined.y])
    else:
        joined.y = np.concatenate([part.y for part in parts])
    if all(part.groups is not None for part in parts):
        joined.groups = np.concatenate([np.asarray(part.groups) for part in parts])
    else:
        joined.groups = None
    if joined.test:
        joined.test = _join([part.test for part in parts if part.test], names)
    return joined
