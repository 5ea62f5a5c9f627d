import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

from cleanse.svm.hulls import class_hulls, hull

SQUARE = np.array([[0, 0], [2, 0], [1, 1], [0, 2], [2, 2], [1, 0.5]])


def is_vertex(rows, place):
    others = np.delete(rows, place, axis=0)
    mix = np.vstack([others.T, np.ones(len(others))])
    return not linprog(np.zeros(len(others)), A_eq=mix, b_eq=np.append(rows[place], 1)).success


@pytest.mark.parametrize("embedding", [np.eye(2), np.diag([1e-6, 1e6]), np.arange(18).reshape(2, 9)])
def test_a_square_has_four_corners_in_any_units_and_any_space(embedding):
    assert hull(SQUARE @ embedding).tolist() == [0, 1, 3, 4]


def test_degenerate_rows():
    assert hull(np.array([[1.0, 1], [3, 3], [2, 2], [0, 0]])).tolist() == [1, 3]
    assert len(hull(np.ones((5, 3)))) == 1
    grid = np.array(list(itertools.product([0.0, 1, 2], repeat=4)))
    assert set(np.flatnonzero((grid != 1).all(axis=1))) <= set(hull(grid))


def test_the_substitute_finds_only_true_vertices():
    random = np.random.default_rng(0)
    rows = random.normal(size=(80, 7)) * random.random((80, 1)) ** 2
    found = hull(rows)
    assert len(found) > 14
    assert all(is_vertex(rows, place) for place in found)


def test_the_centre_hull_faces_the_other_class():
    rows = np.vstack([SQUARE, SQUARE + np.array([5, 0])])
    kept = class_hulls(rows, np.arange(12) < 6, centre=True)
    assert sorted(rows[kept, 0]) == [2, 2, 5, 5]
