"""Building the lines of a CSV file or a sheet from whole columns of Arrow strings."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cleanse.arrays import Ints
from cleanse.tables import arrow
from cleanse.tables.arrow import Strings

BATCH_CELLS = 500_000


def batches(rows: Ints, width: int) -> Iterator[Ints]:
    """Runs of rows small enough that their text takes little memory."""
    step = BATCH_CELLS // width + 1
    return (rows[start : start + step] for start in range(0, len(rows), step))


def join(*parts: Strings | str, separator: str = "", nulls: str = "emit_null") -> Strings:
    """The parts side by side. A null part makes the whole null, or with nulls="replace" counts as empty."""
    arguments = [arrow.scalar(part) if isinstance(part, str) else part for part in (*parts, separator)]
    return pc.binary_join_element_wise(*arguments, null_handling=nulls)


def lookup(texts: Sequence[str | None], codes: Ints) -> pa.Array:
    return arrow.from_strings(texts).take(arrow.from_numpy(np.asarray(codes, np.int32)))


def texts_at(text: pa.Array, rows: Ints) -> list[Any]:
    """The cells at `rows` as Python strings, None where null."""
    taken: pa.Array = arrow.take(text, rows)
    return taken.to_pylist()


def as_bytes(text: Strings) -> Iterator[memoryview]:
    """The cells end to end, in UTF-8."""
    return (arrow.string_bytes(chunk)[0].data for chunk in arrow.chunks(text))


def holds_any(text: Strings, characters: bytes) -> bool:
    """A quick look at all the cells at once, which spares most columns a regular expression."""
    return any(character in data for data in map(bytes, as_bytes(text)) for character in characters)
