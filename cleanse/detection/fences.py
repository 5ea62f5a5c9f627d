"""Bounds on the normal rule's columns, beyond which a value is no longer bad metal but a bad record."""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Ints


@dataclass(frozen=True)
class Fence:
    column: int
    low: float
    high: float

    @property
    def columns(self) -> Ints:
        return np.array([self.column])

    def breach(self, values: Floats) -> Floats:
        """Above 0 beyond the fence, and growing with the logarithm of the distance."""
        cells = values[:, self.column] / 2
        beyond = np.fmax(np.maximum(self.low / 2 - cells, cells - self.high / 2), 0)
        return np.log1p(beyond) / np.log(10)
