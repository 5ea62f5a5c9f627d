"""The detector: a few checks, fused and calibrated, on rows of numbers in plant units."""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats, Ints, Mask
from cleanse.detection.assessment import Assessment, Blame, Expectation
from cleanse.detection.mixture import Mixture
from cleanse.detection.scaling import Scaling
from cleanse.detection.totals import Total

CHUNK = 512


@dataclass(frozen=True)
class Detector:
    scaling: Scaling
    mixture: Mixture
    usual: Floats  # each column's median surprise
    middle: float
    slope: float
    lowest: Floats
    totals: tuple[Total, ...]
    used_context: Mask
    notes: tuple[str, ...]

    def limit(self, false_alarm_rate: float) -> float:
        """The score above which a heat is flagged. A score is the log₁₀ odds against so odd a good heat."""
        return float(np.log10(1 / false_alarm_rate - 1))

    def embed(self, values: Floats) -> Floats:
        return self._filled(values) @ np.linalg.cholesky(self.mixture.precisions.mean(axis=0))

    def expect(self, values: Floats, kinds: Ints) -> Expectation:
        mean, spread = self.mixture.implied(self._filled(values))
        found = np.full((3, *values.shape), np.nan)
        found[:, :, self.scaling.columns] = [self.scaling.undo(mean + k * spread) for k in (0, -2.5, 2.5)]
        return Expectation(*np.maximum(found, self.lowest))

    def assess(self, values: Floats, kinds: Ints, off_spec: Mask, false_alarm_rate: float) -> Assessment:
        starts = range(0, max(len(values), 1), CHUNK)
        score = np.concatenate([self._score(values[start : start + CHUNK]) for start in starts])
        present = (~np.isnan(values[:, self.scaling.columns])).mean(axis=1)
        score[present == 0] = np.nan
        limit = self.limit(false_alarm_rate)
        rows = np.flatnonzero(score > limit)
        columns = np.full((len(rows), 3), -1)
        worst = self.scaling.columns[np.argsort(-self.surprises(values[rows]), axis=1)[:, :3]]
        columns[:, : worst.shape[1]] = worst
        whole = self.expect(values[rows], kinds[rows])
        expected = Expectation(*(np.take_along_axis(part, columns, 1) for part in vars(whole).values()))
        without = values[rows]
        without[np.arange(len(rows)), columns[:, 0]] = np.nan
        none = np.full(len(rows), -1)
        blame = Blame(rows, columns, expected, self._score(without) <= limit, none, none, none > 0)
        return Assessment(score, 1 / (1 + 10 ** score.clip(-300, 300)), score > limit, present >= 0.5, blame)

    def surprises(self, values: Floats) -> Floats:
        surprises = self.mixture.cell_surprise(self._filled(values)) - self.usual
        return np.where(np.isnan(values[:, self.scaling.columns]), -10, surprises)

    def _filled(self, values: Floats) -> Floats:
        return self.mixture.fill(self.scaling.apply(values))

    def _score(self, values: Floats) -> Floats:
        return (self.surprises(values).max(axis=1) - self.middle) * self.slope
