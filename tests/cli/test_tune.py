from pathlib import Path

import pytest

import cleanse
from cleanse.profiles.library import load_profile
from cleanse.profiles.settings import Settings
from tests import plant

pytestmark = pytest.mark.usefixtures("empty_folder")
PROFILE = Path("reports/history.tuned.toml")


def test_tuned_svdd_raises_fewer_false_alarms_on_heats_that_tune_never_read():
    history, new = plant.save(plant.heats(400), "history.csv"), plant.heats(1000, first=401)
    found = plant.document("tune", history, "--method", "svdd")
    assert found["gained"]
    plant.run("fit", history, "--plant", PROFILE, "--format", "csv")
    tuned, default = cleanse.load(), cleanse.fit(history, method="svdd")
    assert tuned.model.profile.settings == Settings("svdd", **found["choice"])
    flagged = [(each.flag(new).flags["verdict"] == "outlier").sum() for each in (tuned, default)]
    assert flagged[0] < 0.6 * flagged[1]

    sweeps = found["sweeps"]
    assert [point["kernel"] for point in sweeps["kernels"]] == ["rbf", "poly", "sigmoid", "linear"]
    narrowest, *_, widest = sweeps["widths"]
    assert (narrowest["support_vectors"], narrowest["misses"]) == (found["learned"], 0)
    assert widest["radius"] < narrowest["radius"]
    assert narrowest["width"] < found["crossing"] < widest["width"]
    assert Path("reports/history.tune.html").read_text(encoding="utf-8").count('role="img"') == 6


def test_the_defaults_stay_when_no_setting_could_tell_the_labels_apart():
    heats = plant.heats(160).assign(result=["ok", "ok", "ok", "bad"] * 40)
    shown = plant.run("tune", plant.save(heats, "history.csv"), "--label", "result").stdout
    assert "the defaults are as good" in shown
    profile = load_profile(PROFILE)
    assert (profile.settings, profile.columns["result"].role) == (Settings(), "ignored")


@pytest.mark.parametrize(("rule", "faults"), [("assay < 4.1", "rule"), ("assay < 4.6", "planted")])
def test_the_normal_rule_gives_the_bad_heats_where_enough_break_it(rule, faults):
    history = plant.save(plant.heats(300), "history.csv")
    assert plant.document("tune", history, "--normal", rule, "--method", "lob-svdd")["faults"] == faults
    assert load_profile(PROFILE).normal == rule


def test_an_edited_profile_is_never_lost():
    words = "tune", plant.save(plant.heats(80), "history.csv"), "--method", "svdd"
    plant.run(*words)
    assert plant.document(*words)["moved"] == []
    edited = PROFILE.read_bytes() + b"# mine\n"
    PROFILE.write_bytes(edited)
    assert "would replace an input" in plant.run(*words, "--plant", PROFILE, code=1).stderr
    (moved,) = plant.document(*words)["moved"]
    assert Path(moved).read_bytes() == edited != PROFILE.read_bytes()


def test_too_few_heats_are_explained_in_json_too():
    found = plant.document("tune", plant.save(plant.heats(79), "history.csv"), code=1)
    assert "gives 79 good heats, and this needs at least 80" in found["errors"][0]
