from pathlib import Path

import pandas as pd
import pytest

from tests.plant import document, heats, run, save, with_cell

SAMPLE = Path(__file__).parents[2] / "sample_data" / "plant.xlsx"


@pytest.fixture
def history(empty_folder):
    frame = with_cell(with_cell(heats(60), "0007", "feed (t)", -200), "0003", "assay", 0)
    return save(frame.assign(notes="[red]fine\x1b[2J"), "history.csv")


def line_of(output, start):
    return next(line for line in output.splitlines() if line.strip().startswith(start))


def test_it_shows_each_column_and_what_is_invalid(history):
    output = run("inspect", history, "--normal", "assay < 0").stdout
    assert output.startswith("history.csv: 60 heats, 9 columns")
    assert "0001, 0002, 0003 and 57 more" in line_of(output, "heat ")
    assert "never negative" in line_of(output, "feed (t)")
    assert "1 missing; 0 is no reading" in line_of(output, "assay")
    assert "[red]fine [2J; free text" in line_of(output, "notes")
    assert "fails in 59 heats" in output
    assert '0007: feed (t) "-200.0" in row 8 can\'t be negative' in output
    assert [path.name for path in Path().iterdir()] == [history]


def test_json_holds_the_same(history):
    found = document("inspect", history)
    assert (found["heats"], found["invalid"], found["problems"][0]["heat"]) == (60, 1, "0007")
    assert [column["role"] for column in found["columns"]] == ["id", "time", *["measurement"] * 6, "ignored"]


def test_it_names_a_shipped_profile_and_its_names_for_columns(empty_folder):
    assert "profile copper_converter" in run("inspect", SAMPLE).stdout
    save(pd.DataFrame({"渣含铜": [3.5, 4.5, 5.5], "a": [1.5, 2.5, 0.5]}), "short.csv")
    output = run("inspect", "short.csv", "--plant", "copper_converter").stdout
    assert "at least 0, at most 100 %; 0 is no reading; read as slag_cu" in line_of(output, "渣含铜")


def test_fit_with_the_written_profile_gives_the_same_flags(history):
    run("inspect", history, "--write-profile", "plant.toml")
    run("fit", history, "--format", "csv", "--out", "inferred")
    run("fit", history, "--format", "csv", "--out", "written", "--plant", "plant.toml")
    assert Path("written/history.flags.csv").read_bytes() == Path("inferred/history.flags.csv").read_bytes()


def test_an_edited_profile_is_never_replaced(history):
    Path("plant.toml").write_text("# mine")
    assert "exists already" in run("inspect", history, "--write-profile", "plant.toml", code=1).stderr
    assert Path("plant.toml").read_text() == "# mine"
