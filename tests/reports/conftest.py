"""Small plants whose faults are known, judged by the real detector."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import cleanse
from cleanse.reports.outputs import write_outputs
from cleanse.reports.summary import summarise

HEADER = ["heat", "date", "matte (t)", "blister (t)", "炉温", "Шлак Cu", "draught", "note"]


def heats(count, seed):
    """Blister is 0.6 of matte, within 1 t. Draught is negative."""
    random = np.random.default_rng(seed)
    matte = random.uniform(180, 220, count)
    blister = 0.6 * matte + random.normal(0, 0.3, count)
    others = random.normal([1220, 4, -50], [5, 0.2, 2], (count, 3))
    days = np.datetime64("2025-01-01") + 365 * seed + np.arange(count)
    return [
        [f"0{seed}{at:03}", str(days[at]), *(f"{x:.2f}" for x in (matte[at], blister[at], *others[at])), ""]
        for at in range(count)
    ]


def save(path, rows, header=HEADER):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([header, *rows])
    return path


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("plant")


@pytest.fixture(scope="session")
def cleanser(folder):
    return cleanse.fit(save(folder / "history.csv", heats(200, 0)), ignore=["note"], false_alarm_rate=1e-4)


@pytest.fixture(scope="session")
def run(cleanser, folder):
    """Twenty heats. Row 3 is invalid, rows 5 and 9 are outliers, and row 12 is incomplete."""
    rows = heats(20, 1)
    rows[3][4] = "12O5"
    rows[5][2:4] = ["200.00", "90.00"]
    rows[9][2:4] = ["200.00", "1200.00"]
    rows[12][2:7] = [""] * 5
    rows[14][4] = "Scan Timeout"
    rows[15][5] = ">4.1"
    rows[16][7] = 'two lines,\n"quoted"'
    return cleanser.flag(save(folder / "batch.csv", rows)).run


@pytest.fixture(scope="session")
def twice_wrong(cleanser, folder):
    """One heat, whose blister and temperature are both far off."""
    row = ["01000", "2026-01-01", "200.00", "12.00", "1500", "4.00", "-50.00", ""]
    return cleanser.flag(save(folder / "twice.csv", [row])).run


@pytest.fixture(scope="session")
def summary(run):
    return summarise(run)


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """Markup, formulas and control codes in ids, headers, notes and the file's name."""
    folder = tmp_path_factory.mktemp("hostile")
    header = [
        "heat",
        "date",
        "matte (t)",
        "=1+1",
        "</script><img src=x>",
        "[bold]x[/bold]",
        "draught",
        "score",
    ]
    fitted = cleanse.fit(save(folder / "history.csv", heats(100, 0), header), ignore=["score"])
    rows = heats(8, 1)
    ids = [
        "=2+2",
        "<img src=x onerror=alert(1)>",
        "[red]a\x1b[2J",
        "@SUM(A1)",
        "-2+3",
        "炉次7",
        "＝1+1",
        "a&b_x0041_",
    ]
    for row, id_ in zip(rows, ids, strict=True):
        row[0], row[3], row[7] = id_, "5000", "+A1"
    run = fitted.flag(save(folder / "batch.csv", rows, header)).run
    return replace(run, heats=replace(run.heats, sources=("=3+3<i>[u]\udcff.csv",)))


@pytest.fixture
def write(tmp_path):
    """Write a run's files, and give them by ending."""

    def write(run, *formats, **options):
        paths = write_outputs(run, summarise(run), tmp_path, "x", formats, **options)
        return {path.name.removeprefix("x."): path for path in paths}

    return write


@pytest.fixture(scope="session")
def flood(cleanser, folder):
    """700 invalid heats, then 30 outliers, among 6,000."""
    rows = heats(6000, 2)
    for row in rows[:700]:
        row[4] = "12O5"
    for row in rows[700:730]:
        row[3] = "10"
    return cleanser.flag(save(folder / "flood.csv", rows)).run
