"""Fitting a mixture of Student-t modes to weighted rows."""

import numpy as np

from cleanse.arrays import Floats, Ints
from cleanse.detection.checks import REACH
from cleanse.detection.mixture import Mixture
from cleanse.svm.kernels import squared_distances

FREEDOM = 10.0
STEPS = 3
RIDGE = 2e-4
PRIOR = 1.5  # how strongly each mode is drawn to the pooled shape
_ROWS_A_MODE = 10
_MOST_CELLS = 800_000  # of all modes' precisions, which bounds the work on very wide tables


def fit_mixture(
    rows: Floats, weights: Floats, floor: Floats, modes: int, freedom: float = FREEDOM
) -> Mixture:
    """A few steps of EM in which each row joins its likeliest mode. `floor` adds to each variance."""
    rows, width = rows.clip(-REACH, REACH), rows.shape[1]
    labels, say = _cluster(rows, weights, min(modes, 2 * width**2, _MOST_CELLS // (2 * width**2))), weights
    for _ in range(STEPS):
        mixture = _modes(rows, labels, weights, say, floor, freedom)
        labels, spans = _likeliest(mixture, rows)
        say = weights * (freedom + width) / spans
    return _modes(rows, labels, weights, say, floor, freedom)


def _cluster(rows: Floats, weights: Floats, modes: int) -> Ints:
    """Each row's mode after a few steps of k-means."""
    modes = max(min(modes, len(rows) // _ROWS_A_MODE), 1)
    chances = weights / weights.sum()
    centres: Floats = rows[np.random.default_rng(modes).choice(len(rows), modes, replace=False, p=chances)]
    for _ in range(4):
        members = np.eye(modes)[squared_distances(rows, centres).argmin(axis=1)].T * weights
        centres = members @ rows / (members.sum(axis=1, keepdims=True) + 1e-12)
    return squared_distances(rows, centres).argmin(axis=1)


def _modes(
    rows: Floats, labels: Ints, weights: Floats, say: Floats, floor: Floats, freedom: float
) -> Mixture:
    """Each mode's covariance is shrunk towards the pooled one, and that towards its diagonal."""
    masses, width = np.bincount(labels, weights), rows.shape[1]
    alive = np.flatnonzero(masses >= min(2.5, masses.max()))
    means, spreads = zip(*(_moments(rows[labels == k], say[labels == k]) for k in alive), strict=True)
    masses = masses[alive, None, None]
    pooled = (masses * spreads).sum(axis=0) / masses.sum()
    pooled += np.diag(pooled.diagonal()) * 0.1 * (width / len(rows)) ** 2
    prior = PRIOR * (0.1 * width + 1)
    covariances = (masses * spreads + prior * pooled) / (masses + prior) + np.diag(RIDGE + floor)
    log_weights = np.log(masses.ravel() / masses.sum()) - np.linalg.slogdet(covariances)[1] / 2
    return Mixture(log_weights, np.array(means), np.linalg.inv(covariances), freedom)


def _moments(rows: Floats, say: Floats) -> tuple[Floats, Floats]:
    shares = say / say.sum()
    mean = shares @ rows
    deviations = (rows - mean) * np.sqrt(shares)[:, None]
    return mean, deviations.T @ deviations


def _likeliest(mixture: Mixture, rows: Floats) -> tuple[Ints, Floats]:
    """Each row's mode, and its span there. Single precision is enough for that, and twice as fast."""
    arrays = (mixture.log_weights, mixture.means, mixture.precisions, rows)
    log_weights, means, precisions, rows = (array.astype(np.float32) for array in arrays)
    both = Mixture(log_weights, means, precisions, mixture.freedom).read(
        rows, lambda view: np.stack([view.log_joint().T, view.spans.T], axis=1)
    )
    labels = both[:, 0].argmax(axis=1)
    return labels, both[np.arange(len(rows)), 1, labels]
