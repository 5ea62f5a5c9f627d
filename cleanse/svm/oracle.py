"""The same programme by cvxopt's interior-point method: the reference for our solver.

cvxopt is under GPL-3, so nothing imports this file until `solver="cvxopt"` asks for it.
"""

import numpy as np
from cvxopt import matrix, solvers, spmatrix

from cleanse.arrays import Floats
from cleanse.svm.problem import Problem

MOST_VARIABLES = 10_000  # it holds several whole matrices, of 800 MB each at this size
OPTIONS = {"show_progress": False, "abstol": 1e-16, "reltol": 1e-10, "feastol": 1e-9}


def solve_with_cvxopt(problem: Problem) -> Floats:
    """The minimiser, with variables that end beside a bound put on it."""
    size = len(problem.linear)
    if size > MOST_VARIABLES:
        raise ValueError(f"cvxopt takes at most {MOST_VARIABLES:,} rows; got {size:,}. Use solver='smo'.")
    # An interior-point method needs an interior: it can't be given what the bounds already decide.
    if problem.total is not None and problem.upper.sum() - problem.total < 1e-12:
        return problem.upper.copy()
    if problem.total is not None and problem.total - problem.lower.sum() < 1e-12:
        return problem.lower.copy()
    members = np.flatnonzero(problem.lower < problem.upper)
    width = (problem.upper - problem.lower)[members]
    total = None if problem.total is None else problem.total - problem.lower.sum()
    q, p = problem.gram.block(members), problem.gradient(problem.lower)[members]
    if total is not None:
        # With Σx fixed, centring changes only a constant, which would otherwise swamp cvxopt's tolerance.
        means = q.mean(axis=0)
        q, p = q - means - means[:, None] + means.mean(), p - p.mean() + total * (means - means.mean())
    shares = _solve_in_unit_box(q * width * width[:, None], p * width, width, total)
    x = problem.lower.copy()
    x[members] = np.where(shares == 1, problem.upper[members], x[members] + shares * width)
    return x if problem.total is None else _with_total(x, problem, problem.total)


def _solve_in_unit_box(q: Floats, p: Floats, width: Floats, total: float | None) -> Floats:
    size, scale = len(p), np.abs(p).mean() + (total is not None) * abs(np.trace(q)) / len(p) ** 2 + 1e-100
    box = spmatrix([-1.0] * size + [1.0] * size, range(2 * size), [*range(size)] * 2)
    limits = matrix(np.repeat([0.0, 1.0], size))
    equality = () if total is None else (matrix(width[None] / width.mean()), matrix(total / width.mean()))
    try:
        result = solvers.qp(matrix(q / scale), matrix(p / scale), box, limits, *equality, options=OPTIONS)
    except ValueError as error:
        raise ValueError(
            "cvxopt needs a positive definite kernel, unlike the sigmoid. Use solver='smo'."
        ) from error
    if result["status"] != "optimal" and not result["gap"] < 1e-6 * abs(result["primal objective"]) + 1e-12:
        raise ValueError("cvxopt found no optimum. Scale the columns, or use solver='smo'.")
    shares = np.array(result["x"]).ravel()
    at_lower, at_upper = (np.array(result["z"]) > np.array(result["s"])).reshape(2, size)
    return np.where(
        at_lower & (shares < 1e-7 * shares.max()), 0.0, np.where(at_upper & (shares > 1 - 1e-6), 1.0, shares)
    )


def _with_total(x: Floats, problem: Problem, total: float) -> Floats:
    """Give the free variables the little that rounding to the bounds took from Σx."""
    room = np.minimum(x - problem.lower, problem.upper - x)
    missing = total - x.sum()
    return x + missing * room / room.sum() if room.sum() > abs(missing) else x
