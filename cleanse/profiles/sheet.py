"""A table on its way to becoming heats: columns under the profile's names, and where each row came from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from cleanse.arrays import Ints
from cleanse.profiles.heats import Remark
from cleanse.tables.table import Column


@dataclass(frozen=True)
class Places:
    origins: tuple[str, ...]  # files and sheets; "" where there is no other to tell it from
    origin: Ints  # of each row
    rows: Ints  # as a spreadsheet shows them

    def take(self, rows: Ints) -> "Places":
        return Places(self.origins, self.origin[rows], self.rows[rows])

    def of(self, rows: Ints) -> list[str]:
        """Such as "row 12 of march.csv"."""
        endings = [origin and f" of {origin}" for origin in self.origins]
        pairs = zip(self.rows[rows].tolist(), self.origin[rows].tolist(), strict=True)
        return [f"row {row}{endings[origin]}" for row, origin in pairs]


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: dict[str, Column]  # in input order
    places: Places
    notes: tuple[str, ...] = ()
    invalid: tuple[Remark, ...] = ()
    remarks: tuple[Remark, ...] = ()

    def __len__(self) -> int:
        return len(self.places.rows)

    def noting(self, *notes: str) -> "Sheet":
        return replace(self, notes=(*self.notes, *notes))


def joined_places(parts: list[Places]) -> Places:
    """One under another."""
    starts = np.cumsum([0, *(len(part.origins) for part in parts[:-1])])
    return Places(
        tuple(origin for part in parts for origin in part.origins),
        np.concatenate([part.origin + start for part, start in zip(parts, starts, strict=True)]),
        np.concatenate([part.rows for part in parts]),
    )


def unused(name: str, taken: Iterable[str]) -> str:
    """`name`, numbered if it is taken."""
    names, number, free = set(taken), 1, name
    while free in names:
        number += 1
        free = f"{name} #{number}"
    return free


def listed(names: Iterable[str], most: int = 6) -> str:
    """Such as "a, b and 3 more"."""
    *first, last = names
    if len(first) >= most:
        first, last = first[: most - 1], f"{len(first) + 2 - most} more"
    return f"{', '.join(first)} and {last}" if first else last
