"""Tables that are safe to open in a spreadsheet."""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

_FORMULA_START = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
# Where the list separator is not a comma, a spreadsheet starts a new cell in the middle of ours.
_INNER_FORMULA = re.compile(r'(?<=[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])')


def to_csv(frame: pd.DataFrame) -> str:
    """The columns of ``frame`` as CSV text, without its index.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, in cells and in
    headers. Numbers stay numbers, also negative ones.
    """
    safe = frame.rename(columns=_defuse)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(_defuse))
    return safe.to_csv(index=False, lineterminator="\n")


def _defuse(cell: Any) -> Any:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    text = _INNER_FORMULA.sub("'", cell.replace("\r\n", "\n").replace("\r", "\n"))
    return f"'{text}" if _FORMULA_START.match(text) else text
