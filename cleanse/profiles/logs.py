"""Inferring whether a table is an event log, what times its events, and how each column is summed up."""

import numpy as np

from cleanse.profiles import vocabulary as terms
from cleanse.profiles.codes import changes
from cleanse.profiles.identity import Identity
from cleanse.profiles.profile import Aggregate, ColumnSpec, Profile, TableSpec
from cleanse.profiles.sheet import Sheet
from cleanse.tables.table import Column


def is_log(sheet: Sheet, profile: Profile) -> bool:
    """Whether most heats have several rows that differ, and these lie together in time or in the file."""
    identity = Identity(sheet, profile)
    codes = identity.key_codes[~identity.repeats]
    counts = np.bincount(codes)
    if np.count_nonzero(counts > 1) < max(2, 0.3 * np.count_nonzero(counts)):
        return False
    start = event_times(sheet).start
    if start is None:
        return bool(np.mean(~changes(codes)) > 0.5 * (1 - np.count_nonzero(counts) / len(codes)))
    times = sheet.columns[start].values[~identity.repeats]
    order = np.lexsort((times, codes))
    gaps = np.diff(times[order])[~changes(codes[order])[1:]]
    return bool(np.mean(gaps < np.timedelta64(6, "h")) > 0.5)


def event_times(sheet: Sheet) -> TableSpec:
    """The log's start and end columns."""
    times = [name for name, column in sheet.columns.items() if column.convention.kind == "time"]
    ends = [name for name in times if terms.END.are_in(sheet.columns[name].name)]
    starts = [name for name in times if terms.START.are_in(sheet.columns[name].name)]
    start = next(iter([*starts, *(name for name in times if name not in ends), *ends]), None)
    return TableSpec(events=True, start=start, end=next((name for name in ends if name != start), None))


def usual_aggregate(column: Column, spec: ColumnSpec) -> tuple[Aggregate, ...]:
    if spec.role != "measurement":
        return ("first",) if spec.role == "context" else ()
    sort = terms.nature(column, spec.unit)
    return (
        ("first", "last") if sort in ("temperature", "assay") else ("mean",) if sort == "rate" else ("sum",)
    )
