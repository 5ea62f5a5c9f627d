"""IncrementalSVC beside refitting scikit-learn's SVC at every step, on two synthetic Gaussians."""

from collections.abc import Callable

from sklearn.svm import SVC

from benchmarks.measure import duration, print_table
from benchmarks.svm_inputs import speed_options, two_gaussians
from cleanse import IncrementalSVC

BATCH = 1_000


def compare(timed: Callable, columns: int, steps: int) -> list:
    rows, labels = two_gaussians(steps * BATCH, columns)
    ends = range(BATCH, len(rows) + 1, BATCH)

    def learn() -> IncrementalSVC:
        model = IncrementalSVC()
        for end in ends:
            model.partial_fit(rows[end - BATCH : end], labels[end - BATCH : end])
        return model

    def refit() -> SVC:
        model = SVC(cache_size=2000)
        for end in ends:
            model.fit(rows[:end], labels[:end])
        return model

    (seconds, ours), (peer_seconds, peer) = timed(learn), timed(refit)
    accuracies = [f"{model.score(*two_gaussians(10_000, columns, seed=1)):.4f}" for model in (ours, peer)]
    times = [duration(seconds), duration(peer_seconds), f"{peer_seconds / seconds:.1f}x"]
    return [columns, *times, *accuracies, f"{ours.n_kept_:,}"]


def main() -> None:
    quick, timed = speed_options(__doc__)
    steps = 4 if quick else 20
    print_table(
        f"{steps} steps of {BATCH:,} rows",
        ["Columns", "IncrementalSVC", "SVC refits", "Gain", "Accuracy", "SVC's accuracy", "Rows kept"],
        (compare(timed, columns, steps) for columns in (4, 42)),
    )


if __name__ == "__main__":
    main()
