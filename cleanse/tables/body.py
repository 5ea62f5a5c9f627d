"""Which rows under the header are heats, and which are totals, notes or the header again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np

from cleanse.arrays import Ints, Mask
from cleanse.errors import CleanseError
from cleanse.tables import arrow
from cleanse.tables.grid import Grid, Row
from cleanse.tables.header import Header
from cleanse.tables.kinds import LABELS, VALUES, look, outline
from cleanse.tables.names import fold
from cleanse.tables.plain import is_plain
from cleanse.tables.totals import labelled_totals

TOTAL = "a total, an average or a target"
_REPEAT, _NOTE, _SUMMARY = "a repeated header", "a note", "a summary table"

_ROW_COUNT = re.compile(r"(?i)[0-9] (?:rows?|row\(s\)|records?|filas|строк)\b")
_READING = r"^[^\pL\pN]{0,4}\pN|^(?i:n\.?d\.?)$"
_PROSE = re.compile(r"[\s:：]|[^\W\x00-\x7f]{4}")
_SUMMARY_ROWS = 30  # a longer second table is not passed over
_TAIL_ROWS = 200


def find_heats(grid: Grid, header: Header, filled: Ints) -> tuple[Ints, dict[int, str]]:
    """The rows that are heats, and why each of the others is not. Blank rows are in neither."""
    rows = np.flatnonzero(filled)
    rows = rows[rows > header.rows[-1]]
    if not len(rows):
        return rows, {}
    body = _Body(grid, header, filled, rows)
    skipped = dict.fromkeys(labelled_totals(grid, rows, body.key), TOTAL)
    for place, why in body.without_readings():
        if why == _REPEAT or place not in skipped:  # a units row may say `min`
            skipped[place] = why
    skipped |= dict(body.footer(skipped))
    skipped |= dict(body.other_tables(skipped))
    return np.delete(rows, np.searchsorted(rows, list(skipped))), skipped


@dataclass
class _Body:
    grid: Grid
    header: Header
    filled: Ints
    rows: Ints

    def __post_init__(self) -> None:
        used = [at for at, name in enumerate(self.header.names) if name or self.header.valued[at]]
        self.key, self.width = used[0], len(used)
        self.readings = [at for at in used[1:] if self.header.valued[at]] or [self.key]
        self.has_reading = self._has_reading()
        self.last_reading = self.rows[self.has_reading].max(initial=-1)

    def without_readings(self) -> Iterator[tuple[int, str]]:
        """The notes and the repeated headers. A row with only an id or a date is a heat."""
        places = self.rows[~self.has_reading]
        repeats = {_folded(row) for row in self.header.above}
        for place, row in zip(places.tolist(), self.grid.rows(places), strict=True):
            if _folded(row) in repeats:
                yield place, _REPEAT
            elif self._is_note(place, row):
                yield place, _NOTE

    def footer(self, skipped: dict[int, str]) -> Iterator[tuple[int, str]]:
        """The last rows, such as `Printed, 2025-03-04`, that have a value but start with words and no id."""
        keys = [row[self.key] for row in self.header.sample]
        if 2 * sum(look(key) in (*VALUES, "code") for key in keys) < len(keys):
            return
        for place in self.rows[: -_TAIL_ROWS - 1 : -1].tolist():
            if place in skipped:
                continue
            apart = any(not self.filled[above] or above in skipped for above in self._run_above(place))
            if not (self._starts_with_words(place) and (self._is_thin(place) or apart)):
                return
            yield place, _NOTE

    def other_tables(self, skipped: dict[int, str]) -> Iterator[tuple[int, str]]:
        """Rows under a second header would get the wrong names: skip a summary, and refuse more heats."""
        last_heat = next((row for row in self.rows[self.has_reading][::-1] if row not in skipped), 0)
        places = self.rows[~self.has_reading & (self.filled[self.rows] > 1) & (self.rows < last_heat)]
        names = {name for row in self.header.above[-len(self.header.rows) :] for name in _folded(row) if name}
        for place, row in zip(places.tolist(), self.grid.rows(places), strict=True):
            cells = [cell for cell in _folded(row) if cell]
            if skipped.get(place) == _REPEAT:
                continue
            same_names = cells[0] in names or len(names.intersection(cells)) >= max(2, len(cells) / 2)
            if not (same_names or self._is_header(place, row)):
                continue
            under = self.rows[self.rows >= place]
            is_short = len(under) <= _SUMMARY_ROWS and not self.filled[place - 1]
            if is_short and cells[0] not in names and not self._has_heat_ids(under):
                yield from dict.fromkeys(under.tolist(), _SUMMARY).items()
                return
            if same_names and len(set(cells)) > 1 and self._is_wordy(row):
                raise CleanseError(
                    f"row {place + 1} starts a table with other columns. "
                    "Give each table its own file or sheet."
                )

    def _has_reading(self) -> Mask:
        found = np.zeros(len(self.rows), bool)
        for at in self.readings:
            left = np.flatnonzero(~found)
            if len(left):
                text = arrow.take(self.grid.columns[at].text, self.rows[left])
                found[left] = arrow.filled(text) if is_plain(text) else arrow.matches(text, _READING)
        # A tag such as 21TI1001 or a name such as 1# blast starts like a reading.
        for row in self.header.above:
            numeric = [at for at in self.readings if re.match(r"\W*\d", row[at] or "")]
            if numeric:
                found[self._copies(row, numeric[0])] = False
        return found

    def _copies(self, row: Row, at: int) -> Ints:
        same = arrow.equals(arrow.take(self.grid.columns[at].text, self.rows), row[at] or "")
        places = np.flatnonzero(same)
        return places[np.array([cells == row for cells in self.grid.rows(self.rows[places])], bool)]

    @cached_property
    def _outlines(self) -> list[set[str]]:
        """The outlines that each column's cells have in the first heats."""
        first = takewhile(
            lambda row: look(row[self.key]) != "word" or not self._is_wordy(row), self.header.sample[1:]
        )
        heats = [
            row
            for row in (*self.header.sample[:1], *first)
            if any(look(row[at]) in VALUES for at in self.readings)
        ]
        return [{outline(row[at] or "") for row in heats} for at in range(len(self.grid.columns))]

    def _has_heat_ids(self, places: Ints) -> bool:
        keys = arrow.take(self.grid.columns[self.key].text, places).to_pylist()
        return any(outline(key) in self._outlines[self.key] for key in keys[1:] if key)

    def _is_header(self, place: int, row: Row) -> bool:
        cells = [cell for cell in row if cell]
        return len(set(cells)) == len(cells) and self._is_wordy(row) and self._starts_with_words(place)

    def _is_wordy(self, row: Row) -> bool:
        return any(look(row[at]) in LABELS for at in self.readings)

    def _starts_with_words(self, place: int) -> bool:
        key = self.grid.columns[self.key].text[place].as_py()
        return look(key) == "word" or (look(key) == "code" and not self._is_key(key, self.key))

    def _is_key(self, cell: str, at: int) -> bool:
        """Whether `cell` could be a heat's id, date or grade in column `at`."""
        seen = look(cell)
        return (
            seen in VALUES
            or (seen == "code" and not _PROSE.search(cell))
            or outline(cell) in self._outlines[at]
        )

    def _is_note(self, place: int, row: Row) -> bool:
        at, first = next((at, cell) for at, cell in enumerate(row) if cell)
        cells = [cell for cell in row if cell]
        if all(re.fullmatch(r"[-=_+*]{2,}", cell) for cell in cells) or _ROW_COUNT.search(" ".join(cells)):
            return True
        in_tail = place > self.last_reading >= 0
        apart = in_tail and not self.filled[place - 1]
        if look(first) == "missing":
            return in_tail and len(cells) < self.width
        if self._is_key(first, at):
            return apart and self._is_wordy(row)
        return apart or first.startswith("# ") or (self._is_thin(place) and self.last_reading >= 0)

    def _is_thin(self, place: int) -> bool:
        return bool(self.filled[place] <= min(self.width - 1, max(3, self.width / 2)))

    def _run_above(self, place: int) -> Iterator[int]:
        """The rows above `place`, up to the first one that starts with an id."""
        for above in range(place - 1, max(place - _TAIL_ROWS, self.rows[0]) - 1, -1):
            if self.grid.columns[self.key].text[above].is_valid and not self._starts_with_words(above):
                return
            yield above


def _folded(row: Row) -> Row:
    return tuple(cell and fold(cell) for cell in row)
