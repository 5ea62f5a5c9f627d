"""Bai, Wang and Zhang 2015: CQSVM and its four comparisons, batch by batch."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd

from benchmarks.measure import print_table
from benchmarks.papers.common import Study, cpu_milliseconds
from benchmarks.svm_inputs import two_gaussians
from cleanse import IncrementalSVC
from cleanse.arrays import Floats, Ints

CLAIMED_FASTEST_FIRST = ["hull", "centre_hull", "cqsvm", "hull_violators", "standard"]
DRAWS, STEPS, TEST_ROWS = 20, 6, 300


def in_steps(rows: Floats, labels: Ints, **settings: str) -> IncrementalSVC:
    model = IncrementalSVC(**settings)
    for part in np.array_split(np.arange(len(rows)), STEPS):
        model.partial_fit(rows[part], labels[part], classes=[0, 1])
    return model


def outcome(variant: str, rows: Floats, labels: Ints) -> dict[str, float]:
    """Time is with the Gaussian kernel, and accuracy the mean of that and the linear, as in the paper."""
    train, test = (rows[TEST_ROWS:], labels[TEST_ROWS:]), (rows[:TEST_ROWS], labels[:TEST_ROWS])
    milliseconds, gaussian = cpu_milliseconds(lambda: in_steps(*train, variant=variant))
    linear = in_steps(*train, variant=variant, kernel="linear")
    accuracy = (gaussian.score(*test) + linear.score(*test)) / 2
    return {"kept": gaussian.n_kept_, "ms": milliseconds, "accuracy": accuracy}


def experiment(title: str, draw: Callable[[int], tuple[Floats, Ints]]) -> None:
    means = pd.DataFrame(
        {
            variant: pd.DataFrame([outcome(variant, *draw(seed)) for seed in range(DRAWS)]).mean()
            for variant in CLAIMED_FASTEST_FIRST
        }
    ).T
    results = (
        [name, f"{kept:.0f}", f"{ms:.1f}", accuracy] for name, kept, ms, accuracy in means.itertuples()
    )
    print_table(f"{title}, mean of {DRAWS} draws", ["Variant", "Rows kept", "CPU ms", "Accuracy"], results)
    accuracy = means["accuracy"]
    claims = {
        "The order of times holds": all(faster < slower for faster, slower in pairwise(means["ms"])),
        "CQSVM is within 0.005 of standard": abs(accuracy["cqsvm"] - accuracy["standard"]) <= 0.005,
        "Hull alone is the least accurate": accuracy.idxmin() == "hull",
    }
    print("", *(f"- {claim}: {'yes' if held else 'no'}" for claim, held in claims.items()), sep="\n")


def main() -> None:
    rows, labels = Study.from_arguments(__doc__).load("wisconsin")

    def wisconsin(seed: int) -> tuple[Floats, Ints]:
        chosen = np.random.default_rng(seed).permutation(len(rows))[:600]
        return rows[chosen] / 10, labels[chosen]  # every column runs from 1 to 10

    experiment("Wisconsin breast cancer, 300 + 300", wisconsin)
    experiment("Two synthetic Gaussians, 600 + 300", lambda seed: two_gaussians(900, 2, seed))


if __name__ == "__main__":
    main()
