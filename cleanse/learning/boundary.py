"""Fitting SVDD boundaries: the detector's own, and the papers' as they stand."""

import numpy as np

from cleanse.arrays import Floats, Ints
from cleanse.detection.checks import Boundary, Radius, min_max
from cleanse.learning.metric import learn_metric
from cleanse.profiles.settings import Settings
from cleanse.svm.kernels import Kernel
from cleanse.svm.local_weights import local_weights
from cleanse.svm.neighbours import nearest
from cleanse.svm.sphere import Sphere, fit_sphere, sphere_bounds

NEIGHBOURS = 20
NU = 0.5
PAPERS_NU = 0.05
TIGHTNESS = 6.0  # γ times the mean squared distance between neighbours
WHITENING = 0.25  # a little: the density check whitens fully, and the two should see different faults
_RAREST = 0.002  # the share of values that may lie beyond each end of [-1, 1]


def fit_boundary(rows: Floats, weights: Floats, floor: Floats, settings: Settings) -> Boundary:
    """LOB-SVDD on `Rows.plain`, scaled to [-1, 1] and in a learned metric. Bounds follow `weights` too."""
    half_range = np.ptp(np.quantile(rows, [_RAREST, 1 - _RAREST], axis=0), axis=0).clip(2) / 2
    metric = learn_metric(rows / half_range, weights, floor / half_range**2, WHITENING) / half_range[:, None]
    places = rows @ metric
    neighbours, distances = nearest(places, settings.n_neighbors or NEIGHBOURS)
    # In one or two columns neighbours lie so close that chance gaps between heats would count as outside.
    least = max(places.var(axis=0).sum() * 3 * 0.1 ** rows.shape[1], 1e-3)
    scatter = max(np.average(distances.mean(axis=1), weights=weights), least)
    kernel = _kernel(TIGHTNESS / scatter, places, settings)
    sphere = _fit(places, kernel, weights, neighbours, settings.nu or NU)
    return Boundary(metric, kernel, sphere.vectors, sphere.weights)


def fit_radius(values: Floats, settings: Settings) -> Radius:
    """SVDD or LOB-SVDD on `Rows.filled`."""
    low, high = values.min(axis=0) / 2, values.max(axis=0) / 2
    middle, half_range = (
        high + low,
        np.where(high > low, high - low, np.where(high, 1e-3 * np.abs(high), 1e-3)),
    )
    rows = min_max(values, middle, half_range)
    kernel = _kernel(_scale(rows), rows, settings)
    neighbours = (
        nearest(rows, settings.n_neighbors or NEIGHBOURS)[0] if settings.method == "lob-svdd" else None
    )
    sphere = _fit(rows, kernel, np.ones(len(rows)), neighbours, settings.nu or PAPERS_NU)
    surface = sphere.squared_radius - sphere.centre_norm  # K(z, z) - 2 Σ αK there
    radius = -np.log(max((1 - surface) / 2, 1e-300)) if kernel.name == "rbf" else surface
    return Radius(middle, half_range, kernel, sphere.vectors, sphere.weights, float(radius))


def _fit(rows: Floats, kernel: Kernel, weights: Floats, neighbours: Ints | None, nu: float) -> Sphere:
    if neighbours is not None:
        weights = weights * local_weights(rows, kernel, neighbours)
    return fit_sphere(rows, kernel, sphere_bounds(weights, nu))


def _kernel(gaussian_gamma: float, rows: Floats, settings: Settings) -> Kernel:
    gamma = gaussian_gamma if settings.kernel == "rbf" else _scale(rows)
    return Kernel(settings.kernel, float(gamma / (settings.width or 1) ** 2))


def _scale(rows: Floats) -> float:
    """scikit-learn's γ = "scale"."""
    return float(1 / (rows.shape[1] * (rows.var() or 1)))
