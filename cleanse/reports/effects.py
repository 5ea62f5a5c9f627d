"""What dropping heats did to each column's mean and total."""

import math
from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Mask
from cleanse.profiles.heats import Heats
from cleanse.tables.table import Column


@dataclass(frozen=True)
class Shift:
    """A figure over all heats, and over the kept ones. NaN where there is no reading."""

    before: float
    after: float

    @property
    def change(self) -> float:
        """As a share of the figure before."""
        if self.before == self.after:
            return 0.0
        return (self.after - self.before) / abs(self.before) if self.before else math.nan


@dataclass(frozen=True)
class Effect:
    column: str
    mean: Shift
    total: Shift


def cleaning_effects(heats: Heats, kept: Mask) -> tuple[Effect, ...]:
    """One effect per measured column, the one whose mean moved most first."""
    effects = [
        _effect(column, kept)
        for column, use in zip(heats.columns, heats.uses, strict=True)
        if use.role == "measurement" and column.convention.kind in ("number", "duration")
    ]
    return tuple(sorted(effects, key=lambda effect: -abs(np.nan_to_num(effect.mean.change))))


def _effect(column: Column, kept: Mask) -> Effect:
    present = np.isfinite(column.values)
    means, totals = zip(
        *(_mean_and_total(column.values, rows) for rows in (present, present & kept)), strict=True
    )
    return Effect(column.name, Shift(*means), Shift(*totals))


def _mean_and_total(values: Floats, rows: Mask) -> tuple[float, float]:
    count = np.count_nonzero(rows)
    with np.errstate(over="ignore", invalid="ignore"):
        total = float(values.sum(where=rows))
    return total / count if count else math.nan, total
