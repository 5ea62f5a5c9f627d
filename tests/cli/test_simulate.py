from pathlib import Path

import pandas as pd
import pytest

from tests import plant

pytestmark = pytest.mark.usefixtures("empty_folder")


def test_it_reports_what_it_wrote():
    found = plant.document("simulate", "a.csv", "--heats", 40, "--batch", "b.csv", "--batch-fault-rate", 0.5)
    assert [(file["path"], file["heats"]) for file in found["files"]] == [("a.csv", 40), ("b.csv", 50)]
    for file in found["files"]:
        assert len(pd.read_csv(file["path"])) == file["heats"]
        assert (pd.read_csv(file["truth"])["fault"] != "none").sum() == file["faults"]


@pytest.mark.parametrize("name", ["a.csv", "a.truth.csv", "b.csv", "b.truth.csv"])
def test_a_file_is_replaced_only_when_that_is_asked_for(name):
    Path(name).write_text("real heats")
    words = "simulate", "a.csv", "--heats", 5, "--batch", "b.csv"
    assert f"{name} exists already" in plant.run(*words, code=1).stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == {name: "real heats"}
    assert "5 synthetic heats" in plant.run(*words, "--overwrite").stdout
    assert b"H000" in Path(name).read_bytes()


def test_an_unknown_format_is_an_error_and_not_a_traceback():
    assert plant.run("simulate", "a.txt", code=1).stderr.startswith("Error: Can't tell the format of a.txt")
