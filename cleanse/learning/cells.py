"""Fitting the wrong-cell check."""

from dataclasses import replace

import numpy as np

from cleanse.arrays import Floats, Ints
from cleanse.detection.checks import WrongCell
from cleanse.learning.mixture import fit_mixture
from cleanse.learning.sampling import sample
from cleanse.learning.screening import varies_freely
from cleanse.learning.training import Training

MODES = (4, 24)
FREEDOM = 40.0  # a cell's expected range widens only a little where the rest of its heat is odd
UNITS = (5, 20)  # capped, so that a typo that the history repeats is still a typo
_RARE = 0.995
_ROWS_TO_LEVEL = 1500
_GROSS = 4.5  # spreads


def fit_cells(training: Training, rows: Ints) -> WrongCell:
    """Not screened like the other checks: it must know the rare heats too."""
    even, floor = training.even[rows], 4 * training.even_floor
    weights = _unless_gross(even) * training.screening.unless_cut_off()[rows]
    mixtures = tuple(replace(fit_mixture(even, weights, floor, modes), freedom=FREEDOM) for modes in MODES)
    sound = sample(np.flatnonzero(weights >= np.median(weights)), _ROWS_TO_LEVEL)
    surprises = WrongCell(mixtures, np.zeros(1), np.ones(1)).surprises(even[sound])
    usual, rare = np.quantile(surprises, [0.5, _RARE], axis=0)
    return WrongCell(mixtures, usual, (rare - usual).clip(*UNITS))


def _unless_gross(even: Floats) -> Floats:
    """Weights that keep a few like typos from making a mode. A seldom-made addition is not gross."""
    farthest = np.abs(even[:, varies_freely(even)]).max(axis=1, initial=0)
    return np.exp(-4 * (farthest - _GROSS).clip(0, 5))
