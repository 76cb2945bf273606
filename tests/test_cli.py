import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import kmesn
from kmesn import cli


@pytest.fixture
def run(monkeypatch, capfd):
    """Gives the command's standard output, or the message that it failed with."""

    def command(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["kmesn", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        printed = capfd.readouterr()
        assert bool(stop.value.code) == fails, stop.value.code
        return f"{stop.value.code} {printed.err}" if fails else printed.out

    return command


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    state = np.arange(500) // 25 % 2
    frame = pd.DataFrame({"light": state + rng.normal(0, 0.2, 500), "noise": rng.normal(size=500)})
    frame["label"] = np.array(["=empty", "busy"])[state]
    frame.to_csv(tmp_path / "room.csv", index=False)
    return frame


def test_help_loads_neither_numba_nor_panel():
    code = "import sys, kmesn.cli; print({'numba', 'panel', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_inspect_counts_the_training_part(run):
    found = json.loads(run("inspect", "japanese_vowels", "--json"))
    assert [found[key] for key in ("sequences", "frames", "channels", "classes")] == [
        270,
        4274,
        12,
        9,
    ]
    assert "sequence_classification" in run("inspect", "japanese_vowels")


def test_fit_reports_what_the_python_api_gives(run):
    found = json.loads(run("fit", "japanese_vowels", "--json", "--set", "leakage=.5", "--seed", 3))
    data, model = (
        kmesn.load_data("japanese_vowels"),
        kmesn.ESNClassifier(leakage=0.5, random_state=3),
    )
    assert found["cv_error"] == pytest.approx(kmesn.cross_validate(model, data).error.mean())
    assert found["test_error"] == pytest.approx(model.fit(data).error(data.X_test, data.y_test))


def test_predict_matches_columns_by_name_and_defuses_formulas(run, table, tmp_path):
    options = ("--tune", "--set", "n_reservoir=20", "--trials", tmp_path / "trials.csv")
    run("fit", tmp_path / "room.csv", "--out", tmp_path / "model.nc", *options)
    assert len(pd.read_csv(tmp_path / "trials.csv")) > 20
    table[["noise", "light"]].to_csv(tmp_path / "new.csv", index=False)
    predicted = pd.read_csv(
        io.StringIO(run("predict", tmp_path / "model.nc", tmp_path / "new.csv"))
    )
    assert np.mean(predicted.predicted == table.label.replace("=empty", "'=empty")) > 0.95

    table[["noise"]].to_csv(tmp_path / "new.csv", index=False)
    assert "light" in run("predict", tmp_path / "model.nc", tmp_path / "new.csv", fails=True)


def test_a_forecast_continues_the_dates(run, tmp_path):
    run("fit", "co2", "--out", tmp_path / "model.nc")
    forecast = pd.read_csv(
        io.StringIO(run("predict", tmp_path / "model.nc", "co2", "--horizon", 3))
    )
    expected = kmesn.ESNForecaster().fit(kmesn.load_data("co2").series).predict(3)
    assert list(pd.to_datetime(forecast.iloc[:, 0])) == list(expected.index)
    np.testing.assert_allclose(forecast.co2, expected)


def test_reproduce_writes_its_files(run, tmp_path):
    written = run("reproduce", "vowels", "--quick", "--out", tmp_path).splitlines()
    assert written and all((tmp_path / path).stat().st_size for path in written)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["inspect", "missing.csv"], "no such file"),
        (["inspect", "room.csv", "--target", "nothing"], "nothing"),
        (["inspect", "room.csv", "--frame-shape", "big"], "frame-shape"),
        (["fit", "room.csv", "--set", "leakage=7"], "leakage"),
        (["fit", "room.csv", "--set", "leak=1"], "leak"),
        (["fit", "room.csv", "--out", "room.csv"], "the data itself"),
        (["fit", "room.csv", "--out", "nowhere/model.nc"], "folder"),
        (["fit", "room.csv", "--task", "unlabelled"], "no targets"),
        (["predict", "room.csv", "room.csv"], "not a kmesn model"),
        (["reproduce", "nothing"], "door"),
    ],
)
def test_a_mistake_gets_a_message_and_an_exit_code(
    run, table, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    assert cause in run(*arguments, fails=True)
    assert len(pd.read_csv("room.csv")) == 500
