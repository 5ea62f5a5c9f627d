"""The solver: take the worst violators of the KKT conditions, optimise their block, and repeat."""

import warnings

import numpy as np

from cleanse.arrays import Floats, Ints
from cleanse.svm.gram import WORKING_SET
from cleanse.svm.problem import Problem, Solution
from cleanse.svm.smo import descend

SOLVERS = ("smo", "cvxopt")
OVERFLOW = "The kernel overflows on these rows. Scale the columns."
ROUND_STEPS = 20 * WORKING_SET
STEPS_PER_VARIABLE = 2_000


def solve(
    problem: Problem, start: Floats, tol: float, *, gradient: Floats | None = None, solver: str = "smo"
) -> Solution:
    """Go from a feasible start until no two gradients break the KKT conditions by more than `tol`.

    `gradient` is the gradient at the start, where the caller has it.
    """
    if solver not in SOLVERS:
        raise ValueError(f"solver must be one of {', '.join(SOLVERS)}; got {solver!r}.")
    if solver == "cvxopt":
        from cleanse.svm.oracle import solve_with_cvxopt

        x = solve_with_cvxopt(problem)
        return Solution(problem, x, problem.gradient(x))
    x, g = start.astype(float), problem.gradient(start) if gradient is None else gradient.copy()
    steps_left = STEPS_PER_VARIABLE * max(len(x), WORKING_SET)
    while True:
        rising, falling = np.where(x < problem.upper, g, np.inf), np.where(x > problem.lower, -g, np.inf)
        violation = _violation(problem, rising, falling)
        if not np.isfinite(g).all():
            raise ValueError(OVERFLOW)
        if violation <= tol:
            return Solution(problem, x, g)
        if steps_left <= 0:
            message = f"The solver stopped short, at {violation / tol:.2g} times its tolerance."
            warnings.warn(f"{message} Scale the columns, or lower C.", RuntimeWarning, stacklevel=2)
            return Solution(problem, x, g)
        members = _working_set(rising, falling)
        # While rows outside the block still have a say, polishing it is wasted.
        goal = 0.9 * tol if len(members) == len(x) else max(0.5 * tol, 0.02 * violation)
        better, steps = _improve(problem, members, x[members], g[members], goal)
        moves = better - x[members]
        g += problem.gram.times(members[moves != 0], moves[moves != 0])
        x[members] = better
        steps_left -= max(steps, WORKING_SET)


def _violation(problem: Problem, rising: Floats, falling: Floats) -> float:
    slack = 0.0 if problem.total is None else np.inf
    return -float(rising.min(initial=slack) + falling.min(initial=slack))


def _working_set(rising: Floats, falling: Floats) -> Ints:
    """The variables that most want to rise, and those that most want to fall."""
    if len(rising) <= WORKING_SET:
        return np.arange(len(rising))
    half = WORKING_SET // 2
    chosen = np.zeros(len(rising), dtype=bool)
    for urge in (rising, falling):
        first = np.argpartition(urge, half)[:half]
        chosen[first[urge[first] < np.inf]] = True
    return np.flatnonzero(chosen)


def _improve(problem: Problem, members: Ints, x: Floats, g: Floats, tol: float) -> tuple[Floats, int]:
    q, lower, upper = problem.gram.block(members), problem.lower[members], problem.upper[members]
    if problem.total is None:
        # A slack variable, unbounded and costless, takes up any change in Σx: one loop serves both forms.
        q, x, g = np.pad(q, (0, 1)), np.append(x, 0.0), np.append(g, 0.0)
        lower, upper = np.append(lower, -np.inf), np.append(upper, np.inf)
    steps = descend(q, x, g, lower, upper, tol, ROUND_STEPS)
    return x[: len(members)], steps
