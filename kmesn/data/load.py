"""The one way in, for names, paths and objects."""

from __future__ import annotations

import os
import re
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from kmesn.data.assemble import assemble, select_channels
from kmesn.data.builtin import BUILTIN
from kmesn.data.dataset import DataError, Dataset, naming
from kmesn.data.part import Options, Part
from kmesn.data.published import PAPER_SETS, locate_paper_set

INTERNAL_OPTIONS = ("inherited", "guess_target")
TRAIN_IN_NAME = re.compile(r"(?<![a-z])train(?![a-z])", re.IGNORECASE)


def load_data(source: Any, *, test: Any = None, **options: Any) -> Dataset:
    """Load a built-in set, one of the paper's sets, or your own data.

    The reader proposes the task and each column's role, and reports them in the result's
    ``roles`` and ``notes``. Options override it. A column is given by name, in any letter case,
    or by position from 0; False says that no column has that role.

    Parameters
    ----------
    source : str, Path or object
        A set's name; a file, folder or zip; a pandas or xarray object; an array, a list of
        (time, channels) arrays, an ``(X, y)`` pair or a dict of arrays. Never an address.
    test : like ``source``, or False
        The test part, whose columns are matched by name. By default a ``_TRAIN`` file's ``_TEST``
        twin, which False leaves out.
    task : str
        A `Task`, or just "classification" or "regression".
    target, sequence_id, time, groups : column
        Also a variable or dimension of an array file.
    channels : list of columns
        The inputs, in this order.
    labels : path, DataFrame or list of (start, end, label)
        Labelled ranges of a video.
    frame_shape : (height, width)
        The size that pictures are shrunk to (30 × 30), or that a table's channels form.
    layout : "rows" or "columns"
        Whether each row is a series, or each column a channel.
    header, decimal, dayfirst, encoding, sheet
        Whether the first row holds names; "." or ","; whether 01/02/2024 is in February; a text
        encoding other than Unicode and Windows-1252; the sheet of a workbook.
    channels_first : bool
        Whether arrays are (channels, time), as in aeon.
    padding : bool
        Whether trailing frames of NaN or zeros are padding.
    split : bool
        False keeps a labelled ``.yuv`` film whole, instead of testing on its second half.

    Raises
    ------
    DataError
        A ValueError that names the file, the line or variable, and the option that would help.
    """
    settings = make_options(options)
    if isinstance(source, str) and source in BUILTIN:
        builtin = BUILTIN[source]()
        if test is None and all(value is None for value in options.values()):
            return builtin

        data = finish(source, _as_part(builtin), settings, test)
        return replace(
            data, description=builtin.description, n_filled=data.n_filled + builtin.n_filled
        )
    if isinstance(source, str) and source.upper() in PAPER_SETS and not Path(source).is_file():
        data = load_data(locate_paper_set(source), test=test, **options)
        return replace(data, name=source.upper(), description=PAPER_SETS[source.upper()].title)

    name = "data"
    if isinstance(source, str | os.PathLike):
        name = dataset_name(Path(source))
        test = _find_twin(Path(source).expanduser()) if test is None else test
    if test is not None and test is not False:
        settings = replace(settings, split=False)
    return finish(name, read_source(source, settings), settings, test, _describe(source))


def make_options(given: dict[str, Any]) -> Options:
    known = [field.name for field in fields(Options) if field.name not in INTERNAL_OPTIONS]
    if unknown := given.keys() - known:
        raise DataError(f"There is no option {min(unknown)!r}; there are test, {', '.join(known)}.")
    given = {name: value for name, value in given.items() if value is not None}
    if np.iterable(given.get("channels")) and not isinstance(given["channels"], str):
        given["channels"] = list(given["channels"])
    return Options(**given)


def read_source(source: Any, options: Options) -> Part:
    """Read a path or an object; errors name it."""
    # Imported here, so that the built-in sets load without the readers' libraries.
    from kmesn.data.readers import file, folder, memory

    with naming(_describe(source)):
        if not isinstance(source, str | os.PathLike):
            return file.as_part(memory.read_object(source, options), options)
        if re.match(r"\w{2,}://", str(source)):
            raise DataError("addresses are not fetched. Download the file and pass its path.")
        path = Path(source).expanduser()
        try:
            if not path.exists():
                sets = ", ".join([*BUILTIN, *PAPER_SETS])
                raise DataError(f"there is no such file, and no such set among {sets}.")
            return folder.read_path(path, options)
        except OSError as error:
            raise DataError(f"it can't be read: {error.strerror}.") from error


def finish(name: str, part: Part, options: Options, test: Any, place: str | None = None) -> Dataset:
    """Add a separate test source to a part, and make the dataset."""
    if test is False:
        part.test = None
    elif test is not None:
        found = read_source(test, part.like_this(options))
        part.test = found.test or found
        part.notes.append(f"The test part is from {Path(_describe(test)).name}.")
    with naming(place or name):
        select_channels(part, options.channels if "channels" not in part.settled else None)
        return assemble(name, part, options)


def dataset_name(path: Path) -> str:
    return re.sub(r"[_-](train|test)$", "", path.absolute().stem, flags=re.IGNORECASE)


def _describe(source: Any) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else f"the {type(source).__name__}"


def _find_twin(path: Path) -> Path | None:
    spelling = {"TRAIN": "TEST", "Train": "Test"}
    name = TRAIN_IN_NAME.sub(lambda found: spelling.get(found[0], "test"), path.name)
    return path.with_name(name) if name != path.name and path.with_name(name).exists() else None


def _as_part(data: Dataset) -> Part:
    shared = {field.name for field in fields(Part)} & {field.name for field in fields(Dataset)}
    part = Part(kind=data.task.split("_")[-1], **{name: getattr(data, name) for name in shared})
    part.test = Part(data.X_test, data.y_test) if data.X_test else None
    return part
