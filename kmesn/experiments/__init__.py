"""The experiments of both papers, each written out as tables and figures."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

from .options import Options

STUDIES = {
    "door": "Door states in small films, simulated or recorded (Steiner et al., Fig. 3-8)",
    "datasets": "The basic ESN against the KM-ESN on 17 public sets (Steiner et al., Fig. 9)",
    "forecasting": "Validation schemes and final models on four series (Lukoševičius and Uselis)",
    "vowels": "Validation schemes and final models on Japanese Vowels (Lukoševičius and Uselis)",
}


def reproduce(
    study: str,
    out: Path,
    *,
    data: Path | None = None,
    quick: bool = False,
    seeds: int | None = None,
    sets: list[str] | None = None,
    sizes: list[int] | None = None,
    progress: bool = True,
) -> list[Path]:
    """Run a study, and return the files written: an HTML page, Markdown, then CSV tables.

    Ctrl-C raises KeyboardInterrupt. The same call then continues after the last finished unit.

    Parameters
    ----------
    study : str
        A key of `STUDIES`.
    out : Path
        The folder for the results. Finished units are kept in its subfolder ``units``.
    data : Path
        The folder with the door recordings, the paper's sets or the four series. For the last two
        the default is ``KMESN_DATA``.
    quick : bool
        Run a few trials, to see the study work in seconds. Nothing is downloaded.
    seeds : int
        The number of random initialisations. The default is the paper's.
    sets : list of str
        Only these sets ("datasets") or series ("forecasting").
    sizes : list of int
        The reservoir sizes to compare ("door" and "datasets").
    progress : bool
        Name each unit on standard error, and draw progress bars.
    """
    if study not in STUDIES:
        raise ValueError(f"There is no study {study!r}. The studies are {', '.join(STUDIES)}.")
    if sets is not None and study not in ("datasets", "forecasting"):
        raise ValueError(f"The {study} study has one data set, so leave out sets.")
    if sizes is not None and study not in ("door", "datasets"):
        raise ValueError(f"The {study} study always has 50 neurons, so leave out sizes.")
    options = Options(data and Path(data).expanduser(), quick, seeds, sets, sizes)

    # Imported here, so that a command can list the studies without Numba and Bokeh.
    from .units import Units

    out = Path(out).expanduser()
    report = import_module(f"{__name__}.{study}").run(options, Units(out / "units", progress))
    if quick:
        report.title += " (quick run)"
        report.parts.insert(0, "A quick run has too few trials and seeds to judge the methods.")
    return report.write(out, f"{study}-quick" if quick else study)
