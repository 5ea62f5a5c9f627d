"""Qi and Zhang 2018: TWCD-RTSVM beside four other twin machines and a plain SVM."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from benchmarks.measure import print_table
from benchmarks.papers.common import Study, cpu_milliseconds, new_figure
from cleanse import TwinSVC
from cleanse.arrays import Floats, Ints
from cleanse.svm.planes import VARIANTS

SETS = ("hepatitis", "glass", "heart_statlog", "ecoli", "bupa", "monk3")
MACHINES = (*VARIANTS, "SVC")
MARGINS = (0.2, 0.4, 0.6, 0.8, 1.0)
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
Data = tuple[Floats, Ints]


def machine(name: str, kernel: str) -> BaseEstimator:
    return SVC(kernel=kernel) if name == "SVC" else TwinSVC(kernel=kernel, variant=name)


def grid(name: str, kernel: str, columns: int) -> dict[str, list[float]]:
    penalties = {"C": [0.1, 0.3, 1, 3, 10, 100] if name == "SVC" else [0.1, 0.3, 1, 3]}
    if name in ("twcd", "tbsvm", "rmcv"):  # the other twins have no regulariser to weigh
        penalties["regularization"] = [0.01, 0.1, 1]
    return penalties | ({"gamma": [each / columns for each in (0.03, 0.2, 1)]} if kernel == "rbf" else {})


def nested(name: str, kernel: str, rows: Floats, labels: Ints) -> tuple[float, float]:
    """Accuracy on folds that the search never saw, and the milliseconds of one fit at its choice."""
    results = []
    for train, test in RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0).split(rows, labels):
        scaler, inner = StandardScaler().fit(rows[train]), StratifiedKFold(3, shuffle=True, random_state=0)
        known = scaler.transform(rows[train]), labels[train]
        search = GridSearchCV(machine(name, kernel), grid(name, kernel, rows.shape[1]), cv=inner).fit(*known)
        milliseconds, model = cpu_milliseconds(lambda s=search, k=known: clone(s.best_estimator_).fit(*k))
        results.append((model.score(scaler.transform(rows[test]), labels[test]), milliseconds))
    return tuple(np.mean(results, axis=0))


def compare(sets: dict[str, Data], kernel: str) -> None:
    results = np.array([[nested(name, kernel, *data) for name in MACHINES] for data in sets.values()])
    accuracy = [[name, *row] for name, row in zip(sets, results[..., 0], strict=True)]
    means = ["Mean", *results[..., 0].mean(axis=0)]
    times = ["CPU ms a fit", *(f"{each:.1f}" for each in results[..., 1].mean(axis=0))]
    print_table(
        f"Accuracy by nested cross-validation, {kernel}", ["Set", *MACHINES], [*accuracy, means, times]
    )


def decisions(model: TwinSVC, rows: Floats, labels: Ints) -> Floats:
    pipeline = make_pipeline(StandardScaler(), model)
    return cross_val_predict(pipeline, rows, labels, cv=FOLDS, method="decision_function")


def margin_accuracy(rows: Floats, labels: Ints) -> Floats:
    def accuracy(margin: tuple[float, float]) -> float:
        return np.mean((decisions(TwinSVC(kernel="linear", margin=margin), rows, labels) > 0) == labels)

    return np.array([[accuracy((first, second)) for second in MARGINS] for first in MARGINS])


def margin_redundancy(rows: Floats, labels: Ints) -> float:
    """The largest change in any decision from writing a margin of 0.4 as a penalty of 1 / 0.4."""
    relaxed, harder = (
        TwinSVC(kernel="linear", tol=1e-10, **settings)
        .fit(scale(rows), labels)
        .decision_function(scale(rows))
        for settings in ({"margin": 0.4}, {"C": 2.5})
    )
    return np.abs(relaxed - harder).max()


def margins(sets: dict[str, Data]) -> Figure:
    figure, results = new_figure(12, 2.9), []
    for axes, name in zip(figure.subplots(1, 4), SETS, strict=False):
        accuracy = margin_accuracy(*sets[name])
        figure.colorbar(axes.pcolormesh(MARGINS, MARGINS, accuracy.T), label="accuracy")
        axes.set(title=name, xlabel="v₁", ylabel="v₂", xticks=MARGINS, yticks=MARGINS)
        redundancy = f"{margin_redundancy(*sets[name]):.0e}"
        results.append([name, accuracy.min(), accuracy[-1, -1], accuracy.max(), redundancy])
    print_table(
        "Accuracy over v₁ x v₂, linear", ["Set", "Worst", "At (1, 1)", "Best", "v against C / v"], results
    )
    return figure


def roc(sets: dict[str, Data]) -> Figure:
    figure, areas = new_figure(9, 5.4), []
    for axes, (name, (rows, labels)) in zip(figure.subplots(2, 3).flat, sets.items(), strict=True):
        scores = [decisions(machine(variant, "linear"), rows, labels) for variant in VARIANTS]
        areas.append([roc_auc_score(labels, each) for each in scores])
        for variant, each, style in zip(VARIANTS, scores, ["-", "--", "-.", ":", (0, (5, 3))], strict=True):
            axes.plot(*roc_curve(labels, each)[:2], linestyle=style, label=variant)
        axes.set(title=name, xlabel="false positive rate", ylabel="true positive rate")
    figure.axes[0].legend()
    results = [
        [name, *row] for name, row in zip([*sets, "Mean"], [*areas, np.mean(areas, axis=0)], strict=True)
    ]
    print_table("AUC out of fold, linear, all penalties 1", ["Set", *VARIANTS], results)
    return figure


def main() -> None:
    study = Study.from_arguments(__doc__)
    sets = {name: study.load(name) for name in SETS}
    study.save(margins(sets), "twin_margins")
    study.save(roc(sets), "twin_roc")
    for kernel in ("linear", "rbf"):
        compare(sets, kernel)


if __name__ == "__main__":
    main()
