"""Everything that `flag` needs, and the heats that `update` starts from."""

from dataclasses import dataclass

from cleanse.arrays import Floats, Ints, Mask, Times
from cleanse.detection.detector import Detector
from cleanse.profiles.profile import Profile


@dataclass(frozen=True)
class Memory:
    """The heats that a model remembers, from first to last."""

    labels: tuple[str, ...]
    keys: tuple[str | None, ...]
    times: Times
    campaign_age: Ints  # -1 where unknown
    values: Floats
    kinds: Ints
    normal: Mask  # judged normal or reviewed ok: fit to show as an example
    reviews: Ints  # 1 ok, -1 bad, 0 none
    off_spec: Mask


@dataclass(frozen=True)
class Model:
    profile: Profile
    detector: Detector
    kinds: dict[str, tuple[str, ...]]  # each context column's known values; a value's place is its code
    memory: Memory
    version: int  # 1 for the first fit; each later fit or update adds one
    fingerprint: str  # of the learned heats and the settings, for audits
    sources: tuple[str, ...]  # the files of the last fit or update
