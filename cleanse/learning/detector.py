"""History -> detector."""

from dataclasses import replace

import numpy as np

from cleanse.detection.assessment import Assessment
from cleanse.detection.detector import Detector
from cleanse.detection.scaling import Scaling
from cleanse.learning.history import History
from cleanse.learning.mixture import fit_mixture
from cleanse.profiles.settings import Settings


def learn_detector(history: History, settings: Settings) -> tuple[Detector, Assessment]:
    values = history.values[history.learn]
    values = values[:: len(values) // 4000 + 1]
    columns = np.flatnonzero((~np.isnan(values)).sum(axis=0) >= 5)
    low, centre, high = np.nanquantile(values[:, columns], [0.1, 0.5, 0.9], axis=0)
    spread = np.where(high > low, (high - low) / 2.56, np.nanstd(values[:, columns].clip(-1e99, 1e99), 0))
    scaling = Scaling(columns, centre, 3 * np.maximum(spread, 1e-6), np.full(len(columns), 3.0))
    rows = np.nan_to_num(scaling.apply(values)).clip(-8, 8)
    floor = np.array([np.median(np.diff(u)) if len(u := np.unique(c)) > 1 else 1 for c in rows.T]) ** 2 / 12
    fold = np.arange(len(rows)) * 5 // len(rows)
    fits = [fit_mixture(rows[fold != k], np.ones((fold != k).sum()), floor, 4, 10) for k in range(6)]
    held = np.vstack([fits[k].cell_surprise(rows[fold == k]) for k in range(5)])
    usual = np.median(held, axis=0)
    middle, upper = np.quantile((held - usual).max(axis=1), [0.5, 0.9])
    lowest = np.where((values < 0).any(axis=0), -np.inf, 0)
    unused = np.zeros(history.kinds.shape[1], bool)
    detector = Detector(scaling, fits[5], usual, float(middle), 1.0, lowest, (), unused, ())
    detector = replace(detector, slope=float(0.8 / (upper - middle + 1e-9)))
    return detector, detector.assess(
        history.values, history.kinds, history.off_spec, settings.false_alarm_rate
    )
