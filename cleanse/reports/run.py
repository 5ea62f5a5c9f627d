"""What a job hands to the reports."""

from dataclasses import dataclass
from pathlib import Path

from cleanse.detection.model import Model
from cleanse.detection.verdicts import Verdict, Verdicts
from cleanse.profiles.heats import Heats


@dataclass(frozen=True)
class Notice:
    """A finding about the run as a whole, such as drift."""

    kind: str  # a stable word for JSON: drift, changed_verdict, known_faults, ...
    text: str
    command: str | None = None  # what to run next


@dataclass(frozen=True)
class Run:
    command: str  # fit or flag
    heats: Heats
    verdicts: Verdicts
    model: Model
    model_path: Path | None = None
    keep: frozenset[Verdict] = frozenset({Verdict.normal})
    notices: tuple[Notice, ...] = ()
    skipped: int = 0  # heats that an earlier run reported
