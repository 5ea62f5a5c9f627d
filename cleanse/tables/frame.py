"""A pandas DataFrame -> a table."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cleanse.tables.arrow import from_strings
from cleanse.tables.columns import parse_column
from cleanse.tables.names import fold
from cleanse.tables.table import Convention, Table


def table_from_frame(frame: Any, known: Mapping[str, Convention] = {}) -> Table:
    """The frame's columns, after its index if that is named or is not the default."""
    if any(frame.index.names) or frame.index.dtype.kind != "i":
        frame = frame.reset_index()
    columns = []
    for name, series in frame.items():
        text = [None if gone else str(cell) for cell, gone in zip(series, series.isna(), strict=True)]
        columns.append(parse_column(str(name), from_strings(text), known.get(fold(str(name)))))
    return Table("DataFrame", None, tuple(columns), np.arange(1, len(frame) + 1), ())
