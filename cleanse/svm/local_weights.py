"""LOB-SVDD's weights: how widely each row's neighbourhood scatters in feature space."""

import numpy as np

from cleanse.arrays import Floats, Ints
from cleanse.svm.kernels import BLOCK_CELLS, Kernel


def local_weights(rows: Floats, kernel: Kernel, neighbours: Ints) -> Floats:
    """wᵢ = sᵢ / mean(s), given each row's neighbours from `nearest(rows, k)`."""
    return relative(dispersions(rows, kernel, np.column_stack([np.arange(len(rows)), neighbours])))


def dispersions(rows: Floats, kernel: Kernel, groups: Ints) -> Floats:
    """s = mean(Kⱼⱼ) - mean(Kⱼₗ) over the rows j, l of each group."""
    left, right = kernel.factors(rows, rows)
    spread = np.empty(len(groups))
    height = BLOCK_CELLS // (groups.shape[1] * max(groups.shape[1], left.shape[1])) + 1
    for first in range(0, len(groups), height):
        members = groups[first : first + height]
        blocks = kernel.activate(left[members] @ right[members].transpose(0, 2, 1))
        spread[first : first + height] = np.einsum("ijj->i", blocks) / groups.shape[1] - blocks.mean((1, 2))
    return spread


def relative(spread: Floats) -> Floats:
    """Scale to a mean of 1. Duplicates scatter by 0, and a sigmoid by less: these get a small weight."""
    spread = np.maximum(spread, max(1e-6 * np.abs(spread).mean(), 1e-12))
    return spread / spread.mean()
