"""`update` on files: reviews go to the ledger, and heats into the next model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cleanse.detection.model import Model
from cleanse.detection.verdicts import Verdict
from cleanse.errors import CleanseError
from cleanse.jobs.places import Progress, require_files
from cleanse.learning.updating import Tally, Update, stated_verdicts
from cleanse.profiles.reading import ReadOptions, group_batches, read_batch
from cleanse.storage.ledger import Ledger, open_ledger
from cleanse.storage.lock import locked
from cleanse.storage.model_file import load_model
from cleanse.storage.versions import replace_model, restore_model


@dataclass(frozen=True)
class Updated:
    model: Model
    changed: bool
    tally: Tally
    errors: list[CleanseError]  # of the files that could not be read


def update_files(
    inputs: Sequence[Path],
    model_path: Path,
    reading: ReadOptions,
    accept_change: bool,
    window: int | None,
    progress: Progress,
) -> Updated:
    """The ledger is written before the model: after a failure between the two, running again finishes."""
    with locked(model_path):
        before = load_model(model_path)
        paths = require_files(inputs, workbooks=True)
        # Changed heats are screened against each other, so they are read as one batch.
        batches = [paths] if accept_change else group_batches(paths, before.profile)
        update, errors = Update(before, accept_change, window), []
        with open_ledger(model_path) as ledger:
            for done, batch in enumerate(batches):
                progress(f"Reading {batch[0].name}", done / len(batches) / 2)
                try:
                    _add(update, ledger, batch, reading)
                except CleanseError as error:
                    errors.append(error)
        progress("Learning", 0.5)
        model = update.finish()
        if model is not before:
            replace_model(model, model_path)
    return Updated(model, model is not before, update.tally, errors)


def undo(model_path: Path) -> Model:
    with locked(model_path):
        return restore_model(model_path)


def _add(update: Update, ledger: Ledger, batch: list[Path], reading: ReadOptions) -> None:
    heats = read_batch(batch, update.model.profile, reading)
    recall = ledger.recall(heats, batch)
    rows = np.flatnonzero(~recall.outdated)
    if not len(rows):
        return
    current = replace(heats, reviews=recall.review).take(rows)
    verdicts = update.add(current, np.where(recall.unchanged, recall.verdict, -1)[rows])
    # A finding that no report has shown yet is left for `flag --new-only` to report.
    shown = (verdicts.verdict == Verdict.normal) | (current.reviews != 0) | (stated_verdicts(current) >= 0)
    ledger.record(recall, rows, verdicts.verdict, verdicts.suspect_column, shown)
