"""From rows of text cells to a typed table: finding the header, the body and the numbers."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmesn.data import limits
from kmesn.data.dataset import DataError
from kmesn.data.names import quote
from kmesn.data.part import Options, Table
from kmesn.data.readers import text
from kmesn.data.readers.times import LOOKS_LIKE_TIME

Row = tuple[int, list[str]]
GAP, NUMBER, TIME, WORD = range(4)
HEAD_ROWS = 200
MAX_TEXT_COLUMNS = 2000
CELLS_AT_ONCE = 50_000
MEMORY_PER_CELL = 100
UNIT = re.compile(r"[\[(].*|.*[°%/].*|\w{1,3}|units?", re.IGNORECASE)
TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average)\W*", re.IGNORECASE)


class Grid:
    """The cells of all rows that hold something, in one Arrow array so that they parse quickly.

    ``at[row, column]`` is a cell's position in ``cells``; short rows point to an empty last cell.
    """

    def __init__(self, rows: Iterable[Row]) -> None:
        chunks, pending, lines, widths = [], [], [], []
        for line, row in rows:
            limits.check_count(len(row), limits.MAX_COLUMNS, "fields in a row", "Use more rows.")
            if any(map(str.strip, row)):
                pending += row
                lines.append(line)
                widths.append(len(row))
            if len(pending) > CELLS_AT_ONCE:
                chunks.append(pa.array(pending, pa.large_string()))
                pending = []
                limits.check_memory(MEMORY_PER_CELL * CELLS_AT_ONCE * len(chunks))
        if not lines:
            raise DataError("there are no rows.")
        chunks.append(pa.array([*pending, ""], pa.large_string()))
        self.cells = pc.utf8_trim_whitespace(pa.concat_arrays(chunks))
        self.lines, self.widths = np.array(lines), np.array(widths)
        n_cells, columns = len(lines) * max(widths), np.arange(max(widths))
        if n_cells > 100 * len(self.cells) + 10**6:
            raise DataError(f"line {lines[self.widths.argmax()]} is far longer than the others.")
        limits.check_memory(MEMORY_PER_CELL * n_cells)
        starts = np.cumsum(self.widths) - self.widths
        last = len(self.cells) - 1
        self.at = np.where(columns < self.widths[:, None], starts[:, None] + columns, last)

    def row(self, index: int) -> list[str]:
        return self.cells.take(self.at[index, : self.widths[index]]).to_pylist()


def make_table(rows: Iterable[Row], options: Options, *, point_is_usual: bool = True) -> Table:
    """Type the cells, name the columns, and leave out titles, units, totals and footers."""
    grid = Grid(rows)
    is_number, decimal = _find_numbers(grid, options.decimal, point_is_usual)
    kinds, others = np.full(len(grid.cells), NUMBER, np.int8), grid.cells.filter(~is_number)
    is_time = text.matches(others, LOOKS_LIKE_TIME)
    kinds[~is_number] = np.select([text.is_gap(others), is_time], [GAP, TIME], WORD)
    kinds = kinds[grid.at]

    header, start = _find_header(grid, kinds, options.header)
    values = np.full(len(grid.cells), np.nan)
    values[is_number] = text.parse_numbers(grid.cells.filter(is_number), decimal)
    stop = _find_end(grid, kinds, values, start)
    if start >= stop:
        raise DataError("there are no rows of data below the header.")
    kinds, at, lines = kinds[start:stop], grid.at[start:stop], grid.lines[start:stop]
    names = [] if header is None else grid.row(header)
    names, width = _align_names(names, kinds, grid.widths[start:stop], lines)

    frame = pd.DataFrame(values[at[:, :width]], index=pd.Index(lines, name="line"))
    too_long = (np.abs(frame) >= 2**53) & np.isfinite(frame)  # ids that floats would merge
    with_text = np.flatnonzero((kinds[:, :width] > NUMBER).any(axis=0) | too_long.all())
    limits.check_count(len(with_text), MAX_TEXT_COLUMNS, "columns with text", "Use numbers.")
    for column in with_text:
        cells = grid.cells.take(at[:, column])
        cells = pc.if_else(kinds[:, column] == NUMBER, text.plain_spelling(cells, decimal), cells)
        frame.isetitem(column, cells.to_pandas().array)
    if names:
        frame.columns = pd.Index(names)
    table = Table(frame, has_header=bool(names))
    widths = grid.widths[start:stop]
    if (widths < width).any():
        odd = int((widths != np.median(widths)).argmax())
        table.uneven = f"line {lines[odd]} has {widths[odd]} fields, unlike the other rows."
    if skipped := [row for row in chain(range(start), range(stop, len(grid.at))) if row != header]:
        shown = ", ".join(
            f"line {grid.lines[row]} ({quote(max(grid.row(row), key=len))})"
            for row in islice(skipped, 5)
        )
        more = f" and {len(skipped) - 5} more" if len(skipped) > 5 else ""
        table.notes.append(f"Skipped as not data: {shown}{more}.")
    if width == 1 and (n_empty := lines[-1] - lines[0] + 1 - len(lines)):
        table.notes.append(f"Empty lines skipped: {n_empty}. Write NaN where a value is missing.")
    if decimal == ",":
        table.notes.append("Numbers have decimal commas.")
    return table


def _find_numbers(grid: Grid, decimal: str | None, point_is_usual: bool) -> tuple[np.ndarray, str]:
    """Which cells are numbers, under the decimal mark that fits more of them."""
    cells = grid.cells
    if decimal or (point_is_usual and not pc.any(pc.match_substring(cells, ",")).as_py()):
        return text.is_number(cells, decimal or "."), decimal or "."
    point, comma = text.is_number(cells, "."), text.is_number(cells, ",")
    if point.sum() == comma.sum():
        unclear = point & comma & text.matches(cells, ".*[.,].*")
        if unclear.any():
            first = int(unclear.argmax())
            line = grid.lines[np.searchsorted(np.cumsum(grid.widths), first, side="right")]
            raise DataError(
                f"line {line}: {quote(cells[first])} could have decimals or thousands. "
                "Pass the decimal mark, decimal='.' or decimal=','."
            )
    return (point, ".") if point.sum() >= comma.sum() else (comma, ",")


def _find_header(grid: Grid, kinds: np.ndarray, header: bool | None) -> tuple[int | None, int]:
    """The row of names, if any, and the first row of data.

    A column's usual kind comes from the rows further down. A heading is a row above the first
    clean row in which more cells depart from that kind than keep it.
    """
    head = kinds[:HEAD_ROWS]
    body = head[len(head) // 2 :]
    usual = np.argmax([(body == kind).sum(axis=0) for kind in range(4)], axis=0)
    telling = (usual == NUMBER) | (usual == TIME)
    if not telling.any():
        return (None, 0) if header is False else (0, 1)
    fits = (head == usual)[:, telling].sum(axis=1)
    misfits = ((head != usual) & (head != GAP))[:, telling].sum(axis=1)
    clean = (misfits == 0) & (2 * fits > fits.max())
    first_clean = int(clean.argmax())
    headings = [row for row in range(first_clean) if misfits[row] > fits[row]]
    start = headings[-1] + 1 if headings else 0
    if header is not False and start < len(head) - 1 and _counts_columns(grid.row(start)):
        return start, start + 1

    # Of adjacent headings, the names are the fullest row that looks least like units.
    adjacent = [row for row in headings if grid.lines[start - 1] - grid.lines[row] < start - row]

    def rank(row: int) -> tuple[int, bool, int]:
        cells = set(filter(None, grid.row(row)))
        n_units = sum(bool(UNIT.fullmatch(cell)) for cell in cells)
        return len(cells), head[row, telling][-1] != GAP, -n_units

    best = max(adjacent or headings, key=rank, default=None)
    width = int((body != GAP).any(axis=0).sum())
    if best is None or 2 * rank(best)[0] < width:
        return (start, start + 1) if header else (None, start)
    if best < start - 1 and telling.sum() == 1 and re.search(r"\b\d", "".join(grid.row(start - 1))):
        start -= 1  # with one column of values, a spoilt first value would pass for a unit
    if start < len(head) and set(grid.row(start)) <= {"", "-", "–"}:
        start += 1  # a row of units that says there are none
    return None if header is False else best, start


def _counts_columns(cells: list[str]) -> bool:
    """Whether a row names its columns 0, 1, 2, … as pandas and NumPy users do."""
    digits = [cell for cell in cells if cell.isdecimal()]
    n_names = len(cells) - len(digits)
    if digits == [str(n) for n in range(len(digits))]:
        return len(digits) >= 3 or (len(digits) > 0 and cells[0] == "" and n_names == 1)
    return len(digits) >= 8 and digits == [str(n + 1) for n in range(len(digits))]


def _find_end(grid: Grid, kinds: np.ndarray, values: np.ndarray, start: int) -> int:
    """The row after the data, above any remarks and totals."""
    stop = len(kinds)
    while stop > start + 1:
        last, above = kinds[stop - 1], kinds[start : stop - 1]
        words = [cell for cell in grid.row(stop - 1) if cell] or [""]
        is_remark = (
            last[0] == WORD
            and len(words) == 1
            and (len(last) > 1 or not re.search(r"\d", words[0]))
        )
        is_total = TOTAL.fullmatch(words[0]) and words[0] not in grid.row(stop - 2)
        if not is_remark and not is_total and len(above) >= 8 and (last == NUMBER).sum() > 1:
            sums = np.nansum(values[grid.at[start : stop - 1, last == NUMBER]], axis=0)
            found = values[grid.at[stop - 1, last == NUMBER]]
            is_total = bool(found.all()) and np.allclose(sums, found, rtol=1e-6, atol=0)
        if not (is_remark or is_total):
            break
        stop -= 1
    return stop


def _align_names(
    names: list[str], kinds: np.ndarray, widths: np.ndarray, lines: np.ndarray
) -> tuple[list[str], int]:
    """One name per column, and the number of columns without the empty ones at the right."""
    filled = np.flatnonzero((kinds != GAP).any(axis=0))
    width = int(filled[-1]) + 1 if filled.size else 1
    if not names:
        return [], width
    if len(names) == width - 1 and (widths >= width).all():
        names = ["", *names]  # R leaves out the name of its row names
    if len(names) < width:
        row = int((kinds[:, len(names) :] != GAP).any(axis=1).argmax())
        raise DataError(f"line {lines[row]} has {widths[row]} fields, the header {len(names)}.")
    while len(names) > width and not names[-1]:
        names.pop()
    return names, len(names)
