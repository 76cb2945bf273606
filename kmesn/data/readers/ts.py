"""The .ts format of the UCR, UEA and Monash archives."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from kmesn.data import limits
from kmesn.data.dataset import DataError
from kmesn.data.names import quote
from kmesn.data.part import Options, Part
from kmesn.data.readers.padding import remove_padding, stack_channels
from kmesn.data.readers.text import content_lines, parse_number_lists, read_lines
from kmesn.data.readers.times import parse_times

STAMPED_VALUE = re.compile(r"\(([^(),]*),([^(),]*)\)")
COLON_OUTSIDE_BRACKETS = re.compile(r"(?<=\))\s*:")


def read_ts(path: Path, options: Options) -> Part:
    all_lines, notes = read_lines(path, options)
    lines = content_lines(all_lines, comments="#%")
    header = _read_header(lines)
    is_true = {key for key, words in header.items() if " ".join(words[:1]).lower() == "true"}
    kinds = {"targetlabel": "regression", "classlabel": "classification"}
    kind = next((kind for key, kind in kinds.items() if key in is_true), None)
    classes = {word.lower() for word in header.get("classlabel", [])[1:]}
    stamped = "timestamps" in is_true

    texts: list[str] = []
    numbers: list[int] = []
    targets, n_channels = [], 0
    for number, line in lines:
        fields = COLON_OUTSIDE_BRACKETS.split(line) if stamped else line.split(":")
        if kind:
            targets.append(_check_target(fields.pop().strip(), kind, classes, number))
        n_channels = n_channels or _declared(header, "dimensions") or len(fields)
        if len(fields) != n_channels or not fields:
            raise DataError(f"line {number} has {len(fields)} channels, not {n_channels or 1}.")
        texts += fields
        numbers += [number] * n_channels
    if not texts:
        raise DataError("there are no sequences after @data.")
    limits.check_shape(len(texts) // n_channels, n_channels)

    if stamped:
        X = _read_stamped(texts, numbers, n_channels, options)
    else:
        X = stack_channels(*parse_number_lists(texts, numbers), n_channels)
    if "equallength" in is_true:
        length = _declared(header, "serieslength") or len(X[0])
        for number, x in zip(numbers[::n_channels], X, strict=True):
            if len(x) != length:
                raise DataError(
                    f"line {number} has {len(x)} steps, and @equalLength says {length}."
                )
    y = np.array(targets, float if kind == "regression" else object) if kind else None
    return remove_padding(Part(X, y, kind, notes=notes), options)


def _read_header(lines: Iterator[tuple[int, str]]) -> dict[str, list[str]]:
    header: dict[str, list[str]] = {}
    for number, line in lines:
        if not line.startswith("@"):
            raise DataError(f"line {number}: expected a @ tag before @data, found {quote(line)}.")
        tag, *words = line.split()
        if tag.lower() == "@data":
            return header
        header[tag[1:].lower()] = words
    raise DataError("there is no @data line.")


def _declared(header: dict[str, list[str]], key: str) -> int | None:
    word = "".join(header.get(key, []))
    return int(word) if re.fullmatch(r"[0-9]{1,18}", word) else None


def _check_target(target: str, kind: str, classes: set[str], number: int) -> str:
    if kind == "regression":
        try:
            is_valid = math.isfinite(float(target))
        except ValueError:
            is_valid = False
    else:
        is_valid = target.lower() in classes if classes else bool(target) and "," not in target
    if not is_valid:
        expected = "a number" if kind == "regression" else "a class that @classLabel declares"
        raise DataError(f"line {number} ends in {quote(target)}, which is not {expected}.")
    return target


def _read_stamped(
    texts: list[str], numbers: list[int], n_channels: int, options: Options
) -> list[np.ndarray]:
    """Sequences whose values carry time stamps, by which the channels are sorted and aligned."""
    pairs = [STAMPED_VALUE.findall(text) for text in texts]
    for number, text, found in zip(numbers, texts, pairs, strict=True):
        if not found or STAMPED_VALUE.sub("", text).strip(", \t"):
            raise DataError(f"line {number} is not a list of (time,value) pairs.")
    values, counts = parse_number_lists(
        [",".join(value for _, value in each) for each in pairs], numbers
    )
    lines = pd.Index(np.repeat(numbers, counts), name="line")
    stamps = pd.Series([stamp for each in pairs for stamp, _ in each], lines)
    times = pd.to_numeric(stamps, errors="coerce")
    times = times if times.notna().all() else parse_times(stamps, options.dayfirst)
    ends = counts.cumsum()[:-1]
    channels = zip(np.split(times.to_numpy(), ends), np.split(values, ends), strict=True)
    X: list[np.ndarray] = []
    while case := list(islice(channels, n_channels)):
        steps = np.unique(np.concatenate([when for when, _ in case]))
        limits.check_shape(len(steps), n_channels, 8)
        x = np.full((len(steps), n_channels), np.nan)
        for channel, (when, value) in enumerate(case):
            if len(np.unique(when)) < len(when):
                raise DataError(f"line {numbers[len(X) * n_channels]}: a time stamp repeats.")
            x[np.searchsorted(steps, when), channel] = value
        X.append(x)
    return X
