"""The matrix Q of a quadratic programme, as the solver reads it: a block or a product at a time."""

from typing import Protocol

import numpy as np

from cleanse.arrays import Floats, Ints
from cleanse.svm.kernels import Kernel

WORKING_SET = 512  # the width of the solver's usual block of Q
STRIP = 96  # rows of Q at a time, in a product that uses its symmetry


class Gram(Protocol):
    def block(self, members: Ints) -> Floats:
        """Q[members, members], for members in rising order."""

    def times(self, members: Ints, weights: Floats) -> Floats:
        """Q[:, members] @ weights."""


class KernelGram:
    """K(rows, rows), computed as it is asked for."""

    def __init__(self, rows: Floats, kernel: Kernel) -> None:
        self.kernel = kernel
        self.left, self.right = kernel.factors(rows, rows)

    def block(self, members: Ints) -> Floats:
        left = self.left[members]
        # numpy halves the work for a matrix times its own transpose.
        right = left if self.right is self.left else self.right[members]
        return self.kernel.activate(left @ right.T)

    def times(self, members: Ints, weights: Floats) -> Floats:
        right = self.right[members]
        if self.kernel.name == "linear" or 3 * len(members) < len(self.left):
            return self.kernel.factor_sums(self.left, right, weights)
        # Q is symmetric, so among the members each value is computed once and used twice.
        others = np.delete(np.arange(len(self.left)), members)
        sums = np.zeros((len(self.left), *weights.shape[1:]))
        sums[others] = self.kernel.factor_sums(self.left[others], right, weights)
        for first in range(0, len(members), STRIP):
            end = first + STRIP
            strip = self.kernel.activate(self.left[members[first:end]] @ right[first:].T)
            sums[members[first:end]] += strip @ weights[first:]
            sums[members[end:]] += strip[:, STRIP:].T @ weights[first:end]
        return sums


class DenseGram:
    """A symmetric matrix already in memory."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix = np.ascontiguousarray(matrix, dtype=float)

    def block(self, members: Ints) -> Floats:
        if len(members) == len(self.matrix):
            return self.matrix
        return self.matrix.take(members, axis=0).take(members, axis=1)

    def times(self, members: Ints, weights: Floats) -> Floats:
        return self.matrix[members].T @ weights


def kernel_gram(rows: Floats, kernel: Kernel) -> Gram:
    """K(rows, rows), held whole only where it is no larger than the solver's own block."""
    return DenseGram(kernel.matrix(rows, rows)) if len(rows) <= WORKING_SET else KernelGram(rows, kernel)
