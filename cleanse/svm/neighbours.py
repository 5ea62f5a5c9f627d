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
        places[part] = _least(block, k)
        distances[part] = np.take_along_axis(block, places[part], axis=1)
    return _first(places, distances.clip(0), k)


def nearest_after_adding(rows: Floats, places: Ints, distances: Floats) -> tuple[Ints, Floats]:
    """`nearest(rows, k)`, given its answer for the first rows."""
    known, k = places.shape
    to_new, gaps = nearest(rows[:known], k, among=rows[known:])
    old = _first(np.hstack([places, to_new + known]), np.hstack([distances, gaps]), k)
    found, gaps = nearest(rows[known:], k + 1, among=rows)
    new = _first(found, np.where(found == np.arange(known, len(rows))[:, None], np.inf, gaps), k)
    return np.vstack([old[0], new[0]]), np.vstack([old[1], new[1]])


def _first(places: Ints, distances: Floats, k: int) -> tuple[Ints, Floats]:
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(places, order, axis=1), np.take_along_axis(distances, order, axis=1)


def _least(block: Floats, k: int) -> Ints:
    """The columns of each row's k least values, in no order."""
    if k == 1:
        return block.argmin(axis=1)[:, None]
    height, width = block.shape
    depth = int(np.sqrt(width / k) / 2)
    if depth < 3:
        return np.argpartition(block, k - 1, axis=1)[:, :k]
    # Deal the columns into groups: the k least values lie in the k groups with the least minima.
    groups = width // depth
    minima = block[:, : groups * depth].reshape(height, depth, groups).min(axis=1)
    best = np.argpartition(minima, k - 1, axis=1)[:, :k]
    dealt = (best[:, None, :] + groups * np.arange(depth)[:, None]).reshape(height, -1)
    columns = np.hstack([dealt, np.tile(np.arange(groups * depth, width), (height, 1))])
    values = block.ravel().take(columns + width * np.arange(height)[:, None])
    return np.take_along_axis(columns, np.argpartition(values, k - 1, axis=1)[:, :k], axis=1)
