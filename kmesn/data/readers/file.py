"""The reader for each kind of file, imported when needed since some libraries load slowly."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from kmesn.data.dataset import DataError, naming
from kmesn.data.part import Options, Part, Table
from kmesn.data.readers import pictures
from kmesn.data.readers.memory import read_object
from kmesn.data.readers.ranges import Ranges
from kmesn.data.readers.table import read_table

# In order of preference, for folders that hold the same data in several formats.
READERS = {
    ".ts": "ts.read_ts",
    ".arff": "arff.read_arff",
    ".npz": "npy.read_npz",
    ".mat": "mat.read_mat",
    **dict.fromkeys((".nc", ".nc4", ".cdf"), "netcdf.read_netcdf"),
    **dict.fromkeys((".h5", ".hdf5"), "hdf5.read_hdf5"),
    ".npy": "npy.read_npy",
    ".yuv": "yuv.read_yuv",
    **dict.fromkeys((".parquet", ".pq"), "parquet.read_parquet"),
    **dict.fromkeys((".tsv", ".csv"), "delimited.read_delimited"),
    **dict.fromkeys((".xlsx", ".xlsm"), "excel.read_xlsx"),
    ".xls": "excel.read_xls",
    **dict.fromkeys((".txt", ".dat", ".data", ".tab", ""), "delimited.read_delimited"),
}
TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet")
VIDEOS = (
    ".mp4",
    ".m4v",
    ".mov",
    ".avi",
    ".mkv",
    ".webm",
    ".mpg",
    ".mpeg",
    ".mts",
    ".wmv",
    ".flv",
    ".ogv",
    ".gif",
    ".y4m",
    ".h264",
)
IMAGES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp")
REFUSED = {
    **dict.fromkeys((".pkl", ".pickle", ".joblib", ".pt"), "pickles can run code; save it as .npz"),
    **dict.fromkeys((".ods", ".numbers"), "save the sheet as .xlsx or .csv"),
    **dict.fromkeys((".json", ".jsonl", ".xml", ".html", ".pdf"), "save the data as a .csv table"),
    **dict.fromkeys((".tar", ".tgz", ".7z", ".rar", ".zip", ".gz"), "unpack it first"),
}


def suffix(path: Path) -> str:
    return path.suffix.lower()


def open_file(path: Path, options: Options) -> Part | Table:
    """Parse a file that is no picture. An unknown extension means delimited text."""
    if suffix(path) in REFUSED:
        raise DataError(f"{suffix(path)} files are not read here: {REFUSED[suffix(path)]}.")
    if not path.is_file():
        raise DataError("there is no such file.")
    module, function = READERS.get(suffix(path), READERS[".csv"]).split(".")
    return getattr(import_module(f"{__package__}.{module}"), function)(path, options)


def as_part(found: Part | Table, options: Options) -> Part:
    if options.labels is not None:
        raise DataError("labels= is for pictures. Name a column or variable with target=.")
    return read_table(found, options) if isinstance(found, Table) else found


def read_file(path: Path, options: Options) -> Part:
    """Read one file. A video takes its labels from ``labels=``, or from a table of its name."""
    if suffix(path) in IMAGES:
        return read_clip([path], path.name, options)
    if suffix(path) not in VIDEOS:
        return as_part(open_file(path, options), options)
    beside = next((each for each in map(path.with_suffix, TABLES) if each.is_file()), None)
    ranges = read_ranges(beside if options.labels is None else options.labels, options)
    part, seconds = pictures.read_video(path, options)
    return ranges.label(part, path.name, seconds) if ranges else part


def read_clip(images: list[Path], name: str, options: Options) -> Part:
    """Read images as the frames of one sequence."""
    ranges = read_ranges(options.labels, options)
    part = pictures.read_images(images, options)
    return ranges.label(part, name, None) if ranges else part


def read_ranges(source: Any, options: Options) -> Ranges | None:
    """Ranges from a path, a DataFrame or a list of (start, end, label)."""
    if source is None or isinstance(source, Ranges) or not options.wants_target:
        return source if options.wants_target else None
    is_path = isinstance(source, str | Path)
    with naming(Path(source).name if is_path else "labels"):
        if is_path:
            found = open_file(Path(source), options)
        else:
            found = read_object(
                pd.DataFrame(source) if isinstance(source, list) else source, options
            )
        if not isinstance(found, Table):
            raise DataError("it is not a table of ranges.")
        return Ranges.from_table(found)
