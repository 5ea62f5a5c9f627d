"""From out-of-fold scores of a history that may be dirty to the chance that a good heat scores higher."""

import numpy as np

from cleanse.arrays import Floats
from cleanse.detection.panel import Calibration, Voice

_BODY = np.array([0.02, 0.1, 0.25, 0.5, 0.75, 0.9])
_TAIL = np.array([0.05, 0.02, 0.01, 0.005, 0.002, 0.001, 1e-4, 1e-6])
_FARTHEST = 1000.0  # asinh of no number reaches it


def learn_voice(scores: Floats, weight: float, alarm: float = 0.0) -> Voice:
    middle, upper = np.quantile(scores, [0.5, 0.9])
    return Voice(float(middle), float(max(upper - middle, 0.05)), weight, alarm)


def calibrate(fused: Floats) -> Calibration:
    middle, upper = np.quantile(fused, [0.5, 0.9])
    tail = upper + (upper - middle) * 1.3 * ((0.1 / _TAIL) ** 0.3 - 1) / 0.3 * 0.7
    return _through(np.append(np.quantile(fused, _BODY), tail), np.append(1 - _BODY, _TAIL))


def _through(scores: Floats, p_values: Floats) -> Calibration:
    knots = np.arcsinh(scores) + 1e-3 * np.arange(len(scores))  # apart even where scores are tied
    log_odds = np.log10(1 / p_values - 1)
    ends = log_odds[0] - _FARTHEST, log_odds[-1] + _FARTHEST
    return Calibration(np.r_[-_FARTHEST, knots, _FARTHEST], np.r_[ends[0], log_odds, ends[1]])
