import html
import os
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kmesn
from kmesn.experiments import forecasting, reproduce
from kmesn.experiments.door import first_film
from kmesn.experiments.report import Report, Table

SHARED_DATA = os.environ.get("KMESN_DATA")
SETTINGS = {
    "input scaling": "input_scaling",
    "spectral radius": "spectral_radius",
    "leakage": "leakage",
    "bias scaling": "bias_scaling",
    "ridge": "alpha",
}
SLIDES = {"n_reservoir": 50, "input_init": "random", "scaling": "minmax", "window": 1}
SLIDES |= {"input_scaling": 0.5, "bias_scaling": 0.5}


def quick(study, tmp_path, **options):
    """The Markdown text, and the CSV tables by name."""
    files = reproduce(study, tmp_path / "out", quick=True, progress=False, **options)
    page, text, *tables = files
    assert {*files, page.parent / "units"} == set(page.parent.iterdir())
    return text.read_text("utf-8"), {
        path.stem.removeprefix(f"{study}-quick-"): pd.read_csv(path) for path in tables
    }


def test_a_sets_errors_are_those_of_plain_fits_and_its_interval_is_scipys(tmp_path, write_set):
    folder = write_set()
    _, tables = quick("datasets", tmp_path, data=folder, sets=["ecg"], sizes=[30], seeds=4)
    data, errors = kmesn.load_data(folder / "ECG_2D.npz"), []
    for init, (_, row) in zip(("random", "kmeans"), tables["settings"].iterrows(), strict=True):
        model = kmesn.ESNClassifier(n_reservoir=30, input_init=init, readout="frames", window=1)
        model.set_params(**{name: row[column] for column, name in SETTINGS.items()})
        fits = (model.set_params(random_state=seed).fit(data.X, data.y) for seed in range(4))
        errors.append([100 * np.mean(fit.predict(data.X_test) != data.y_test) for fit in fits])
    row = tables["30-neurons"].iloc[0]
    np.testing.assert_allclose([row["basic ESN"], row["KM-ESN"]], np.mean(errors, axis=1))
    interval = stats.ttest_rel(errors[1], errors[0]).confidence_interval()
    np.testing.assert_allclose([row.low, row.high], interval)


def test_without_data_the_quick_comparison_uses_the_built_in_set(tmp_path, caplog):
    text, tables = quick("datasets", tmp_path, sizes=[25])
    assert tables["25-neurons"]["set"].tolist() == ["JPVOW", "Mean"]
    assert "Skipped ECG" in text and "Skipped ECG" in caplog.text


def test_a_set_that_is_missing_or_unreadable_is_reported(tmp_path, write_set, caplog):
    folder = write_set()
    (folder / "LIB.mat").write_text("no matrix")
    text, tables = quick("datasets", tmp_path, data=folder, sets=["WALK", "LIB", "ECG"], sizes=[9])
    assert set(tables["seeds"]["set"]) == {"ECG"}
    for place in (text, caplog.text):
        assert "Skipped WALK" in place and "Skipped LIB" in place


def test_a_full_run_downloads_a_set_and_a_quick_one_does_not(tmp_path, monkeypatch):
    rng, labels = np.random.default_rng(0), np.arange(16) % 2
    train, test = rng.normal(size=(2, 16, 70, 62))
    np.savez(tmp_path / "KickvsPunch.npz", Xtr=train, Ytr=labels, Xte=test, Yte=labels)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("KMESN_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        try:
            with pytest.raises(ValueError, match="None of KICK"):
                quick("datasets", tmp_path, sets=["KICK"])
            files = reproduce("datasets", tmp_path, sets=["KICK", "ECG"], sizes=[9], seeds=1)
        finally:
            server.shutdown()
    text = files[1].read_text("utf-8")
    assert "| KICK |" in text and "Skipped ECG: Could not download" in text


def test_the_simulated_door_is_called_simulated_in_every_table_and_figure(tmp_path, drawing):
    drawing.undo()
    text, tables = quick("door", tmp_path, sizes=[25, 60])
    assert all("simulated" in line for line in text.splitlines() if line.startswith("#"))
    assert all(name.endswith("simulated") for name in tables)
    page = (tmp_path / "out" / "door-quick.html").read_text("utf-8")
    assert all(f"Fig. {number}: " in page for number in range(3, 9))
    rows = tables["figure-8-simulated"]
    assert rows.neurons[rows.model == "sparse KM-ESN"].tolist() == [60]

    data = kmesn.simulate_door(3750, 250)
    found = tables["table-1-simulated"].set_index("setting")["sparse KM-ESN"]
    settings = {name: found[row] for row, name in SETTINGS.items()}
    model = kmesn.ESNClassifier(n_reservoir=100, n_clusters=50, scaling="pixels", **settings)
    first_camera = kmesn.cross_validate(model, data.X[::3], data.y[::3], cv=5)
    assert found["CV MSE"] == pytest.approx(float(first_camera.mse.mean()), rel=1e-4)
    seeds = tables["seeds-simulated"].set_index(["kind", "n_reservoir", "seed"]).error
    model.set_params(n_reservoir=60, random_state=1).fit(data)
    assert seeds["sparse", 60, 1] == pytest.approx(1 - model.score(data.X_test, data.y_test))


def test_recorded_films_are_tuned_on_the_first_half_of_the_first(tmp_path):
    door = kmesn.simulate_door(1200, 600, n_test_frames=0)
    for number, (frames, labels) in enumerate(zip(door.X, door.y, strict=True), 1):
        frames.tofile(tmp_path / f"Seq_{number}.yuv")
        (tmp_path / f"Seq_{number}.txt").write_text("".join(map(str, labels)))
    film = first_film(kmesn.load_data(tmp_path))
    np.testing.assert_array_equal(np.concatenate(film.X), door.X[0][:300])
    text, _ = quick("door", tmp_path, data=tmp_path, sizes=[25], seeds=1)
    assert "600 training and 600 test frames of recorded films" in text
    assert "simulated" not in text


def test_the_vowels_table_counts_the_mistakes_of_a_plain_fit(tmp_path):
    _, tables = quick("vowels", tmp_path, seeds=1)
    assert len(tables["table"]) == 6
    data = kmesn.load_data("japanese_vowels")
    for row in tables["seeds"].query("final == 'retrained'").itertuples():
        found = {name: getattr(row, name) for name in ("leakage", "spectral_radius", "alpha")}
        model = kmesn.ESNClassifier(**SLIDES, **found, readout="last").fit(data)
        assert row.wrong == (model.predict(data.X_test) != data.y_test).sum()


def test_forecasts_are_scored_on_the_slides_windows_and_never_see_them(tmp_path, caplog):
    values = 5 + np.sin(np.arange(360) / 2) + np.random.default_rng(0).normal(0, 0.1, 360)

    def run(values):
        np.savetxt(tmp_path / "unemployment.txt", values[None])
        return quick("forecasting", tmp_path, data=tmp_path, seeds=1)[1]

    tables = run(values)
    assert "Skipped Gasoline" in caplog.text
    row = tables["seeds"].query("method == 'k-fold CV' and final == 'retrained'").iloc[0]
    found = row[["leakage", "spectral_radius", "alpha"]].to_dict()
    model = kmesn.ESNForecaster(**SLIDES, **found, season=None, washout=9).fit(values[:350])
    true, table = values[350:], tables["unemployment"].set_index("method")
    for score, predicted in [
        (row.test, model.predict(10)),
        (table.test["last value"], values[349]),
        (table.test["last season"], values[338:348]),
    ]:
        assert score == pytest.approx(np.sqrt(np.mean((predicted - true) ** 2)) / true.std())

    changed = run(np.append(values[:350], 10 * true))["seeds"]
    pd.testing.assert_frame_equal(
        changed.drop(columns="test"), tables["seeds"].drop(columns="test")
    )
    assert (changed.test != tables["seeds"].test).all()


def test_without_a_folder_forecasting_says_that_it_uses_the_built_in_series(tmp_path):
    text, tables = quick("forecasting", tmp_path, seeds=1)
    assert "runs on the built-in series" in text
    assert set(tables) == {"mackey_glass", "sunspots", "co2", "seeds"}
    assert "slides" not in tables["sunspots"]
    for series in forecasting.BUILT_IN.values():
        data = kmesn.load_data(series.source)
        assert (len(data.X[0]), len(data.X_test[0])) == (series.n_steps + 1, series.horizon)


@pytest.mark.skipif(not SHARED_DATA, reason="KMESN_DATA is not set")
def test_the_real_series_have_the_known_baselines(tmp_path):
    _, tables = quick("forecasting", tmp_path, data=Path(SHARED_DATA), seeds=1)
    found = [
        tables[name].test[-2:] for name in ("unemployment", "gasoline", "electricity", "sunspot")
    ]
    known = [[2.64, 3.03], [1.04, 1.01], [1.29, 0.11], [1.00, 0.90]]
    np.testing.assert_allclose(found, known, atol=0.006)


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        ("doors", {}, "no study 'doors'"),
        ("door", {"sets": ["ECG"]}, "leave out sets"),
        ("vowels", {"sizes": [50]}, "leave out sizes"),
        ("vowels", {"seeds": 0}, "seeds must be"),
        ("door", {"sizes": [50, 0]}, "sizes must be"),
        ("door", {"sizes": []}, "sizes must be"),
        ("datasets", {"sets": ["EKG"]}, "no set 'EKG'"),
        ("datasets", {"sets": "ECG"}, "sets must be a list"),
        ("datasets", {"data": "absent"}, "absent does not exist"),
        ("door", {"data": "."}, "must hold the door films"),
        ("forecasting", {"data": "."}, "None of the series"),
    ],
)
def test_bad_options_are_named(tmp_path, monkeypatch, study, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=message):
        quick(study, tmp_path, **options)


def test_text_stays_text_in_every_format(tmp_path, drawing):
    drawing.undo()
    text = "=<img src=x>|[a](b)"
    report = Report("Title", [text, Table("t", pd.DataFrame({"name": [text]}), "Names")])
    page, markdown, csv = (path.read_text("utf-8") for path in report.write(tmp_path, "r"))
    assert html.unescape(page).count("&lt;img src=x&gt;") == 2  # Bokeh escapes the page once more
    assert markdown.count(r"=\<img src=x\>\|\[a\](b)") == 2
    assert csv == f"name\n'{text}\n"


def test_listing_the_studies_loads_no_heavy_library():
    code = "import sys, kmesn.experiments; print({'numba', 'bokeh', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
