"""Fu and Yu 2009: how the Gaussian width and the polynomial degree shape SVDD, at C = 1."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.measure import print_table
from benchmarks.papers.common import Study, new_figure
from cleanse import SVDD
from cleanse.arrays import Floats

WIDTHS = np.geomspace(0.02, 20, 61)
Run = tuple[Floats, Floats, Floats]  # training rows, normal test rows, abnormal test rows


def load_run(study: Study, name: str, normal: int) -> Run:
    (train, train_labels), (test, labels) = study.load(f"{name}_train"), study.load(f"{name}_test")
    return train[train_labels == normal], test[labels == normal], test[labels != normal]


def outcome(run: Run, **kernel: object) -> dict[str, float]:
    train, normal, abnormal = run
    model = SVDD(nu=1 / len(train), **kernel).fit(train)
    misses, false_alarms = (model.predict(abnormal) == 1).sum(), (model.predict(normal) == -1).sum()
    return {
        "radius": model.radius_,
        "support vectors": len(model.support_),
        "misses": misses,
        "false alarms": false_alarms,
        "accuracy": 1 - (misses + false_alarms) / (len(normal) + len(abnormal)),
    }


def sweep(run: Run) -> pd.DataFrame:
    return pd.DataFrame([outcome(run, gamma=1 / (2 * width**2)) for width in WIDTHS], index=WIDTHS)


def findings(name: str, run: Run, curve: pd.DataFrame) -> list:
    crossing, best = (curve["misses"] - curve["false alarms"]).abs().idxmin(), curve["accuracy"].idxmax()
    supports = curve["support vectors"].iloc[0]
    sizes = "{}; {} + {}".format(*map(len, run))
    accuracy = curve["accuracy"]
    return [name, sizes, supports, f"{crossing:.2f}", accuracy[crossing], f"{best:.2f}", accuracy[best]]


def best_width(run: Run, size: int) -> list:
    """The paper's two banana runs differ in their test mix too, so here only the training size changes."""
    draws = [np.random.default_rng(seed).permutation(run[0])[:size] for seed in range(10)]
    accuracy = sum(sweep((train, *run[1:]))["accuracy"] for train in draws) / len(draws)
    return [size, f"{accuracy.idxmax():.2f}", accuracy.max()]


def other_kernels(run: Run) -> list[list]:
    settings = {f"polynomial, p = {p}": {"kernel": "poly", "gamma": 1.0, "degree": p} for p in (1, 2, 3, 5)}
    settings["sigmoid, v = 0.1, c = -1"] = {"kernel": "sigmoid", "gamma": 0.1, "coef0": -1.0}
    return [[name, *outcome(run, **kernel).values()] for name, kernel in settings.items()]


def draw(curves: dict[str, pd.DataFrame]) -> Figure:
    figure = new_figure(11, 6.5)
    panels = [["radius"], ["support vectors"], ["misses", "false alarms"], ["accuracy"]]
    for row, (name, curve) in zip(figure.subplots(len(curves), 4, sharex=True), curves.items(), strict=True):
        for axes, columns in zip(row, panels, strict=True):
            curve[columns].plot(ax=axes, logx=True, style=["-", "--"][: len(columns)], legend=False)
            axes.set(xlabel="σ", title=" and ".join(columns) if axes.get_subplotspec().is_first_row() else "")
        row[0].set_ylabel(name)
    figure.axes[2].legend()
    return figure


def main() -> None:
    study = Study.from_arguments(__doc__)
    banana = load_run(study, "banana", normal=1)
    runs = {
        "small banana": (banana[0][:100], banana[1][:150], banana[2][:50]),
        "full banana": banana,
        "breast cancer": load_run(study, "breast_cancer", normal=0),
    }
    curves = {name: sweep(run) for name, run in runs.items()}
    header = ["Run", "Train; test", "Support vectors at σ = 0.02", "σ at the crossing"]
    results = (findings(name, runs[name], curves[name]) for name in runs)
    print_table("The Gaussian width", [*header, "Accuracy there", "Best σ", "Best accuracy"], results)
    results = (best_width(banana, size) for size in (50, 100, 217))
    print_table("Training size, on the full banana test", ["Training rows", "Best σ", "Accuracy"], results)
    print_table(
        "Other kernels, on the full banana", ["Kernel", *curves["full banana"]], other_kernels(banana)
    )
    study.save(draw(curves), "kernel_width")


if __name__ == "__main__":
    main()
