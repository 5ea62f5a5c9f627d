"""A file -> its tables."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from cleanse.errors import CleanseError
from cleanse.tables import arrow, limits
from cleanse.tables.grid import NoTable
from cleanse.tables.layout import table_from_grid
from cleanse.tables.names import fold
from cleanse.tables.table import Convention, Table

_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_table_file(path: Path) -> bool:
    """Whether a file found in a folder is one to read, and not a lock file or a hidden one."""
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(("~$", ".")) and not path.is_dir()


def read_tables(
    path: Path, *, sheet: str | None = None, encoding: str | None = None, known: Mapping[str, Convention] = {}
) -> list[Table]:
    """One table for a text file, or one for each visible data sheet of a workbook.

    `known` holds the conventions of the history, by folded header. It settles what the file leaves open.
    """
    with _placed(path.name):
        start = _first_bytes(path)
        if start not in (_ZIP, _OLE):
            from cleanse.tables.delimited import read_delimited  # each format pays only for its own imports

            return [table_from_grid(read_delimited(path, encoding), path.name, None, known)]
        return _read_workbook(path, start == _ZIP, sheet, known)


class _PlacedError(CleanseError):
    """An error whose message already says where."""


@contextmanager
def _placed(place: str) -> Iterator[None]:
    try:
        yield
    except _PlacedError:
        raise
    except CleanseError as error:
        raise _PlacedError(f"Can't read {place}: {error}") from error
    except OSError as error:
        raise _PlacedError(
            f"Can't read {place}: {error.strerror or error}. "
            "Check the path, and that no other program has it locked."
        ) from error


def _first_bytes(path: Path) -> bytes:
    if path.name.startswith("~$"):
        raise CleanseError(
            f"it is the lock file that Excel keeps while {path.name[2:]} is open. Read that file."
        )
    size = path.stat().st_size
    if not path.is_file():
        raise CleanseError("it is not a file. Name a CSV file or a workbook.")
    limits.check(size, limits.MAX_FILE_BYTES, "bytes")
    with path.open("rb") as stream:
        return stream.read(4)


def _read_workbook(
    path: Path, zipped: bool, sheet: str | None, known: Mapping[str, Convention]
) -> list[Table]:
    from cleanse.tables.workbook import Workbook

    tables, reasons = [], []
    with ExitStack() as closing:
        book = Workbook(path, zipped, closing)
        for name in book.visible if sheet is None else [_sheet_named(sheet, book.sheets)]:
            with _placed(f"{path.name}, sheet '{name}'"):
                try:
                    tables.append(table_from_grid(book.grid(name), path.name, name, known))
                except NoTable as reason:
                    reasons.append(f"In sheet '{name}', {reason}")
    if not tables:
        raise CleanseError(
            f"no sheet that was read holds a table. {(reasons or ['Pick a hidden one with --sheet.'])[0]}"
        )
    tables = [table for table in tables if not _is_cover(table, tables)] or tables
    used = {table.sheet for table in tables}
    left_out = {
        "hidden": [name for name in book.sheets if name not in book.visible],
        "holding no heats": [name for name in book.visible if name not in used],
    }
    notes = [
        f"Sheets left out as {why}: {', '.join(names)}."
        for why, names in left_out.items()
        if names and not sheet
    ]
    return [replace(tables[0], notes=(*notes, *tables[0].notes)), *tables[1:]]


def _sheet_named(wanted: str, sheets: list[str]) -> str:
    found = [name for name in sheets if name == wanted] or [
        name for name in sheets if fold(name) == fold(wanted)
    ]
    if not found:
        raise CleanseError(f"it has no sheet '{wanted}'. Give --sheet one of: {', '.join(sheets)}.")
    return found[0]


def _is_cover(table: Table, tables: list[Table]) -> bool:
    """Whether a sheet is a cover, a legend or a summary: a list of captions, unlike any other sheet."""
    if table.sheet == "Summary" and any(
        other.sheet == "Heats" and "verdict" in _names(other) for other in tables
    ):
        return True
    if any(other is not table and _names(other) == _names(table) for other in tables):
        return False
    first, rows = table.columns[0], len(table.rows)
    numeric = sum(column.convention.kind in ("number", "duration") for column in table.columns)
    if first.convention.kind != "text":
        return len(table.columns) == 1
    has_ids = 2 * arrow.matches(first.text, r"^\S*[0-9]\S*$|^\S+ [0-9]+$").sum() > rows
    is_captions = len(first.text.drop_null().unique()) == rows - first.text.null_count and not has_ids
    return is_captions and (numeric < 2 or rows < min(20, max(len(other.rows) for other in tables)))


def _names(table: Table) -> set[str]:
    return {fold(column.name) for column in table.columns}
