"""From plant units to the numbers that the checks work on, and back."""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Ints

HUGE = np.finfo(float).max


@dataclass(frozen=True)
class Scaling:
    """gain · asinh((x - centre) / knee): straight within a knee of the centre, logarithmic beyond."""

    columns: Ints  # those of the heat that the history has enough values for
    centre: Floats
    knee: Floats
    gain: Floats

    def apply(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            bent = (values[:, self.columns] - self.centre) / self.knee
        return self.gain * np.arcsinh(bent.clip(-HUGE, HUGE))

    def undo(self, scaled: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return (self.centre + self.knee * np.sinh(scaled / self.gain)).clip(-HUGE, HUGE)
