"""Learning how to prepare heats: their scales, their kinds' offsets, and what fills a blank."""

import numpy as np

from cleanse.arrays import Floats, Ints, column_quantiles
from cleanse.detection.checks import REACH
from cleanse.detection.mixture import Mixture
from cleanse.detection.preparation import Context, Preparation
from cleanse.errors import CleanseError
from cleanse.learning.mixture import fit_mixture
from cleanse.learning.scaling import is_constant, learn_bend, learn_scaling, least_variances
from cleanse.svm.kernels import squared_norms

LEAST_VALUES = 10  # of a column, or heats of a kind
_FILLER_MODES = 4
_SEPARATION = 1.0  # the mean squared distance, in spreads within a kind, at which kinds matter


def learn_preparation(values: Floats, kinds: Ints) -> Preparation:
    columns = np.flatnonzero((~np.isnan(values)).sum(axis=0) >= LEAST_VALUES)
    if not len(columns):
        raise CleanseError(
            f"No column has {LEAST_VALUES} values to learn from. Add heats, or fill in blanks."
        )
    values = values[:, columns]
    scaling = learn_scaling(values, learn_bend(values))
    even = scaling.apply(values)
    floor, contexts = least_variances(even), []
    drawn = draw_blanks(_learn_filler(even, floor, 1), even) if kinds.shape[1] else even
    for column, codes in enumerate(kinds.T):
        if context := _learn_context(column, codes, drawn, floor):
            contexts.append(context)
            offsets = context.offsets_of(even, kinds)
            even, drawn = even - offsets, drawn - offsets
    filler = _learn_filler(even, floor, _FILLER_MODES)
    least, middle = column_quantiles(values / 2, [0.02, 0.5]) * 2
    still = is_constant(values)
    lowest, highest = (
        np.where(still, middle, np.where(least >= 0, 0, -np.inf)),
        np.where(still, middle, np.inf),
    )
    plain = learn_scaling(scaling.undo(even) if contexts else values)
    return Preparation(columns, plain, scaling, tuple(contexts), filler, lowest, highest)


def _learn_filler(even: Floats, floor: Floats, modes: int) -> Mixture:
    """Fit and fill by turns."""
    rows, weights = np.nan_to_num(even), np.ones(len(even))
    for turn, step in enumerate((1, 1, 1, modes) if np.isnan(even).any() else ()):
        rows = draw_blanks(fit_mixture(rows, weights, floor, step), even, seed=1 + turn)
    return fit_mixture(rows, weights, floor, modes)


def draw_blanks(mixture: Mixture, even: Floats, seed: int = 0) -> Floats:
    """Fill blanks with likely values at random. The likeliest ones would make the history look too tidy."""
    blank, rng = np.isnan(even), np.random.default_rng(seed)
    gappy, rows = np.flatnonzero(blank.any(axis=1)), even.clip(-REACH, REACH)
    modes = mixture.likeliest(rows[gappy])
    for mode in np.unique(modes):
        chosen = gappy[modes == mode]
        alone = Mixture(np.zeros(1), mixture.means[[mode]], mixture.precisions[[mode]], mixture.freedom)
        noise = rng.standard_normal(rows[chosen].shape) @ np.linalg.cholesky(mixture.covariances[mode]).T
        rows[chosen] = alone.fill(rows[chosen] - noise) + noise
    return np.where(blank, rows, even)


def _learn_context(column: int, codes: Ints, rows: Floats, floor: Floats) -> Context | None:
    """None unless the kinds differ by clearly more than chance."""
    known = np.append(np.bincount(codes[codes >= 0]) >= LEAST_VALUES, False)
    if known.sum() < 2:
        return None
    offsets = np.zeros((len(known), rows.shape[1]))
    offsets[known] = [_typical(rows[codes == code]) for code in np.flatnonzero(known)]
    rows, codes = rows[known[codes]], codes[known[codes]]
    offsets[known] -= offsets[codes].mean(axis=0)
    precision = fit_mixture(rows - offsets[codes], np.ones(len(rows)), floor, 1).precisions[0]
    separation = (offsets @ precision * offsets).sum(axis=1)[codes].mean()
    chance = rows.shape[1] * (known.sum() - 1) / max(len(rows) - rows.shape[1], 0.2 * len(rows))
    return Context(column, offsets, known) if separation > _SEPARATION + 3 * chance else None


def _typical(rows: Floats) -> Floats:
    """The mean of all but the farthest rows. Unlike medians, a mean keeps the balances between columns."""
    distances = squared_norms(rows - np.median(rows, axis=0))
    return rows[distances <= np.quantile(distances, 0.9)].mean(axis=0)
