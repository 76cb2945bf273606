"""What the text formats share: decoding, and the spellings of numbers and gaps."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from kmesn.data import limits
from kmesn.data.dataset import DataError
from kmesn.data.names import quote
from kmesn.data.part import Options

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
MEMORY_PER_BYTE, MEMORY_PER_LINE = 8, 200
CHARACTERS_AT_ONCE = 2**18  # small enough to stay in the processor's cache
GAPS = ["", "?", "-", "--", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none"]
THOUSANDS = {".": ",' \u00a0\u202f’", ",": ".' \u00a0\u202f’"}


def read_lines(path: Path, options: Options) -> tuple[list[str], list[str]]:
    """The lines of a text file without their ends, and notes on how it was decoded."""
    limits.check_memory(MEMORY_PER_BYTE * path.stat().st_size)
    allowed = [options.encoding] if options.encoding else ENCODINGS
    # Numbers look like noise to the detector, so no amount of noise may rule an encoding out.
    fitting = from_bytes(
        path.read_bytes(), cp_isolation=allowed, threshold=np.inf, preemptive_behaviour=False
    )
    match = min(fitting, key=lambda match: match.encoding == "cp1252", default=None)  # Unicode wins
    if match is None or "\0" in (text := str(match)):
        raise DataError(f"it is not text in {', '.join(allowed)}. If it is text, pass encoding=.")
    if not text or text.isspace():
        raise DataError("the file is empty.")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if len(text) > limits.MAX_FRAMES:
        limits.check_shape(text.count("\n") - 1, 1, MEMORY_PER_LINE)
    lines = text.split("\n")
    assumed = match.encoding == "cp1252" and not options.encoding
    return lines, ["Read as Windows-1252; if names look wrong, pass encoding=."] if assumed else []


def content_lines(lines: list[str], comments: str) -> Iterator[tuple[int, str]]:
    """Numbered and stripped lines, without empty ones and comments."""
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and line[0] not in comments:
            yield number, line


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Which cells match as a whole, in any letter case."""
    found = pc.match_substring_regex(cells, f"^(?:{pattern})$", ignore_case=True)
    return found.to_numpy(zero_copy_only=False)


def is_gap(cells: pa.Array) -> np.ndarray:
    return matches(cells, "|".join(GAPS).replace("?", r"\?"))


def is_number(cells: pa.Array, decimal: str) -> np.ndarray:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{THOUSANDS[decimal]}]\d{{3}})+)"
    digits = rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?"
    return matches(cells, rf"[+\-−]?({digits}|inf|infinity)")


def plain_spelling(numbers: pa.Array, decimal: str) -> pa.Array:
    """Numbers with a decimal point and without thousands separators."""
    numbers = pc.replace_substring_regex(numbers, f"[{THOUSANDS[decimal]}]", "")
    return pc.replace_substring(pc.replace_substring(numbers, ",", "."), "−", "-")


def parse_numbers(numbers: pa.Array, decimal: str) -> np.ndarray:
    """The values of cells that `is_number` accepts."""
    if decimal == ".":
        with suppress(pa.ArrowInvalid):  # most files need no respelling, which is slow
            return numbers.cast(pa.float64()).to_numpy()
    return plain_spelling(numbers, decimal).cast(pa.float64()).to_numpy()


def parse_number_lists(lists: list[str], line_numbers: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The values of comma-separated lists end to end, and each list's length. Gaps become NaN."""
    step = max(1, CHARACTERS_AT_ONCE // (1 + len(lists[0])))
    batches = [
        _parse_batch(lists[at : at + step], line_numbers[at : at + step])
        for at in range(0, len(lists), step)
    ]
    values, lengths = map(np.concatenate, zip(*batches, strict=True))
    return values, lengths


def _parse_batch(lists: list[str], line_numbers: list[int]) -> tuple[np.ndarray, np.ndarray]:
    texts = pa.array([text.replace("?", "nan") for text in lists], pa.large_string())
    split = pc.split_pattern(texts, ",")
    cells, offsets = split.values, split.offsets.to_numpy()
    try:
        values = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        cells = pc.utf8_trim_whitespace(cells)
        cells = pc.if_else(is_gap(cells), "nan", cells)
        valid = matches(cells, r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)")
        if not valid.all():
            first = int(valid.argmin())
            index = np.searchsorted(offsets, first, side="right") - 1
            cell = lists[index].split(",")[first - offsets[index]]
            raise DataError(f"line {line_numbers[index]}: {quote(cell)} is not a number.") from None
        values = cells.cast(pa.float64())
    return values.to_numpy(), offsets[1:] - offsets[:-1]
