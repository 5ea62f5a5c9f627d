import numpy as np
import pytest
from scipy.spatial.distance import cdist

from cleanse.svm.neighbours import nearest, nearest_after_adding


def check(found, squared, k):
    places, distances = found
    expected = np.sort(squared, axis=1)[:, :k]
    np.testing.assert_allclose(distances, expected, atol=1e-10)
    np.testing.assert_allclose(np.take_along_axis(squared, places, axis=1), expected, atol=1e-10)
    assert all(len(set(each)) == k for each in places.tolist())


@pytest.mark.parametrize(("size", "k"), [(1, 3), (5, 9), (200, 30), (701, 1), (701, 5)])
@pytest.mark.parametrize("decimals", [0, 9], ids=["ties", "distinct"])
def test_neighbours_match_a_full_sort(size, k, decimals):
    rows = np.random.default_rng(size).normal(size=(size, 3)).round(decimals)
    to_others = cdist(rows, rows, "sqeuclidean") + np.diag(np.full(size, np.inf))
    check(nearest(rows, k), to_others, min(k, size - 1))
    check(nearest(rows[:7] + 0.3, k, among=rows), cdist(rows[:7] + 0.3, rows, "sqeuclidean"), min(k, size))
    if size > 100:
        for added in (0, 2, 60):
            check(nearest_after_adding(rows, *nearest(rows[: size - added], k)), to_others, k)
