"""Notes on heats that change no verdict: missing readings, idle units, and copied readings."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cleanse.arrays import Floats, Ints, Mask
from cleanse.profiles.cells import typed
from cleanse.profiles.codes import firsts, text_codes
from cleanse.profiles.heats import Remark
from cleanse.profiles.sheet import listed
from cleanse.tables import arrow
from cleanse.tables.table import Cell, Column

_NAMED = 3  # columns or units in a remark
_SHORTEST_BLOCK = 4  # columns


def missing(columns: Mapping[str, Column], idle: Mapping[str, Mask], length: int) -> Iterator[Remark]:
    """One remark for each heat's blanks, and one for each cell that holds a placeholder or an error word."""
    blanks = {}
    for name, column in columns.items():
        if column.cells.any():
            cells = np.where(idle[name], Cell.VALUE, column.cells) if name in idle else column.cells
            blanks[column.name] = np.flatnonzero(cells == Cell.BLANK).astype(np.int32)
            yield _placeholders(column, np.flatnonzero(cells == Cell.NO_READING))
    yield _listing("no reading for", blanks, length)


def stopped(groups: Mapping[str, Mask], length: int) -> Remark:
    return _listing("idle:", {name: np.flatnonzero(rows) for name, rows in groups.items()}, length)


def copied(columns: Sequence[tuple[str, Floats]], rows: Ints, earlier: Ints) -> Remark:
    """Heats where a run of neighbouring columns equals the heat before. Blanks and zeros prove nothing."""
    run, longest, start, first, last = np.zeros((5, len(rows)), np.int16)
    for place, (_, values) in enumerate(columns):
        now, before = values[_as_slice(rows)], values[_as_slice(earlier)]
        same = np.flatnonzero(now == before)
        same = same[now[same] != 0]
        run *= ~((now < before) | (now > before))
        start[same[run[same] == 0]] = place
        run[same] += 1
        best = same[run[same] > longest[same]]
        longest[best], first[best], last[best] = run[best], start[best], place
    found = np.flatnonzero(longest >= _SHORTEST_BLOCK)
    blocks, inverse = np.unique(
        first[found].astype(np.int64) * len(columns) + last[found], return_inverse=True
    )
    ends = [[columns[place][0] for place in divmod(block, len(columns))] for block in blocks.tolist()]
    texts = [f"{one} to {other} are the same as in the heat before, and may be copied" for one, other in ends]
    return _worded(rows[found], texts, inverse)


def _as_slice(rows: Ints) -> Ints | slice:
    return slice(rows[0], rows[-1] + 1) if len(rows) and (rows[1:] - 1 == rows[:-1]).all() else rows


def _worded(rows: Ints, texts: list[str], choice: Ints) -> Remark:
    return Remark(rows, texts[0] if len(texts) == 1 else np.array(texts, object)[choice].tolist())


def _placeholders(column: Column, rows: Ints) -> Remark:
    examples, inverse = np.unique(firsts(text_codes(arrow.take(column.text, rows))), return_inverse=True)
    cells = typed(column, rows[examples])
    return _worded(
        rows, [f"no reading for {column.name}" + (f' ("{c}")' if c else "") for c in cells], inverse
    )


def _listing(opening: str, rows_of: Mapping[str, Ints], length: int) -> Remark:
    """One clause for each heat, with the first few names that list it. Each wording is made only once."""
    names = ["", *rows_of]
    count, named = np.zeros((2, length), np.int64)  # `named` has a digit for each name, in base len(names)
    for place, rows in enumerate(rows_of.values(), 1):
        count[rows] += 1
        shown = rows[count[rows] <= _NAMED]
        named[shown] = named[shown] * len(names) + place
    rows = np.flatnonzero(count)
    patterns, inverse = np.unique(named[rows] * len(names) + count[rows], return_inverse=True)
    return _worded(rows, [f"{opening} {_spelt(pattern, names)}" for pattern in patterns.tolist()], inverse)


def _spelt(pattern: int, names: list[str]) -> str:
    pattern, count = divmod(pattern, len(names))
    shown = [f"{count - _NAMED} more"] if count > _NAMED else []
    while pattern:
        pattern, place = divmod(pattern, len(names))
        shown.insert(0, names[place])
    return listed(shown)
