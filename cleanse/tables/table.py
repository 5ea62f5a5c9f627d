"""A table as read: each cell's typed text, its value and its place."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np
import pyarrow as pa

from cleanse.arrays import Ints

Kind = Literal["number", "duration", "time", "text", "empty"]


class Cell(IntEnum):
    """What a cell turned out to hold."""

    VALUE = 0
    BLANK = 1
    NO_READING = 2  # NULL, Scan Timeout, #DIV/0!, a placeholder
    CENSORED = 3  # <0.01, ND, >0.5: has a value, by one stated rule
    UNREADABLE = 4  # 12O5


@dataclass(frozen=True)
class Convention:
    """How a column is written. `fit` learns it and `flag` reuses it."""

    kind: Kind
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    unit: str | None = None


@dataclass(frozen=True)
class Column:
    name: str  # the header as typed, merged rows joined by a space; unique in its table
    text: pa.Array | pa.ChunkedArray  # strings as typed; null where blank
    values: np.ndarray  # float64 (durations in minutes) or datetime64[s]; NaN or NaT where there is none
    cells: Ints  # a Cell per row, as int8
    convention: Convention


@dataclass(frozen=True)
class Table:
    source: str  # the file's name
    sheet: str | None
    columns: tuple[Column, ...]
    rows: Ints  # each row's number in the source, as a spreadsheet shows it
    notes: tuple[str, ...]  # how it was read: encoding, separator, rows skipped
