"""A checked sheet with one row per heat -> heats."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow.compute as pc

from cleanse.arrays import Floats, Ints, Mask
from cleanse.errors import CleanseError
from cleanse.profiles.cells import LARGEST, kinds_in, names_in, scale_of, typed, unit_of
from cleanse.profiles.expressions import parse
from cleanse.profiles.heats import ColumnUse, Heats, Measure, Remark, said
from cleanse.profiles.identity import Identity
from cleanse.profiles.profile import CONTEXT_ROLES, Profile
from cleanse.profiles.remarks import copied, missing, stopped
from cleanse.profiles.rules import Rules
from cleanse.profiles.sheet import Sheet, listed
from cleanse.profiles.units import Scale
from cleanse.profiles.vocabulary import is_output
from cleanse.tables import arrow
from cleanse.tables.names import fold
from cleanse.tables.table import Cell, Column

_SHOWN_ROLES = {"furnace": "context", "campaign": "ignored", "age": "ignored"}


def assemble(sheet: Sheet, profile: Profile, sources: tuple[str, ...]) -> Heats:
    identity, rules = Identity(sheet, profile), Rules(sheet, profile)
    readings = {name: sheet.columns[name] for name in profile.having("measurement") if name in sheet.columns}
    scales = {name: scale_of(column, profile.columns[name]) for name, column in readings.items()}
    idle_groups = {name: rules.idle(name, group) for name, group in profile.groups.items()}
    idle = _idle_columns(idle_groups, rules)
    ruled = set(profile.reads(profile.normal))
    measures = tuple(_measure(name, sheet, profile, ruled) for name in measured(profile))
    off_spec, unknown = rules.normal()
    remarks = [
        *sheet.remarks,
        stopped(idle_groups, len(sheet)),
        *missing(readings, idle, len(sheet)),
        _copies(readings, identity),
        Remark(rows := np.flatnonzero(identity.repeats), _repeat_texts(identity, rows)),
    ]
    nothing = arrow.from_strings([None]).take(arrow.from_numpy(np.zeros(len(sheet), np.int8)))
    return Heats(
        profile=profile,
        sources=sources,
        columns=tuple(sheet.columns.values()),
        uses=tuple(_use(name, column, profile) for name, column in sheet.columns.items()),
        notes=(*sheet.notes, *_notes(readings, scales, idle_groups, profile)),
        labels=identity.labels,
        keys=identity.keys,
        times=identity.times,
        order=identity.order,
        campaign_age=identity.campaign_age,
        measures=measures,
        values=_values(measures, rules, idle),
        context={
            name: kinds_in(sheet.columns[name]) if name in sheet.columns else nothing
            for name in profile.having(*CONTEXT_ROLES)
        },
        invalid=said(*sheet.invalid, *rules.balances(), identity.conflicts()),
        off_spec=off_spec,
        incomplete=(*unknown, *rules.unmet()),
        remarks=said(*remarks),
        repeats=identity.repeats,
        reviews=_reviews(sheet),
        headers={name: column.name for name, column in sheet.columns.items()},
        scales={name: scale for name, scale in scales.items() if scale != Scale()},
    )


def measured(profile: Profile) -> list[str]:
    """The columns that the detector judges."""
    merged = [profile.resolve(name, "merged") for name in profile.merged]
    if merged and profile.settings.method != "auto":
        return merged
    extra = [name for name, spec in profile.derived.items() if not parse(spec.formula).is_linear]
    return [*profile.having("measurement"), *(name for name in extra if name not in merged)]


def _measure(name: str, sheet: Sheet, profile: Profile, ruled: set[str]) -> Measure:
    if derived := profile.derived.get(name):
        in_rule = not ruled.isdisjoint([name, *profile.reads(derived.formula)])
        return Measure(name, name, derived.unit, derived.stage, in_rule)
    spec, column = profile.columns[name], sheet.columns.get(name)
    if column is None:
        return Measure(name, name, spec.unit, spec.stage, name in ruled)
    unit = unit_of(column) or spec.logged_in or spec.unit
    return Measure(name, column.name, unit, spec.stage, name in ruled, *scale_of(column, spec))


def _values(measures: tuple[Measure, ...], rules: Rules, idle: Mapping[str, Mask]) -> Floats:
    groups = rules.profile.groups
    zeros_kept = {name for group in groups if groups[group].keep_zeros for name in rules.members(group)}
    values = np.empty((len(measures), len(rules.sheet)))
    for row, measure in zip(values, measures, strict=True):
        row[:] = rules.numbers(measure.name)
        if measure.name in rules.profile.derived:
            np.clip(row, -LARGEST, LARGEST, out=row)
        if measure.name in idle:
            row[idle[measure.name] & ((row != 0) | (measure.name not in zeros_kept))] = np.nan
    return values.T


def _idle_columns(groups: Mapping[str, Mask], rules: Rules) -> dict[str, Mask]:
    idle: dict[str, Mask] = {}
    for group, rows in groups.items():
        for name in rules.members(group):
            idle[name] = idle[name] | rows if name in idle else rows
    return idle


def _copies(readings: Mapping[str, Column], identity: Identity) -> Remark:
    rows = identity.order[~identity.repeats[identity.order]]
    rows = rows[np.argsort(identity.furnaces[rows], kind="stable")]
    follows = identity.furnaces[rows[1:]] == identity.furnaces[rows[:-1]]
    specs = identity.profile.columns
    fresh = [(column.name, column.values) for name, column in readings.items() if not specs[name].steady]
    return copied(fresh, rows[1:][follows], rows[:-1][follows])


def _repeat_texts(identity: Identity, rows: Ints) -> list[str]:
    return [f"an exact repeat of {place}" for place in identity.sheet.places.of(identity.originals[rows])]


def _use(name: str, column: Column, profile: Profile) -> ColumnUse:
    spec = profile.columns.get(name)
    if spec is None or spec.role is None:
        why = "cleanse writes a column of this name" if is_output(column.name) else "not in the history"
        return ColumnUse(column.name, "ignored", why)
    return ColumnUse(column.name, _SHOWN_ROLES.get(spec.role, spec.role), spec.why or "")


def _notes(
    readings: Mapping[str, Column], scales: Mapping[str, Scale], idle: Mapping[str, Mask], profile: Profile
) -> Iterator[str]:
    if zeroed := [column.name for name, column in readings.items() if profile.columns[name].blank_is_zero]:
        yield f"A blank is read as 0 in {listed(zeroed)}."
    if gaps := [column.name for column in readings.values() if (column.cells == Cell.NO_READING).any()]:
        yield f"Placeholders and error words are read as missing readings in {listed(gaps)}."
    changed = [name for name, scale in scales.items() if scale != Scale()]
    if changed:
        changes = (f"{readings[name].name} to {profile.columns[name].unit}" for name in changed)
        yield f"Converted {listed(changes)}."
    if stops := [f"{name} in {rows.sum():,}" for name, rows in idle.items() if rows.any()]:
        yield f"An idle unit's columns are not judged. Idle heats: {listed(stops, 12)}."
    if profile.merged and profile.settings.method != "auto":
        yield f"Method {profile.settings.method} judges the merged columns {listed(profile.merged, 12)}."


def _reviews(sheet: Sheet) -> Ints:
    reviews = np.zeros(len(sheet), np.int8)
    by_header = {fold(column.name): column for column in sheet.columns.values()}
    if (column := by_header.get("review")) is None:
        return reviews
    marks = pc.utf8_lower(names_in(column))
    reviews[arrow.matches(marks, "^ok$")], reviews[arrow.matches(marks, "^bad$")] = 1, -1
    wrong = np.flatnonzero(arrow.filled(column.text) & (reviews == 0))[:1]
    if len(wrong) and {"verdict", "reason"} <= by_header.keys():
        raise CleanseError(
            f'{sheet.name}, {sheet.places.of(wrong)[0]}, column {column.name}: "{typed(column, wrong)[0]}" '
            "is no review. Type ok or bad, or leave the cell blank."
        )
    return reviews
