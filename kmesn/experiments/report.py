"""A study's text, tables and charts, written as an offline page, as Markdown and as CSV."""

from __future__ import annotations

import logging
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ..data.export import to_csv
from ..plots import Chart
from ..plots.report import html_page, table
from ..plots.style import escape
from .units import write_atomically


@dataclass(eq=False)
class Table:
    """`name` ends the CSV file's name. A table without a `title` goes only there."""

    name: str
    frame: pd.DataFrame
    title: str = ""
    number_format: str = ".3g"

    def rows(self) -> list[list[str]]:
        def shown(cell: Any) -> str:
            if pd.isna(cell):
                return "–"
            return format(cell, self.number_format) if isinstance(cell, float) else str(cell)

        return [list(map(shown, row)) for row in self.frame.itertuples(index=False)]


@dataclass(eq=False)
class Report:
    """`parts` are paragraphs of plain text, tables and charts, in the order of the page."""

    title: str
    parts: list[str | Table | Chart] = field(default_factory=list)

    def add(self, *parts: str | Table | Chart) -> None:
        self.parts += parts

    def warn(self, text: str) -> None:
        """Say in the report, and at once on the terminal, that something is missing."""
        logging.getLogger(__package__).warning(text)
        self.add(text)

    def write(self, folder: Path, stem: str) -> list[Path]:
        files = {f"{stem}.html": self._html(), f"{stem}.md": self._markdown()}
        for part in self.parts:
            if isinstance(part, Table):
                files[f"{stem}-{part.name}.csv"] = to_csv(part.frame)
        return [write_atomically(folder / name, text) for name, text in files.items()]

    def _html(self) -> str:
        blocks: list[Chart | str] = []
        for part in self.parts:
            if not isinstance(part, Table):
                blocks.append(escape(part) if isinstance(part, str) else part)
            elif part.title:
                blocks.append(f"<h3>{escape(part.title)}</h3>{table(part.rows(), [*part.frame])}")
        return html_page(self.title, blocks)

    def _markdown(self) -> str:
        blocks = [f"# {_literal(self.title)}"]
        for part in self.parts:
            if isinstance(part, str):
                blocks.append(_literal(part))
            elif isinstance(part, Table) and part.title:
                rows = [[*part.frame], ["---"] * part.frame.shape[1], *part.rows()]
                lines = [f"| {' | '.join(map(_literal, row))} |" for row in rows]
                blocks += [f"## {_literal(part.title)}", "\n".join(lines)]
        return "\n\n".join(blocks) + "\n"


def _literal(text: str) -> str:
    """Text that Markdown shows as it is, such as a path in an error message."""
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", " ".join(text.split()))
