"""Which checks make up each panel, and the say that each has."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Ints
from cleanse.detection.checks import Check, Density, UsualValues, WrongCell, bins_of
from cleanse.learning.boundary import fit_boundary, fit_radius
from cleanse.learning.mixture import fit_mixture, fit_usual_values
from cleanse.learning.sampling import sample
from cleanse.learning.training import MOST_ROWS, Training
from cleanse.profiles.settings import Settings

BOUNDARY_ROWS = 1200
DISTRUST = 3.0
CELL_MODES = (4, 16)
USUAL_MODES = 32
DENSITY_MODES = (1, 4)


@dataclass(frozen=True)
class Recipe:
    fit: Callable[[Training, Ints, Settings], Check]  # to some of the training rows
    weight: float
    alarm: float = 0.0


def boundary(training: Training, rows: Ints, settings: Settings) -> Check:
    rows = sample(rows, BOUNDARY_ROWS)
    return fit_boundary(training.plain[rows], _weights(training, rows), training.plain_floor, settings)


def usual_values(training: Training, rows: Ints, settings: Settings) -> UsualValues:
    return fit_usual_values(
        training.plain[rows], bins_of(training.rows[rows]), _weights(training, rows), USUAL_MODES
    )


def density(training: Training, rows: Ints, settings: Settings) -> Density:
    plain, weights = training.plain[rows], _weights(training, rows)
    return Density(tuple(fit_mixture(plain, weights, 4 * training.plain_floor, k, 4) for k in DENSITY_MODES))


def wrong_cell(training: Training, rows: Ints, settings: Settings) -> WrongCell:
    rows = sample(rows, MOST_ROWS)
    even, weights = training.even[rows], training.screening.lenient_weights()[rows]
    return WrongCell(tuple(fit_mixture(even, weights, training.even_floor, modes) for modes in CELL_MODES))


def radius(training: Training, rows: Ints, settings: Settings) -> Check:
    return fit_radius(training.rows.filled[rows], settings)


def _weights(training: Training, rows: Ints) -> Floats:
    return training.screening.weights(DISTRUST)[rows]


NORMAL = (
    Recipe(wrong_cell, 0.3, alarm=4.0),
    Recipe(boundary, 1.0),
    Recipe(usual_values, 0.8),
    Recipe(density, 0.6),
)
OFF_SPEC = (Recipe(wrong_cell, 1.0), Recipe(density, 0.0, alarm=0.5))
PAPERS = (Recipe(wrong_cell, 0.0), Recipe(radius, 1.0))
