"""Newton steps on a block's free variables, for the ill-conditioned problems on which pairs zigzag."""

import numpy as np

from cleanse.arrays import Floats

WORK = 1 << 26  # the sum of the cubes of the systems' sizes: about the cost of the pair steps before


def leap(q: Floats, x: Floats, g: Floats, lower: Floats, upper: Floats) -> None:
    """Improve x and its gradient g in place, keeping Σx. A variable that meets a bound stays on it."""
    work = WORK
    while True:
        free = np.flatnonzero((lower < x) & (x < upper))
        work -= len(free) ** 3
        if len(free) < 2 or work < 0:
            return
        face = q[np.ix_(free, free)]
        direction = _direction(face, g[free])
        slope, curve = direction @ g[free], direction @ face @ direction
        if not slope < 0:  # the sigmoid's stationary point may lie uphill
            return
        bounds = np.where(direction > 0, upper[free], lower[free])
        with np.errstate(divide="ignore"):
            room = np.abs((bounds - x[free]) / direction)
        length = min(room.min(), -slope / curve if curve > 0 else np.inf)
        moved = np.where(room == length, bounds, x[free] + length * direction).clip(lower[free], upper[free])
        g += (moved - x[free]) @ q[free]
        x[free] = moved
        if length < room.min():
            return


def _direction(q: Floats, g: Floats) -> Floats:
    """The minimiser of ½ dᵀQd + gᵀd with Σd = 0. The ridge lets a singular Q be solved."""
    system = np.pad(q + np.diag(1e-13 * np.abs(q.diagonal()) + 1e-100), (0, 1), constant_values=1.0)
    system[-1, -1] = 0.0
    direction = np.linalg.solve(system, np.append(-g, 0.0))[:-1]
    direction[-1] -= direction.sum()
    return direction
