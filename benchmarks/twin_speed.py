"""TwinSVC on our solver, beside itself on cvxopt and scikit-learn's SVC, on two synthetic Gaussians."""

from collections.abc import Callable

from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC

from benchmarks.measure import duration, print_table
from benchmarks.svm_inputs import speed_options, two_gaussians
from cleanse import TwinSVC

KERNELS = ("linear", "rbf")


def compare(timed: Callable, size: int, columns: int, kernel: str) -> list:
    train, test = two_gaussians(size, columns), two_gaussians(10_000, columns, seed=1)
    seconds, ours = timed(lambda: TwinSVC(kernel=kernel).fit(*train), repeats=20)
    peer_seconds, peer = timed(lambda: SVC(kernel=kernel, cache_size=2000).fit(*train))
    oracle_cells = ["", "", ""]
    if size <= 2_000:  # cvxopt's time is cubic
        slow, oracle = timed(lambda: TwinSVC(kernel=kernel, solver="cvxopt").fit(*train))
        gap = abs(ours.objective_ / oracle.objective_ - 1).max()
        oracle_cells = [duration(slow), f"{slow / seconds:.0f}x", f"{gap:.0e}"]
    peer_cells = [duration(peer_seconds), ours.score(*test), peer.score(*test)]
    return [f"{size:,} x {columns}", kernel, duration(seconds), *oracle_cells, *peer_cells]


def imbalanced(columns: int, kernel: str) -> list:
    train, (rows, labels) = (
        two_gaussians(size, columns, seed, 1 / 51) for seed, size in enumerate((2_000, 20_000))
    )
    models = (
        TwinSVC(kernel=kernel),
        TwinSVC(kernel=kernel, max_imbalance=float("inf")),
        SVC(kernel=kernel),
        SVC(kernel=kernel, class_weight="balanced"),
    )
    return [
        columns,
        kernel,
        *(balanced_accuracy_score(labels, each.fit(*train).predict(rows)) for each in models),
    ]


def main() -> None:
    quick, timed = speed_options(__doc__)
    shapes = [(500, 10)] if quick else [(2_000, 10), (2_000, 42), (20_000, 42)]
    print_table(
        "Fit",
        [
            "Rows",
            "Kernel",
            "TwinSVC",
            "On cvxopt",
            "Gain",
            "Objective gap",
            "SVC",
            "Accuracy",
            "SVC's accuracy",
        ],
        (compare(timed, *shape, kernel) for shape in shapes for kernel in KERNELS),
    )
    print_table(
        "Balanced accuracy with classes of 1:50, 2,000 rows",
        ["Columns", "Kernel", "TwinSVC", "TwinSVC, unweighted", "SVC", "SVC, balanced"],
        (imbalanced(columns, kernel) for columns in (4, 42) for kernel in KERNELS),
    )


if __name__ == "__main__":
    main()
