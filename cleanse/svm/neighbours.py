"""Exact nearest neighbours, by matrix products in blocks."""

import numpy as np

from cleanse.arrays import Floats, Ints
from cleanse.svm.kernels import distance_factors, product_blocks


def nearest(rows: Floats, k: int, among: Floats | None = None) -> tuple[Ints, Floats]:
    """The places of each row's k nearest rows in `among`, nearest first, and their squared distances.

    Without `among`, the nearest of the other rows. k shrinks to the number of rows there are.
    """
    basis = rows if among is None else among
    k = min(k, len(basis) - (among is None))
    places, distances = np.empty((len(rows), k), dtype=np.intp), np.empty((len(rows), k))
    if k == 0:
        return places, distances
    for part, block in product_blocks(*distance_factors(rows, basis)):
        if among is None:
            np.fill_diagonal(block[:, part], np.inf)
        places[part] = np.argpartition(block, k - 1, axis=1)[:, :k]
        distances[part] = np.take_along_axis(block, places[part], axis=1)
    order = np.argsort(distances, axis=1, kind="stable")
    return np.take_along_axis(places, order, axis=1), np.take_along_axis(distances, order, axis=1).clip(0)
