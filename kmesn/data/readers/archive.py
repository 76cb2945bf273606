"""Zip and gzip files. Nothing in them decides where a file is written or how large it gets."""

from __future__ import annotations

import gzip
import re
import shutil
import zipfile
from pathlib import Path

from kmesn.data import limits
from kmesn.data.dataset import DataError, parsing

RESERVED_ON_WINDOWS = re.compile(r"(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", re.IGNORECASE)


def safe_path(name: str) -> Path:
    """A relative path that keeps as much of a foreign name as is safe on any system."""
    parts = []
    for part in re.split(r"[/\\]", name):
        part = re.sub(r'[\x00-\x1f\x7f:*?"<>|]', "_", part).rstrip(". ")
        part = part.encode(errors="replace")[-200:].decode(errors="ignore")
        if part:
            parts.append(f"_{part}" if RESERVED_ON_WINDOWS.match(part) else part)
    return Path(*parts[-8:] or ["unnamed"])


def new_file(folder: Path, name: str) -> Path:
    """Where to write a foreign file inside a private folder."""
    path = folder / safe_path(name)
    if path.exists() or any(parent.is_file() for parent in path.parents):
        raise DataError(f"two files are named {name!r}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def open_zip(path: Path) -> zipfile.ZipFile:
    """Open a zip, .npz or .xlsx whose size is acceptable. No member yields more than it claims."""
    with parsing("a zip archive"):
        archive = zipfile.ZipFile(path)
    try:
        members = archive.infolist()
        if len(members) < _declared_count(path):
            raise DataError("its list of files is damaged.")
        limits.check_count(len(members), limits.MAX_FILES, "files", "Pack fewer.")
        limits.check_unpacked(sum(member.file_size for member in members), path)
        # Python unpacks the other methods in steps of unbounded size.
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise DataError("it uses an unusual compression; pack it with Deflate, the default.")
    except DataError:
        archive.close()
        raise
    return archive


def _declared_count(path: Path) -> int:
    """The end record's count of members, which zipfile does not compare with their list."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 22 - 2**16))  # a comment may follow its 22 bytes
        tail = file.read()
    start = tail.rfind(b"PK\5\6", 0, -18)
    count = int.from_bytes(tail[start + 10 : start + 12], "little")
    return 0 if count == 0xFFFF else count  # 0xFFFF defers to Zip64


def unpack_zip(path: Path, folder: Path) -> Path:
    """Write the members as plain files, so that a link becomes a file that holds its target."""
    with open_zip(path) as archive, parsing("a zip archive"):
        for member in archive.infolist():
            if member.file_size or not member.is_dir():  # a "folder" with content is damaged
                with (
                    archive.open(member) as source,
                    new_file(folder, member.filename).open("xb") as sink,
                ):
                    shutil.copyfileobj(source, sink)
    return folder


def unpack_gzip(path: Path, folder: Path) -> Path:
    unpacked = new_file(folder, path.stem)
    with parsing("gzip"), gzip.open(path) as source, unpacked.open("xb") as sink:
        while sink.write(source.read(2**22)):
            limits.check_unpacked(sink.tell(), path)
    return unpacked
