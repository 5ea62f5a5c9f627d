"""The one quadratic programme that every machine here reduces to.

minimise ½ xᵀQx + pᵀx   with   lower ≤ x ≤ upper   and, optionally,   Σx = total
"""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Ints
from cleanse.svm.gram import Gram

WORKING_SET = 512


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


def solve(problem: Problem, start: Floats, tol: float) -> tuple[Floats, Floats]:
    from cleanse.svm.smo import descend

    x, g = start.copy(), problem.gradient(start)
    paired = problem.total is not None
    for _ in range(10_000):
        rising = np.where(x < problem.upper, g, np.inf)
        falling = np.where(x > problem.lower, -g, np.inf)
        worst = -rising.min() - falling.min() if paired else -min(rising.min(), falling.min())
        if worst <= tol:
            break
        members = _working_set(rising, falling)
        part = x[members]
        goal = tol if len(members) == len(x) else max(tol, 0.1 * worst)
        bounds = problem.lower[members], problem.upper[members]
        descend(problem.gram.block(members), part, g[members], *bounds, paired, 0.9 * goal, 100_000)
        moved = part != x[members]
        g += problem.gram.times(members[moved], (part - x[members])[moved])
        x[members] = part
    return x, g


def _working_set(rising: Floats, falling: Floats) -> Ints:
    if len(rising) <= WORKING_SET:
        return np.arange(len(rising))
    half = WORKING_SET // 2
    return np.union1d(np.argpartition(rising, half)[:half], np.argpartition(falling, half)[:half])
