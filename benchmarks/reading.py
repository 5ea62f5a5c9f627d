"""Time cleanse's reader beside pandas on synthetic tidy files.

    python -m benchmarks.reading [--scale 0.1]

Each figure is the best of three reads, in a fresh process that has already imported its libraries.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

COLUMNS = 42


def heats(rows, columns, prefix):
    import pandas as pd

    generator = np.random.default_rng(0)
    centres = 10 ** generator.uniform(0, 3, columns - 1)
    values = np.round(centres * generator.normal(1, 0.05, (rows, columns - 1)), 2)
    frame = pd.DataFrame(values, columns=[f"{prefix}{at}" for at in range(columns - 1)])
    frame.insert(0, "heat", [f"H{row:07}" for row in range(rows)])
    return frame


def write(path, rows, columns, prefix, encoding, options):
    frame = heats(rows, columns, prefix)
    if path.suffix == ".xlsx":
        frame.to_excel(path, index=False, engine="openpyxl")
    else:
        frame.to_csv(path, index=False, encoding=encoding, **options)


def measure(read):
    """The best wall and CPU seconds of three reads, and the process's peak memory after the first, in MiB."""
    runs = []
    for _ in range(3):
        wall, cpu = time.perf_counter(), time.process_time()
        read()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
            2**20 if sys.platform == "darwin" else 2**10
        )
        runs.append((time.perf_counter() - wall, time.process_time() - cpu, peak))
    return np.min(runs, axis=0)


def with_cleanse(path):
    from cleanse.tables.read import read_tables

    return measure(lambda: read_tables(path))


def with_pandas(path, encoding, options):
    import pandas as pd

    if path.suffix == ".xlsx":
        return measure(lambda: pd.read_excel(path, engine="openpyxl"))
    return measure(lambda: pd.read_csv(path, encoding=encoding, **options))


def apart(job, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


CASES = [
    ("CSV", "csv", 50, COLUMNS, "assay_", "utf-8", {}),
    ("CSV", "csv", 20_000, COLUMNS, "assay_", "utf-8", {}),
    ("CSV", "csv", 20_000, 300, "assay_", "utf-8", {}),
    ("CSV, decimal commas", "csv", 200_000, COLUMNS, "assay_", "utf-8", {"sep": ";", "decimal": ","}),
    ("CSV", "csv", 1_000_000, COLUMNS, "assay_", "utf-8", {}),
    ("CSV, Chinese header in GBK", "csv", 1_000_000, COLUMNS, "转炉冰铜品位化验", "gbk", {}),
    ("XLSX", "xlsx", 20_000, COLUMNS, "assay_", None, {}),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows of the large files")
    scale = parser.parse_args().scale
    print(
        "| File | Size | cleanse, s | pandas, s | Speed-up | CPU s, cleanse / pandas | Peak MiB, cleanse / pandas |"
    )
    print("|---|---|---|---|---|---|---|")
    for title, suffix, rows, columns, prefix, encoding, options in CASES:
        rows = max(50, round(rows * scale))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"heats.{suffix}"
            apart(write, path, rows, columns, prefix, encoding, options)
            ours, theirs = apart(with_cleanse, path), apart(with_pandas, path, encoding, options)
        print(
            f"| {title} | {rows:,} x {columns} | {ours[0]:.3f} | {theirs[0]:.3f} | {theirs[0] / ours[0]:.2f}x "
            f"| {ours[1]:.3f} / {theirs[1]:.3f} | {ours[2]:.0f} / {theirs[2]:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
