"""Cells as typed -> columns, each of one kind and one convention."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from cleanse.arrays import Ints, Mask
from cleanse.tables import arrow
from cleanse.tables.arrow import Strings
from cleanse.tables.dates import Order, parse_dates
from cleanse.tables.durations import parse_durations
from cleanse.tables.grid import RawColumn
from cleanse.tables.kinds import kind_of
from cleanse.tables.names import fold, split_unit
from cleanse.tables.numbers import Mark, clear_marks, parse_numbers, plain_numbers
from cleanse.tables.serials import as_times, could_be_dates, is_date_name, settle_formats
from cleanse.tables.shapes import Shape, shapes_of
from cleanse.tables.table import Cell, Column, Convention, Kind, text_column
from cleanse.tables.words import is_missing

_SAMPLE = 200  # the cells, spread over a column, that decide its kind
_MARK_SAMPLE = 20  # the cells of each column that show the file's decimal mark
_WORTH_THREADS = 50_000  # rows


@dataclass(frozen=True)
class Draft:
    """A column to parse, with what its header and the history say of it."""

    name: str
    raw: RawColumn
    unit: str | None = None  # from a units row
    known: Convention | None = None


@dataclass(frozen=True)
class _Habits:
    """What the file as a whole shows."""

    marks: tuple[Mark, ...]  # the decimal marks in clear use, the commoner first
    separator: str | None
    date_order: Order | None = None


@dataclass(frozen=True)
class _Parsed:
    column: Column
    note: str | None = None


def parse_columns(
    drafts: Sequence[Draft], known: Mapping[str, Convention], separator: str | None = None
) -> tuple[list[Column], list[str]]:
    """The parsed columns, and notes on whatever had to be assumed."""
    drafts = [replace(draft, known=_history(draft, known)) for draft in drafts]
    habits = _Habits(_marks_in_use(drafts), separator)
    if drafts and len(drafts[0].raw.text) >= _WORTH_THREADS:
        with ThreadPoolExecutor(min(4, pa.cpu_count())) as pool:
            parsed = list(pool.map(lambda draft: _parse(draft, habits), drafts))
    else:
        parsed = [_parse(draft, habits) for draft in drafts]
    orders = {each.column.convention.date_order for each in parsed if not each.note} - {None}
    if len(orders) == 1:  # one column's 13/03 settles another's 03/04
        habits = replace(habits, date_order=orders.pop())
        parsed = [
            _parse(draft, habits) if each.note else each for draft, each in zip(drafts, parsed, strict=True)
        ]
    return [each.column for each in parsed], [each.note for each in parsed if each.note]


def _history(draft: Draft, known: Mapping[str, Convention]) -> Convention | None:
    found = known.get(fold(draft.name)) or known.get(fold(split_unit(draft.name)[0]))
    return found if found and found.kind != "empty" else None


def _sample(text: Strings, among: Mask, size: int) -> list[str]:
    rows = np.flatnonzero(among)
    if len(rows) > size:
        # Runs, since Arrow joins a column's chunks to take scattered cells.
        runs = [rows[start : start + size // 4] for start in range(0, len(rows), len(rows) // 4 + 1)]
        return [cell for run in runs for cell in _cells_at(text, run)]
    return _cells_at(text, rows)


def _cells_at(text: Strings, rows: Ints) -> list[str]:
    return (
        arrow.take(text.slice(rows[0], rows[-1] + 1 - rows[0]), rows - rows[0]).to_pylist()
        if len(rows)
        else []
    )


def _is_stored(raw: RawColumn) -> Mask:
    return np.zeros(len(raw.text), bool) if raw.stored is None else ~np.isnan(raw.stored)


def _typed_marks(raw: RawColumn) -> Counter[Mark]:
    if raw.stored is None and not raw.text.null_count:
        return clear_marks(raw.text.slice(0, _MARK_SAMPLE).to_pylist())
    return clear_marks(_sample(raw.text, arrow.filled(raw.text) & ~_is_stored(raw), _MARK_SAMPLE))


def _marks_in_use(drafts: Sequence[Draft]) -> tuple[Mark, ...]:
    parsed = [draft for draft in drafts if not (draft.known and draft.known.kind == "text")]
    counts = sum((_typed_marks(draft.raw) for draft in parsed), Counter())
    # One slip of the hand is not the file's habit.
    return tuple(mark for mark, count in counts.most_common() if count > 0.1 * counts.total())


def _parse(draft: Draft, habits: _Habits) -> _Parsed:
    unit = draft.unit or split_unit(draft.name)[1]
    if draft.known and draft.known.kind == "text":
        return _Parsed(text_column(draft.name, draft.raw.text, unit))
    raw, note = settle_formats(draft.name, draft.raw, draft.known)
    draft = replace(draft, raw=raw, unit=unit or (draft.known.unit if draft.known else None))
    parsed = _plain_column(draft, habits) or _written_column(draft, habits)
    return _Parsed(parsed.column, note or parsed.note)


def _may_be_dates(draft: Draft) -> bool:
    return draft.known.kind == "time" if draft.known else is_date_name(draft.name)


def _assumed_mark(draft: Draft, habits: _Habits) -> Mark | None:
    """The decimal mark of a column that doesn't show its own: the file's, or else the history's."""
    if len(habits.marks) == 1:
        return habits.marks[0]
    return draft.known.decimal if draft.known else None


def _suggests_commas(habits: _Habits) -> bool:
    return habits.separator == ";" or "," in habits.marks


def _plain_column(draft: Draft, habits: _Habits) -> _Parsed | None:
    """The quick way, for a column of nothing but numbers with decimal points."""
    text, assumed = draft.raw.text, _assumed_mark(draft, habits)
    in_doubt = assumed == "," or (assumed is None and _suggests_commas(habits))
    if in_doubt or _may_be_dates(draft) or text.null_count == len(text):
        return None
    values = plain_numbers(text)
    if values is None:
        return None
    kind: Kind = "duration" if draft.known and draft.known.kind == "duration" else "number"
    cells = np.isnan(values).view(np.int8) if text.null_count else np.zeros(len(text), np.int8)
    return _Parsed(Column(draft.name, text, values, cells, Convention(kind, assumed or ".", unit=draft.unit)))


def _written_column(draft: Draft, habits: _Habits) -> _Parsed:
    text = draft.raw.text
    kind = kind_of(_sample(text, arrow.filled(text), _SAMPLE), draft.unit)
    if draft.known and (kind != "duration" or draft.known.kind == "time"):
        kind = draft.known.kind
    if kind == "text":
        return _Parsed(text_column(draft.name, text, draft.unit))
    shapes = shapes_of(text)
    if kind == "empty":  # the sample may have missed a few readings among many NULLs
        kind = kind_of((shape.example for shape in shapes), draft.unit)
        if kind == "text":
            return _Parsed(text_column(draft.name, text, draft.unit))
    if kind == "time" or (kind == "number" and _may_be_dates(draft)):
        dates = _date_column(draft, habits, shapes)
        if kind == "time" or (dates.column.cells == Cell.UNREADABLE).mean() < 0.1:
            return dates
    return _number_column(draft, habits, shapes, kind)


def _number_column(draft: Draft, habits: _Habits, shapes: list[Shape], kind: Kind) -> _Parsed:
    text, assumed = draft.raw.text, _assumed_mark(draft, habits)
    # Where commas part the cells and nothing else shows a mark, `"1,234"` is a thousand.
    fallback: Mark | None = habits.marks[0] if habits.marks else "." if habits.separator == "," else None
    numbers = parse_numbers(shapes, _is_stored(draft.raw), assumed or fallback, draft.unit)
    values = numbers.values
    if kind == "duration":
        minutes = parse_durations(shapes, len(text), draft.unit)
        values = np.where(np.isnan(minutes), values, minutes)
    cells = _cells(shapes, values)
    cells[numbers.censored & (cells == Cell.VALUE)] = Cell.CENSORED
    convention = Convention(kind, numbers.decimal or assumed, unit=numbers.unit)
    note = None
    if numbers.doubtful is not None and not assumed:
        typed, value = text[numbers.doubtful].as_py(), values[numbers.doubtful]
        if "," in typed or _suggests_commas(habits):
            note = f"Nothing shows the decimal mark of '{draft.name}': {typed} was read as {value:.15g}."
    return _Parsed(Column(draft.name, text, values, cells, convention), note)


def _date_column(draft: Draft, habits: _Habits, shapes: list[Shape]) -> _Parsed:
    text = draft.raw.text
    dates = parse_dates(
        shapes, len(text), habits.date_order or (draft.known.date_order if draft.known else None)
    )
    values = dates.values
    if np.isnat(values).sum() > text.null_count:  # dates that lost their format are day counts
        days = parse_numbers(shapes, _is_stored(draft.raw), None, None).values
        values = np.where(could_be_dates(days), as_times(days), values)
    column = Column(
        draft.name, text, values, _cells(shapes, values), Convention("time", date_order=dates.order)
    )
    if dates.doubtful is None:
        return _Parsed(column)
    typed, value = text[dates.doubtful].as_py(), values[dates.doubtful].astype("datetime64[D]")
    return _Parsed(
        column, f"Nothing shows the order of day and month in '{draft.name}': {typed} was read as {value}."
    )


def _cells(shapes: list[Shape], values: np.ndarray) -> Ints:
    cells = np.full(len(values), Cell.BLANK, np.int8)
    for shape in shapes:
        cells[shape.rows] = Cell.NO_READING if is_missing(shape.example) else Cell.UNREADABLE
    cells[~np.isnan(values)] = Cell.VALUE
    return cells
