"""Which of a profile's columns each header is."""

from collections.abc import Iterable, Sequence

from cleanse.profiles.naming import unused
from cleanse.profiles.profile import Profile
from cleanse.tables.names import fold, split_unit
from cleanse.tables.table import Column, Convention


def known_conventions(profile: Profile) -> dict[str, Convention]:
    """How each column is written, by every folded spelling of its name."""
    conventions = {name: spec.convention for name, spec in profile.columns.items()}
    return {key: found for key, name in profile.spellings.items() if (found := conventions.get(name))}


def match(headers: Sequence[str], profile: Profile, names: Iterable[str]) -> dict[str, str]:
    """The name that each header goes by, for those that are among `names`. The closest spelling wins."""
    spelt = [(name, name) for name in names]
    spelt += [(alias, name) for name, _ in spelt for alias in profile.columns[name].aliases]
    found: dict[str, str] = {}
    for form in (str, fold, _stem, _squeezed):
        taken = set(found.values())
        wanted, offered = dict[str, set[str]](), dict[str, list[str]]()
        for spelling, name in spelt:
            if name not in taken:
                wanted.setdefault(form(spelling), set()).add(name)
        for header in headers:
            if header not in found:
                offered.setdefault(form(header), []).append(header)
        for key, (header, *rivals) in offered.items():
            if len(meant := wanted.get(key, set()) - taken) == 1 and not rivals:
                found[header] = min(meant)
                taken |= meant
    return found


def named(columns: Sequence[Column], found: dict[str, str], profile: Profile) -> dict[str, Column]:
    """The columns by name. One that the profile doesn't know goes by its header."""
    result: dict[str, Column] = {}
    for column in columns:
        name = found.get(column.name)
        if name is None:
            clash = column.name in result or column.name in profile.columns or column.name in profile.derived
            name = (
                unused(column.name, [*result, *profile.columns, *profile.derived]) if clash else column.name
            )
        result[name] = column
    return result


def _stem(header: str) -> str:
    return fold(split_unit(header)[0])


def _squeezed(header: str) -> str:
    return _stem(header).replace("_", "")
