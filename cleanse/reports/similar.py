"""The history's normal heats, and which of them are most like a given heat."""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Ints
from cleanse.detection.model import Model

MOST_EXAMPLES = 20_000


@dataclass(frozen=True)
class Examples:
    model: Model
    rows: Ints  # in the model's memory
    places: Floats  # where the detector sees them

    @classmethod
    def of(cls, model: Model) -> "Examples":
        rows = np.flatnonzero(model.memory.normal)[-MOST_EXAMPLES:]
        return cls(model, rows, model.detector.embed(model.memory.values[rows]))

    def nearest(self, values: Floats, kinds: Ints, count: int) -> list[Ints]:
        """Each heat's nearest rows of the memory, of its own furnace and grade where those matter."""
        used = self.model.detector.used_context
        theirs, lengths = self.model.memory.kinds[self.rows][:, used], (self.places**2).sum(axis=1)
        found = []
        for place, kind in zip(self.model.detector.embed(values), kinds[:, used], strict=True):
            mismatches = (theirs != kind).sum(axis=1)
            alike = np.flatnonzero(mismatches == mismatches.min(initial=len(kind)))
            distances = lengths - 2 * (self.places @ place)
            found.append(self.rows[alike[_smallest(distances[alike], count)]])
        return found


def _smallest(values: Floats, count: int) -> Ints:
    few = np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
    return few[np.argsort(values[few])]
