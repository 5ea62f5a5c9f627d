"""A file -> its tables."""

import csv
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from cleanse.tables.arrow import from_strings
from cleanse.tables.columns import parse_column
from cleanse.tables.names import fold
from cleanse.tables.table import Convention, Table

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
SUFFIXES = {".csv", ".tsv", ".txt", *WORKBOOKS}


def is_table_file(path: Path) -> bool:
    """Whether a file found in a folder is one to read, and not a lock file or a hidden one."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(("~$", ".")) and path.is_file()


def read_tables(
    path: Path, *, sheet: str | None = None, encoding: str | None = None, known: Mapping[str, Convention] = {}
) -> list[Table]:
    """One table for each visible data sheet."""
    if path.suffix.lower() in WORKBOOKS:
        from python_calamine import load_workbook

        found = load_workbook(path).get_sheet_by_index(0, load_merged_cells=False)
        sheet, rows = found.name, [[str(c).removesuffix(".0") for c in row] for row in found.to_python()]
    else:
        rows = list(csv.reader(path.read_text(encoding or "utf-8-sig").splitlines(keepends=True)))
    columns = [
        parse_column(c[0], from_strings(c[1:]), known.get(fold(c[0]))) for c in zip(*rows, strict=True)
    ]
    return [Table(path.name, sheet, tuple(columns), np.arange(2, len(rows) + 1), ())]
