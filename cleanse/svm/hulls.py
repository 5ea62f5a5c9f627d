"""The rows on the rim of a class: its convex hull, and CQSVM's centre hull."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from cleanse.arrays import Floats, Ints, Mask

EXACT_DIMENSIONS = 5  # Qhull's time explodes above this, and nearly every row becomes a vertex
DIRECTIONS = 64


def hull(rows: Floats) -> Ints:
    """The vertices of the convex hull or, in many dimensions, those of them that fixed directions find."""
    if len(rows) <= 2:
        return np.arange(len(rows))
    flat = _whitened(rows)
    if flat.shape[1] == 0:
        return np.arange(1)
    if 2 <= flat.shape[1] <= EXACT_DIMENSIONS:
        return np.sort(_vertices(flat))
    heights = np.random.default_rng(0).normal(size=(DIRECTIONS, flat.shape[1])) @ flat.T
    return np.union1d(heights.argmin(axis=1), heights.argmax(axis=1))


def class_hulls(rows: Floats, positive: Mask, centre: bool) -> Mask:
    """Each class's hull. With `centre`, only the half of it that faces the other class."""
    kept = np.zeros(len(rows), dtype=bool)
    for own in (positive, ~positive):
        vertices = np.flatnonzero(own)[hull(rows[own])]
        if centre and own.any() and not own.all():
            near, far = (
                np.linalg.norm(rows[vertices] - rows[each].mean(axis=0), axis=1) for each in (own, ~own)
            )
            ratios = np.arctan2(near, far)  # in the order of near / far, which may divide by zero
            vertices = vertices[ratios >= np.median(ratios)]
        kept[vertices] = True
    return kept


def _vertices(rows: Floats) -> Ints:
    try:
        return ConvexHull(rows).vertices
    except QhullError:  # nearly coplanar rows: Qhull's own remedy is to joggle them
        return ConvexHull(rows, qhull_options="QJ").vertices


def _whitened(rows: Floats) -> Floats:
    """The same hull, in only the dimensions that the rows span, and with no unit outweighing another."""
    varying = rows[:, np.ptp(rows, axis=0) > 0]
    scaled = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    variances, axes = np.linalg.eigh(scaled.T @ scaled)
    spanned = variances > 1e-10 * variances.max(initial=0.0)
    return scaled @ (axes[:, spanned] / np.sqrt(variances[spanned]))
