"""Files and DataFrames -> tables, and tables with the same columns -> one sheet."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from cleanse.errors import CleanseError
from cleanse.profiles.cells import scale_of, unit_of
from cleanse.profiles.matching import known_conventions
from cleanse.profiles.profile import ColumnSpec, Profile
from cleanse.profiles.sheet import Places, Sheet, joined_places, listed
from cleanse.profiles.units import Scale
from cleanse.tables import arrow
from cleanse.tables.frame import table_from_frame
from cleanse.tables.names import fold
from cleanse.tables.plain import plain_text
from cleanse.tables.read import read_tables
from cleanse.tables.table import Cell, Column, Table, stack

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "Path | DataFrame"


@dataclass(frozen=True)
class Input:
    """One file's or DataFrame's tables."""

    name: str
    tables: list[Table]

    @property
    def columns(self) -> list[Column]:
        return [column for table in self.tables for column in table.columns]

    def origin(self, table: Table) -> str:
        return f"{self.name}, sheet {table.sheet}" if len(self.tables) > 1 else self.name


def read_inputs(
    sources: Sequence[Source], profile: Profile, sheet: str | None, encoding: str | None
) -> list[Input]:
    if not len(sources):
        raise CleanseError("There is nothing to read. Give a CSV file, a workbook or a DataFrame.")
    known = known_conventions(profile)
    inputs = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            tables = read_tables(Path(source), sheet=sheet, encoding=encoding, known=known)
        else:
            tables = [table_from_frame(source, known=known)]
        inputs.append(Input(tables[0].source, list(filter(_is_our_output, tables)) or tables))
    return inputs


def settled(
    sources: Sequence[Source], inputs: list[Input], profile: Profile, sheet: str | None, encoding: str | None
) -> list[Input]:
    """The inputs, where one file's `03/13/2025` has settled how another's `03/04/2025` is read."""
    tables = [table for each in inputs for table in each.tables]
    doubted = {column.name for table in tables for column in table.columns if _is_doubted(column, table)}
    shown = {
        column.name: ColumnSpec(**asdict(replace(column.convention, unit=None)))
        for table in tables
        for column in table.columns
        if column.name in doubted and not _is_doubted(column, table) and not profile.find(column.name)
    }
    return (
        read_inputs(sources, profile.but(columns=profile.columns | shown), sheet, encoding)
        if shown
        else inputs
    )


def sheet_of(table: Table, columns: dict[str, Column], origin: str, alone: bool) -> Sheet:
    """With other tables beside it, its notes and rows say which it is."""
    places = Places(("" if alone else origin,), np.zeros(len(table.rows), np.int32), table.rows)
    return Sheet(
        origin, columns, places, tuple(note if alone else f"{origin}: {note}" for note in table.notes)
    )


def stacked(sheets: Sequence[Sheet]) -> Sheet:
    """One under another, in the first one's headers and units."""
    if len(sheets) == 1:
        return sheets[0]
    models: dict[str, Column] = {}
    for sheet in sheets:
        models |= {name: column for name, column in sheet.columns.items() if name not in models}
    columns = {name: stack([_like(model, name, sheet) for sheet in sheets]) for name, model in models.items()}
    notes = [note for sheet in sheets for note in sheet.notes]
    notes.append(f"Stacked {listed(sheet.name for sheet in sheets)}.")
    for sheet in sheets:
        if absent := [model.name for name, model in models.items() if name not in sheet.columns]:
            notes.append(f"{sheet.name} has no {listed(absent)}.")
    return Sheet(sheets[0].name, columns, joined_places([sheet.places for sheet in sheets]), tuple(notes))


def _is_doubted(column: Column, table: Table) -> bool:
    """The reader leaves a note that quotes the column wherever it had to assume."""
    return any(f"'{column.name}'" in note for note in table.notes)


def _is_our_output(table: Table) -> bool:
    """The sheet of heats in a flags workbook, whose other sheets are its summary."""
    return {"verdict", "reason", "review"} <= {fold(column.name) for column in table.columns}


def _like(model: Column, name: str, sheet: Sheet) -> Column:
    column = sheet.columns.get(name)
    if column is None:  # no reading, and not a blank, which may mean 0
        blanks = model.take(np.full(len(sheet), -1))
        return replace(blanks, cells=np.full(len(sheet), Cell.NO_READING, np.int8))
    if column.convention.kind not in ("number", "duration"):
        return column
    scale = scale_of(column, ColumnSpec(unit=unit_of(model)))
    if scale == Scale():
        return column
    values = column.values * scale.factor + scale.offset
    text = arrow.choose(~np.isnan(values), plain_text(values), column.text)
    return replace(
        column, text=text, values=values, convention=replace(column.convention, unit=unit_of(model))
    )
