"""What a user may choose about a study."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path


@dataclass(frozen=True)
class Options:
    """The arguments of `reproduce`, checked. None stands for the study's default."""

    data: Path | None
    quick: bool
    seeds: int | None
    sets: list[str] | None
    sizes: list[int] | None

    def __post_init__(self) -> None:
        if self.data and not self.data.is_dir():
            raise ValueError(f"The data folder {self.data} does not exist.")
        if self.seeds is not None and not _is_count(self.seeds):
            raise ValueError(f"seeds must be a whole number of at least 1, not {self.seeds!r}.")
        if self.sizes is not None and not (len(self.sizes) and all(map(_is_count, self.sizes))):
            raise ValueError(f"sizes must be whole numbers of at least 1, not {self.sizes!r}.")
        if self.sets is not None and (isinstance(self.sets, str) or not self.sets):
            raise ValueError(f"sets must be a list of one or more names, not {self.sets!r}.")

    @property
    def folder(self) -> Path | None:
        """Where public data lies on this machine."""
        folder = self.data or os.environ.get("KMESN_DATA")
        if folder and not Path(folder).expanduser().is_dir():
            raise ValueError(f"The data folder {folder} (KMESN_DATA) does not exist.")
        return Path(folder).expanduser() if folder else None

    def n_seeds(self, published: int) -> int:
        return int(self.seeds or (2 if self.quick else published))

    def chosen_sets(self, known: Iterable[str], default: Sequence[str] = ()) -> list[str]:
        """The sets that were asked for, in any letter case, as `known` spells them."""
        spelling = {name.upper(): name for name in known}
        for name in self.sets or ():
            if name.upper() not in spelling:
                raise ValueError(f"There is no set {name!r} among {', '.join(spelling.values())}.")
        names = self.sets or default or spelling
        return list(dict.fromkeys(spelling[name.upper()] for name in names))


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 1
