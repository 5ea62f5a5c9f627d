"""SVDD: the smallest sphere in a kernel's feature space that holds most rows.

maximise Σ αᵢKᵢᵢ - αᵀKα   with   Σα = 1   and   0 ≤ αᵢ ≤ boundᵢ
"""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Ints
from cleanse.svm.gram import DenseGram, Gram, KernelGram
from cleanse.svm.kernels import Kernel
from cleanse.svm.solver import Problem, solve


@dataclass(frozen=True)
class Sphere:
    kernel: Kernel
    vectors: Floats  # the support vectors
    weights: Floats  # their α, which sums to 1
    support: Ints  # their places among the training rows
    centre_norm: float  # αᵀKα
    squared_radius: float

    def squared_distances(self, rows: Floats) -> Floats:
        """From each row to the centre, in feature space."""
        sums = self.kernel.sums(rows, self.vectors, self.weights)
        return self.kernel.diagonal(rows) - 2 * sums + self.centre_norm

    def alpha(self, size: int) -> Floats:
        """α for each of `size` rows that begin with the training rows: a warm start."""
        return np.bincount(self.support, self.weights, size)


def sphere_bounds(weights: Floats, nu: float) -> Floats:
    """wᵢ / (ν Σw): at most a share ν of the weight can lie outside."""
    return weights / (nu * weights.sum())


def fit_sphere(
    rows: Floats,
    kernel: Kernel,
    bounds: Floats,
    start: Floats | None = None,
    *,
    matrix: Floats | None = None,
    tol: float = 1e-4,
) -> Sphere:
    """Fit SVDD. `start` is any earlier α; `matrix` is K(rows, rows), where the caller holds it."""
    gram: Gram = KernelGram(rows, kernel) if matrix is None else DenseGram(matrix)
    diagonal = kernel.diagonal(rows)
    sample = np.arange(0, len(rows), len(rows) // 64 + 1)
    density = gram.times(sample, np.full(len(sample), 1 / len(sample)))
    order = np.argsort(2 * density - diagonal)
    alpha = np.zeros(len(rows)) if start is None else np.minimum(start, bounds)
    room = (bounds - alpha)[order]
    alpha[order] += np.clip(1 - alpha.sum() - (room.cumsum() - room), 0, room)
    scale = max(min(abs(density.mean()), abs(diagonal.mean() - density.mean())), 1e-9)
    alpha, g = solve(Problem(gram, -diagonal / 2, np.zeros(len(rows)), bounds, 1.0), alpha, tol * scale)
    norm = float(alpha @ (g + diagonal / 2))
    support = np.flatnonzero(alpha)
    level = (g[support].max() + g[alpha < bounds].min(initial=g[support].max() + tol * scale)) / 2
    return Sphere(kernel, rows[support], alpha[support], support, norm, max(norm - 2 * level, 0.0))
