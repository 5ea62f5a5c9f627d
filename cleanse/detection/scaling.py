"""From plant units to the numbers that the checks work on, and back."""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats

HUGE = float(np.finfo(float).max)


@dataclass(frozen=True)
class Scaling:
    """gain · asinh((x - centre) / knee): straight within a knee of the centre, logarithmic beyond.

    With `bend`, x is first replaced by asinh(x / bend), which evens out a skewed column.
    """

    centre: Floats
    knee: Floats
    gain: Floats
    bend: Floats | None = None

    def apply(self, values: Floats) -> Floats:
        if self.bend is not None:
            values = compress(values, 0.0, self.bend)
        return self.gain * compress(values, self.centre, self.knee)

    def undo(self, scaled: Floats) -> Floats:
        values = _expand(scaled / self.gain, self.centre, self.knee)
        return values if self.bend is None else _expand(values, 0.0, self.bend)


def compress(values: Floats, centre: Floats | float, knee: Floats | float) -> Floats:
    """asinh((x - centre) / knee), finite for every number."""
    with np.errstate(over="ignore"):
        ratios = (values - centre) / knee
    return np.arcsinh(ratios.clip(-HUGE, HUGE, out=ratios), out=ratios)


def _expand(compressed: Floats, centre: Floats | float, knee: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return (centre + knee * np.sinh(compressed)).clip(-HUGE, HUGE)
