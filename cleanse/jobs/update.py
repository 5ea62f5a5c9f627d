"""`update` on files: reviews go to the ledger, and heats into the next model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cleanse.arrays import Mask
from cleanse.detection.model import Model
from cleanse.detection.verdicts import Verdict
from cleanse.errors import CleanseError, explained
from cleanse.jobs.places import Progress, require_files
from cleanse.learning.matching import times_of
from cleanse.learning.updating import Tally, Update, stated_verdicts
from cleanse.profiles.reading import ReadOptions, group_batches, read_batch
from cleanse.storage.ledger import Ledger, Recall, open_ledger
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
                    with explained(batch[0]):
                        heats = read_batch(batch, before.profile, reading)
                except CleanseError as error:
                    errors.append(error)
                else:
                    _add(update, ledger, ledger.recall(heats, batch))
        progress("Learning", 0.5)
        model = update.finish()
        if model is not before:
            replace_model(model, model_path)
    return Updated(model, model is not before, update.tally, errors)


def undo(model_path: Path) -> Model:
    with locked(model_path):
        return restore_model(model_path)


def _add(update: Update, ledger: Ledger, recall: Recall) -> None:
    forgotten = _forgotten(update, ledger, recall)
    update.tally.known += int(forgotten.sum())
    rows = np.flatnonzero(~recall.outdated & ~forgotten)
    if not len(rows):
        return
    current = replace(recall.heats, reviews=recall.review).take(rows)
    # A corrected heat starts afresh, whatever verdict still stands beside it in a workbook.
    earlier = np.select([recall.unchanged, recall.heat >= 0], [recall.verdict, Verdict.normal], -1)[rows]
    verdicts = update.add(current, earlier)
    # A verdict that a report gave stands, or each update would quietly take more heats out of `export`.
    stands = (recall.unchanged & recall.reported)[rows]
    if update.accept_change:
        stands &= earlier == Verdict.normal
    verdict = np.where(stands, earlier, verdicts.verdict)
    # A finding that no report has shown yet is left for `flag --new-only` to report.
    shown = (verdict == Verdict.normal) | (current.reviews != 0) | (stated_verdicts(current) >= 0)
    ledger.record(recall, rows, verdict, verdicts.suspect_column, shown)


def _forgotten(update: Update, ledger: Ledger, recall: Recall) -> Mask:
    """Heats that the window has passed. A folder keeps offering them, and undated ones would seem new."""
    oldest = update.model.memory.times[-update.window :][0]
    passed = (recall.heat <= ledger.count() - update.window) & ~(times_of(recall.heats) >= oldest)
    return recall.unchanged & passed & (recall.heats.reviews == 0)
