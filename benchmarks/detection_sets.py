"""The sets that detection is measured on, and the two measures."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.metrics import roc_auc_score


@dataclass(frozen=True)
class Set:
    group: str  # labelled, planted or unseen
    name: str
    table: pd.DataFrame  # the features, `label`, `part` and, if planted, `wrong_column`

    @property
    def features(self) -> list[str]:
        return [name for name in self.table if name not in ("label", "part", "wrong_column")]

    @property
    def test(self) -> pd.DataFrame:
        return self.table[self.table.part == "test"]

    @property
    def bad(self) -> np.ndarray:
        return self.test.label.to_numpy() == 1

    def history(self, dirty: bool) -> pd.DataFrame:
        """The dirt goes in at random places; the history keeps its order."""
        good, dirt = (self.table[self.table.part == part] for part in ("history", "dirt"))
        places = np.append(np.arange(len(good)), np.random.default_rng(0).uniform(0, len(good), len(dirt)))
        return pd.concat([good, dirt]).iloc[np.argsort(places, kind="stable")] if dirty else good

    def arrays(self, dirty: bool) -> tuple[np.ndarray, np.ndarray]:
        return self.history(dirty)[self.features].to_numpy(float), self.test[self.features].to_numpy(float)

    def mark(self, scores: np.ndarray) -> float:
        """AUC or, if planted, the share of bad rows above the good rows' 95th percentile."""
        if self.group == "planted":
            return float((scores[self.bad] > np.quantile(scores[~self.bad], 0.95)).mean())
        return float(roc_auc_score(self.bad, scores))


def public_sets(folder: Path) -> list[Set]:
    paths = [path for group in ("labelled", "planted") for path in sorted((folder / group).glob("*.csv"))]
    return [Set(path.parent.name, path.stem, pd.read_csv(path)) for path in paths]


def unseen_sets(folder: Path) -> Iterator[Set]:
    """One class against the rest, in sets and splits that played no part in choosing any setting."""
    for load, faults in (
        (datasets.load_digits, (1, 2, 5, 7)),
        (datasets.load_iris, (0, 1, 2)),
        (datasets.load_wine, (2,)),
    ):
        rows, classes = load(return_X_y=True)
        for fault in faults:
            yield _split(f"{load.__name__.removeprefix('load_')} {fault}", rows, classes == fault)
    for name, fault in (("banana_test", 0), ("breast_cancer_train", 1), ("monk3", 1)):
        table = pd.read_csv(folder / "papers" / f"{name}.csv")
        yield _split(name, table.drop(columns="label").to_numpy(), (table.label == 1).to_numpy() == fault)


def _split(name: str, rows: np.ndarray, bad: np.ndarray) -> Set:
    order = np.random.default_rng(0).permutation(len(rows))
    table = pd.DataFrame(rows[order]).add_prefix("x").assign(label=bad[order].astype(int), part="test")
    history = table.index[table.label == 0][: min((~bad).sum() // 2, 1000)]
    table.loc[history, "part"] = "history"
    table.loc[table.index[table.label == 1][: len(history) // 20], "part"] = "dirt"
    return Set("unseen", name, table)
