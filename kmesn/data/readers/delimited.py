"""CSV, TSV and other text with one row a line."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from kmesn.data.dataset import DataError
from kmesn.data.names import quote
from kmesn.data.part import Options, Table
from kmesn.data.readers.grid import Row, make_table
from kmesn.data.readers.text import read_lines

SPACES = " "
WHOLE_LINE = "\0"


def read_delimited(path: Path, options: Options) -> Table:
    lines, notes = read_lines(path, options)
    # NumPy writes "# " before the header, and pandas "" for a gap in a single column.
    lines = ["NaN" if line == '""' else line.removeprefix("# ") for line in lines]
    delimiter = _find_delimiter(lines, options.decimal)
    table = make_table(_split_rows(lines, delimiter), options, point_is_usual=delimiter != ";")
    table.notes += notes
    return table


def _split_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The numbered rows of a text; quotes may enclose delimiters and line ends."""
    if delimiter == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if reader.line_num - start > 20:
                raise DataError(f"line {start}: a quote is not closed.")
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"line {start}: {error}; is a quote not closed?") from None


def _find_delimiter(lines: list[str], decimal: str | None) -> str:
    """The first candidate that most lines hold outside quotes. Commas may be decimal commas."""
    head = list(islice(filter(str.strip, lines), 200))
    sample = [re.sub(r'"[^"]*"', "x", line[:2000]).strip(" ") for line in head]
    # Titles and comments don't vote: they hold more letters than digits.
    numeric = [line for line in sample if 2 * len(re.findall(r"[^\W\d]", line)) < len(line)]
    voters = numeric if 4 * len(numeric) > len(sample) else sample

    def most(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in voters) > len(voters)

    for delimiter in "\t;|":
        if most(re.escape(delimiter)):
            return delimiter
    if most(r"(^| )[+-]?\d+(,\d+)? +[+-]?\d+,\d+( |$)|^[+-]?\d+,\d+ +[+-]?\d+( |$)"):
        return SPACES
    pairs = [line for line in sample if "," in line]
    if pairs and all(re.fullmatch(r"[+-]?[\d. ]+,\d+", line) for line in pairs):
        if decimal == ",":
            return WHOLE_LINE
        if decimal is None and not any(re.search(r"\.(\d{1,2}|\d{4,}),", line) for line in pairs):
            raise DataError(
                f"{quote(pairs[0])} could be one number or two columns. "
                "Pass decimal=',' for one number, or decimal='.' for two columns."
            )
    return "," if most(",") else SPACES if most(r"\S +\S") else WHOLE_LINE
