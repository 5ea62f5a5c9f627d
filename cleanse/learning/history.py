"""The rows of numbers that a detector learns from."""

from dataclasses import dataclass

from cleanse.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class History:
    """Heats from first to last. Every one is assessed, out of fold; the masks say what else it is for."""

    values: Floats  # (heats, columns) in plant units; NaN where blank
    kinds: Ints  # (heats, context columns): a code from 0 for each furnace or grade; -1 where unknown
    learn: Mask  # may be learned as normal, after screening
    trusted: Mask  # of those, the ones that a person vouched for: screening leaves them alone
    calibrate_only: Mask  # flagged once and never reviewed: not learned, but counted when the limit is set
    off_spec: Mask  # break the normal rule
    bad: Mask  # reviewed bad
    rule_columns: Mask  # (columns,): read by the normal rule
