"""The solver's inner loop, compiled. Importing this file imports numba."""

from collections.abc import Callable

import numba
import numpy as np

from cleanse.arrays import Floats

FLAT = 1e-12  # stands in for a curvature that is zero (duplicated rows) or negative (the sigmoid)


def _compiled(function: Callable[..., int]) -> Callable[..., int]:
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # neither the install folder nor the home folder can hold a cache
        return numba.njit(nogil=True, error_model="numpy")(function)


@_compiled
def descend(
    q: Floats, x: Floats, g: Floats, lower: Floats, upper: Floats, paired: bool, tol: float, steps: int
) -> int:
    """Improve x and its gradient g in place, and return the number of steps taken."""
    n = len(x)
    for step in range(steps):
        i, j, least, most = 0, 0, np.inf, -np.inf
        for k in range(n):
            if g[k] < least and x[k] < upper[k]:
                i, least = k, g[k]
            if g[k] > most and x[k] > lower[k]:
                j, most = k, g[k]
        if not paired:
            if -least <= tol and most <= tol:
                return step
            if most > -least:
                i = j
            new = x[i] - g[i] / (q[i, i] if q[i, i] > FLAT else FLAT)
            new = upper[i] if new > upper[i] else lower[i] if new < lower[i] else new
            move, x[i] = new - x[i], new
            for k in range(n):
                g[k] += move * q[i, k]
            continue
        if most - least <= tol:
            return step
        best, move = 0.0, 0.0
        for k in range(n):
            slope = g[k] - least
            if slope > 0 and x[k] > lower[k]:
                curve = q[i, i] + q[k, k] - 2 * q[i, k]
                curve = curve if curve > FLAT else FLAT
                if slope * slope > best * curve:
                    j, best, move = k, slope * slope / curve, slope / curve
        rise, fall = upper[i] - x[i], x[j] - lower[j]
        move = move if move < rise else rise
        move = move if move < fall else fall
        x[i] = upper[i] if move == rise else x[i] + move
        x[j] = lower[j] if move == fall else x[j] - move
        for k in range(n):
            g[k] += move * (q[i, k] - q[j, k])
    return steps
