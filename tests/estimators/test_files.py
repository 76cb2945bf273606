import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference as ref
import xarray as xr
from sklearn.exceptions import NotFittedError

from kmesn import ESNClassifier, fit_cv, load_model, save_model
from kmesn.estimators import files

FIXTURES = Path(__file__).parents[1] / "fixtures"
VERSION_1 = json.loads((FIXTURES / "version_1.json").read_text())
X, y = ref.labelled_sequences()


@pytest.fixture
def path(tmp_path):
    """A file that holds a small classifier."""
    save_model(ESNClassifier(n_reservoir=4).fit(X, y), tmp_path / "model.nc")
    return tmp_path / "model.nc"


def answers(model):
    if hasattr(model, "last_state_"):
        return np.append(model.predict(9), model.predict(9, ref.seasonal_series(seed=1)))
    return np.concatenate(getattr(model, "decision_function", model.predict)(X), axis=None)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ref.TASKS),
        ("sequence labels", {"window": 3, "bidirectional": True, "remove_level": True}),
        ("sequence labels", {"readout": "last", "input_init": "random", "random_state": None}),
        ("sequence labels", {"readout": "frames", "washout": np.int64(2), "n_clusters": 3}),
        ("sequence values", {"input_init": np.eye(3), "random_state": np.random.RandomState(0)}),
        ("frame labels", {"window": 30, "n_reservoir": 1, "leakage": np.float32(0.5)}),
        ("series", {"season": 12, "n_seasons": 2, "leakage_spread": 4}),
    ],
)
def test_a_loaded_model_predicts_refits_and_saves_the_same(name, options, path):
    model = ref.estimator(name, **options).fit(*ref.task(name))
    save_model(model, path)
    loaded = load_model(path)
    assert type(loaded) is type(model)
    np.testing.assert_array_equal(answers(loaded), answers(model))
    np.testing.assert_array_equal(loaded.centroids_, model.centroids_)
    assert files.model_bytes(loaded) == path.read_bytes()
    ref.assert_close(answers(loaded.fit(*ref.task(name))), answers(model))


@pytest.mark.parametrize("name", ["frame labels", "series"])
def test_an_averaged_model_is_saved_as_it_is(name, path):
    model = fit_cv(ref.estimator(name), *ref.task(name), alphas=[0.01, 1], final="average")
    save_model(model, path)
    np.testing.assert_array_equal(answers(load_model(path)), answers(model))


def test_a_model_of_tiny_unscaled_values_loads(path):
    data = [1e-8 * x for x in X]
    model = ESNClassifier(n_reservoir=9, scaling=None).fit(data, y)
    save_model(model, path)
    np.testing.assert_array_equal(load_model(path).predict(data), model.predict(data))


@pytest.mark.parametrize(
    "labels",
    [
        np.array([3, 7, 200], np.uint8),
        np.array([-(2**62), 0, 2**62 + 1]),
        np.array([1.0, 2.0, 3.0], np.float32),
        np.array([True, False, True]),
        np.array(["1", "2", "03"]),
        np.array(["Tür", '門 "\\\n', "=1+1"], object),
    ],
    ids=lambda labels: labels.dtype.name,
)
def test_labels_keep_their_type(labels, path):
    model = ESNClassifier(n_reservoir=9).fit(X, labels[y])
    save_model(model, path)
    np.testing.assert_array_equal(load_model(path).predict(X), model.predict(X), strict=True)


def test_a_loaded_model_matches_columns_by_name(path):
    tables = [pd.DataFrame(x, columns=["x", "höhe", "z"]) for x in X]
    model = ESNClassifier(n_reservoir=9).fit(tables, y)
    save_model(model, path)
    scores = load_model(path).decision_function([t[["z", "x", "höhe"]] for t in tables])
    np.testing.assert_array_equal(scores, model.decision_function(X))


def test_a_new_process_predicts_the_same(tmp_path):
    models = {name: ref.estimator(name).fit(*ref.task(name)) for name in ref.TASKS}
    for name, model in models.items():
        save_model(model, tmp_path / name)
    np.save(tmp_path / "x.npy", X[0])
    code = (
        "import json, sys, kmesn, numpy as np; x = [np.load('x.npy')];"
        "print(json.dumps([np.ravel(kmesn.load_model(name).predict(9 if name == 'series' else x))"
        ".tolist() for name in sys.argv[1:]]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, *models], cwd=tmp_path)
    for (name, model), found in zip(models.items(), json.loads(printed), strict=True):
        np.testing.assert_allclose(found, np.ravel(model.predict(9 if name == "series" else X[:1])))


@pytest.mark.parametrize("name", VERSION_1)
def test_version_1_files_still_predict_the_same(name):
    case, model = VERSION_1[name], load_model(FIXTURES / name)
    predicted = model.predict(case["input"])
    if "scores" in case:
        assert predicted.tolist() == case["predicted"]
        ref.assert_close(model.decision_function(case["input"]), case["scores"], 1e-4)
    else:
        ref.assert_close(predicted, case["predicted"], 1e-4)
    if "dates" in case:
        assert predicted.index.astype(str).tolist() == case["dates"]


@pytest.mark.filterwarnings("error")
def test_damage_is_refused_or_changes_nothing(path):
    content, expected = path.read_bytes(), answers(load_model(path))
    rng, refused = np.random.default_rng(0), 0
    for place in rng.choice(len(content), 400, replace=False):
        damaged = bytearray(content)
        damaged[place] ^= rng.integers(1, 256)
        path.write_bytes(damaged)
        try:
            model = load_model(path)
        except ValueError as error:
            assert str(path) in str(error)
            refused += 1
        else:  # such as padding
            np.testing.assert_array_equal(answers(model), expected)
    assert refused > 350


def test_a_cut_off_file_is_refused(path):
    content = path.read_bytes()
    for length in np.linspace(0, len(content) - 1, 40, dtype=int):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match="damaged"):
            load_model(path)


def rewrite(path, change):
    file = change(xr.load_dataset(path, engine="scipy"))
    file.assign_attrs(sha256=files._checksum(file)).to_netcdf(path, engine="scipy")


def test_a_newer_file_asks_for_an_upgrade(path):
    rewrite(path, lambda file: file.assign_attrs(kmesn_format=2))
    with pytest.raises(ValueError, match=r"version 2.*Upgrade"):
        load_model(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda file: file.assign(sources=file.sources + 1),
        lambda file: file.assign(lags=file.lags - 1),
        lambda file: file.isel(connection=slice(5)),
        lambda file: file.isel(feature=slice(5)),
        lambda file: file.isel(output=slice(2)),
        lambda file: file.drop_vars("bias"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused_despite_its_checksum(change, path):
    rewrite(path, lambda file: file)
    load_model(path)
    rewrite(path, change)
    with pytest.raises(ValueError, match="damaged"):
        load_model(path)


def test_foreign_and_missing_files_are_refused(path):
    other = xr.Dataset({"a": ("x", [1.0])}).to_netcdf(engine="scipy")
    for content in (b"a,b\n1,2\n", pickle.dumps(load_model(path)), bytes(other)):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a kmesn model"):
            load_model(path)
    for missing in (path.parent, path.with_name("absent")):
        with pytest.raises(ValueError, match="Can't read"):
            load_model(missing)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def disk_full(_):
        raise OSError("No space left on device")

    before, model = path.read_bytes(), ESNClassifier(n_reservoir=9)
    with pytest.raises(NotFittedError):
        save_model(model, path)
    with pytest.raises(ValueError, match="folder"):
        save_model(model.fit(X, y), path.parent / "absent" / "model.nc")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        save_model(model, path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == before
