"""A mixture of Student-t modes: the density of a heat, and of each cell given the others."""

from dataclasses import dataclass

import numpy as np

from cleanse.arrays import Floats


@dataclass(frozen=True)
class Mixture:
    log_weights: Floats  # (modes,): log share + ½ log |precision|
    means: Floats  # (modes, columns)
    precisions: Floats  # (modes, columns, columns)
    freedom: float

    def pulls(self, rows: Floats) -> tuple[Floats, Floats]:
        """precision @ (row - mean) as (modes, rows, columns), and the squared Mahalanobis distances."""
        deviations = rows - self.means[:, None]
        pulls = deviations @ self.precisions
        return pulls, np.einsum("knd,knd->kn", pulls, deviations)

    def log_joint(self, distances: Floats) -> Floats:
        power = (self.freedom + self.means.shape[1]) / 2
        return self.log_weights[:, None] - power * np.log1p(distances / self.freedom)

    def surprise(self, rows: Floats) -> Floats:
        return -log_sum_exp(self.log_joint(self.pulls(rows)[1]))

    def _given_rest(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        pulls, distances = self.pulls(rows)
        diagonal = np.einsum("kii->ki", self.precisions)[:, None]
        rest = np.maximum(distances[:, :, None] - pulls**2 / diagonal, 0)
        power = (self.freedom + rows.shape[1] - 1) / 2
        modes = self.log_weights[:, None, None] - np.log(diagonal) / 2 - power * np.log1p(rest / self.freedom)
        return modes - log_sum_exp(modes), pulls / diagonal, diagonal

    def cell_surprise(self, rows: Floats) -> Floats:
        modes, errors, diagonal = self._given_rest(rows)
        cells = np.log(diagonal) / 2 - (self.freedom + 1) / 2 * np.log1p(errors**2 * diagonal / self.freedom)
        return -log_sum_exp(modes + cells)

    def implied(self, rows: Floats) -> tuple[Floats, Floats]:
        modes, errors, diagonal = self._given_rest(rows)
        error = (np.exp(modes) * errors).sum(0)
        return rows - error, np.sqrt((np.exp(modes) * (1 / diagonal + (errors - error) ** 2)).sum(0))

    def fill(self, rows: Floats) -> Floats:
        """Each blank takes the value that the row's likeliest mode implies."""
        blank, filled = np.isnan(rows), rows.copy()
        counts = blank.sum(1)
        for count in np.unique(counts[counts > 0]):
            group = np.flatnonzero(counts == count)
            holes = np.nonzero(blank[group])[1].reshape(-1, count)
            deviations = np.nan_to_num(rows[group] - self.means[:, None])
            pulls = deviations @ self.precisions
            pulled = np.take_along_axis(pulls, holes[None], 2)
            block = self.precisions[:, holes[:, :, None], holes[:, None]]
            shift = np.linalg.solve(block, pulled[..., None])[..., 0]
            distances = ((pulls * deviations).sum(2) - (shift * pulled).sum(2)).clip(0)
            power = (self.freedom + rows.shape[1] - count) / 2
            like = self.log_weights[:, None] - np.linalg.slogdet(block)[1] / 2
            best = (like - power * np.log1p(distances / self.freedom)).argmax(0)
            filled[group[:, None], holes] = (
                self.means[best[:, None], holes] - shift[best, np.arange(len(group))]
            )
        return filled


def log_sum_exp(logs: Floats) -> Floats:
    """Over the first axis."""
    peak = logs.max(axis=0)
    return peak + np.log(np.exp(np.maximum(logs - peak, -60)).sum(axis=0))
