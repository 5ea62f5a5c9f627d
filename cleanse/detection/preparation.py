"""Heats as the checks see them: scaled, set beside their own kind, and with blanks filled."""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Ints, Mask
from cleanse.detection.mixture import Mixture
from cleanse.detection.scaling import Scaling
from cleanse.svm.kernels import squared_norms


@dataclass(frozen=True)
class Rows:
    """The columns that the detector uses, in three forms."""

    filled: Floats  # in plant units, with the kind's offset taken off and blanks filled
    plain: Floats  # those, scaled. A fault far out in a long tail stays far out
    even: Floats  # scaled with skew evened out, so that a tenth is as odd as ten times. NaN at blanks
    offsets: Floats  # what was taken off `even` for each heat's kind

    @property
    def blank(self) -> Mask:
        return np.isnan(self.even)

    def __len__(self) -> int:
        return len(self.even)

    def __getitem__(self, chosen: Ints | Mask) -> "Rows":
        return Rows(self.filled[chosen], self.plain[chosen], self.even[chosen], self.offsets[chosen])


@dataclass(frozen=True)
class Context:
    """How far each furnace or grade lies from the common run of heats."""

    column: int
    offsets: Floats  # (kinds + 1, columns): by code, and last a zero for no kind
    known: Mask  # (kinds + 1,): the history has enough heats of this kind

    def offsets_of(self, even: Floats, kinds: Ints) -> Floats:
        """A heat of no known kind gets the benefit of the doubt: it is taken for the nearest one."""
        codes = np.where(kinds[:, self.column] < len(self.known), kinds[:, self.column], -1)
        strange = np.flatnonzero(~self.known[codes])
        offsets, cells = self.offsets[codes], even[strange]
        lengths = ~np.isnan(cells) @ self.offsets.T**2
        offsets[strange] = self.offsets[(lengths - 2 * np.nan_to_num(cells) @ self.offsets.T).argmin(axis=1)]
        return offsets


@dataclass(frozen=True)
class Preparation:
    columns: Ints  # those that the history has enough values of
    plain: Scaling
    even: Scaling
    contexts: tuple[Context, ...]
    filler: Mixture
    lowest: Floats  # of any expected value: 0 for a column that is never negative
    highest: Floats

    def apply(self, values: Floats, kinds: Ints | None) -> Rows:
        filled = values.take(self.columns, axis=1)
        even = self.even.apply(filled)
        offsets = np.zeros_like(even)
        if kinds is not None:
            for context in self.contexts:
                offsets += context.offsets_of(even - offsets, kinds)
        even -= offsets
        changed = np.flatnonzero(np.isnan(squared_norms(even)) | offsets.any(axis=1))
        whole = even[changed]
        gappy = np.isnan(whole).any(axis=1)
        whole[gappy] = self.filler.fill(whole[gappy])
        filled[changed] = self.even.undo(whole)
        return Rows(filled, self.plain.apply(filled), even, offsets)

    def in_plant_units(self, even: Floats, rows: Rows, width: int) -> Floats:
        """(rows, all of the heat's columns), with NaN in those that are not used."""
        values = np.full((len(rows), width), np.nan)
        values[:, self.columns] = self.even.undo(even + rows.offsets).clip(self.lowest, self.highest)
        return values
