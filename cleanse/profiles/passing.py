"""Columns that are passed on to the outputs without being judged."""

from cleanse.profiles.profile import ColumnSpec
from cleanse.tables import arrow
from cleanse.tables.table import Cell, Column

_PLAIN_NUMBER = r"^ *-?(0|[1-9]\d{0,10})([.,]\d+)?(e-\d+)? *$"


def passed_on(column: Column, spec: ColumnSpec | None, skipped: bool) -> Column:
    """As typed, unless it is all dates or all plain numbers: lot 007 is not 7, and 12:30 is not 750."""
    is_read = spec is not None and spec.role in ("measurement", "time")
    if (is_read and not skipped) or column.convention.kind in ("text", "empty"):
        return column
    if is_read or column.convention.kind == "time":
        is_plain = column.cells != Cell.UNREADABLE
    else:
        is_plain = ~column.is_written() | arrow.matches(column.text, _PLAIN_NUMBER)
    return column if is_plain.all() else column.as_text()
