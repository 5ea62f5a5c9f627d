"""The one quadratic programme that every machine here reduces to.

minimise ½ xᵀQx + pᵀx   with   lower ≤ x ≤ upper   and, optionally,   Σx = total
"""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats
from cleanse.svm.gram import Gram


@dataclass(frozen=True)
class Problem:
    gram: Gram  # Q
    linear: Floats  # p
    lower: Floats
    upper: Floats
    total: float | None = None

    def gradient(self, x: Floats) -> Floats:
        members = np.flatnonzero(x)
        return self.linear + self.gram.times(members, x[members])


@dataclass(frozen=True)
class Solution:
    problem: Problem
    x: Floats
    gradient: Floats

    @property
    def objective(self) -> float:
        return float(self.x @ (self.gradient + self.problem.linear)) / 2

    @property
    def level(self) -> float:
        """The equality's multiplier: the least gradient of a free variable.

        With none free, it is the middle of the interval that the KKT conditions allow, or its one end.
        """
        crumb = 1e-9 * np.abs(self.x).max()  # what rounding leaves beside a bound
        can_rise, can_fall = self.x < self.problem.upper - crumb, self.x > self.problem.lower + crumb
        above = self.gradient[can_rise].min(initial=np.inf)
        if (can_rise & can_fall).any() or not can_fall.any():
            return float(above)
        below = self.gradient[can_fall].max()
        return float((above + below) / 2 if can_rise.any() else below)
