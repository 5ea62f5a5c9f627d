"""Reading a history: every choice that the profile leaves open is made here, once, and written into it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cleanse.errors import CleanseError
from cleanse.profiles.assembly import assemble, measured
from cleanse.profiles.cells import checked
from cleanse.profiles.events import aggregated, event_times, is_log, usual_aggregate
from cleanse.profiles.groups import infer_groups, infer_stages
from cleanse.profiles.heats import Heats
from cleanse.profiles.inference import with_habits, with_roles
from cleanse.profiles.joining import joined
from cleanse.profiles.layouts import layouts
from cleanse.profiles.matching import match
from cleanse.profiles.options import ReadOptions, header_for, with_rule, with_settings
from cleanse.profiles.plant import applicable, present, shipped_match
from cleanse.profiles.profile import KEY_ROLES, ColumnSpec, Profile, Role, TableSpec, make_profile
from cleanse.profiles.roles import infer_roles
from cleanse.profiles.rules import resolve
from cleanse.profiles.sheet import Sheet, listed, unused
from cleanse.profiles.sources import Source, read_inputs
from cleanse.profiles.vocabulary import is_output


def infer_heats(
    sources: Sequence[Source], plant: Profile | None, options: ReadOptions, overrides: Mapping[str, object]
) -> Heats:
    given = plant or Profile()
    sheet, encoding = options.sheet or given.sheet, options.encoding or given.encoding
    inputs = read_inputs(sources, given, sheet, encoding)
    columns = {column.name: column for read in inputs for table in read.tables for column in table.columns}
    chosen = None if plant else shipped_match(list(columns.values()))
    start = with_settings(with_rule(chosen or given, options.normal), overrides)
    start = _with_options(start.but(sheet=sheet, encoding=encoding), options, list(columns))
    heats, profile = _combined(layouts(inputs, start), start)
    profile = present(profile, {*heats.columns, *_event_columns(profile)}, list(columns))
    profile, notes = applicable(profile, start, bool(chosen) and options.normal is None)
    if chosen:
        notes.insert(0, f"The columns match the shipped profile {chosen.name}.")
    return assemble(heats.noting(*notes), _completed(heats, profile), tuple(read.name for read in inputs))


def _with_options(profile: Profile, options: ReadOptions, headers: list[str]) -> Profile:
    found, columns = match(headers, profile, profile.columns), dict(profile.columns)

    def give(spelling: str, role: Role, option: str) -> None:
        header = header_for(spelling, option, headers, profile)
        name = found.get(header, header)
        columns[name] = columns.get(name, ColumnSpec()).but(role=role, why=f"by {option}")

    if options.id:
        for name in profile.having("id"):
            columns[name] = columns[name].but(role="ignored", why="--id names another column")
        give(options.id, "id", "--id")
    for spelling in options.ignored:
        give(spelling, "ignored", "--ignore")
    order_by = options.order_by and header_for(options.order_by, "--order-by", headers, profile)
    return profile.but(columns=columns, order_by=found.get(order_by or "", order_by) or profile.order_by)


def _combined(sheets: list[Sheet], plant: Profile) -> tuple[Sheet, Profile]:
    """One checked sheet with a row per heat, and the profile of all that went into it."""
    names = {name for sheet in sheets for name in sheet.columns}
    # A role that the profile gives to a column which isn't here is free for another.
    profile = plant.but(tables={}, columns={n: spec for n, spec in plant.columns.items() if n in names})
    parts: list[Sheet] = []
    for sheet in sheets:
        table = _table_name(sheet, plant, profile)
        sheet, profile = _keyed(sheet, table, profile, parts, len(sheets) > 1)
        profile = with_roles(sheet.columns, profile)
        if _is_log(sheet, table, plant, profile):
            sheet, profile = _summarised(sheet, table, plant, profile, len(sheets) > 1)
        else:
            if len(sheets) > 1:
                profile = _in_table(sheet, table, TableSpec(events=False), profile)
            profile = with_habits(sheet.columns, profile, plant)
            sheet = checked(sheet, profile)
        parts.append(sheet)
    return joined(parts, profile), profile


def _table_name(sheet: Sheet, plant: Profile, profile: Profile) -> str:
    stated = (plant.columns[name].table for name in sheet.columns if name in plant.columns)
    file, _, page = sheet.name.partition(", sheet ")
    return unused(next(filter(None, stated), page or Path(file).stem), profile.tables)


def _keyed(
    sheet: Sheet, table: str, profile: Profile, earlier: list[Sheet], joins: bool
) -> tuple[Sheet, Profile]:
    """A later table's key columns take the first one's names. Its other columns get names of their own."""
    specs, columns = dict(profile.columns), {}
    used = {name for part in earlier for name in part.columns} | set(_event_columns(profile))
    keys = {specs[name].role: name for name in profile.having(*KEY_ROLES)}
    unknown = {name: column for name, column in sheet.columns.items() if name not in specs}
    held = {specs[name].role for name in sheet.columns if name in keys.values()}
    roles = infer_roles(unknown, held) if joins else {}
    for name, column in sheet.columns.items():
        role = roles[name][0] if name in roles else None
        if role in keys:
            name = keys[role]
            specs[name] = specs[name].but(aliases=(*specs[name].aliases, column.name))
        elif name in used and name not in keys.values():
            name = unused(f"{table} {name}", [*used, *sheet.columns])
            specs[name] = specs.get(name, ColumnSpec()).but(aliases=(column.name,))
        columns[name] = column
    if joins and keys.get("id") not in columns and not any(role == "id" for role, _ in roles.values()):
        raise CleanseError(
            f"{sheet.name} has other columns than the rest, and no heat id to join it by. "
            "Name the id column with --id, choose one sheet with --sheet, or leave the file out."
        )
    return replace(sheet, columns=columns), profile.but(columns=specs)


def _is_log(sheet: Sheet, table: str, plant: Profile, profile: Profile) -> bool:
    stated = plant.tables.get(table, TableSpec()).events
    if stated is None and any(profile.columns[name].aggregate for name in sheet.columns):
        stated = True
    if stated and profile.single("id") not in sheet.columns:
        raise CleanseError(f"{sheet.name} is an event log, but has no heat id. Name the column with --id.")
    return is_log(sheet, profile) if stated is None else stated


def _in_table(sheet: Sheet, table: str, spec: TableSpec, profile: Profile) -> Profile:
    own = [name for name in sheet.columns if profile.columns[name].role not in KEY_ROLES]
    specs = {name: profile.columns[name].but(table=table) for name in own}
    return profile.but(columns=profile.columns | specs, tables=profile.tables | {table: spec})


def _summarised(
    sheet: Sheet, table: str, plant: Profile, profile: Profile, joins: bool
) -> tuple[Sheet, Profile]:
    stated, found = plant.tables.get(table, TableSpec()), event_times(sheet)
    times = {
        key: resolve(profile, name, f"tables.{table}.{key}")
        for key, name in stated
        if key != "events" and name
    }
    profile = _in_table(sheet, table, found.but(**times), profile)
    specs = {}
    for name, column in sheet.columns.items():
        spec = profile.columns[name]
        if spec.role in ("time", "age"):
            spec = spec.but(role="ignored", why="times the events")
        if spec.role not in KEY_ROLES:
            specs[name] = (
                spec.but(aggregate=usual_aggregate(column, spec)) if spec.aggregate is None else spec
            )
    profile = with_habits(sheet.columns, profile.but(columns=profile.columns | specs), plant)
    heats = aggregated(checked(sheet, profile), table, profile)
    made = {name: column for name, column in heats.columns.items() if name not in sheet.columns}
    known = {name: plant.columns[name] for name in made if name in plant.columns}
    profile = with_roles(made, profile.but(columns=profile.columns | known))
    fixed = {name: profile.columns[name].but(blank_is_zero=False) for name in made}
    profile = with_habits(made, profile.but(columns=profile.columns | fixed), plant)
    return checked(heats, profile), profile


def _event_columns(profile: Profile) -> list[str]:
    return [name for name, spec in profile.columns.items() if spec.aggregate is not None]


def _completed(sheet: Sheet, profile: Profile) -> Profile:
    readings = {name: sheet.columns[name] for name in profile.having("measurement")}
    specs = {name: profile.columns[name] for name in (*sheet.columns, *_event_columns(profile))}
    if profile.infer:
        for name, stage in infer_stages(readings).items():
            specs[name] = specs[name].but(stage=specs[name].stage or stage)
        profile = profile.but(groups=profile.groups | infer_groups(readings, profile))
    ours = {name for name, spec in specs.items() if is_output(name) and spec.role == "ignored"}
    specs = {name: spec for name, spec in specs.items() if name not in ours or specs[name].kind}
    profile = profile.but(infer=False, columns=specs)
    if profile.order_by:
        resolve(profile, profile.order_by, "order_by")
    if not measured(profile):
        headers = listed(column.name for column in sheet.columns.values())
        raise CleanseError(
            f"{sheet.name} has no column of measurements among {headers}. "
            "Run `cleanse inspect` on a file with one row per heat and its readings in columns."
        )
    return make_profile(profile.model_dump(), sheet.name)
