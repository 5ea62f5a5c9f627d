"""Bounded samples and time blocks, the same on every run."""

import numpy as np

from cleanse.arrays import Ints

FOLDS = 5
BLOCKS = 10


def sample(rows: Ints, most: int) -> Ints:
    """At random, because every second row could be every heat of one furnace."""
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def time_folds(count: int) -> Ints:
    """Neighbouring heats are too alike to test each other, so folds are blocks in time.

    A fold has two blocks far apart, so that none takes away the whole of a real operating mode.
    """
    return np.arange(count) * min(BLOCKS, count) // max(count, 1) % FOLDS
