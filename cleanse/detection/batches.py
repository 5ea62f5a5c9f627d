"""Working through many rows in pieces: bounded memory, and every core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from cleanse.arrays import Ints

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8


def pieces(rows: Ints, size: int) -> list[Ints]:
    """At least one piece, so that no rows give empty results of the right shape."""
    return np.split(rows, range(size, len(rows), size))


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """numpy lets go of the interpreter while it computes, so threads are enough."""
    if len(items) < 2:
        return [work(item) for item in items]
    from threadpoolctl import threadpool_limits  # a small batch should not pay for the import

    with threadpool_limits(1), ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, items))
