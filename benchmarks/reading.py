"""The reader beside pandas, on synthetic tidy files.

    python -m benchmarks.reading

Each figure is the best of up to three reads, in a fresh process that has already imported its libraries.
cleanse keeps the text of every cell beside its value, and pandas keeps the value alone.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import duration, print_table, timed

BLOCK_ROWS = 20_000  # a longer file repeats these readings under new ids


@dataclass(frozen=True)
class Case:
    title: str
    rows: int
    target: str = ""
    columns: int = 42
    suffix: str = ".csv"
    prefix: str = "assay_"
    encoding: str = "utf-8"
    separator: str = ","
    decimal: str = "."


CASES = [
    Case("XLSX", 20_000, "4x", suffix=".xlsx"),
    Case("CSV", 1_000_000, "1x"),
    Case("CSV, Chinese header in GBK", 1_000_000, "1x", prefix="转炉冰铜品位化验", encoding="gbk"),
    Case("CSV, decimal commas", 200_000, separator=";", decimal=","),
    Case("CSV", 20_000),
    Case("CSV", 20_000, columns=300),
    Case("CSV", 50),
]


def write(case: Case, path: Path) -> None:
    import pandas as pd

    rng = np.random.default_rng(0)
    centres = 10 ** rng.uniform(0, 3, case.columns - 1)
    readings = centres * rng.normal(1, 0.05, (min(case.rows, BLOCK_ROWS), len(centres)))
    frame = pd.DataFrame(readings.round(2)).add_prefix(case.prefix)
    if case.suffix == ".xlsx":
        frame.rename("H{:07}".format).to_excel(path, index_label="heat", engine="openpyxl")
        return
    header, *lines = frame.to_csv(index=False, sep=case.separator, decimal=case.decimal).splitlines()
    with path.open("w", encoding=case.encoding) as stream:
        stream.write(f"heat{case.separator}{header}\n")
        stream.writelines(f"H{row:07}{case.separator}{lines[row % BLOCK_ROWS]}\n" for row in range(case.rows))


def our_reader(case: Case, path: Path) -> Callable[[], int]:
    from cleanse.tables.read import read_tables

    return lambda: sum(column.convention.kind == "number" for column in read_tables(path)[0].columns)


def pandas_reader(case: Case, path: Path) -> Callable[[], int]:
    import pandas as pd

    if case.suffix == ".xlsx":
        read = partial(pd.read_excel, path, engine="openpyxl")
    else:
        read = partial(pd.read_csv, path, encoding=case.encoding, sep=case.separator, decimal=case.decimal)
    return lambda: int((read().dtypes == np.float64).sum())


def cost(
    reader: Callable[[Case, Path], Callable[[], int]], case: Case, path: Path
) -> tuple[float, float, int]:
    """Seconds on the clock and of CPU, and the peak memory of the first read in MiB."""
    read = reader(case, path)
    first, numeric = timed(read, repeats=1)
    assert numeric == case.columns - 1, "both sides must read every number"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return min(first, timed(read, 2, budget=4)[0]), timed(read, 1, clock=time.process_time)[0], peak


def in_a_fresh_process(job: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def rows(folder: Path) -> Iterator[list[str]]:
    for case in CASES:
        path = folder / f"heats{case.suffix}"
        in_a_fresh_process(write, case, path)
        ours, theirs = (in_a_fresh_process(cost, each, case, path) for each in (our_reader, pandas_reader))
        yield [
            f"{case.title}, {case.rows:,} x {case.columns}",
            duration(ours[0]),
            duration(theirs[0]),
            f"{theirs[0] / ours[0]:.2f}x",
            case.target,
            f"{duration(ours[1])} / {duration(theirs[1])}",
            f"{ours[2]:,} / {theirs[2]:,}",
        ]


def main() -> None:
    header = ["File", "cleanse", "pandas", "Speed", "Target", "CPU, cleanse / pandas", "Peak MiB, the same"]
    with tempfile.TemporaryDirectory() as folder:
        print_table("Reading a synthetic tidy file", header, rows(Path(folder)))


if __name__ == "__main__":
    main()
