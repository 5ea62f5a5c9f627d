"""Sums that the history keeps almost exactly, checked as rules."""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Ints

_LARGEST = 1e304  # a thousand of these still add up to a number


@dataclass(frozen=True)
class Total:
    """The parts sum to the column `total` or, where that is -1, to `constant`."""

    total: int
    parts: Ints
    constant: float
    tolerance: float  # the gap that rounding and weighing explain, in plant units

    @property
    def columns(self) -> Ints:
        return self.parts if self.total < 0 else np.append(self.parts, self.total)

    def gaps(self, values: Floats) -> Floats:
        """The total less its parts; NaN where one of them is blank."""
        whole = self.constant if self.total < 0 else values[:, self.total].clip(-_LARGEST, _LARGEST)
        return whole - values[:, self.parts].clip(-_LARGEST, _LARGEST).sum(axis=1)


def breaches(totals: tuple[Total, ...], values: Floats) -> Floats:
    """(rows, totals): log₁₀ of each gap over its tolerance, and 0 where the sum holds or has a blank."""
    found = np.zeros((len(values), len(totals)))
    for place, total in enumerate(totals):
        gaps = np.fmax(np.abs(total.gaps(values)), total.tolerance)
        found[:, place] = np.where(gaps > total.tolerance, np.log10(gaps) - np.log10(total.tolerance), 0)
    return found
