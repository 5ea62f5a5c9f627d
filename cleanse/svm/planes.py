"""Twin support vector machines: one plane near each class and away from the other."""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Mask
from cleanse.svm.gram import KernelGram
from cleanse.svm.kernels import Kernel
from cleanse.svm.problem import Problem
from cleanse.svm.solver import solve


@dataclass(frozen=True)
class Planes:
    """kernel.sums(rows, basis, weights) + offsets is each row's signed distance to the two planes."""

    kernel: Kernel
    basis: Floats
    weights: Floats  # (len(basis), 2): the negative class's plane, then the positive's
    offsets: Floats  # (2,)

    def decision(self, rows: Floats) -> Floats:
        """Above zero where a row is nearer the positive class's plane."""
        distances = np.abs(self.kernel.sums(rows, self.basis, self.weights) + self.offsets)
        return distances[:, 0] - distances[:, 1]


def fit_planes(
    rows: Floats,
    positive: Mask,
    kernel: Kernel,
    *,
    C: float = 1.0,
    regularization: float = 1.0,
    max_basis: int = 200,
) -> Planes:
    """Fit TWCD-RTSVM to the rows where `positive` is true against the rest."""
    classes = (~positive, positive)
    if kernel.name == "linear":
        basis = np.eye(rows.shape[1])
    else:
        chosen = [rows[each][:: each.sum() // (max_basis // 2) + 1] for each in classes]
        basis = np.vstack(chosen)
    features = np.column_stack([kernel.matrix(rows, basis), np.ones(len(rows))])
    centred = np.vstack([features[each] - features[each].mean(axis=0) for each in classes])
    scatter = centred.T @ centred
    scatter += np.eye(len(scatter)) * (1e-3 * scatter.diagonal().mean() + 1e-12)
    scatter[-1, -1] = 1.0
    planes = []
    for own, other in (classes, classes[::-1]):
        root = np.linalg.inv(np.linalg.cholesky(features[own].T @ features[own] + regularization * scatter))
        whitened = features[other] @ root.T
        zeros = np.zeros(len(whitened))
        alpha = solve(
            Problem(KernelGram(whitened, Kernel("linear")), zeros - 1, zeros, zeros + C), zeros, 1e-3
        ).x
        plane = root.T @ (whitened.T @ alpha)
        planes.append(plane / np.sqrt(max(plane[:-1] @ kernel.matrix(basis, basis) @ plane[:-1], 1e-24)))
    both = np.column_stack(planes)
    return Planes(kernel, basis, both[:-1], both[-1])
