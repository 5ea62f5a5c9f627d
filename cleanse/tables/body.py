"""Which rows under the header are heats, and which are totals, notes or the header again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Ints, Mask
from cleanse.errors import CleanseError
from cleanse.tables import arrow
from cleanse.tables.grid import Grid
from cleanse.tables.header import Header, Row, outline
from cleanse.tables.kinds import LABELS, VALUES, look
from cleanse.tables.names import fold
from cleanse.tables.plain import is_plain
from cleanse.tables.table import Column

TOTAL, REPEAT, NOTE = "a total or an average", "a repeated header", "a note"

_SUMS = r"(?:sub-?|grand )?tota(?:l|ls|les|le|ux)|sum|summe|suma|soma|gesamt|итого|всего|сумма"
_STATISTICS = (
    r"average|avg|mean|median|min(?:imum)?|max(?:imum)?|count|target"
    r"|std\.? ?(?:dev)?|st\.? ?dev|standard deviation"
    r"|promedio|m[eé]dia|moyenne|mittelwert|durchschnitt|m[ií]nimo|m[aá]ximo|среднее|минимум|максимум"
)
_CHINESE = r"[合总總小累共]\s*[计計]|总和|平\s*均|均值|最[大小]值|标准差"
_TOTAL = rf"(?i)(?:^|[\s(])(?:{_SUMS}|{_STATISTICS})(?:$|[\s:.(/,])|{_CHINESE}"
_SUM = re.compile(rf"(?i)\b(?:{_SUMS})\b|[计計]")
_ROW_COUNT = re.compile(r"(?i)[0-9] (?:rows?|row\(s\)|records?|filas|строк)\b")
_READING = r"^[^\pL\pN]{0,4}\pN|^(?i:n\.?d\.?)$"
_LABEL_COLUMNS = 3  # a total's label is in one of the first columns
_TAIL_ROWS = 200


def find_heats(grid: Grid, header: Header, filled: Ints) -> tuple[Ints, dict[int, str]]:
    """The rows that are heats, and why each of the others is not. Blank rows are in neither."""
    rows = np.flatnonzero(filled)
    rows = rows[rows > header.rows[-1]]
    if not len(rows):
        return rows, {}
    body = _Body(grid, header, filled, rows)
    skipped = dict(body.totals())
    idle = rows[~body.has_reading]
    skipped = dict(body.without_readings(idle)) | skipped
    skipped |= dict(body.footer(skipped))
    heats = np.delete(rows, np.searchsorted(rows, list(skipped)))
    body.check_one_table(heats, skipped)
    return heats, skipped


def is_unlabelled_total(columns: list[Column]) -> bool:
    """Whether the last row has no first cell, and holds the sums or the averages of the rows above it."""
    first = columns[0].text
    if len(first) < 4 or first[len(first) - 1].is_valid or not first[len(first) - 2].is_valid:
        return False
    checks = [
        _sums_up(column.values[:-1], column.values[-1])
        for column in columns
        if column.convention.kind == "number" and abs(column.values[-1]) > 0
    ]
    return len(checks) > 0 and sum(checks) >= 0.8 * len(checks)


def _sums_up(values: np.ndarray, last: float) -> bool:
    values = values[~np.isnan(values)]
    if len(values) < 3:
        return False
    with np.errstate(all="ignore"):
        return bool(
            abs(last - values.sum()) <= 1e-3 * abs(last) or abs(last - values.mean()) < 0.01 * values.std()
        )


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

    def totals(self) -> Iterator[tuple[int, str]]:
        for at in range(self.key, min(self.key + _LABEL_COLUMNS, len(self.grid.columns))):
            text = arrow.take(self.grid.columns[at].text, self.rows)
            labelled = self.rows[:0] if is_plain(text) else self.rows[arrow.matches(text, _TOTAL)]
            if not len(labelled):
                continue
            # In a column of words, `Average` may be a grade: then it is a total only in the last rows.
            among_keys = 2 * arrow.matches(text, "[0-9]").sum() > len(text) - text.null_count - len(labelled)
            at_the_end = self.rows[-len(labelled) :][0] == labelled[0]
            for place, row in zip(labelled, self.grid.rows(labelled), strict=True):
                leads = not any(look(cell) in (*VALUES, "code") for cell in row[:at])
                alone = not any(row[:at]) and (at_the_end or _SUM.search(row[at] or ""))
                if (leads and among_keys and not (self.header.valued[self.key] and any(row[:at]))) or alone:
                    yield int(place), TOTAL

    def without_readings(self, places: Ints) -> Iterator[tuple[int, str]]:
        if not len(places):
            return
        repeats = {_folded(row) for row in self.header.above}
        outlines = self._outlines()
        for place, row in zip(places, self.grid.rows(places), strict=True):
            if _folded(row) in repeats:
                yield int(place), REPEAT
            elif self._is_note(place, row, outlines):
                yield int(place), NOTE

    def footer(self, skipped: dict[int, str]) -> Iterator[tuple[int, str]]:
        """The last rows, such as `Printed, 2025-03-04`, that have a value but start with words and no id."""
        keys = [row[self.key] for row in self.header.sample]
        if 2 * sum(look(key) in (*VALUES, "code") for key in keys) < len(keys):
            return
        for place in self.rows[: -_TAIL_ROWS - 1 : -1]:
            if place in skipped:
                continue
            key = self.grid.columns[self.key].text[int(place)].as_py()
            apart = any(not self.filled[above] or above in skipped for above in self._run_above(place))
            if look(key) != "word" or not (self._is_thin(place) or apart):
                return
            yield int(place), NOTE

    def check_one_table(self, heats: Ints, skipped: dict[int, str]) -> None:
        """Refuse a second header with other columns: its rows would be read under the wrong names."""
        places = self.rows[
            ~self.has_reading & (self.rows < heats.max(initial=0)) & (self.filled[self.rows] > 1)
        ]
        names = {name for row in self.header.above[-len(self.header.rows) :] for name in _folded(row) if name}
        for place, row in zip(places, self.grid.rows(places) if len(places) else (), strict=True):
            cells = [cell for cell in _folded(row) if cell]
            if skipped.get(place) != REPEAT and len(set(cells) & names) >= max(2, len(cells) / 2):
                raise CleanseError(
                    f"row {place + 1} starts a table with other columns. Give each table its own file or sheet."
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
        return (
            places[[cells == row for cells in self.grid.rows(self.rows[places])]] if len(places) else places
        )

    def _outlines(self) -> list[set[str]]:
        heats = [row for row in self.header.sample if any(look(row[at]) in VALUES for at in self.readings)]
        return [{outline(row[at] or "") for row in heats} for at in range(len(self.grid.columns))]

    def _is_note(self, place: int, row: Row, outlines: list[set[str]]) -> bool:
        at, first = next((at, cell) for at, cell in enumerate(row) if cell)
        cells = [cell for cell in row if cell]
        if all(re.fullmatch(r"[-=_+*]{2,}", cell) for cell in cells) or _ROW_COUNT.search(" ".join(cells)):
            return True
        in_tail = place > self.last_reading >= 0
        wordy = any(look(row[at]) in LABELS for at in self.readings)
        if look(first) == "missing":
            return in_tail and len(cells) < self.width
        if (
            outline(first) in outlines[at]
            or look(first) in VALUES
            or (look(first) == "code" and " " not in first)
        ):
            return in_tail and wordy and not self.filled[place - 1]
        return (self._is_thin(place) and self.last_reading >= 0) or (in_tail and not self.filled[place - 1])

    def _is_thin(self, place: int) -> bool:
        return bool(self.filled[place] <= min(self.width - 1, max(3, self.width / 2)))

    def _run_above(self, place: int) -> Iterator[int]:
        """The rows above `place`, up to the first one that starts with an id."""
        for above in range(place - 1, max(place - _TAIL_ROWS, self.rows[0]) - 1, -1):
            if look(self.grid.columns[self.key].text[above].as_py()) not in ("word", "blank"):
                return
            yield above


def _folded(row: Row) -> Row:
    return tuple(cell and fold(cell) for cell in row)
