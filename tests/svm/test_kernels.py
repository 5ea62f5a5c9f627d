import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.metrics import pairwise_kernels

from cleanse.svm.kernels import KERNELS, Kernel

RANDOM = np.random.default_rng(0)
ROWS, BASIS, WEIGHTS = RANDOM.normal(size=(500, 5)), RANDOM.normal(size=(300, 5)), RANDOM.random(300)


@pytest.mark.parametrize("name", KERNELS)
def test_kernels_match_scikit_learn(name):
    kernel = Kernel(name, gamma=0.3, degree=4, coef0=0.5)
    expected = pairwise_kernels(ROWS, BASIS, name, filter_params=True, gamma=0.3, degree=4, coef0=0.5)
    np.testing.assert_allclose(kernel.matrix(ROWS, BASIS), expected, atol=1e-11)
    np.testing.assert_allclose(kernel.sums(ROWS, BASIS, WEIGHTS), expected @ WEIGHTS, atol=1e-10)
    np.testing.assert_allclose(kernel.diagonal(ROWS), kernel.matrix(ROWS, ROWS).diagonal())


@pytest.mark.parametrize("stretch", [1, 1e4])
def test_log_sums_keep_growing_with_distance(stretch):
    expected = logsumexp(-2 * cdist(stretch * ROWS, BASIS, "sqeuclidean"), b=WEIGHTS, axis=1)
    np.testing.assert_allclose(Kernel(gamma=2).log_sums(stretch * ROWS, BASIS, WEIGHTS), expected, atol=1e-9)


@pytest.mark.parametrize("gamma", [1e-6, 0.1, 10, 1e4])
def test_floors_lie_just_under_the_sums(gamma):
    kernel, rows = Kernel(gamma=gamma), np.vstack([ROWS, BASIS])
    sums, floors = kernel.sums(rows, BASIS, WEIGHTS), kernel.sum_floors(rows, BASIS, WEIGHTS)
    assert np.all(floors <= sums + 1e-35)
    assert np.all(floors >= 0.97 * sums - 1e-35)


def test_largest_difference_is_a_tight_bound():
    one, other = Kernel(gamma=0.2), Kernel(gamma=0.21)
    largest = np.abs(one.matrix(ROWS, BASIS) - other.matrix(ROWS, BASIS)).max()
    assert largest <= one.largest_difference(other) <= 1.01 * largest
