"""The options that override how an input is read."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from cleanse.profiles.matching import match
from cleanse.profiles.profile import ColumnSpec, Profile, make_profile, no_such_column


@dataclass(frozen=True)
class ReadOptions:
    id: str | None = None
    order_by: str | None = None
    ignore: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    normal: str | None = None  # "" switches the profile's rule off

    @property
    def ignored(self) -> Sequence[str]:
        return [self.ignore] if isinstance(self.ignore, str) else self.ignore


def with_rule(profile: Profile, normal: str | None) -> Profile:
    if normal is None:
        return profile
    return profile.but(normal=make_profile({"normal": normal.strip() or None}, "--normal").normal)


def with_settings(profile: Profile, overrides: Mapping[str, object]) -> Profile:
    content = {"settings": asdict(profile.settings) | dict(overrides)}
    return profile.but(settings=make_profile(content, "The options").settings)


def header_for(spelling: str, option: str, headers: Sequence[str], profile: Profile) -> str:
    """The header that an option names, by its own spelling or the profile's."""
    asked = Profile.model_construct(columns={spelling: ColumnSpec()})
    by_name = {name: header for header, name in match(headers, profile, profile.columns).items()}
    if header := next(iter(match(headers, asked, [spelling])), by_name.get(profile.find(spelling) or "")):
        return header
    raise no_such_column(option, spelling, headers)
