"""Kill jobs at random moments, fill their disk and run them at once; then check that nothing was lost."""

import argparse
import random
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import openpyxl
import pandas as pd

import cleanse
from benchmarks.measure import print_table
from benchmarks.processes import CLEANSE
from cleanse.studies.converter import simulate

WORKBOOK = "reports/log.flags.xlsx"
JOBS = {
    "fit": ["fit", "inbox/log.csv"],
    "update": ["update", "reviewed.xlsx", "inbox/log.csv"],
    "flag --new-only": ["flag", "inbox", "--new-only"],
}
REVIEWED, TYPO = "H00310", "H00370"


def start(words: list[str], folder: Path, **options: object) -> subprocess.Popen:
    return subprocess.Popen(
        [*CLEANSE, *words], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options
    )


def finish(process: subprocess.Popen, codes: tuple[int, ...] = (0,)) -> None:
    _, errors = process.communicate()
    assert process.returncode in codes and b"Traceback" not in errors, errors.decode()


def prepare(folder: Path) -> None:
    """A model, a workbook with a review that nothing else holds yet, and a typo that nobody has seen."""
    records = simulate(400, seed=5, fault_rate=0).records
    records.loc[records["heat_id"] == TYPO, "blister"] /= 10
    (folder / "inbox").mkdir(parents=True)
    for heats, job in ((300, "fit"), (350, "flag --new-only")):
        records[:heats].to_csv(folder / "inbox/log.csv", index=False)
        finish(start(JOBS[job], folder))
    book = openpyxl.load_workbook(folder / WORKBOOK)
    header, *rows = book["Heats"].iter_rows()
    column = [cell.value for cell in header].index("review")
    next(row for row in rows if row[0].value == REVIEWED)[column].value = "bad"
    book.save(folder / WORKBOOK)
    book.save(folder / "reviewed.xlsx")
    records.to_csv(folder / "inbox/log.csv", index=False)


def check(folder: Path) -> None:
    """The model opens. Once the usual jobs have run, the review and the finding are both on record."""
    cleanse.load(folder / "cleanse.model")
    for words in (JOBS["flag --new-only"], JOBS["update"], ["export", "all.csv", "--keep", "normal,any"]):
        finish(start(words, folder))
    reports = pd.concat(pd.read_csv(path) for path in (folder / "reports").rglob("*.flags.csv"))
    assert set(reports["verdict"][reports["heat_id"] == TYPO]) == {"outlier"}, "a finding was lost"
    books = (pd.read_excel(path, engine="calamine") for path in (folder / "reports").rglob("*.flags.xlsx"))
    assert any((book["review"] == "bad").any() for book in books), "a reviewed workbook was lost"
    exported = pd.read_csv(folder / "all.csv")["heat_id"]
    assert len(exported) == len(set(exported)) == 399 and REVIEWED not in set(exported), "the ledger is wrong"


def trial(template: Path, mishap: Callable[[Path], object]) -> None:
    folder = shutil.copytree(template, template.with_name("trial"))
    mishap(folder)
    check(folder)
    shutil.rmtree(folder)


def kill(words: list[str], folder: Path, delay: float) -> None:
    process = start(words, folder)
    time.sleep(delay)
    process.kill()
    process.communicate()


def fill(words: list[str], folder: Path, room: int) -> None:
    """No file can grow past `room` bytes: writes fail part-way, as on a full disk."""
    finish(
        start(words, folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))),
        (0, 1),
    )


def crowd(folder: Path) -> None:
    for process in [start(words, folder) for words in (list(JOBS.values()) * 3)[:8]]:
        finish(process)


def trials(template: Path, kills: int) -> Iterator[list[object]]:
    rng = random.Random(0)
    for name, words in JOBS.items():
        began = time.perf_counter()
        finish(start(words, shutil.copytree(template, template.with_name(name))))
        seconds, count = time.perf_counter() - began, -(-kills // len(JOBS))
        for _ in range(count):  # mostly late in the run, where it writes
            trial(template, lambda folder, w=words, s=seconds: kill(w, folder, s * rng.random() ** 0.3))
        yield [f"`{name}` killed", count, "nothing"]
        rooms = [1000 * 4**power for power in range(5)]
        for room in rooms:
            trial(template, lambda folder, w=words, r=room: fill(w, folder, r))
        yield [f"`{name}` out of room", len(rooms), "nothing"]
    trial(template, crowd)
    yield ["Eight runs at once", 1, "nothing"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    with tempfile.TemporaryDirectory() as scratch:
        prepare(template := Path(scratch) / "template")
        print_table(
            "Mishaps (a loss stops the run)",
            ["Mishap", "Trials", "Lost"],
            trials(template, parser.parse_args().kills),
        )
