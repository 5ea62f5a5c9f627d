import numpy as np
import pytest
from cvxopt import matrix, solvers
from sklearn.datasets import make_classification, make_moons
from sklearn.metrics import balanced_accuracy_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from cleanse import TwinSVC
from cleanse.svm.kernels import Kernel
from cleanse.svm.planes import VARIANTS, fit_planes

ROWS, LABELS = make_classification(60, 4, n_redundant=0, flip_y=0.1, random_state=0)


def primal(own, other, variant, c1, c2):
    """The primal problem, written out for cvxopt: its optimum and its plane."""
    scatter = {"own": np.cov(own.T, ddof=0) * len(own), "other": np.cov(other.T, ddof=0) * len(other)}
    size, count = own.shape[1] + 1, len(other)
    j = np.eye(size) * (1e-6 if variant in ("twsvm", "ftsvm") else 1)
    if variant in ("twcd", "rmcv"):
        within = scatter["own"] + (variant == "twcd") * scatter["other"]
        j[:-1, :-1] = within + np.eye(size - 1) * (1e-3 * within.diagonal().mean() + 1e-6)
    away = np.linalg.norm(other - other.mean(axis=0), axis=1)
    penalties = c2 * (1 - (variant == "ftsvm") * away / (1.01 * away.max()))
    h, g = (np.column_stack([each, np.ones(len(each))]) for each in (own, other))
    quadratic, linear = np.pad(h.T @ h + c1 * j, (0, count)), np.append(np.zeros(size), penalties)
    constraints = np.block([[g, -np.eye(count)], [0 * g, -np.eye(count)]])
    terms = map(matrix, (quadratic, linear, constraints, np.repeat([-1.0, 0.0], count)))
    result = solvers.qp(*terms, options={"show_progress": False, "reltol": 1e-9, "abstol": 1e-9})
    return result["primal objective"], np.array(result["x"]).ravel()[:size]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("solver", ["smo", "cvxopt"])
def test_each_variant_solves_its_primal_problem(variant, kernel, solver):
    settings = {"kernel": kernel, "gamma": 0.2, "C": 0.7, "regularization": 0.3, "variant": variant}
    model = TwinSVC(**settings, solver=solver, tol=1e-6).fit(ROWS, LABELS)
    features = ROWS if kernel == "linear" else rbf_kernel(ROWS, gamma=0.2)
    metric = np.eye(4) if kernel == "linear" else features
    optima, distances = [], []
    for side in (0, 1):
        optimum, plane = primal(features[side == LABELS], features[side != LABELS], variant, 0.3, 0.7)
        optima.append(optimum)
        distances.append(
            np.abs(features @ plane[:-1] + plane[-1]) / np.sqrt(plane[:-1] @ metric @ plane[:-1])
        )
    np.testing.assert_allclose(model.objective_, optima, rtol=1e-5)
    np.testing.assert_allclose(model.decision_function(ROWS), distances[0] - distances[1], atol=1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("variant", ["twsvm", "ftsvm"])
@pytest.mark.parametrize("seed", range(3))
def test_columns_that_are_constant_within_one_class(variant, seed):
    # Only the tiny ridge holds the plane in those columns, so the dual's curvatures span ten decades.
    rows = np.random.default_rng(seed).normal(size=(60, 8))
    rows[LABELS == 1, :3] = 0.0
    model = TwinSVC(kernel="linear", variant=variant, regularization=0.01).fit(rows, LABELS)
    optimum, _ = primal(rows[LABELS == 1], rows[LABELS == 0], variant, 0.01, 1.0)
    assert model.objective_[1] == pytest.approx(optimum, rel=1e-5)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_relaxed_margin_is_only_a_larger_penalty(kernel):
    def fitted(**settings):
        return TwinSVC(kernel=kernel, tol=1e-11, **settings).fit(ROWS, LABELS)

    relaxed, harder, plain = fitted(margin=(0.3, 1), C=0.6), fitted(C=2), fitted(C=0.6)
    np.testing.assert_allclose(relaxed.planes_.weights[:, 1], harder.planes_.weights[:, 1], atol=1e-8)
    np.testing.assert_allclose(relaxed.planes_.weights[:, 0], plain.planes_.weights[:, 0], atol=1e-8)
    assert relaxed.objective_[1] == pytest.approx(0.3**2 * harder.objective_[1])


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_one_row_in_fifty_is_still_found(kernel):
    labels = np.arange(10_200) % 51 == 0
    rows = np.random.default_rng(0).normal(size=(10_200, 4)) + 2 * labels[:, None]
    model = TwinSVC(kernel=kernel).fit(rows[:2040], labels[:2040])
    assert balanced_accuracy_score(labels[2040:], model.predict(rows[2040:])) > 0.9


def test_a_reduced_basis_keeps_up_with_a_full_svm():
    rows, labels = make_moons(4000, noise=0.25, random_state=0)
    model = TwinSVC(gamma=2, max_basis=50).fit(rows[:2000], labels[:2000])
    peer = SVC(gamma=2).fit(rows[:2000], labels[:2000])
    assert len(model.planes_.basis) == 50
    assert model.score(rows[2000:], labels[2000:]) > peer.score(rows[2000:], labels[2000:]) - 0.01


def test_the_plain_function_is_the_default_estimator():
    planes = fit_planes(ROWS, LABELS == 1, Kernel(gamma=0.2))
    np.testing.assert_allclose(
        planes.decision(ROWS), TwinSVC(gamma=0.2).fit(ROWS, LABELS).decision_function(ROWS)
    )


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="one class"):
        TwinSVC().fit(ROWS, np.ones(60))
    with pytest.raises(ValueError, match="one class"):
        fit_planes(ROWS, np.ones(60, dtype=bool), Kernel())
