"""Heats: one row each, with what every column means."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from cleanse.arrays import Floats, Ints, Mask, Times
from cleanse.tables.table import Column

if TYPE_CHECKING:
    from cleanse.profiles.profile import Profile


@dataclass(frozen=True)
class Measure:
    """A column that the detector judges."""

    name: str  # in the profile
    header: str  # in this input; the name where the input has no such column
    unit: str | None = None  # of this input
    stage: str | None = None
    in_rule: bool = False  # the normal rule reads it
    factor: float = 1.0  # the model's value is the input's times this, plus the offset
    offset: float = 0.0


@dataclass(frozen=True)
class Remark:
    """Something to say about some heats, as a clause of `reason`."""

    rows: Ints
    text: str | Sequence[str]  # one for all the rows, or one each
    header: str | None = None  # the cell to blame, if there is one


@dataclass(frozen=True)
class ColumnUse:
    """What became of an input column, and why."""

    header: str
    role: str  # id, time, context, measurement or ignored
    why: str = ""


@dataclass(frozen=True)
class Heats:
    """Rows are in input order throughout."""

    profile: "Profile"  # complete: reading again with it infers nothing
    sources: tuple[str, ...]  # file names
    columns: tuple[Column, ...]  # the input's own, stacked, joined and aggregated; placeholders have no value
    uses: tuple[ColumnUse, ...]  # one per column
    notes: tuple[str, ...]  # how the input was read, for the summary

    labels: pa.Array  # what to call each heat: its id as typed, else its time, else "row 12"
    keys: pa.Array  # id with furnace and campaign columns, else the time; null with neither. May repeat
    times: Times | None
    order: Ints  # rows from first heat to last
    campaign_age: Ints | None  # heats since the campaign began, where the input tells

    measures: tuple[Measure, ...]
    values: Floats  # (heats, measures) float64 in the model's units; NaN where missing, idle or invalid
    context: dict[str, pa.Array]  # furnace, grade: by profile name, in the profile's order; null where blank

    invalid: tuple[Remark, ...]
    off_spec: tuple[Remark, ...]
    incomplete: tuple[Remark, ...]  # a column that the rule or the profile requires is blank
    remarks: tuple[Remark, ...]  # notes that change no verdict
    repeats: Mask  # an exact repeat of an earlier row of the same heat
    reviews: Ints  # from a flags workbook: 1 ok, -1 bad, 0 none

    def __len__(self) -> int:
        return len(self.values)
