"""How an input was read, for `cleanse inspect`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc
from rich.console import Console

from cleanse.detection.judge import remarked
from cleanse.detection.reasons import amount
from cleanse.profiles.heats import ColumnUse, Heats
from cleanse.reports.terminal import _grid as print_grid
from cleanse.reports.terminal import _line as print_line
from cleanse.reports.wording import counted, one_line
from cleanse.tables.table import Cell, Column

_EXAMPLES = 3
_PROBLEMS = 8


def inspection(heats: Heats) -> dict[str, Any]:
    return {
        "inputs": heats.sources,
        "heats": len(heats),
        "profile": heats.profile.name,
        "normal": heats.profile.normal,
        "notes": heats.notes,
        "columns": [_column(*pair, heats) for pair in zip(heats.columns, heats.uses, strict=True)],
        "invalid": int(remarked(heats.invalid, len(heats)).sum()),
        "off_spec": int(remarked(heats.off_spec, len(heats)).sum()),
        "problems": [problem for problem, _ in zip(_problems(heats), range(_PROBLEMS), strict=False)],
    }


def print_inspection(console: Console, found: dict[str, Any]) -> None:
    size = f"{counted(found['heats'], 'heat')}, {counted(len(found['columns']), 'column')}"
    print_line(console, f"{', '.join(found['inputs'])}: {size}, profile {found['profile']}", "bold")
    for note in found["notes"]:
        print_line(console, note)
    console.print()
    titles = [(title, "bold") for title in ("Column", "Role", "Holds")]
    rows = [[(one_line(c["column"], 40), ""), (c["role"], "cyan"), (_holds(c), "")] for c in found["columns"]]
    print_grid(console, [titles, *rows])
    console.print()
    if found["normal"]:
        print_line(
            console, f"The normal rule, {found['normal']}, fails in {counted(found['off_spec'], 'heat')}."
        )
    if found["invalid"]:
        print_line(console, f"Invalid: {counted(found['invalid'], 'heat')}, such as", "bold")
    for problem in found["problems"]:
        print_line(console, f"  {problem['heat']}: {one_line(problem['reason'], 300)}")


def _column(column: Column, use: ColumnUse, heats: Heats) -> dict[str, Any]:
    names = {header: name for name, header in heats.headers.items()}
    return {
        "column": column.name,
        "name": names.get(column.name),
        "role": use.role,
        "why": use.why,
        **vars(column.convention),
        "missing": int(np.isin(column.cells, [Cell.BLANK, Cell.NO_READING]).sum()),
        "values": _values(column),
    }


def _values(column: Column) -> str:
    if column.convention.kind in ("text", "empty"):
        distinct = pc.unique(column.text).drop_null()
        examples = ", ".join(one_line(text, 24) for text in distinct[:_EXAMPLES].to_pylist())
        return (
            examples if len(distinct) <= _EXAMPLES else f"{examples} and {len(distinct) - _EXAMPLES:,} more"
        )
    present = column.values[~np.isnan(column.values)]
    if not len(present):
        return ""
    if column.convention.kind == "time":
        return " to ".join(str(time.astype("M8[D]")) for time in (present.min(), present.max()))
    return f"{amount(present.min(), 4)} to {amount(present.max(), 4)}"


def _holds(column: dict[str, Any]) -> str:
    values = " ".join(filter(None, [column["values"], column["unit"]]))
    missing = f"{column['missing']:,} missing" if column["missing"] else ""
    return "; ".join(filter(None, [values, missing, column["why"]]))


def _problems(heats: Heats) -> Iterator[dict[str, str]]:
    for remark in heats.invalid:
        for place, row in enumerate(remark.rows):
            reason = remark.text if isinstance(remark.text, str) else remark.text[place]
            yield {"heat": heats.labels[row].as_py(), "reason": str(reason)}
