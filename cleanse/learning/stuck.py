"""Readings from a sensor that stuck for a while, which say nothing about normal heats."""

import numpy as np

from cleanse.arrays import Floats

_LIVELY = 0.2  # a column that repeats itself more often than this is a set point, or a daily assay
_SHORTEST = 5
_BY_CHANCE = 0.001  # of a run so long, anywhere in the column


def without_stuck(values: Floats) -> Floats:
    """Heats from first to last, with blanks for one reading repeated for longer than chance allows."""
    repeats = values[1:] == values[:-1]
    shares = (repeats.sum(axis=0) + 1) / ((~np.isnan(values)).sum(axis=0) + 2)
    longest = np.maximum(1 + np.log(_BY_CHANCE / len(values)) / np.log(shares), _SHORTEST)
    cleaned = values.copy()
    for column in np.flatnonzero(shares < _LIVELY):
        run = np.append(0, np.cumsum(~repeats[:, column]))
        # A run of zeros is an addition that went unused.
        cleaned[(np.bincount(run)[run] >= longest[column]) & (values[:, column] != 0), column] = np.nan
    return cleaned
