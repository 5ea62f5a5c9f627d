import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from cleanse.svm.gram import WORKING_SET
from cleanse.svm.kernels import Kernel
from cleanse.svm.sphere import SphereTask, fit_sphere, merged, sphere_bounds


def clusters(seed, size):
    random = np.random.default_rng(seed)
    modes = random.integers(3, size=size)
    return random.normal(size=(size, 3)) * (0.2 + modes[:, None] / 2) + 3 * np.eye(3)[modes]


def assert_optimal(sphere, rows, bounds):
    alpha = sphere.alpha(len(rows))
    outside = sphere.squared_distances(rows) / sphere.squared_radius - 1
    assert alpha.sum() == pytest.approx(1)
    assert np.all(alpha <= bounds)
    assert outside[alpha < bounds * (1 - 1e-6)].max() <= 0
    assert outside[alpha > 0].min() > -1e-3


@pytest.mark.parametrize("nu", [1e-4, 0.05, 0.5])
@pytest.mark.parametrize(
    "kernel",
    [
        Kernel(gamma=0.1),
        Kernel(gamma=3),
        Kernel("linear"),
        Kernel("poly", 0.2),
        Kernel("sigmoid", 0.05, coef0=-1),
    ],
)
def test_screened_fits_and_refits_meet_the_kkt_conditions_on_every_row(kernel, nu):
    rows, weights = clusters(0, 1800), np.random.default_rng(1).integers(4, size=1800).astype(float)
    rows[1700:] += 1.5  # the last batch moves the boundary, so that old rows become support vectors
    fit = None
    for size in (1600, 1610, 1620, 1800):
        bounds = sphere_bounds(weights[:size], nu)
        task = SphereTask(rows[:size], kernel, bounds)
        fit = task.fit() if fit is None else task.refit(fit)
        assert_optimal(fit.sphere, rows[:size], bounds)
        assert np.all(fit.floors <= kernel.sums(rows[:size], fit.sphere.vectors, fit.sphere.weights) + 1e-9)


@pytest.mark.parametrize("start", [np.zeros(600), np.ones(600), np.eye(600)[0]])
@pytest.mark.parametrize("held", [False, True])
def test_any_start_and_a_held_matrix_reach_the_optimum(start, held):
    rows, kernel, bounds = clusters(2, 600), Kernel(gamma=0.3), np.full(600, 0.02)
    matrix = kernel.matrix(rows, rows) if held else None
    assert_optimal(fit_sphere(rows, kernel, bounds, start, matrix=matrix), rows, bounds)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("gamma", [6, 500])
def test_more_free_support_vectors_than_one_working_set_holds(gamma):
    rows, bounds = clusters(3, 1500), np.full(1500, 0.02)
    sphere = fit_sphere(rows, Kernel(gamma=gamma), bounds)
    assert len(sphere.support) > WORKING_SET
    assert_optimal(sphere, rows, bounds)


@pytest.mark.parametrize("gamma", [0.01, 0.3, 50])
@pytest.mark.parametrize("decimals", [0, 9], ids=["duplicates", "distinct"])
def test_merged_vectors_never_pull_harder(gamma, decimals):
    vectors, weights = clusters(4, 400).round(decimals), np.random.default_rng(4).random(400)
    rows = np.vstack([vectors, 2 * clusters(5, 400)])
    centres, totals = merged(vectors, weights, gamma)
    assert len(centres) <= 25
    ratios = (
        rbf_kernel(rows, centres, gamma=gamma)
        @ totals
        / (rbf_kernel(rows, vectors, gamma=gamma) @ weights + 1e-300)
    )
    assert ratios.max() <= 1 + 1e-9
    assert gamma > 0.01 or ratios.min() > 0.98


def test_a_history_large_enough_for_merged_floors_is_optimal_on_every_row():
    rows, bounds = clusters(6, 6000), np.full(6000, 1 / 300)
    assert_optimal(fit_sphere(rows, Kernel(gamma=0.1), bounds), rows, bounds)


def test_bounds_that_cannot_sum_to_one_are_refused():
    with pytest.raises(ValueError, match="sum to 1 or more"):
        fit_sphere(clusters(0, 10), Kernel(), np.full(10, 0.05))
