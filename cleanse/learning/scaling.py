"""Learning each column's scale in a way that a few typos can't upset."""

import numpy as np

from cleanse.arrays import Floats, Mask, column_quantiles
from cleanse.detection.scaling import Scaling, compress

KNEE = 3.0  # in spreads
_BENDS = (1e3, 1, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01)  # as shares of a column's size: from straight to a log
_STILL = 1e-6  # the share of its size by which a constant may move
_RARELY = 0.005


def learn_scaling(values: Floats, bend: Floats | None = None) -> Scaling:
    """Centre on the median, and scale to a standard deviation of 1 once the tails are compressed."""
    still = is_constant(values)
    if bend is not None:
        values = compress(values, 0.0, bend)
    low, centre, high = column_quantiles(values / 2, [0.1, 0.5, 0.9]) * 2
    spread = np.where(high > low, high / 2.56 - low / 2.56, _spread_of_rare_values(values, centre))
    knee = np.where(still, _STILL * np.where(centre == 0, 1, np.abs(centre)), KNEE * spread).clip(
        1e-300, 1e300
    )
    deviation = np.nanstd(compress(values, centre, knee).clip(-3, 3), axis=0)
    return Scaling(centre, knee, 1 / np.where(still, 1 / KNEE, deviation.clip(1e-3)), bend)


def is_constant(values: Floats) -> Mask:
    """A typo or two doesn't make a variable of a constant, and nor does noise in the last digits."""
    low, high = column_quantiles(values / 2, [_RARELY, 1 - _RARELY])
    return high - low <= 1e-12 * np.abs(high)


def _spread_of_rare_values(values: Floats, centre: Floats) -> Floats:
    """For a column that mostly holds one value, such as an addition that is seldom made."""
    gaps = np.abs(values / 2 - centre / 2)
    usual = np.nan_to_num(column_quantiles(np.where(gaps > 0, gaps, np.nan), [0.5])[0])
    return 2 * usual * np.sqrt((gaps > 0).sum(axis=0) / (gaps >= 0).sum(axis=0))


def learn_bend(values: Floats) -> Floats:
    """For each column, the b at which asinh(x / b) is about as long below its median as above."""
    quantiles = column_quantiles(values / 2, [0.02, 0.5, 0.98]) * 2
    size = np.abs(quantiles).max(axis=0)
    bends = np.outer(_BENDS, np.where(size > 0, size, 1).clip(1e-290, 1e300))
    low, middle, high = compress(quantiles[:, None], 0.0, bends)
    skew = np.abs(high + low - 2 * middle) / (high - low + 1e-300)
    best = (skew + 0.02 * np.arange(len(_BENDS))[:, None]).argmin(axis=0)
    return bends[best, np.arange(len(size))]


def rounding_variances(scaled: Floats) -> Floats:
    """step² / 12, with the median step between a column's distinct values. At most 1."""
    return np.minimum(steps(scaled, 1.0) ** 2 / 12, 1)


def steps(values: Floats, default: float) -> Floats:
    gaps = np.diff(np.sort(values, axis=0), axis=0)
    return np.nan_to_num(column_quantiles(np.where(gaps > 1e-9, gaps, np.nan), [0.5])[0], nan=default)
