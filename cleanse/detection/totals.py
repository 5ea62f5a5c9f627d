"""Sums that the history keeps almost exactly."""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Ints


@dataclass(frozen=True)
class Total:
    """The parts sum to the column `total` or, where that is -1, to `constant`."""

    total: int
    parts: Ints
    constant: float
    tolerance: float  # what rounding explains, in plant units

    def gap(self, values: Floats) -> Floats:
        """The total less its parts; NaN where one of them is blank."""
        with np.errstate(over="ignore", invalid="ignore"):
            return (self.constant if self.total < 0 else values[:, self.total]) - values[:, self.parts].sum(1)
