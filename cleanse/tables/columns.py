"""Cells as typed -> a column of one kind."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cleanse.tables import arrow
from cleanse.tables.arrow import Strings
from cleanse.tables.table import Column, Convention, text_column


def parse_column(name: str, text: Strings, known: Convention | None) -> Column:
    if known and known.kind == "text":
        return text_column(name, text)
    cells = (~arrow.filled(text)).astype(np.int8)
    try:
        values = arrow.to_numpy(pc.cast(text, pa.float64()), np.float64, np.nan)
        return Column(name, text, values, cells, Convention("empty" if cells.all() else "number"))
    except pa.ArrowInvalid:
        pass
    try:
        values = arrow.to_numpy(pc.cast(text, pa.timestamp("s")), np.int64, -(2**63)).view("datetime64[s]")
        return Column(name, text, values, cells, Convention("time", date_order="ymd"))
    except pa.ArrowInvalid:
        return text_column(name, text)
