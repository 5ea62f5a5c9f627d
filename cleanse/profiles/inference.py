"""Filling in what a profile leaves open about a sheet's columns."""

from collections.abc import Mapping
from typing import Any

from cleanse.errors import CleanseError
from cleanse.profiles.cells import unit_of
from cleanse.profiles.habits import infer_habits, remark_on, sparse_families
from cleanse.profiles.profile import SINGLE_ROLES, TEXT_ROLES, ColumnSpec, Profile
from cleanse.profiles.roles import infer_roles
from cleanse.profiles.units import conversion
from cleanse.tables.table import Column


def with_roles(columns: Mapping[str, Column], profile: Profile) -> Profile:
    """The profile with a role, a unit and a convention for each of these columns."""
    specs = {name: profile.columns.get(name, ColumnSpec()) for name in columns}
    taken = {spec.role for spec in profile.columns.values()} & set(SINGLE_ROLES)
    roles = infer_roles({name: columns[name] for name, spec in specs.items() if spec.role is None}, taken)
    for name, (role, why) in roles.items():
        specs[name] = specs[name].but(role=role, why=why or None)
    written = {name: _as_written(name, columns[name], spec) for name, spec in specs.items()}
    return profile.but(columns=profile.columns | written)


def with_habits(columns: Mapping[str, Column], profile: Profile, plant: Profile) -> Profile:
    """The profile with limits, placeholders and the meaning of blanks, where `plant` leaves them open."""
    readings = {
        name: column for name, column in columns.items() if profile.columns[name].role == "measurement"
    }
    sparse, specs = sparse_families(readings), {}
    for name, column in readings.items():
        spec = profile.columns[name]
        if plant.infer or name not in plant.columns:
            spec = infer_habits(column, spec, profile, name in sparse)
            specs[name] = spec.but(why=spec.why or remark_on(column, spec))
    return profile.but(columns=profile.columns | specs)


def _as_written(name: str, column: Column, spec: ColumnSpec) -> ColumnSpec:
    convention, unit = column.convention, unit_of(column)
    if spec.role in TEXT_ROLES:
        return spec
    if spec.role == "measurement" and convention.kind in ("text", "time"):
        raise CleanseError(f"columns.{name}.role: {column.name} doesn't hold numbers. Give it another role.")
    found: dict[str, Any] = {"kind": None if convention.kind == "empty" else convention.kind}
    found |= {"decimal": convention.decimal, "date_order": convention.date_order, "unit": unit}
    if spec.unit and unit and conversion(unit, spec.unit) != conversion(None, None):
        found["logged_in"] = unit
    return spec.but(**{key: value for key, value in found.items() if getattr(spec, key) is None})
