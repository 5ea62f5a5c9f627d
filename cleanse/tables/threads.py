"""Work that Arrow and numpy do without the interpreter's lock, spread over a few cores."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 4


def in_threads(job: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """The results in order. Few are made ahead of the caller, so a slow disk doesn't fill the memory."""
    if len(items) < 2:
        yield from map(job, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor  # imports logging, which a small job is spared

    threads = min(_MOST_THREADS, pa.cpu_count())
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            waiting.append(pool.submit(job, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
