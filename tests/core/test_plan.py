"""The table of settings, the plan, and the tasks."""

import ast
import importlib.metadata
import re
import subprocess
import sys
import tomllib
from dataclasses import FrozenInstanceError
from pathlib import Path

import numpy as np
import pytest
import reference as ref
from sklearn import model_selection
from sklearn.dummy import DummyClassifier, DummyRegressor

import kmesn
from kmesn.core.settings import SETTINGS, STAGES, names_behind
from kmesn.core.splitting import plan_validation
from kmesn.core.tasks import resolve

ROOT = Path(__file__).parents[2]
X, y = ref.labelled_sequences()
SOURCES = {path: ast.parse(path.read_text()) for path in ROOT.glob("kmesn/**/*.py")}


def test_a_plan_is_frozen_and_decided_and_leaves_the_estimator_alone():
    model = kmesn.ESNClassifier(random_state=None)
    plan = resolve(model, kmesn.Stages([x[:, :1] for x in X], y))
    assert (plan.readout, plan.window, plan.whitening, plan.lags[0]) == ("pooled", 8, 1, 7)
    assert {k for k, v in plan.settings.items() if v == "auto"} == {"input_scaling", "alpha"}
    assert vars(model) == vars(kmesn.ESNClassifier(random_state=None))
    with pytest.raises(FrozenInstanceError):
        plan.leakage = 1


@pytest.mark.parametrize("name", SETTINGS)
def test_a_stage_changes_only_with_the_settings_that_the_table_puts_behind_it(name):
    """So a cached stage is never served for another setting."""
    if name in kmesn.ESNClassifier().get_params():
        model, data = kmesn.ESNClassifier(n_reservoir=20, n_clusters=7, window=2), (X, y)
    else:
        model, data = kmesn.ESNForecaster(n_reservoir=20, season=7), (ref.seasonal_series(),)
    stages, options = model.task.stages(*data), SETTINGS[name].control.options
    options = list(options.values()) if isinstance(options, dict) else options
    before = resolve(model, stages)
    value = next(v for v in options[2:] + options if v != before.settings[name] and v != 5)
    other = model.variant(**{name: 30 if name == "n_reservoir" else value})
    after = resolve(other, stages)
    for stage in STAGES if after.n_fed == before.n_fed or name == "n_clusters" else ():
        assert (before.key(stage) != after.key(stage)) == (name in names_behind(stage))
    model.fit(stages)
    cached, fresh = other.variant().fit(stages), other.variant().fit(*data)
    np.testing.assert_array_equal(cached.output_weights_, fresh.output_weights_)


def test_the_manual_and_the_help_name_each_setting():
    manual = (ROOT / "docs/python.md").read_text()
    assert [name for name in SETTINGS if f"`{name}`" not in manual] == []
    assert "season : a whole number from 2" in kmesn.ESNForecaster.__doc__
    assert "season" not in kmesn.ESNClassifier.__doc__


@pytest.mark.parametrize("kind", ["labels", "numbers"])
def test_baselines_are_scikit_learns_dummies(kind):
    targets = y if kind == "labels" else np.random.default_rng(0).normal(size=len(y))
    model, dummy = (kmesn.ESNClassifier(), DummyClassifier())
    if kind == "numbers":
        model, dummy = kmesn.ESNRegressor(), DummyRegressor()
    stages, cv = kmesn.Stages(X, targets), model_selection.KFold(3)
    plan, folds = plan_validation(model, stages, cv)
    scores = model_selection.cross_val_score(dummy, np.zeros((len(y), 1)), targets, cv=cv)
    expected = 1 - scores if kind == "labels" else np.sqrt(1 - scores)
    np.testing.assert_allclose(plan.task.baseline_errors(plan, stages, folds), expected)


def test_a_forecasts_baseline_is_the_last_value():
    model, series = kmesn.ESNForecaster(n_reservoir=20), ref.seasonal_series()
    stages, cv = model.task.stages(series), kmesn.Accumulative(4, validation_size=9)
    plan, folds = plan_validation(model, stages, cv)
    expected = kmesn.forecast(model, series, 9, cv=cv).validation_nrmse.sel(model="last value")
    assert plan.task.baseline_errors(plan, stages, folds).mean() == pytest.approx(float(expected))


@pytest.mark.parametrize("order", ["rising", "falling", "two files"])
def test_sorted_regression_targets_validate_as_new_data_does(order):
    rng = np.random.default_rng(0)
    targets = rng.uniform(0.1, 1, 400)
    files = np.sort(targets[:200].reshape(1 + (order == "two files"), -1))
    targets[:200] = files.ravel()[:: -1 if order == "falling" else 1]
    waves = [np.sin(t * np.arange(40))[:, None] + 0.3 * rng.normal(size=(40, 1)) for t in targets]
    model, n = kmesn.ESNRegressor(n_reservoir=30), 200
    validated = float(kmesn.cross_validate(model, waves[:n], targets[:n]).error.mean())
    held_out = model.fit(waves[:n], targets[:n]).error(waves[n:], targets[n:])
    assert 0.6 < validated / held_out < 1.5


def test_unlabelled_data_reaches_k_means_in_validation_and_tuning():
    more, model = [x + 3 for x in X], kmesn.ESNClassifier(n_reservoir=20)
    result = kmesn.cross_validate(model, X, y, unlabelled=more)
    assert result.identical(kmesn.cross_validate(model, kmesn.Stages(X, y, unlabelled=more)))
    assert not result.identical(kmesn.cross_validate(model, X, y))
    tuned = kmesn.tune(X, y, unlabelled=more, n_reservoir=20, progress=False)
    same = tuned.variant().fit(X, y, unlabelled=more)
    np.testing.assert_array_equal(tuned.centroids_, same.centroids_)


def test_no_module_imports_anothers_underscore_names():
    """Ruff's SLF001 covers attributes."""
    imported = [
        (path.name, alias.name)
        for path, tree in SOURCES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and path.name != "patches.py"
        for alias in node.names
    ]
    assert [pair for pair in imported if re.match("_[^_]", pair[1])] == [] and len(imported) > 500


def test_each_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["dask"]
    declared = {re.match(r"[\w-]+", line)[0].lower() for line in wanted}
    modules = {
        name.split(".")[0]
        for tree in SOURCES.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level)
        for name in (
            [a.name for a in node.names] if isinstance(node, ast.Import) else [node.module]
        )
    }
    homes = importlib.metadata.packages_distributions()
    foreign = modules - sys.stdlib_module_names - {"kmesn"}
    assert {homes[module][0].lower().replace("_", "-") for module in foreign} <= declared


def test_each_public_name_is_in_the_manual_and_importing_stays_lazy():
    manual = " ".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    assert [name for name in kmesn.__all__ if not re.search(rf"\b{name}\b", manual)] == []
    code = "import sys, kmesn; assert not {'numpy', 'numba', 'panel'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
