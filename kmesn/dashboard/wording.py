"""The library's messages name Python options. On the page, they name the controls."""

from __future__ import annotations

import ast
import logging
import re
from contextlib import suppress

from .choices import CHOICES, READING

_CONTROLS = CHOICES | READING
_PHRASES = {
    r"cv=\w+\([^)]*\)": "This validation scheme",
    r" \(cv(, n_splits)?\)": "",
    r"^cv\b": "The validation scheme",
    r"^X holds": "The data holds",
    r"^y holds": "The target holds",
    r"Use ESNRegressor": "Pass task='regression'",
    r"Use ESNClassifier": "Pass task='classification'",
    r"\buse KFold": "pass scheme='kfold'",
    r'Use scoring="mse"': "Use longer blocks",
    r"(?<=Lower |educe )horizon|horizon(?==)": "block",
}
_QUOTED = r"""(?<![=\w])(?:'[^']*'|"[^"]*")"""  # the user's own names and values
_VALUE = r"""'[^']*'|"[^"]*"|\([^)]*\)|\w+(?:\.\d+)?"""
_OPTION = re.compile(rf"{_QUOTED}|\b(?:([Pp]ass|[Ss]et) )?({'|'.join(_CONTROLS)})\b(=({_VALUE})?)?")


def explained(error: Exception) -> str:
    """What to tell the visitor. Only a fault of ours goes to the server's log."""
    if isinstance(error, ValueError):
        return in_page_words(str(error))
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Use a smaller reservoir or less data."
    logging.getLogger("kmesn").error("Work for the dashboard failed", exc_info=error)
    return f"Something went wrong ({type(error).__name__}). The server's log has the details."


def in_page_words(message: str) -> str:
    for pattern, words in _PHRASES.items():
        message = re.sub(pattern, words, message)
    return _OPTION.sub(_as_control, message)


def _as_control(found: re.Match[str]) -> str:
    verb, name, assigned, value = found.groups()
    if not name or not (assigned or "_" in name):  # then it is an ordinary word
        return found[0]
    choice = _CONTROLS[name]
    with suppress(ValueError, SyntaxError):
        value = value and choice.shown(ast.literal_eval(value))
    if verb and (value or verb.lower() == "pass"):
        verb = "Choose" if verb[0].isupper() else "choose"
    return f"{verb} " * bool(verb) + f"“{choice.label}{f': {value}' * bool(value)}”"
