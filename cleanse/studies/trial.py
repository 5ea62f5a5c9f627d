"""A plant's own heats, split by time: the earlier ones to learn from, the later ones to be judged."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from cleanse.arrays import Floats, Ints, Mask
from cleanse.detection.assessment import Assessment
from cleanse.detection.detector import Detector
from cleanse.detection.judge import remarked
from cleanse.errors import CleanseError
from cleanse.learning.detector import learn_detector
from cleanse.learning.history import History
from cleanse.learning.learn import history_of
from cleanse.profiles.heats import Heats
from cleanse.profiles.settings import Settings
from cleanse.studies.labels import Labels
from cleanse.studies.marks import Marks
from cleanse.studies.planting import Habits, Planted, plant_errors

ERRORS_PER_KIND = 400
LEAST_BAD = 5

Faults = Literal["planted", "labelled", "rule"]


@dataclass(frozen=True)
class Plan:
    """How a study divides the heats."""

    least: int  # good heats that it needs
    most: int  # beyond this, it takes a sample
    learned: float  # the share of the good heats that come before the cut


@dataclass(frozen=True)
class Exam:
    """Rows for a detector to judge, with the right answers."""

    faults: Faults
    heat: Ints  # each row's heat, or the heat that it is a copy of
    values: Floats
    kinds: Ints
    off_spec: Mask
    bad: Mask

    def assess(self, detector: Detector, false_alarm_rate: float) -> Assessment:
        return detector.assess(self.values, self.kinds, self.off_spec, false_alarm_rate)

    def mark(self, detector: Detector, false_alarm_rate: float) -> Marks:
        assessment = self.assess(detector, false_alarm_rate)
        return Marks(self.bad, assessment.flagged, assessment.score)

    def among(self, heats: Ints) -> "Exam":
        rows = np.isin(self.heat, heats)
        arrays = (self.heat, self.values, self.kinds, self.off_spec, self.bad)
        return Exam(self.faults, *(array[rows] for array in arrays))


@dataclass(frozen=True)
class Trial:
    """Heats are numbered from first to last, as in `history`. Labels never reach learning, as in `fit`."""

    heats: Heats
    labels: Labels | None
    history: History
    sampled: bool
    earlier: Ints
    good: Ints  # later heats that nothing is known against
    labelled_bad: Ints  # later heats
    off_spec: Ints  # later heats that break the normal rule, and are otherwise believable

    @property
    def source(self) -> str:
        return ", ".join(self.heats.sources)

    @cached_property
    def learned(self) -> Floats:
        return self.history.values[self.earlier[self.history.learn[self.earlier]]]

    @cached_property
    def habits(self) -> Habits:
        return Habits.of(self.learned)

    @cached_property
    def columns(self) -> Ints:
        """Those to plant errors in. An error in one of the rule's would be the rule's to catch."""
        present = ~np.isnan(self.history.values[self.good]).all(axis=0)
        columns = np.flatnonzero((self.habits.spread > 0) & present & ~self.history.rule_columns)
        if not len(columns):
            raise CleanseError(
                f"{self.source} has no measurement that varies in the earlier heats and is filled in the "
                "later ones. See how it is read with `cleanse inspect`."
            )
        return columns

    @cached_property
    def planted(self) -> Planted:
        values, rng = self.history.values[self.good], np.random.default_rng(0)
        return plant_errors(values, self.columns, self.habits, ERRORS_PER_KIND, rng)

    def learn(self, settings: Settings) -> Detector:
        history = self.history
        per_heat = {name: rows[self.earlier] for name, rows in vars(history).items() if name != "rule_columns"}
        return learn_detector(replace(history, **per_heat), settings)[0]

    def name(self, heat: int) -> str:
        return self.heats.labels[int(self.heats.order[heat])].as_py()

    def planted_exam(self) -> Exam:
        """The good heats, then the copies in the order of `planted`."""
        exam = self._exam("planted", self.good[self.planted.host])
        return replace(exam, values=np.vstack([self.history.values[self.good], self.planted.values]))

    def labelled_exam(self, least_bad: int = LEAST_BAD) -> Exam:
        if len(self.labelled_bad) < least_bad:
            raise CleanseError(
                f"The later heats of {self.source}, from {self.name(self.good[0])} on, have "
                f"{len(self.labelled_bad)} labelled bad, and this needs {least_bad}. Label more, or leave out "
                "--label (and --ignore that column) to use planted errors."
            )
        return self._exam("labelled", self.labelled_bad)

    def rule_exam(self) -> Exam:
        """The heats as they stand before the rule's readings arrive, which would give the answer away."""
        exam = self._exam("rule", self.off_spec)
        values = np.where(self.history.rule_columns, np.nan, exam.values)
        return replace(exam, values=values, off_spec=np.zeros(len(values), bool))

    def _exam(self, faults: Faults, bad: Ints) -> Exam:
        heat, history = np.concatenate([self.good, bad]), self.history
        answers = np.arange(len(heat)) >= len(self.good)
        return Exam(faults, heat, history.values[heat], history.kinds[heat], history.off_spec[heat], answers)


def split(heats: Heats, labels: Labels | None, plan: Plan) -> Trial:
    history, order = history_of(heats), heats.order
    good = history.learn & labels.good[order] if labels else history.learn
    _require_enough(heats, int(good.sum()), plan.least)
    cut = np.flatnonzero(good)[int(good.sum() * plan.learned)]
    later = np.arange(len(heats)) >= cut
    # Reading catches an invalid heat, so it would say nothing about a detector.
    believable = later & ~(remarked(heats.invalid, len(heats)) | heats.repeats)[order]
    bad = labels.bad[order] if labels else np.zeros(len(heats), bool)
    most_earlier = round(plan.most * plan.learned)
    groups = [~later, later & good, believable & bad, believable & history.off_spec]
    sizes = [most_earlier, *[plan.most - most_earlier] * 3]
    sampled = any(group.sum() > size for group, size in zip(groups, sizes, strict=True))
    taken = [evenly(np.flatnonzero(group), size) for group, size in zip(groups, sizes, strict=True)]
    trial = Trial(heats, labels, history, sampled, *taken)
    _require_enough(heats, len(trial.learned), int(plan.least * plan.learned))
    return trial


def evenly(rows: Ints, most: int) -> Ints:
    """At most this many of the rows, evenly spaced."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def _require_enough(heats: Heats, good: int, least: int) -> None:
    if good < least:
        raise CleanseError(
            f"{', '.join(heats.sources)} gives {good} good heats, and this needs at least {least}: some to "
            "learn from and some to judge. Add more history, or see how it is read with `cleanse inspect`."
        )
