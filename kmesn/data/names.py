"""Names of columns and variables: what they suggest, how they match, how messages show them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from kmesn.data.dataset import DataError

# Patterns for a name's words; see `words`.
CLASS_NAME = r"(.* )?(labels?|class)( ?(id|name|val))?|(activity|category|action|gesture)( id)?"
TARGET_NAME = r"target|outcome"
SEQUENCE_NAME = (
    r"(sequence|seq|series|trial|recording|run|clip|case|instance|episode|session|segment)"
    r" ?(id|no|nr|number|name|index)?|(.* )?u?u?id"
)
GROUP_NAME = r"(group|subject|person|user|participant|patient|speaker) ?(id|no|nr|number|name)?"
UNNAMED = r"|unnamed \d+"
ROW_NAME = r"index|idx|row ?(names?|id|no|number)?|no|nr|obs|level \d"
TIME_NAME = (
    r"(date ?)?time( ?(stamp|step|point|index|s|sec|ms))?|date|ds|zeit|datum|fecha|epoch|step"
    r"|frame( (id|no|nr|number|index))?|year|quarter|month|week|day|hour|minute|secs?|seconds?"
)
MAYBE_TIME_NAME = r"t|ts|ms|period|elapsed.*|(.* )?(time|timestamp|date)( .*)?"


def words(name: object) -> str:
    """A name in lower-case words without its unit: ``SequenceID (no)`` gives ``sequence id``."""
    text = re.sub(r"(?<=\w) ?[(\[].*", "", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)[:200]))
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def is_named(name: object, pattern: str) -> bool:
    return re.fullmatch(pattern, words(name)) is not None


def target_pattern(names: Iterable[object]) -> str:
    """The pattern for a target's name among these. Beside an x, a y is a coordinate."""
    return TARGET_NAME if any(is_named(name, "x") for name in names) else f"{TARGET_NAME}|y"


def letters(name: object) -> str:
    """A name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", str(name).casefold())


def match(wanted: Any, names: Sequence[str]) -> str | None:
    """The name that ``wanted`` means: itself, another spelling of it, or a position from 0."""
    if isinstance(wanted, int | np.integer):
        return names[int(wanted)] if -len(names) <= wanted < len(names) else None
    if wanted in names:
        return wanted
    for spell in (str.casefold, letters):
        if len(found := [name for name in names if spell(name) == spell(str(wanted))]) == 1:
            return found[0]
    return None


def find(wanted: Any, names: Sequence[str], what: str = "column") -> str:
    """Like `match`, but a name that is not there is an error."""
    if (name := match(wanted, names)) is None:
        raise DataError(f"there is no {what} {quote(wanted)}; there are {listing(names)}.")
    return name


def quote(value: object) -> str:
    """A name or a cell for a message, cut if it is long."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:40] + "…")


def listing(values: Sequence[object], most: int = 12) -> str:
    return ", ".join(map(quote, values[:most])) + (", …" if len(values) > most else "")
