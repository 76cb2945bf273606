"""Excel workbooks, read row by row so that a far-away cell costs no memory."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from kmesn.data import limits
from kmesn.data.dataset import DataError, parsing
from kmesn.data.names import find, listing, quote
from kmesn.data.part import Options, Table
from kmesn.data.readers.archive import open_zip
from kmesn.data.readers.grid import Row, make_table

MAX_ROWS = 2**20  # Excel's own limit


def read_xlsx(path: Path, options: Options) -> Table:
    from openpyxl import load_workbook

    open_zip(path).close()
    with parsing("an Excel workbook"), path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
        with closing(load_workbook(file, read_only=True, data_only=True)) as book:
            sheet = book[_choose(book.sheetnames, options)]
            sheet.reset_dimensions()  # many programs write a wrong size
            return _table(sheet.iter_rows(values_only=True), book.sheetnames, path, options)


def read_xls(path: Path, options: Options) -> Table:
    import xlrd

    with parsing("an Excel workbook"), xlrd.open_workbook(path, ragged_rows=True) as book:

        def value(cell: Any) -> Any:
            if cell.ctype == xlrd.XL_CELL_DATE:
                return xlrd.xldate_as_datetime(cell.value, book.datemode)
            is_error = cell.ctype == xlrd.XL_CELL_ERROR
            return xlrd.error_text_from_code[cell.value] if is_error else cell.value

        sheet = book.sheet_by_name(_choose(book.sheet_names(), options))
        rows = (list(map(value, row)) for row in sheet.get_rows())
        return _table(rows, book.sheet_names(), path, options)


def _choose(sheets: list[str], options: Options) -> str:
    return find(options.sheet or 0, sheets, "sheet")


def _table(rows: Iterable[Any], sheets: list[str], path: Path, options: Options) -> Table:
    table = make_table(_as_text(rows, path), options)
    table.uneven = None  # a sheet does not store the empty cells at the end of a row
    if len(sheets) > 1:
        chosen = quote(_choose(sheets, options))
        table.notes.append(f"Read the sheet {chosen} of {listing(sheets)}; sheet= picks another.")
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
