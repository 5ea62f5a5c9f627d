"""Files or DataFrames -> heats: the way in for the jobs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cleanse.profiles.batch import match_heats
from cleanse.profiles.heats import Heats
from cleanse.profiles.options import ReadOptions
from cleanse.profiles.profile import Profile
from cleanse.profiles.sources import Source

__all__ = ["ReadOptions", "Source", "group_batches", "read_batch", "read_history"]


def read_history(
    sources: Sequence[Source],
    plant: Profile | None,
    options: ReadOptions,
    settings_overrides: Mapping[str, object],
) -> Heats:
    """Read a history, inferring what `plant` leaves open. The heats' profile is complete."""
    from cleanse.profiles.history import infer_heats  # `flag` needs none of the inference

    return infer_heats(sources, plant, options, settings_overrides)


def read_batch(sources: Sequence[Source], profile: Profile, options: ReadOptions) -> Heats:
    """Read new heats as the history was read. Several sources stack, or join."""
    return match_heats(sources, profile, options)


def group_batches(paths: Sequence[Path], profile: Profile) -> list[list[Path]]:
    """The files that are read together: each alone, unless the profile joins tables."""
    return [list(paths)] if len(profile.tables) > 1 else [[path] for path in paths]
