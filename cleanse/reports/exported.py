"""An Arrow table as the columns that the CSV and workbook writers take."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cleanse.reports.flags_table import words
from cleanse.tables import arrow
from cleanse.tables.table import Column, column_from_values


def columns_of(table: pa.Table) -> list[Column]:
    return [_column(name, array) for name, array in zip(table.column_names, table.columns, strict=True)]


def _column(name: str, array: pa.ChunkedArray) -> Column:
    if pa.types.is_floating(array.type) or pa.types.is_integer(array.type):
        return column_from_values(name, arrow.to_numpy(array.cast(pa.float64(), safe=False), float, np.nan))
    if pa.types.is_timestamp(array.type) or pa.types.is_date(array.type):
        seconds = array.cast(pa.timestamp("s"), safe=False).cast(pa.int64())
        not_a_time = np.iinfo(np.int64).min
        return column_from_values(name, arrow.to_numpy(seconds, np.int64, not_a_time).view("datetime64[s]"))
    return words(name, pc.cast(array, pa.string()))
