"""The five verdicts, and what is said of each heat."""

from dataclasses import dataclass
from enum import IntEnum

import pyarrow as pa

from cleanse.arrays import Floats, Ints
from cleanse.detection.assessment import Blame


class Verdict(IntEnum):
    """A heat gets the first that applies."""

    invalid = 0
    outlier = 1
    off_spec = 2
    incomplete = 3
    normal = 4


@dataclass(frozen=True)
class Verdicts:
    """One entry per heat, in input order."""

    verdict: Ints  # Verdict codes
    score: Floats
    p_value: Floats
    suspect_column: pa.Array  # the input's header, or null
    expected_value: Floats  # in the input's unit
    reason: pa.Array  # null where there is nothing to say
    blame: Blame  # rows are in input order; expectations are in the model's units
    limit: float  # the score above which a heat is an outlier
    false_alarm_rate: float
