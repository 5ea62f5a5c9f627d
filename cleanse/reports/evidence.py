"""For each listed heat: its cells against their expected ranges, and the most similar normal heats."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cleanse.arrays import Floats, Ints
from cleanse.detection.reasons import Suspect
from cleanse.profiles.heats import Measure
from cleanse.reports.run import Run
from cleanse.reports.strings import texts_at
from cleanse.reports.summary import Finding
from cleanse.reports.wording import figure, one_line
from cleanse.tables import arrow
from cleanse.tables.table import Cell

MOST_CELLS = 45
SIMILAR = 3


@dataclass(frozen=True)
class Examples:
    """The history's normal heats, placed where the detector sees them."""

    rows: Ints  # in the model's memory
    places: Floats

    @classmethod
    def of(cls, run: Run, most: int = 20_000) -> "Examples":
        rows = np.flatnonzero(run.model.memory.normal)[-most:]
        return cls(rows, run.model.detector.embed(run.model.memory.values[rows]))


def evidence(run: Run, findings: list[Finding], examples: Examples) -> list[dict[str, Any]]:
    """What the page's script shows for each finding, with numbers as text in the input's units.

    A cell is [measure, recorded, expected, offset, *the similar heats' values]. Its offset is 0 in the
    middle of the expected range and 1 at the top, or None with no range. The suspect cell is first.
    """
    if not findings:
        return []
    rows = np.array([finding.row for finding in findings])
    kinds = run.model.codes(run.heats)[rows]
    believed = _believed(run, rows)
    values, lows, highs = (
        _as_typed(run, each) for each in (run.heats.values[rows], *_ranges(run, rows, believed, kinds))
    )
    typed = _typed(run, rows, values)
    similar = _similar(run, findings, believed, kinds, examples)
    return [_heat(run, *parts) for parts in zip(findings, typed, values, lows, highs, similar, strict=True)]


def _heat(
    run: Run, finding: Finding, typed: list[str], values: Floats, lows: Floats, highs: Floats, similar: Ints
) -> dict[str, Any]:
    measures, memory = run.heats.measures, run.model.memory
    offsets = _offsets(values, lows, highs)
    suspect = np.array([measure.header == finding.suspect_column for measure in measures], bool)
    shown = np.lexsort((-np.abs(np.nan_to_num(offsets)), ~suspect))[:MOST_CELLS].tolist()
    others = _as_typed(run, memory.values[similar]).T.tolist()
    ranges = np.column_stack([values, lows, highs]).tolist()
    cells = [
        [at, typed[at], _expected(*ranges[at]), None if np.isnan(offsets[at]) else float(offsets[at])]
        + [figure(other) for other in others[at]]
        for at in shown
    ]
    return {
        "cells": cells,
        "suspect": bool(suspect.any()),
        "similar": [one_line(memory.labels[row], 40) for row in similar],
    }


def _believed(run: Run, rows: Ints) -> Floats:
    """The heats without a cell that alone explains them: it would spoil what is expected of the others."""
    values, blame = run.heats.values[rows], run.verdicts.blame
    _, here, there = np.intersect1d(rows, blame.rows[blame.alone], return_indices=True)
    values[here, blame.columns[blame.alone][there, 0]] = np.nan
    return values


def _ranges(run: Run, rows: Ints, values: Floats, kinds: Ints) -> tuple[Floats, Floats]:
    """Each cell's expected range. Those that a reason can quote are the reason's own."""
    expected, blame = run.model.detector.expect(values, kinds), run.verdicts.blame
    lows, highs = expected.low.copy(), expected.high.copy()
    _, here, there = np.intersect1d(rows, blame.rows, return_indices=True)
    quoted = (blame.columns[there] >= 0) & (
        ~blame.alone[there, None] | (np.arange(blame.columns.shape[1]) == 0)
    )
    heat, rank = np.nonzero(quoted)
    cells = here[heat], blame.columns[there[heat], rank]
    lows[cells], highs[cells] = blame.expected.low[there[heat], rank], blame.expected.high[there[heat], rank]
    return lows, highs


def _offsets(values: Floats, lows: Floats, highs: Floats) -> Floats:
    with np.errstate(all="ignore"):
        half = (highs - lows) / 2
        offsets = np.where(np.isclose(values, lows + half, rtol=1e-9, atol=0), 0, (values - lows) / half - 1)
    return offsets.clip(-999, 999).round(2)


def _expected(value: float, low: float, high: float) -> str:
    if not np.isfinite(high - low):
        return ""
    return Suspect(Measure("", ""), value if np.isfinite(value) else np.inf, low, high).expected


def _as_typed(run: Run, values: Floats) -> Floats:
    measures = run.heats.measures
    return (values - np.array([measure.offset for measure in measures])) / [
        measure.factor for measure in measures
    ]


def _typed(run: Run, rows: Ints, values: Floats) -> list[list[str]]:
    """Each cell's number or, where it has no plain one, its text as typed."""
    table = [[figure(value, 6) for value in heat] for heat in values.tolist()]
    columns = {column.name: column for column in run.heats.columns}
    for at, measure in enumerate(run.heats.measures):
        if column := columns.get(measure.header):
            odd = np.flatnonzero(
                (np.isnan(values[:, at]) | (column.cells[rows] != Cell.VALUE))
                & arrow.filled(column.text)[rows]
            )
            for heat, text in zip(odd, texts_at(column.text, rows[odd]), strict=True):
                table[heat][at] = one_line(text, 24)
    return table


def _similar(
    run: Run, findings: list[Finding], values: Floats, kinds: Ints, examples: Examples
) -> list[Ints]:
    """Rows of the memory: the nearest, and of the same furnace and grade where there are any."""
    memory = run.model.memory
    labels, their_kinds = np.array(memory.labels, object)[examples.rows], memory.kinds[examples.rows]
    lengths = (examples.places**2).sum(axis=1)
    nearest = []
    for finding, place, cells, kind in zip(
        findings, run.model.detector.embed(values), values, kinds, strict=True
    ):
        distance = lengths - 2 * examples.places @ place
        mismatches = (their_kinds != kind)[:, run.model.detector.used_context].sum(axis=1)
        candidates = np.flatnonzero(mismatches == mismatches.min(initial=len(kind)))
        best = candidates[_smallest(distance[candidates], SIMILAR + 1)]
        comparable = np.isfinite(cells).mean() >= 0.5
        nearest.append(examples.rows[best[labels[best] != finding.heat][: SIMILAR * comparable]])
    return nearest


def _smallest(values: Floats, count: int) -> Ints:
    few = np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
    return few[np.argsort(values[few])]
