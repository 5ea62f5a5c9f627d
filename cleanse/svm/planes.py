"""Twin support vector machines: one plane near each class and a margin away from the other.

With H and G the features of a plane's own class and of the other, each with a column of ones,

    minimise ½ zᵀ(HᵀH + c₁J)z + c₂ Σζ   with   Gz + ζ ≥ v   and   ζ ≥ 0

whose dual is: maximise v Σα - ½ αᵀG(HᵀH + c₁J)⁻¹Gᵀα with 0 ≤ α ≤ c₂. The variants differ only in J
and in each row's bound. A row goes to the nearer plane, so the side that a class lies on is immaterial.
"""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Mask
from cleanse.svm.gram import kernel_gram
from cleanse.svm.kernels import Kernel, squared_norms, widened
from cleanse.svm.problem import Problem, Solution
from cleanse.svm.solver import solve

VARIANTS = ("twcd", "twsvm", "tbsvm", "ftsvm", "rmcv")
MAX_BASIS = 200
MAX_IMBALANCE = 2.0
TOL = 1e-5
SCATTER_RIDGE = 1e-3
TINY_RIDGE = 1e-6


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
    max_basis: int = MAX_BASIS,
    tol: float = TOL,
) -> Planes:
    """Fit TWCD-RTSVM to the rows where `positive` is true against the rest."""
    task = TwinTask(rows, positive, kernel, max_basis)
    return task.planes([task.plane(side, C, 1.0, tol=tol)[0] for side in (0, 1)])


class TwinTask:
    """Two classes in the features of a kernel basis. Side 0 is the negative class, 1 the positive."""

    def __init__(
        self,
        rows: Floats,
        positive: Mask,
        kernel: Kernel,
        max_basis: int = MAX_BASIS,
        variant: str = "twcd",
        max_imbalance: float = MAX_IMBALANCE,
    ) -> None:
        classes = rows[~positive], rows[positive]
        if not all(len(each) for each in classes):
            raise ValueError("The twin planes need rows of two classes; got one class.")
        self.kernel, self.variant = kernel, variant
        # A rare class loses little if its plane goes off to infinity, so its rows count for more.
        sizes = np.array([len(each) for each in classes])
        self.counts = np.maximum(sizes.max() / (max_imbalance * sizes), 1.0)
        self.basis = np.eye(rows.shape[1]) if kernel.name == "linear" else _reduced_basis(classes, max_basis)
        features = [kernel.matrix(each, self.basis) for each in classes]
        # Centring first keeps the scatter exact where the features are far from zero.
        self.centred = [each - each.mean(axis=0) for each in features]
        self.scatters = [
            count * (each.T @ each) for count, each in zip(self.counts, self.centred, strict=True)
        ]
        self.features = [widened(each, 1.0) for each in features]

    def plane(
        self,
        side: int,
        C: float,
        regularization: float,
        margin: float = 1.0,
        tol: float = TOL,
        solver: str = "smo",
    ) -> tuple[Floats, Solution]:
        """One class's plane z = [w; b], and the dual solution behind it."""
        own, other = self.features[side], self.features[1 - side]
        mean = own.mean(axis=0)
        moments = np.pad(self.scatters[side], (0, 1)) + self.counts[side] * len(own) * np.outer(
            mean, mean
        )  # HᵀH
        root = _inverse_root(moments + regularization * self._regulariser(side))
        whitened, zeros = other @ root.T, np.zeros(len(other))
        bounds = C * self.counts[1 - side] * self._memberships(1 - side)
        dual = Problem(kernel_gram(whitened, Kernel("linear")), zeros - margin, zeros, bounds)
        solution = solve(dual, zeros, tol * margin, solver=solver)
        return root.T @ (solution.x @ whitened), solution

    def planes(self, both: list[Floats]) -> Planes:
        """Scale each plane to unit length in feature space."""
        weights, offsets = np.column_stack(both)[:-1], np.column_stack(both)[-1]
        squared = np.abs((weights * self.kernel.sums(self.basis, self.basis, weights)).sum(axis=0))
        lengths = np.sqrt(np.maximum(squared, 1e-200))
        return Planes(self.kernel, self.basis, weights / lengths, offsets / lengths)

    def _regulariser(self, side: int) -> Floats:
        """J."""
        size = len(self.basis)
        if self.variant in ("twsvm", "ftsvm", "tbsvm"):
            return np.eye(size + 1) * (1.0 if self.variant == "tbsvm" else TINY_RIDGE)
        scatter = self.scatters[side] if self.variant == "rmcv" else self.scatters[0] + self.scatters[1]
        ridge = SCATTER_RIDGE * scatter.diagonal().mean() + TINY_RIDGE
        return np.pad(scatter, (0, 1)) + np.diag(np.append(np.full(size, ridge), 1.0))

    def _memberships(self, side: int) -> Floats:
        """FTSVM trusts a row less the farther it lies from its class's centre."""
        if self.variant != "ftsvm":
            return np.ones(len(self.centred[side]))
        distances = np.sqrt(squared_norms(self.centred[side]))
        return 1 - distances / (1.01 * distances.max() + 1e-100)


def _reduced_basis(classes: tuple[Floats, Floats], size: int) -> Floats:
    """At most `size` rows, drawn with a fixed seed, of which the smaller class gets up to half."""
    small, large = sorted(classes, key=len)
    random = np.random.default_rng(0)
    first = small[random.permutation(len(small))[: size // 2]]
    return np.vstack([first, large[random.permutation(len(large))[: size - len(first)]]])


def _inverse_root(matrix: Floats) -> Floats:
    """R with RᵀR = matrix⁻¹. The jitter is of the size of the rounding in a sum of squares."""
    return np.linalg.inv(np.linalg.cholesky(matrix + np.diag(1e-13 * matrix.diagonal())))
