"""Weka's ARFF: flat tables, and the relational form that holds multivariate series."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from kmesn.data.dataset import DataError
from kmesn.data.names import quote
from kmesn.data.part import Options, Part, Table
from kmesn.data.readers.columns import targets_of
from kmesn.data.readers.padding import remove_padding, stack_channels
from kmesn.data.readers.table import tidy
from kmesn.data.readers.text import content_lines, parse_number_lists, read_lines

QUOTED = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
FIELD = re.compile(rf"(?:^|,)\s*({QUOTED}|[^,]*)")
NUMERIC = ("numeric", "real", "integer")


def read_arff(path: Path, options: Options) -> Table | Part:
    all_lines, notes = read_lines(path, options)
    lines = content_lines(all_lines, comments="%")
    names, types, n_steps = _read_header(lines)
    numbers, rows = [], []
    for number, line in lines:
        if line.startswith("{"):
            raise DataError(f"line {number}: sparse ARFF is not supported; save it as dense ARFF.")
        rows.append(_split(line))
        numbers.append(number)
        if len(rows[-1]) != len(names):
            raise DataError(
                f"line {number} has {len(rows[-1])} values for {len(names)} attributes."
            )
    if not rows:
        raise DataError("there are no rows after @data.")

    columns = {}
    for index, (kind, cells) in enumerate(zip(types, zip(*rows, strict=True), strict=True)):
        if kind.startswith("{"):
            declared = {"?", *map(str.strip, _split(kind.strip("{}")))}
            for number, cell in zip(numbers, cells, strict=True):
                if cell.strip() not in declared:
                    raise DataError(
                        f"line {number}: {quote(cell)} is no declared {quote(names[index])}."
                    )
        columns[index] = cells
    numeric = [index for index, kind in enumerate(types) if kind in NUMERIC]
    frame = pd.DataFrame(index=pd.Index(numbers, name="line"))
    if numeric:
        texts = [",".join(row[index].replace(",", ";") for index in numeric) for row in rows]
        values = parse_number_lists(texts, numbers)[0].reshape(len(rows), -1)
        frame = pd.DataFrame(values, frame.index, numeric)
    others = pd.DataFrame({n: columns[n] for n in columns if types[n] not in NUMERIC}, frame.index)
    frame = pd.concat([frame, others], axis=1).sort_index(axis=1).set_axis(names, axis=1)
    if "relational" in types:
        part = _read_relational(frame, types, n_steps, options)
        part.notes += notes
        return part
    nominal = [name for name, kind in zip(names, types, strict=True) if kind.startswith("{")]
    return Table(frame, target=nominal[-1] if nominal[-1:] == names[-1:] else None, notes=notes)


def _read_header(lines: Iterator[tuple[int, str]]) -> tuple[list[str], list[str], int]:
    """The names and types of the outer attributes, and the number of inner ones."""
    names: list[str] = []
    types: list[str] = []
    n_inner, inside = 0, False
    for number, line in lines:
        tag = line.split()[0].lower()
        if tag == "@data":
            return names, types, n_inner
        if tag == "@end":
            inside = False
        elif found := ATTRIBUTE.fullmatch(line):
            if inside:
                n_inner += 1
                continue
            names.append(_unquote(found[1]))
            types.append(found[2] if found[2].startswith("{") else found[2].split()[0].lower())
            inside = types[-1] == "relational"
        elif tag != "@relation":
            raise DataError(f"line {number}: expected @attribute or @data, found {quote(line)}.")
    raise DataError("there is no @data line.")


def _split(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return line.split(",")
    return [_unquote(field.strip()) for field in FIELD.findall(line)]


def _unquote(field: str) -> str:
    if len(field) < 2 or field[0] not in "'\"" or field[-1] != field[0]:
        return field
    return re.sub(r"\\(.)", lambda found: "\n" if found[1] == "n" else found[1], field[1:-1])


def _read_relational(frame: pd.DataFrame, types: list[str], n_steps: int, options: Options) -> Part:
    """Each row holds a bag with one line per channel, and its target last."""
    texts, numbers, n_channels = [], [], 0
    for number, bag in frame.iloc[:, types.index("relational")].items():
        channels = bag.strip().split("\n")
        n_channels = n_channels or len(channels)
        if len(channels) != n_channels or any(c.count(",") + 1 != n_steps for c in channels):
            raise DataError(
                f"line {number} does not hold {n_channels} channels of {n_steps} steps."
            )
        texts += channels
        numbers += [number] * n_channels
    part = Part(stack_channels(*parse_number_lists(texts, numbers), n_channels))
    if types[-1] != "relational" and options.wants_target:
        part.y = targets_of(tidy(frame.iloc[:, -1:]), part)
        part.kind = "regression" if types[-1] in NUMERIC else "classification"
    return remove_padding(part, options)
