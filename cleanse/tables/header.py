"""Where a grid's header is, and the name and unit that it gives each column."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Ints, Mask
from cleanse.tables.grid import Grid, NoTable, column_letters
from cleanse.tables.kinds import LABELS, VALUES, look
from cleanse.tables.names import fold, is_element, is_unit

Row = tuple[str | None, ...]

_HEAD_ROWS = 60  # the header is looked for among this many rows that are not blank
_TAG = re.compile(r"(?=.*[A-Z])(?=.*[0-9]{2}|.*\w[.:\\]\w)[\w.:\\/-]{4,}", re.ASCII)
_BRACKETS = "()[]（）【】"
_DATE_FORMAT = re.compile(r"[dmyhs]{1,4}(?:[-./: ][dmyhs]{1,4})+", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    names: list[str | None]  # None where a column has no header
    units: list[str | None]  # from a units row
    rows: Ints  # the header's own rows in the grid
    above: list[Row]  # the text of those rows and of the titles over them
    valued: Mask  # the columns that hold numbers, durations or dates
    sample: list[Row]  # the first rows under it


def find_header(grid: Grid, filled: Ints, known: Container[str]) -> Header:
    """The header: the row that names most columns of values, with the group, unit and tag rows beside it."""
    places = np.flatnonzero(filled)[:_HEAD_ROWS]
    if not len(places):
        raise NoTable("it is empty. Export it again.")
    head = _Head(grid, places)
    first = last = head.main_row()
    while last + 1 < len(places) and head.continues(first, last + 1):
        last += 1
    while first and head.is_over(first - 1, last):
        first -= 1
    names, units = head.names_and_units(range(first, last + 1), known)
    return Header(
        names, units, places[first : last + 1], head.rows[: last + 1], head.valued, head.rows[last + 1 :]
    )


def unique_names(
    names: Sequence[str | None], units: Sequence[str | None], places: Sequence[int]
) -> list[str]:
    """Names that differ even when folded: by their unit if that tells them apart, else by a count."""
    spelled = [name or f"column {column_letters(place)}" for name, place in zip(names, places, strict=True)]
    repeats = Counter(map(fold, spelled))
    taken: Counter[str] = Counter()
    result = []
    for name, unit in zip(spelled, units, strict=True):
        unique = name = f"{name} ({unit})" if unit and repeats[fold(name)] > 1 else name
        while taken[fold(unique)]:
            taken[fold(name)] += 1
            unique = f"{name} #{taken[fold(name)]}"
        taken[fold(unique)] += 1
        result.append(unique)
    return result


def outline(cell: str) -> str:
    """`H-0071` and `K-12` have the same outline, and `Page 2` has another."""
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", cell))


class _Head:
    """The first rows that are not blank, and what their cells look like."""

    def __init__(self, grid: Grid, places: Ints) -> None:
        self.places, self.merges = places, grid.merges
        self.rows = grid.rows(places)
        roles = {"blank": 0, "missing": 1} | dict.fromkeys(LABELS, 2) | dict.fromkeys(VALUES, 3)
        looks = np.array([[roles[look(cell)] for cell in row] for row in self.rows])
        self.filled, self.labels, self.values = looks > 0, looks == 2, looks == 3
        under_a_value = self.values.cumsum(axis=0) > 0
        self.valued: np.ndarray = self.values.sum(axis=0) >= np.maximum(
            (self.labels & under_a_value).sum(axis=0), 1
        )
        self.width = self.filled.sum(axis=1).max()

    def main_row(self) -> int:
        counts = self.filled.sum(axis=1)
        over_a_value = self.values[::-1].cumsum(axis=0)[::-1] > 0
        scores = (self.labels & over_a_value & self.valued).sum(axis=1) * (2 * counts > self.width // 2 + 1)
        first_wide = int((2 * counts > self.width).argmax())
        best = int((scores * (self.width + 1) + counts).argmax())
        if scores[best] and (best <= first_wide or scores[best] >= self.values[best].sum()):
            return best
        if not self.values[: best + 1].any():
            return best
        if self._counts_up(first_wide) or (self.labels[first_wide] & self.valued).any():
            return first_wide
        raise NoTable("it has no header. Put a row of column names above the data.")

    def continues(self, first: int, row: int) -> bool:
        """Whether `row`, under the header so far, gives more names, or units or tags."""
        if self.values[row].any():
            return (
                self._counts_up(row) and self.rows[row][0] == "1" and self.values[row].sum() == self.width > 3
            )
        labels = self.labels[row]
        if not labels.any():  # dashes for no unit, or a line under the names
            return not "".join(filter(None, self.rows[row])).strip("-–—=_")
        if self.rows[row] == self.rows[first] or self._has_key(row):
            return False
        unnamed: np.ndarray = ~self.filled[first:row].any(axis=0)
        covers = 2 * (labels & self.valued).sum() > self.valued.sum() > 0
        return bool(
            covers or self._is_units(row) or (labels & unnamed & self.valued).any() or unnamed[labels].all()
        )

    def is_over(self, row: int, last: int) -> bool:
        """Whether `row` belongs to the header under it, and is not a title."""
        at = np.flatnonzero(self.filled[row])
        touches = self.places[row] + 1 == self.places[row + 1] or self._is_units(row + 1)
        named: np.ndarray = self.filled[row + 1 : last + 1].any(axis=0)
        if not touches or any(cell and cell.endswith((":", "：")) for cell in self.rows[row]):
            return False
        starts_inside = at[0] > named.argmax()
        repeats = any(_has_repeats(self.rows[at]) for at in range(row + 1, last + 1) if not self._is_units(at))
        if self.values[row].any():
            return bool(starts_inside and repeats and len(at) > 1)
        names_alone = (~named[at] & self.filled[last + 1 :, at].any(axis=0)).any()
        merged = bool(self._merged_spans(row))
        if len(at) == 1:
            return bool(starts_inside and (merged or repeats or names_alone))
        gaps = at[-1] - at[0] >= len(at)
        full = len(at) > 0.75 * named.sum()
        return bool(full or starts_inside or names_alone or (repeats and gaps) or (merged and len(at) > 2))

    def names_and_units(
        self, rows: range, known: Container[str]
    ) -> tuple[list[str | None], list[str | None]]:
        block = [row for row in rows if row == rows[0] or self.labels[row].any()]
        units_row = next(
            (row for row in block[1:] if self._is_units(row) and self._has_names(block, row)), None
        )
        block = [row for row in block if row != units_row]
        block = [row for row in block if not (self._is_tags(row) and self._has_names(block, row))] or block[
            :1
        ]
        levels = [self._spread(row, block) for row in block]
        names = [self._name(column, block, levels, known) for column in range(len(self.valued))]
        units = (
            [None] * len(names) if units_row is None else list(map(_unit, self.rows[units_row], self.valued))
        )
        return names, units  # type: ignore[return-value]

    def _name(
        self, column: int, block: list[int], levels: list[list[str | None]], known: Container[str]
    ) -> str | None:
        if not self.filled[block, column].any():
            return None
        parts = list(dict.fromkeys(" ".join(part.split()) for level in levels if (part := level[column])))
        # Without merged cells it is unclear where a group ends, but the history may know.
        endings = [" ".join(parts[start:]) for start in range(len(parts))]
        return next((name for name in endings if fold(name) in known), endings[0])

    def _spread(self, row: int, block: list[int]) -> list[str | None]:
        """A header row with each group's label repeated over all of its columns."""
        cells = list(self.rows[row])
        spans = self._merged_spans(row)
        if not spans and row != block[-1]:
            spans = self._implied_spans(row, block)
        for start, end in spans:
            cells[start:end] = [cells[start]] * len(cells[start:end])
        return cells

    def _merged_spans(self, row: int) -> list[tuple[int, int]]:
        place = self.places[row]
        return [(left, right + 1) for (top, left), (_, right) in self.merges if top == place and right > left]

    def _implied_spans(self, row: int, block: list[int]) -> list[tuple[int, int]]:
        """Each label reaches to the next one, or to the end of the names that its neighbour has too."""
        below = self.rows[block[block.index(row) + 1]]
        stops: np.ndarray = self.filled[block[: block.index(row) + 1]].any(axis=0) | ~self.filled[block].any(
            axis=0
        )
        spans: list[tuple[int, int]] = []
        for start in np.flatnonzero(self.filled[row]):
            later = np.flatnonzero(stops[start + 1 :])
            end = start + 1 + later[0] if len(later) else len(stops)
            previous = below[slice(*spans[-1])] if spans else ()
            if len(previous) > 1 and below[start : start + len(previous)] == previous:
                end = min(end, start + len(previous))
            if below[start]:
                spans.append((int(start), int(end)))
        return spans

    def _is_units(self, row: int) -> bool:
        cells = [
            cell
            for cell, counts in zip(self.rows[row], self.labels[row] & self.valued, strict=True)
            if counts
        ]
        said = [cell for cell in cells if cell and not is_element(cell)]
        units = [
            cell for cell in said if cell[0] in _BRACKETS or is_unit(cell) or _DATE_FORMAT.fullmatch(cell)
        ]
        return 2 * len(units) >= len(said) > 0

    def _is_tags(self, row: int) -> bool:
        cells = [cell for cell, valued in zip(self.rows[row], self.valued, strict=True) if cell and valued]
        return 2 * sum(_TAG.fullmatch(cell) is not None for cell in cells) > len(cells)

    def _has_names(self, block: list[int], row: int) -> bool:
        """Whether the header's other rows name every column of values that `row` has a cell in."""
        others = [other for other in block if other != row and (other < row or not self._is_units(other))]
        columns = self.filled[row] & self.valued
        return any(
            self.filled[other, columns].all() and (self._is_units(row) or not _has_repeats(self.rows[other]))
            for other in others
        ) or (self._is_units(row) and bool(self.filled[others].any(axis=0)[columns].all()))

    def _has_key(self, row: int) -> bool:
        """Whether `row` starts with an id like the next row's."""
        cells = [cells[int(self.filled[row].argmax())] for cells in self.rows[row : row + 2]]
        keys = [outline(cell) for cell in cells if cell and look(cell) == "code"]
        is_last = row + 1 == len(self.rows)
        return bool(keys) and (
            is_last or (len(keys) == 2 and keys[0] == keys[1] and self.values[row + 1].any())
        )

    def _counts_up(self, row: int) -> bool:
        """Whether a row's values are 1, 2, 3 or 2023, 2024: column numbers, not readings."""
        cells = [cell or "" for cell, value in zip(self.rows[row], self.values[row], strict=True) if value]
        whole = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 9]
        return len(cells) > 1 and whole == list(range(whole[0], whole[0] + len(cells))) if whole else False


def _has_repeats(row: Row) -> bool:
    names = [cell for cell in row if cell]
    return len(set(names)) < len(names)


def _unit(cell: str | None, valued: bool) -> str | None:
    return cell.strip(_BRACKETS + " ") or None if cell and valued and look(cell) != "missing" else None
