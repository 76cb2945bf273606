"""What a column's values suggest about it, and the values as arrays."""

from __future__ import annotations

from unicodedata import normalize

import numpy as np
import pandas as pd

from kmesn.data.assemble import MAX_GUESSED_CLASSES, natural_type
from kmesn.data.dataset import DataError
from kmesn.data.names import CLASS_NAME, is_named, listing, quote
from kmesn.data.part import Part
from kmesn.data.readers.text import GAPS
from kmesn.data.readers.times import LOOKS_LIKE_TIME, at_first


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fiub"


def is_whole(column: pd.Series) -> bool:
    return is_numeric(column) and bool(
        (np.trunc(column.dropna().astype(float)) == column.dropna()).all()
    )


def mostly(column: pd.Series, pattern: str) -> bool:
    """Whether most of a text column's first cells match."""
    cells = column.dropna().head(200).astype("string[pyarrow]").str.strip()
    return len(cells) > 0 and cells.str.fullmatch(f"(?:{pattern})", case=False).mean() > 0.5


def holds_times(column: pd.Series) -> bool:
    return column.dtype.kind in "mM" or (not is_numeric(column) and mostly(column, LOOKS_LIKE_TIME))


def is_spoilt_number(column: pd.Series) -> bool:
    """Text that was meant as numbers: with a few words among them, or with units attached."""
    return not is_numeric(column) and mostly(column, r"\W{0,2}\d[\d.,' ]*(e[+-]?\d+)?\D{0,4}")


def steps(column: pd.Series) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.diff(column.to_numpy(float))


def is_counter(column: pd.Series) -> bool:
    """Row numbers, evenly spaced times, Unix times, or a count that keeps starting again."""
    if not is_numeric(column) or len(column) < 5:
        return False
    step, values = steps(column), column.to_numpy(float)
    if (step > 0).all() and np.isfinite(step).all():
        is_unix = any(
            values[0] / unit >= 1e9 and values[-1] / unit < 2.5e9 and values[-1] < 1.1 * values[0]
            for unit in (1, 1e3, 1e6, 1e9)
        )
        return is_unix or bool(step.max() < 1.02 * step.min())
    restarts = step != 1
    return (
        values[0] in (0, 1) and restarts.mean() < 0.3 and (values[1:][restarts] == values[0]).all()
    )


def counts_blocks(column: pd.Series, more_than: int) -> bool:
    """Whether a column rises by one from each stretch of rows to the next."""
    if not is_numeric(column):
        return False
    step = steps(column)
    return bool(((step == 0) | (step == 1)).all() and more_than <= step.sum() < len(column) / 2)


def n_runs(column: pd.Series) -> int:
    """The number of stretches of equal values."""
    return 1 + int(np.count_nonzero(np.diff(pd.factorize(column)[0])))


def could_be_labels(column: pd.Series, at_edge: bool) -> bool:
    """Words that repeat, or few small whole numbers that come in stretches or stand outermost."""
    if is_numeric(column) and not is_whole(column):
        return False
    n_distinct = column.nunique()
    if not is_numeric(column):
        return 2 <= n_distinct <= len(column) / 2 and not is_spoilt_number(column)
    few = 2 <= n_distinct <= min(MAX_GUESSED_CLASSES, len(column) / 4)
    values = column.astype(float)
    return few and values.abs().max() < 100 and (at_edge or 4 * n_runs(column) <= len(column))


def could_be_key(column: pd.Series) -> bool:
    return is_whole(column) or not is_numeric(column)


def values_of(frame: pd.DataFrame) -> np.ndarray:
    """The columns as a (rows, columns) array, or an error at the first cell that is no number."""
    for name in frame.columns[[dtype.kind not in "fiub" for dtype in frame.dtypes]]:
        cells = frame[name].dropna().astype(str)
        is_bad = pd.to_numeric(cells, errors="coerce").isna() & ~cells.str.lower().isin(GAPS)
        raise DataError(
            f"{at_first(is_bad)}: {quote(cells.iloc[is_bad.argmax()])} in column {quote(name)} is "
            "not a number. Correct it, or choose other columns with channels=."
        )
    values = frame.to_numpy(np.float32 if (frame.dtypes == np.float32).all() else float)
    if (is_infinite := np.isinf(values)).any():
        row, column = np.argwhere(is_infinite)[0]
        place = f"{frame.index.name or 'row'} {frame.index[row]}"
        raise DataError(f"{place}: column {quote(frame.columns[column])} is infinite.")
    return values


def targets_of(frame: pd.DataFrame, part: Part) -> np.ndarray:
    """The values of the target columns. Their name, and the kind it implies, go to ``part``."""
    if (lacking := frame.isna().any(axis=1)).any():
        raise DataError(
            f"{at_first(lacking)}: the target {listing(list(frame.columns))} is missing. "
            "Fill it in, or pass task='unlabelled'."
        )
    part.target_name = ", ".join(frame.columns)
    column = frame.iloc[:, 0]
    if is_named(column.name, CLASS_NAME):
        part.kind = "classification"
    if frame.shape[1] > 1:
        return values_of(frame)
    if not part.kind and mostly(column, r"-?\d+\.\d*[1-9]\d*(e.*)?"):
        return values_of(frame)[:, 0]  # a word among quantities must not turn them into classes
    return column.to_numpy() if is_numeric(column) else _typed_labels(column)


def _typed_labels(column: pd.Series) -> np.ndarray:
    """Labels that look the same are the same. Those that nearly do are probably a slip."""
    codes, labels = pd.factorize(column.astype(str))
    labels = [normalize("NFC", label).replace("\u00a0", " ") for label in labels]
    spellings: dict[str, str] = {}
    for code, label in enumerate(labels):
        first = spellings.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
        if first != label and len(label) > 2:
            raise DataError(
                f"{at_first(pd.Series(codes == code, column.index))}: {quote(label)} is nearly "
                f"the label {quote(first)}. Spell them alike, or clearly apart."
            )
    return np.array(labels, object)[codes]


def group_names(column: pd.Series) -> np.ndarray:
    if column.isna().any():
        raise DataError(f"{at_first(column.isna())}: the group is missing.")
    return natural_type(column.to_numpy())
