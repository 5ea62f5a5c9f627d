"""The array types that the packages hand to each other."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Times = NDArray[np.datetime64]


def column_quantiles(values: Floats, shares: Sequence[float]) -> Floats:
    """(shares, columns), passing over blanks; NaN for a column with nothing else."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanquantile(values, shares, axis=0)
