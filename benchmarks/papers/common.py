"""The data folder, the pictures and the clock that the papers' benchmarks share."""

import argparse
import io
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.measure import Result, timed
from cleanse.arrays import Floats, Ints


@dataclass(frozen=True)
class Study:
    data: Path
    pictures: Path | None

    @classmethod
    def from_arguments(cls, description: str | None) -> "Study":
        """Read the command line, and keep to one thread, as the papers' times did."""
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="a folder of CSV files with a `label` column of 0 and 1")
        parser.add_argument("--pictures", type=Path, help="a folder to save the pictures in")
        threadpool_limits(1)
        return cls(**vars(parser.parse_args()))

    def load(self, name: str) -> tuple[Floats, Ints]:
        table = pd.read_csv(self.data / f"{name}.csv")
        return table.drop(columns="label").to_numpy(float), table["label"].to_numpy()

    def save(self, figure: Figure, name: str) -> None:
        """As a PNG with a small palette, which is a third of the size."""
        if self.pictures:
            self.pictures.mkdir(parents=True, exist_ok=True)
            figure.savefig(drawn := io.BytesIO(), format="png", dpi=90)
            small = Image.open(drawn).convert("RGB").quantize(96, Image.Quantize.FASTOCTREE)
            small.save(self.pictures / f"paper_{name}.png", optimize=True)


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def cpu_milliseconds(job: Callable[[], Result]) -> tuple[float, Result]:
    seconds, result = timed(job, clock=time.process_time)
    return 1000 * seconds, result
