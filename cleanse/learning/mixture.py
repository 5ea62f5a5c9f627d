"""Fitting a mixture of Student-t modes to weighted rows."""

import numpy as np

from cleanse.arrays import Floats
from cleanse.detection.mixture import Mixture, log_sum_exp
from cleanse.svm.kernels import squared_distances


def fit_mixture(rows: Floats, weights: Floats, floor: Floats, modes: int, freedom: float) -> Mixture:
    count, width = rows.shape
    modes = max(1, min(modes, count // 10))
    seeds = rows[np.random.default_rng(0).choice(count, modes, replace=False)]
    share = np.eye(modes)[squared_distances(rows, seeds).argmin(axis=1)].T
    pull, prior = np.ones_like(share), 0.1 * width + 1
    for _ in range(6):
        mass = share @ weights
        alive = mass >= min(2, mass.max())
        say, mass = (share * pull * weights)[alive], mass[alive]
        say /= say.sum(axis=1, keepdims=True)
        means = say @ rows
        deviations = rows - means[:, None]
        scatter = (deviations * say[:, :, None]).transpose(0, 2, 1) @ deviations * mass[:, None, None]
        pooled = scatter.sum(axis=0) / mass.sum()
        pooled += np.diag(pooled.diagonal()) * 0.1 * (width / count) ** 2
        covariances = (scatter + prior * pooled) / (mass + prior)[:, None, None] + np.diag(1e-3 + 4 * floor)
        log_weights = np.log(mass / mass.sum()) - np.linalg.slogdet(covariances)[1] / 2
        mixture = Mixture(log_weights, means, np.linalg.inv(covariances), freedom)
        distances = mixture.pulls(rows)[1]
        joint = mixture.log_joint(distances)
        share, pull = np.exp(joint - log_sum_exp(joint)), (freedom + width) / (freedom + distances)
    return mixture
