"""The checks. Each has `score(rows)`, which is higher for a worse heat."""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Mask
from cleanse.detection.mixture import Mixture
from cleanse.detection.preparation import Rows
from cleanse.detection.scaling import compress
from cleanse.svm.kernels import Kernel

REACH = 8.0  # in spreads. A cell further out would say more about a fitted shape than all the others


@dataclass(frozen=True)
class Boundary:
    """How far outside the LOB-SVDD boundary, in the learned metric."""

    metric: Floats
    kernel: Kernel
    vectors: Floats
    weights: Floats

    def score(self, rows: Rows) -> Floats:
        far = remoteness(self.kernel, rows.plain @ self.metric, self.vectors, self.weights)
        return np.sqrt(far.clip(0)) if self.kernel.name == "rbf" else np.arcsinh(far)


@dataclass(frozen=True)
class Radius:
    """The papers' method as it stands: columns scaled to [-1, 1], and above zero outside the sphere."""

    middle: Floats
    half_range: Floats
    kernel: Kernel
    vectors: Floats
    weights: Floats
    radius: float  # the remoteness of the sphere's surface

    def score(self, rows: Rows) -> Floats:
        scaled = min_max(rows.filled, self.middle, self.half_range)
        excess = remoteness(self.kernel, scaled, self.vectors, self.weights) - self.radius
        # A sigmoid kernel levels off, so beyond the history's range the distance itself counts.
        return excess + (excess > 0) * np.log(np.abs(scaled).max(axis=1).clip(1))


@dataclass(frozen=True)
class Density:
    """How unlikely the heat is as a whole."""

    mixtures: tuple[Mixture, ...]

    def score(self, rows: Rows) -> Floats:
        return np.mean([mixture.surprise(rows.plain) for mixture in self.mixtures], axis=0)


@dataclass(frozen=True)
class WrongCell:
    """How unlikely the heat's worst cell is, given its other cells."""

    mixtures: tuple[Mixture, ...]
    usual: Floats  # each column's median surprise
    unit: Floats  # larger for a column that often surprises, so that it can't drown the steady ones

    def score(self, rows: Rows) -> Floats:
        return self.surprises(rows.even).max(axis=1, initial=-20.0)

    def surprises(self, even: Floats) -> Floats:
        first, *others = (mixture.cell_surprise(even) for mixture in self.mixtures)
        return (sum(others, first) / len(self.mixtures) - self.usual) / self.unit

    def implied(self, even: Floats) -> tuple[Floats, Floats]:
        """Each cell's mean and standard deviation, given the heat's other cells."""
        means, variances = np.mean([mixture.implied(even) for mixture in self.mixtures], axis=0)
        return means, np.sqrt(variances)


@dataclass(frozen=True)
class KnownFaults:
    """How much nearer the heat lies to the twin plane of the bad heats than to that of the good ones."""

    inputs: Mask
    kernel: Kernel
    basis: Floats
    weights: Floats  # (basis, 2): the good heats' plane, then the bad ones'
    offsets: Floats

    def score(self, rows: Rows) -> Floats:
        inputs = rows.plain[:, self.inputs].clip(-REACH, REACH)
        planes = self.kernel.sums(inputs, self.basis, self.weights) + self.offsets
        return np.abs(planes[:, 0]) - np.abs(planes[:, 1])


Check = Boundary | Radius | Density | WrongCell | KnownFaults


def remoteness(kernel: Kernel, rows: Floats, vectors: Floats, weights: Floats) -> Floats:
    """Rises with the distance to the sphere's centre. Unlike the Gaussian's distance, it has no ceiling."""
    if kernel.name == "rbf":
        return -kernel.log_sums(rows, vectors, weights)
    return kernel.diagonal(rows) - 2 * kernel.sums(rows, vectors, weights)


def min_max(values: Floats, middle: Floats, half_range: Floats) -> Floats:
    """The history's range becomes [-1, 1]. Only a million ranges out does it bend, so as not to overflow."""
    return 1e6 * compress(values / 1e6, middle / 1e6, half_range)
