"""Fitting checks fold by fold, so that every heat of the history is scored by checks that never saw it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from cleanse.arrays import Floats, Ints, Mask
from cleanse.detection.batches import in_parallel, pieces
from cleanse.detection.checks import Check, WrongCell
from cleanse.detection.detector import PIECE
from cleanse.detection.panel import Calibration, Panel, Voice
from cleanse.detection.preparation import Preparation
from cleanse.learning.calibration import learn_voice
from cleanse.learning.checks import Recipe
from cleanse.learning.history import History
from cleanse.learning.sampling import FOLDS, time_folds
from cleanse.learning.training import Training
from cleanse.profiles.settings import Settings


@dataclass(frozen=True)
class Member:
    """One check of a panel."""

    checks: Sequence[Check]  # fitted without each fold and, last, to all the rows
    scores: Floats  # of the history, out of fold; NaN where not asked for
    voice: Voice


class Folds:
    def __init__(self, history: History, preparation: Preparation, settings: Settings) -> None:
        self.history, self.preparation, self.settings = history, preparation, settings
        self.filled = (~np.isnan(history.values))[:, preparation.columns].any(axis=1)
        good, faulty = history.learn & self.filled, (history.bad | history.off_spec) & ~history.learn
        self.fold = np.zeros(len(good), int)
        for group in (good, faulty, ~good & ~faulty):
            self.fold[group] = time_folds(group.sum())

    def fit(self, recipes: Sequence[Recipe], training: Training, scored: Mask, good: Mask) -> list[Member]:
        """Score the rows `scored`, and set each check's voice by the `good` ones."""

        def fit_without(fold: int) -> list[Check]:
            rows = np.flatnonzero(self.fold[training.places] != fold)
            return [recipe.fit(training, rows, self.settings) for recipe in recipes]

        def score(piece: Ints) -> None:
            rows = self.preparation.apply(self.history.values[piece], self.history.kinds[piece])
            scores[:, piece] = [check.score(rows) for check in fitted[self.fold[piece[0]]]]

        fitted, scores = (
            in_parallel(fit_without, range(FOLDS + 1)),
            np.full((len(recipes), len(good)), np.nan),
        )
        in_parallel(score, self.pieces(scored))
        return [
            Member(checks, row, learn_voice(row[good], recipe.weight, recipe.alarm))
            for recipe, checks, row in zip(recipes, zip(*fitted, strict=True), scores, strict=True)
        ]

    def pieces(self, chosen: Mask) -> list[Ints]:
        """The chosen rows, in pieces that each lie within one fold."""
        by_fold = (np.flatnonzero(chosen & (self.fold == fold)) for fold in range(FOLDS))
        return [piece for rows in by_fold if len(rows) for piece in pieces(rows, PIECE)]


def fuse(members: Sequence[Member]) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.sum([member.voice.say(member.scores) for member in members], axis=0)


def panels(members: Sequence[Member], calibration: Calibration) -> list[Panel]:
    """One for each fold and, last, the final one. The first member is the wrong-cell check."""
    heard = [member for member in members if member.voice.weight or member.voice.alarm]
    voices = tuple(member.voice for member in heard)
    return [
        Panel(tuple(member.checks[fold] for member in heard), voices, calibration, cast(WrongCell, cells))
        for fold, cells in enumerate(members[0].checks)
    ]
