"""Known errors, put into copies of real heats: one wrong cell each."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from cleanse.arrays import Floats, Ints, Mask, column_quantiles

ERRORS = ("A decimal slip", "A reading off by three spreads", "Another heat's value")
MOST_DECIMALS = 6


@dataclass(frozen=True)
class Habits:
    """How each column runs in good heats."""

    middle: Floats
    spread: Floats  # a standard deviation that typos don't inflate
    step: Floats  # what readings are rounded to
    signed: Mask  # may be negative

    @classmethod
    def of(cls, values: Floats) -> "Habits":
        least, low, middle, high, most = column_quantiles(values, [0.01, 0.1, 0.5, 0.9, 0.99])
        # An addition that is mostly zero has no spread between its deciles.
        spread = np.where(high > low, (high - low) / 2.56, (most - least) / 4.65)
        return cls(middle, spread, _steps(values, spread), least < 0)

    def shifted(self, cells: Floats, columns: Ints, errors: Floats) -> Floats:
        """An error that would make a mass negative goes upwards, since that would be too easy to catch."""
        return np.where((cells + errors < 0) & ~self.signed[columns], cells - errors, cells + errors)


@dataclass(frozen=True)
class Planted:
    """One entry per planted error."""

    host: Ints  # the heat that was copied
    column: Ints
    error: Ints  # its place in ERRORS
    values: Floats  # the copy


def plant_errors(values: Floats, columns: Ints, habits: Habits, count: int, rng: Generator) -> Planted:
    """Up to `count` errors of each kind, in cells of `columns` that hold a reading and that they change."""
    hosts, places = np.nonzero(~np.isnan(values[:, columns]))
    drawn = rng.permutation(len(hosts))[: 20 * count]
    host, column = hosts[drawn], columns[places[drawn]]
    wrong = _wrong_values(values, host, column, habits, rng)
    changed = ~np.isnan(wrong) & ~np.isclose(wrong, values[host, column], rtol=1e-9, atol=0)
    error = np.arange(len(host)) % len(ERRORS)
    picks = [np.flatnonzero(changed[kind] & (error == kind))[:count] for kind in range(len(ERRORS))]
    kept = np.concatenate(picks)
    copies = with_cells(values[host[kept]], column[kept], wrong[error[kept], kept])
    return Planted(host[kept], column[kept], error[kept], copies)


def with_cells(values: Floats, columns: Ints, cells: Floats) -> Floats:
    """A copy of the rows, with one cell of each replaced."""
    return np.where(np.arange(values.shape[1]) == columns[:, None], cells[:, None], values)


def _wrong_values(values: Floats, host: Ints, column: Ints, habits: Habits, rng: Generator) -> Floats:
    """(errors, cells), in the order of ERRORS."""
    true, step = values[host, column], habits.step[column]
    slipped = true * rng.choice([0.1, 10], len(true))
    shift = np.ceil(3 * habits.spread[column] / step) * step * rng.choice([-1, 1], len(true))
    borrowed = values[rng.integers(len(values), size=len(true)), column]
    return np.array([slipped, habits.shifted(true, column, shift), borrowed])


def _steps(values: Floats, spread: Floats) -> Floats:
    steps = np.where(spread > 0, spread, 1) / 1000
    for decimals in range(MOST_DECIMALS, -1, -1):
        rounded = np.isclose(values, values.round(decimals), rtol=1e-12, atol=0) | np.isnan(values)
        steps[rounded.mean(axis=0) > 0.9] = 10.0**-decimals
    return steps
