"""Tuning and scoring a one-class model, where abnormal rows may choose its settings but never train it."""

from typing import NamedTuple

import numpy as np
from sklearn.model_selection import KFold, ParameterGrid
from sklearn.preprocessing import MinMaxScaler

from cleanse import LOBSVDD, SVDD
from cleanse.arrays import Floats

METHODS = {"SVDD": SVDD, "LOB-SVDD": LOBSVDD}


class Sample(NamedTuple):
    normal: Floats
    abnormal: Floats


def errors(model: SVDD, test: Sample) -> tuple[float, float]:
    """The shares of misses and of false alarms."""
    return np.mean(model.predict(test.abnormal) == 1), np.mean(model.predict(test.normal) == -1)


def tuned(method: type[SVDD], known: Sample) -> SVDD:
    """Fitted to the normal rows, at the settings with the least sum of both errors over three folds."""
    grid = {
        "gamma": np.geomspace(0.125, 8, 7) / known.normal.var(axis=0).sum(),
        "nu": [0.02, 0.05, 0.1, 0.2, 0.4],
    }
    if method is LOBSVDD:
        grid["n_neighbors"] = [10, 20, 30]
    folds = list(KFold(3, shuffle=True, random_state=0).split(known.normal))

    def loss(settings: dict[str, float]) -> float:
        return sum(
            sum(
                errors(
                    method(**settings).fit(known.normal[train]), Sample(known.normal[test], known.abnormal)
                )
            )
            for train, test in folds
        )

    return method(**min(ParameterGrid(grid), key=loss)).fit(known.normal)


def scaled(known: Sample, test: Sample) -> tuple[Sample, Sample]:
    """Both on the scale that takes the known normal rows to [-1, 1]."""
    scaler = MinMaxScaler((-1, 1)).fit(known.normal)
    return Sample(*map(scaler.transform, known)), Sample(*map(scaler.transform, test))
