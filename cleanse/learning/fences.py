"""How far past the normal rule a believable heat may go."""

import numpy as np

from cleanse.detection.fences import Fence
from cleanse.learning.history import History

_TIMES = 3  # the history's extremes: short of a decimal slip
_RANGES = 3  # of the history, which matters where a column comes near zero
_ENOUGH_OFF_SPEC = 10


def learn_fences(history: History) -> tuple[Fence, ...]:
    """The good heats are cut short by the rule, so their spread alone says little about bad metal."""
    fences = []
    for column in np.flatnonzero(history.rule_columns):
        good, bad = (history.values[heats, column] for heats in (history.learn, history.off_spec))
        good, bad = good[~np.isnan(good)], bad[~np.isnan(bad)]
        if not len(good):
            continue
        usual_bad = np.quantile(bad, [0.25, 0.75]) if len(bad) >= _ENOUGH_OFF_SPEC else np.empty(0)
        ends = np.append(np.quantile(good, [0.02, 0.98]), usual_bad).clip(-1e300, 1e300)
        low, high, reach = ends.min(), ends.max(), _RANGES * np.ptp(ends)
        if reach:
            lowest, highest = min(low / _TIMES, low - reach), max(high * _TIMES, high + reach)
            fences.append(Fence(int(column), float(lowest), float(highest)))
    return tuple(fences)
