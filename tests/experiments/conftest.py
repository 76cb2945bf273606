import numpy as np
import pytest

from kmesn.experiments.report import Report
from kmesn.plots import Chart


@pytest.fixture(autouse=True)
def no_public_data(monkeypatch, tmp_path):
    """An empty cache, and a mirror whose address can't be requested at all."""
    monkeypatch.delenv("KMESN_DATA", raising=False)
    monkeypatch.setenv("KMESN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("KMESN_MIRROR", "no-mirror")


@pytest.fixture(autouse=True)
def drawing():
    """Charts would take most of the time, so a test that reads them calls `drawing.undo()`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Chart, "__init__", lambda *_, **__: None)
        patch.setattr(Report, "_html", lambda _: "")
        yield patch


@pytest.fixture
def write_set(tmp_path):
    """Write a small stand-in for one of the paper's sets, and return its folder."""

    def write(file="ECG_2D.npz", seed=0, test_labels=None):
        rng, labels = np.random.default_rng(seed), np.arange(30) % 2
        train, test = rng.normal(size=(2, 30, 12, 2)) + 0.3 * labels[:, None, None]
        folder = tmp_path / "sets"
        folder.mkdir(exist_ok=True)
        test_labels = labels if test_labels is None else test_labels
        np.savez(folder / file, Xtr=train, Ytr=labels, Xte=test, Yte=test_labels)
        return folder

    return write
