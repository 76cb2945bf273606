"""The 17 sets of Steiner et al., Table III: found in a local folder, or downloaded once."""

from __future__ import annotations

import os
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from kmesn.data.dataset import DataError

ZENODO = "https://zenodo.org/records/{record}/files/{file}?download=1"
UEA_ARCHIVE = "https://timeseriesclassification.com/aeon-toolkit/{file}"
TIMEOUT = 30  # seconds of silence; a slow download may take as long as it needs


class PaperSet(NamedTuple):
    """A set's size, the name of its download, and the name it circulates under besides."""

    title: str
    n_channels: int
    n_train: int
    download: str | None
    zenodo_record: int | None
    other_file: str | None = None

    @property
    def files(self) -> list[str]:
        """The names to look for in a folder."""
        return [file for file in (self.other_file, self.download) if file]


PAPER_SETS: dict[str, PaperSet] = {
    "SWE": PaperSet("Swedish Leaf", 1, 500, "SwedishLeaf.npz", 10840000, "SwedishLeaf_TRAIN.tsv"),
    "CHLO": PaperSet(
        "Chlorine Concentration", 1, 467, "CHLO.npz", 10840284, "ChlorineConcentration_TRAIN.tsv"
    ),
    "PHAL": PaperSet("Distal Phalanx Outline Age Group", 1, 400, "PHAL.npz", 10852613, "PHAL.mat"),
    "ECG": PaperSet("ECG", 2, 100, "ECG_2D.npz", 10839881, "ECG.mat"),
    "LIB": PaperSet("Libras", 2, 180, "LIB.npz", 10852531, "LIB.mat"),
    "CHAR": PaperSet("Character Trajectories", 3, 300, "CHAR.npz", 10852786),
    "UWAV": PaperSet("uWave", 3, 200, "UWAVE.npz", 10852667),
    "NET": PaperSet("NetFlow", 4, 803, "NET.npz", 10840246),
    "WAF": PaperSet("Wafer", 6, 298, "Wafer.npz", 10839966, "WAF.mat"),
    "ROBOT": PaperSet("Robot Failures", 6, 100, "Robot.npz", 10852893, "LP5.mat"),
    "JPVOW": PaperSet("Japanese Vowels", 12, 270, "Japanese_Vowels.npz", 10837602, "JpVow.mat"),
    "ARAB": PaperSet("Arabic Digits", 13, 6600, "ARAB.npz", 10852747),
    "AUS": PaperSet("Auslan", 22, 1140, "Auslan.npz", 10839959),
    "CMU": PaperSet("CMU Subject 16", 62, 29, "CMU.npz", 10852831),
    "KICK": PaperSet("Kick vs. Punch", 62, 16, "KickvsPunch.npz", 10852865, "KickVsPunch.mat"),
    "WALK": PaperSet("Walk vs. Run", 62, 28, None, None, "WalkvsRun.mat"),
    "PEMS": PaperSet("PEMS-SF", 963, 267, "PEMS-SF.zip", None, "PEMS-SF_TRAIN.ts"),
}


def locate_paper_set(name: str, folder: str | Path | None = None, download: bool = True) -> Path:
    """Find the file of one of the paper's sets, and download it if it is not on this machine.

    Parameters
    ----------
    name : str
        A key of `PAPER_SETS`, in any letter case.
    folder : path or None
        Where to look first, along with its ``paper`` subfolder. None means ``KMESN_DATA``.
    download : bool
        False raises `DataError` for a set that is in neither the folder nor the cache.

    Returns
    -------
    Path
        The file with both splits, or a ``_TRAIN`` file whose ``_TEST`` file lies beside it.

    Notes
    -----
    ``KMESN_CACHE`` moves the cache. ``KMESN_MIRROR`` is a base address that replaces the public
    ones: a file is then fetched from ``<mirror>/<file>``.
    """
    import pooch  # slow to import, and `load_data` needs the names above for every call

    name = name.upper()
    if name not in PAPER_SETS:
        raise DataError(f"The paper has no set {name!r}. Its sets are {', '.join(PAPER_SETS)}.")
    entry = PAPER_SETS[name]
    cache = Path(os.environ.get("KMESN_CACHE") or pooch.os_cache("kmesn")).expanduser()
    places = [cache]
    if folder := folder or os.environ.get("KMESN_DATA"):
        folder = Path(folder).expanduser()
        if not folder.is_dir():
            raise DataError(f"The data folder {folder} does not exist.")
        places = [folder, folder / "paper", cache]

    paths = [place / file for place in places for file in entry.files]
    found = [path for path in paths if path.is_file()]
    for path in found:
        if path.suffix != ".zip":  # an archive comes last, since it may be unpacked already
            twin = path.with_name(path.name.replace("_TRAIN", "_TEST"))
            if not twin.is_file():
                raise DataError(f"{name}: {path} has no {twin.name} beside it.")
            return path
    if found:
        return _admit(name, cache, lambda _: found[0], str(found[0]))

    where = folder or f"{cache}, or in a folder that the environment variable KMESN_DATA names"
    advice = f"Put {' or '.join(entry.files)} in {where}."
    if entry.download is None:
        raise DataError(f"{name} has no public address; it is in Baydogan's archive. {advice}")
    if not download:
        raise DataError(f"{name} is not on this machine. {advice}")
    file, url = entry.download, _address(entry)
    return _admit(name, cache, lambda staging: _download(url, staging / file, advice), url)


def _address(entry: PaperSet) -> str:
    if mirror := os.environ.get("KMESN_MIRROR"):
        return f"{mirror.rstrip('/')}/{entry.download}"
    template = ZENODO if entry.zenodo_record else UEA_ARCHIVE
    return template.format(record=entry.zenodo_record, file=entry.download)


def _download(url: str, path: Path, advice: str) -> Path:
    import pooch
    import requests

    show_progress = sys.stderr is not None and sys.stderr.isatty()
    fetch = pooch.HTTPDownloader(progressbar=show_progress, chunk_size=2**16, timeout=TIMEOUT)
    try:
        fetch(url, str(path), None)
    except requests.exceptions.ChunkedEncodingError as error:
        raise DataError(f"The download of {url} was cut off. Try again.") from error
    except requests.RequestException as error:
        route = " through the proxy" * isinstance(error, requests.exceptions.ProxyError)
        raise DataError(f"Could not download {url}{route}: {_cause(error)}. {advice}") from error
    return path


def _cause(error: BaseException) -> str:
    """The system's own words, which requests wraps in several layers of its connection pool."""
    if isinstance(error, TimeoutError):
        return f"the server was silent for {TIMEOUT:g} seconds"
    # Not __context__, which leads on to any exception that the caller is handling.
    inner = next((e for e in (error.__cause__, *error.args) if isinstance(e, BaseException)), None)
    return _cause(inner) if inner else getattr(error, "strerror", None) or str(error)


def _admit(name: str, cache: Path, fetch: Callable[[Path], Path], source: str) -> Path:
    """Fetch into a staging folder, and move the files to the cache only once they are checked.

    No checksums are pinned, so the content is checked instead.
    """
    entry = PAPER_SETS[name]
    cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache) as staging:
        archive = fetch(Path(staging))
        try:
            files, size = _unpack(archive, Path(staging))
        except (ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise DataError(f"{source} is not the {name} set: {error}.") from error
        if size != (entry.n_train, entry.n_channels):
            raise DataError(
                f"{source} is not the {name} set: it has {size[0]} training sequences of "
                f"{size[1]} channels, not {entry.n_train} of {entry.n_channels}."
            )
        for file in reversed(files):  # the first marks the set as present, so it goes last
            file.replace(cache / file.name)
    return cache / files[0].name


def _unpack(path: Path, staging: Path) -> tuple[list[Path], tuple[int, int]]:
    """The files to keep, and the training part's numbers of sequences and channels."""
    is_npz = path.suffix == ".npz"
    wanted = [f"{path.stem}_TRAIN.ts", f"{path.stem}_TEST.ts"]
    if is_npz:
        wanted = ["Xtr.npy", "Ytr.npy", "Xte.npy", "Yte.npy"]
    if not zipfile.is_zipfile(path):
        raise ValueError("it is cut off, or no archive at all (a web page, perhaps)")
    with zipfile.ZipFile(path) as archive:
        if missing := [member for member in wanted if member not in archive.namelist()]:
            raise ValueError(f"the archive lacks {', '.join(missing)}")
        if not is_npz:
            files = [Path(archive.extract(member, staging)) for member in wanted]
            with files[0].open("rb") as lines:
                # A sequence is a line in which a colon follows each channel.
                colons = [line.count(b":") for line in lines if line.strip()[:1] not in b"#@%"]
            return files, (len(colons), max(colons, default=0))
        if damaged := archive.testzip():
            raise ValueError(f"{damaged} is damaged")
    with np.load(path) as arrays:
        shape = np.atleast_3d(arrays["Xtr"]).shape
    return [path], (shape[0], shape[2])
