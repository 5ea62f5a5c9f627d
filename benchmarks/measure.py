"""Timing and Markdown tables, shared by the benchmarks."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Result = TypeVar("Result")


def timed(
    job: Callable[[], Result],
    repeats: int = 5,
    budget: float = 2.0,
    clock: Callable[[], float] = time.perf_counter,
) -> tuple[float, Result]:
    """The least seconds that `job` took, and its result. Repeats stop once `budget` seconds are spent."""
    times: list[float] = []
    while not times or (len(times) < repeats and sum(times) < budget):
        start = clock()
        result = job()
        times.append(clock() - start)
    return min(times), result


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as it arrives, floats to three decimals."""
    print(f"\n### {title}\n\n{_line(header)}\n|{'---|' * len(header)}")
    for row in rows:
        print(_line(row), flush=True)


def _line(cells: Sequence[object]) -> str:
    return "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |"
