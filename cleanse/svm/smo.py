"""The solver's inner loop: sequential minimal optimisation of a block that is held in memory.

Each step raises the variable with the least gradient and lowers, by as much, the partner that gains
most (Fan, Chen and Lin 2005). Loading numba takes longer than a small job's whole solve, so a process
takes its first steps in numpy. Both loops give the same bits, so no result depends on which one ran.
"""

import numpy as np

from cleanse.arrays import Floats

# About as many steps as numpy takes in the time that numba needs to load.
_numpy_steps_left = 25_000


def prefer_compiled() -> None:
    """Skip the numpy steps, in a process that will solve much."""
    global _numpy_steps_left
    _numpy_steps_left = 0


def descend(q: Floats, x: Floats, g: Floats, lower: Floats, upper: Floats, tol: float, steps: int) -> int:
    """Improve x and its gradient g in place, keeping Σx. Return the number of steps taken."""
    global _numpy_steps_left
    diagonal = q.diagonal().copy()
    # Stands in for a curvature that is zero (duplicated rows) or negative (the sigmoid).
    flat = 1e-14 * float(np.abs(diagonal).max()) + 1e-100
    allowed = max(min(steps, _numpy_steps_left), 0)
    taken = descend_in_numpy(q, diagonal, x, g, lower, upper, flat, tol, allowed)
    _numpy_steps_left -= taken
    if taken < allowed or taken == steps:
        return taken
    from cleanse.svm.smo_compiled import descend_compiled

    gains = np.empty(len(x))
    return taken + descend_compiled(
        q, diagonal, x, g, lower, upper, gains, gains.view(np.int64), flat, tol, steps - taken
    )


def descend_in_numpy(
    q: Floats,
    diagonal: Floats,
    x: Floats,
    g: Floats,
    lower: Floats,
    upper: Floats,
    flat: float,
    tol: float,
    steps: int,
) -> int:
    for step in range(steps):
        rising = np.where(x < upper, g, np.inf)
        i = rising.argmin()
        slope = np.maximum(g - rising[i], 0.0) * (x > lower)
        curve = np.maximum(diagonal + diagonal[i] - 2 * q[i], flat)
        j = (slope * slope / curve).argmax()
        if slope[j] <= tol and slope.max() <= tol:
            return step
        rise, fall = upper[i] - x[i], x[j] - lower[j]
        move = min(slope[j] / curve[j], rise, fall)
        x[i] = upper[i] if move == rise else x[i] + move
        x[j] = lower[j] if move == fall else x[j] - move
        g += move * (q[i] - q[j])
    return steps
