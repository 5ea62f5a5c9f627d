"""The largest input that is read. Past these a file is refused before it can fill the memory."""

from cleanse.errors import CleanseError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000
MAX_CELL_BYTES = 131_072  # room for the 32,767 characters that Excel allows
MAX_FILE_BYTES = 2**30
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_SHEET_CELLS = 50_000_000
# Parts of a workbook that are held whole in memory, by how their names end.
MAX_PART_BYTES = {"sharedStrings.xml": 2**29, "styles.xml": 2**25, "workbook.xml": 2**25, ".rels": 2**25}

# A sheet is loaded as a full rectangle, so one stray cell far from the data can cost gigabytes.
MAX_SPARSE_CELLS = 5_000_000
MIN_FILLED_SHARE = 0.05


def check_size(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    check(columns, MAX_COLUMNS, "columns", "Remove the columns that are not needed.")
    check(rows, MAX_ROWS, "rows")
    check(rows * columns, MAX_CELLS, "cells")


def check(count: int, limit: int, what: str, remedy: str = "Split it into smaller files.") -> None:
    """Refuse a `count` of `what` above its `limit`."""
    if count > limit:
        raise CleanseError(f"it has at least {count:,} {what}, and the limit is {limit:,}. {remedy}")
