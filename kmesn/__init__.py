"""See, tune and teach Echo State Networks with K-Means input weights."""

from importlib import import_module
from typing import Any

# Each name loads its module on first use, so that `kmesn --help` needs neither Numba nor Panel.
_HOMES = {
    "data": "DataError Dataset load_data load_upload",
    "data.door": "simulate_door",
    "estimators.supervised": "ESNClassifier ESNRegressor",
    "estimators.forecaster": "ESNForecaster",
    "estimators.stages": "Stages",
    "estimators.files": "load_model save_model",
    "selection.schemes": "Accumulative KFold SingleSplit WalkForward",
    "selection.validation": "cross_validate fit_cv",
    "selection.clusters": "describe_clusters elbow suggest_clusters",
    "selection.search": "JointSearch SequentialSearch space_around",
    "selection.tuning": "AutoSearch tune",
    "selection.comparison": "auto_input_scaling compare grow_clusters matched",
    "selection.forecasting": "forecast",
    "inspection.folds": "describe_folds",
    "inspection.frames": "frame_map order_clusters profile",
    "inspection.mistakes": "confusion examples",
    "inspection.reservoir": "diagnose eigenvalues",
    "dashboard": "explore live use_notebook",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

__all__ = sorted(_HOME_OF)
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'kmesn' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"kmesn.{_HOME_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
