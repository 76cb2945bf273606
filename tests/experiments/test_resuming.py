import json
import threading

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from kmesn import Dataset, ESNClassifier, JointSearch, KFold, WalkForward
from kmesn.engine.threads import engine_threads
from kmesn.experiments import paper, reproduce
from kmesn.experiments.units import Units
from kmesn.selection import comparison
from kmesn.selection.trials import Trials


def run(out, folder, **options):
    defaults = {"sets": ["ECG"], "sizes": [10, 20], "quick": True, "progress": False}
    files = reproduce("datasets", out, data=folder, **defaults | options)
    return {file.name: file.read_text("utf-8") for file in files if file.suffix != ".html"}


@pytest.fixture
def trials(monkeypatch):
    """Counts finished trials, and presses Ctrl-C on reaching `stop_at`."""
    state, advance = {"done": 0, "stop_at": np.inf}, Trials.advance

    def counted(self, n=1):
        advance(self, n)
        state["done"] += n
        if state["done"] >= state["stop_at"]:
            raise KeyboardInterrupt

    monkeypatch.setattr(Trials, "advance", counted)
    return state


# Two searches of 25 trials come first, then two sizes of 4 trials.
@pytest.mark.parametrize(("stop_at", "kept", "left"), [(3, 0, 58), (30, 1, 33), (56, 3, 4)])
def test_an_interrupted_study_repeats_only_its_unfinished_unit(
    tmp_path, write_set, trials, stop_at, kept, left
):
    folder, out = write_set(), tmp_path / "out"
    expected = run(tmp_path / "whole", folder)
    trials.update(done=0, stop_at=stop_at)
    with pytest.raises(KeyboardInterrupt):
        run(out, folder)
    assert len(list((out / "units").iterdir())) == kept
    assert [path.name for path in out.iterdir()] == ["units"]
    trials.update(done=0, stop_at=np.inf)
    assert run(out, folder) == expected
    assert trials["done"] == left


def test_an_interrupted_grid_search_is_not_stored(tmp_path, trials):
    trials["stop_at"] = 4
    with pytest.raises(KeyboardInterrupt):
        reproduce("vowels", tmp_path, quick=True, progress=False)
    assert not list((tmp_path / "units").iterdir())


def test_other_options_and_other_data_give_what_a_fresh_folder_gives(tmp_path, write_set):
    first = run(tmp_path / "used", write_set())
    for number, (seed, options) in enumerate([(0, {"seeds": 3}), (1, {})]):
        folder = write_set(seed=seed)
        again = run(tmp_path / "used", folder, **options)
        assert again == run(tmp_path / str(number), folder, **options) != first


def test_test_labels_change_the_errors_and_not_the_settings(tmp_path, write_set):
    run(tmp_path / "a", write_set())
    run(tmp_path / "b", write_set(test_labels=1 - np.arange(30) % 2))
    settings, seeds = (
        [pd.read_csv(tmp_path / out / f"datasets-quick-{name}.csv") for out in "ab"]
        for name in ("settings", "seeds")
    )
    pd.testing.assert_frame_equal(*settings)
    np.testing.assert_allclose(seeds[0].error, 1 - seeds[1].error, atol=1e-12)


def test_arguments_that_differ_in_one_detail_never_share_a_unit(tmp_path):
    values, calls = np.random.default_rng(0).normal(size=(5000, 2)), []
    nudged = values.copy()
    nudged[2500, 1] += 1e-9
    arguments = [
        Dataset("a", "forecasting", [values]),
        Dataset("a", "forecasting", [nudged]),
        Dataset("a", "forecasting", [values.reshape(-1, 1)]),
        Dataset("a", "forecasting", [values[:10], values[10:]]),
        Dataset("a", "forecasting", [values[:10]], X_test=[values[10:]]),
        JointSearch(ESNClassifier(), KFold(5)),
        JointSearch(ESNClassifier(), KFold(5, random_state=1)),
        JointSearch(ESNClassifier(), WalkForward(5)),
        JointSearch(ESNClassifier(leakage=0.31), KFold(5)),
        JointSearch(ESNClassifier(), KFold(5), n_iter=3),
    ]

    def count(argument, progress):
        calls.append(argument)
        return xr.Dataset({"call": len(calls)})

    units = Units(tmp_path, progress=False)
    found = [int(units.get("", count, argument).call) for argument in 2 * arguments]
    assert found == 2 * list(range(1, len(arguments) + 1))
    assert all(json.loads(path.read_text()) for path in tmp_path.iterdir())


def test_a_damaged_unit_is_named(tmp_path, write_set):
    folder = write_set()
    run(tmp_path / "out", folder)
    unit = next((tmp_path / "out" / "units").iterdir())
    unit.write_text("{")
    with pytest.raises(ValueError, match=f"{unit.name} is damaged"):
        run(tmp_path / "out", folder)


def test_large_trials_take_turns_and_give_the_same_errors(tmp_path, write_set, monkeypatch):
    folder, threads, score = write_set(), set(), comparison._score

    def watched(*arguments):
        threads.add(threading.get_ident())
        return score(*arguments)

    expected = run(tmp_path / "together", folder)
    monkeypatch.setattr(paper, "_LARGE", 1000)
    monkeypatch.setattr(comparison, "_score", watched)
    with engine_threads(2):
        assert run(tmp_path / "in turns", folder) == expected
    assert threads == {threading.get_ident()}
