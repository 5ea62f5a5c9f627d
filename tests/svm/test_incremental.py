import numpy as np
import pytest
from sklearn.svm import SVC

from cleanse import IncrementalSVC
from cleanse.svm.incremental import VARIANTS


def two_classes(size, columns, gap=3.0):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=size)
    return random.normal(size=(size, columns)) + labels[:, None] * gap / np.sqrt(columns), labels


def in_batches(model, rows, labels, count):
    for part in np.array_split(np.arange(len(rows)), count):
        model.partial_fit(rows[part], labels[part], classes=[0, 1])
    return model


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize(("solver", "size"), [("smo", 700), ("cvxopt", 150)])
def test_one_batch_is_libsvms_classifier(kernel, solver, size):
    rows, labels = two_classes(size, 3)
    ours = IncrementalSVC(kernel=kernel, C=2, tol=1e-6, solver=solver).fit(rows, labels)
    peer = SVC(kernel=kernel, C=2, coef0=1, tol=1e-6).fit(rows, labels)
    np.testing.assert_allclose(ours.decision_function(rows), peer.decision_function(rows), atol=5e-3)


@pytest.mark.parametrize("columns", [4, 42])
def test_batches_match_a_refit_and_keep_few_rows(columns):
    rows, labels = two_classes(4000, columns)
    ours = in_batches(IncrementalSVC(), rows[:2000], labels[:2000], 8)
    peer = SVC().fit(rows[:2000], labels[:2000])
    assert ours.score(rows[2000:], labels[2000:]) >= peer.score(rows[2000:], labels[2000:]) - 0.005
    assert ours.n_kept_ < 1.5 * len(peer.support_)


@pytest.mark.parametrize("variant", VARIANTS)
def test_only_the_standard_variant_forgets_a_future_support_vector(variant):
    rows, labels = two_classes(300, 2, gap=9)
    ours = in_batches(IncrementalSVC(kernel="linear", C=100, variant=variant), rows, labels, 5)
    peer = SVC(kernel="linear", C=100).fit(rows, labels)
    error = np.abs(ours.decision_function(rows) - peer.decision_function(rows)).max()
    assert (error > 0.02) == (variant == "standard")


def test_each_variant_keeps_its_own_rows():
    rows, labels = two_classes(600, 3)
    kept = {name: in_batches(IncrementalSVC(variant=name), rows, labels, 4).n_kept_ for name in VARIANTS}
    assert kept["centre_hull"] < kept["hull"] < kept["hull_violators"]
    assert kept["standard"] < kept["cqsvm"] < kept["hull_violators"]


@pytest.mark.parametrize("solver", ["smo", "cvxopt"])
@pytest.mark.parametrize("first", [0, 1])
def test_batches_of_one_class_wait_for_the_other(first, solver):
    rows, labels = two_classes(200, 2)
    model = IncrementalSVC(gamma=0.5, solver=solver)
    model.partial_fit(rows[labels == first], labels[labels == first], classes=[0, 1])
    assert set(model.predict(rows)) == {first}
    model.partial_fit(rows[labels != first], labels[labels != first])
    expected = SVC(gamma=0.5).fit(rows, labels).decision_function(rows)
    np.testing.assert_allclose(model.decision_function(rows), expected, atol=0.01)


def test_labels_and_classes_may_not_change():
    rows, labels = two_classes(20, 2)
    model = IncrementalSVC().partial_fit(rows, labels)
    with pytest.raises(ValueError, match="y may hold only"):
        model.partial_fit(rows, labels + 1)
    with pytest.raises(ValueError, match="classes must stay"):
        model.partial_fit(rows, labels, classes=[1, 2])
