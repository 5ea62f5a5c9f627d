import numpy as np

from cleanse.svm.kernels import Kernel
from cleanse.svm.local_weights import local_weights
from cleanse.svm.neighbours import nearest


def test_weights_by_hand():
    # Two points d apart scatter by d² / 4, so the pairs give 1/4 and 9/4, with a mean of 5/4.
    rows = np.array([[0.0], [1.0], [10.0], [13.0]])
    np.testing.assert_allclose(
        local_weights(rows, Kernel("linear"), nearest(rows, 1)[0]), [0.2, 0.2, 1.8, 1.8]
    )


def test_duplicates_get_a_small_positive_weight():
    rows = np.array([[0.0], [0.0], [10.0], [11.0]])
    weights = local_weights(rows, Kernel(), nearest(rows, 1)[0])
    assert 0 < weights[0] < 1e-5
    np.testing.assert_allclose(weights[2:], 2, rtol=1e-5)
