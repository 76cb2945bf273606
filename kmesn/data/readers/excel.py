"""Excel workbooks, read row by row so that a far-away cell costs no memory."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from kmesn.data import limits
from kmesn.data.dataset import DataError, parsing
from kmesn.data.names import find, listing, quote
from kmesn.data.part import Options, Table
from kmesn.data.readers.archive import open_zip
from kmesn.data.readers.grid import HEAD_ROWS, Row, make_table

MAX_ROWS = 2**20  # Excel's own limit


def read_xlsx(path: Path, options: Options) -> Table:
    from openpyxl import load_workbook

    open_zip(path).close()
    with parsing("an Excel workbook"), path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
        with closing(load_workbook(file, read_only=True, data_only=True)) as book:

            def rows(name: str) -> Iterable[Any]:
                book[name].reset_dimensions()  # many programs write a wrong size
                return book[name].iter_rows(values_only=True)

            return _table(rows, [sheet.title for sheet in book.worksheets], path, options)


def read_xls(path: Path, options: Options) -> Table:
    import xlrd

    with parsing("an Excel workbook"), xlrd.open_workbook(path, ragged_rows=True) as book:

        def value(cell: Any) -> Any:
            if cell.ctype == xlrd.XL_CELL_DATE:
                return xlrd.xldate_as_datetime(cell.value, book.datemode)
            is_error = cell.ctype == xlrd.XL_CELL_ERROR
            return xlrd.error_text_from_code[cell.value] if is_error else cell.value

        def rows(name: str) -> Iterable[Any]:
            return (map(value, row) for row in book.sheet_by_name(name).get_rows())

        return _table(rows, book.sheet_names(), path, options)


def _table(
    rows: Callable[[str], Iterable[Any]], sheets: list[str], path: Path, options: Options
) -> Table:
    """The chosen sheet, or else the first that is more than a cover with a few lines of text."""

    def n_rows_with_values(name: str) -> int:
        head = islice(_as_text(rows(name), path), HEAD_ROWS)
        return sum(any(cell.lstrip("-")[:1].isdigit() for cell in cells) for _, cells in head)

    first = next((name for name in sheets if n_rows_with_values(name) > 2), 0)
    name = find(first if options.sheet is None else options.sheet, sheets, "sheet")
    table = make_table(_as_text(rows(name), path), options)
    table.uneven = None  # a sheet does not store the empty cells at the end of a row
    if len(sheets) > 1:
        table.notes.append(f"Read {quote(name)} of the sheets {listing(sheets)}; see sheet=.")
    return table


def _as_text(rows: Iterable[Any], path: Path) -> Iterator[Row]:
    size, limit = 0, limits.unpacked_limit(path)
    for number, row in enumerate(rows, 1):
        cells = ["" if cell is None else str(cell) for cell in row]
        size += 8 * len(cells) + sum(map(len, cells))
        if size > limit:
            limits.check_unpacked(size, path)
        if number > MAX_ROWS:
            raise DataError(f"the sheet claims more than {MAX_ROWS:,} rows.")
        yield number, cells
