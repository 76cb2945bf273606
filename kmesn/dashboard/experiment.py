"""One state of the controls, and what follows from it. It is immutable, so threads can share it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import xarray as xr

from ..estimators.stages import Stages
from ..selection.clusters import describe_clusters, elbow
from ..selection.comparison import auto_input_scaling, matched
from ..selection.schemes import Accumulative, KFold, Scheme, SingleSplit, WalkForward
from ..selection.splitting import default_cv
from ..selection.tasks import model_for
from ..selection.validation import cross_validate, fit_cv
from .choices import CHOICES, LABELLED, MAIN, as_text, nearest
from .workspace import Workspace

T = TypeVar("T")

SCHEMES: dict[str, type[Scheme]] = {
    "kfold": KFold,
    "accumulative": Accumulative,
    "walk": WalkForward,
    "single": SingleSplit,
}
INPUT = (
    "scaling",
    "window",
    "dilation",
    "whitening",
    "remove_level",
    "season",
    "n_seasons",
    "random_state",
)
_ELBOW_POINTS = (2, 5, 10, 20, 30, 50, 70, 100, 150, 200)


@dataclass(frozen=True, eq=False)
class Experiment:
    workspace: Workspace
    values: dict[str, Any]  # by the names in CHOICES

    @classmethod
    def opening(cls, workspace: Workspace) -> Experiment:
        """Where a data set starts: the library's defaults, with each "auto" made a number."""
        data, grouped = workspace.data, workspace.data.validation_groups is not None
        stages = workspace.stages(grouped)
        model = model_for(data)._seeded()._resolved(stages)
        values = model._params() | {
            "strict": False,
            "final": "retrain",
            "gap": 0,
            "grouped": grouped,
        }
        if data.task in LABELLED:
            cv = default_cv(model, stages)
            scheme = next(name for name, kind in SCHEMES.items() if type(cv) is kind)
            over = "time" if cv.over == "time" or len(data.X) == 1 else "sequences"
            values |= {
                "scheme": scheme,
                "folds": cv.n_splits,
                "block": cv.validation_size,
                "over": over,
            }
        values["n_clusters"] = len(stages.centroids(model._input_spec, 50, model.random_state))
        values = {
            name: values[name] for name, choice in CHOICES.items() if data.task in choice.tasks
        }
        if data.groups is None:
            values.pop("grouped", None)
        return cls(
            workspace, values | {"washout": 0} if "washout" in values else values
        ).auto_scaled()

    def changed(self, **values: Any) -> Experiment:
        return replace(
            self, values=self.values | {k: v for k, v in values.items() if k in self.values}
        )

    def like(self, model: Any) -> Experiment:
        """With the settings of an estimator, each "auto" made a number or a name."""
        resolved = model._seeded()._resolved(self.stages)
        if not isinstance(model.input_init, str):
            raise ValueError(
                "The dashboard learns its centroids, so it can't start from given ones."
            )
        values = resolved._params() | {"washout": model.washout}
        k = model.n_clusters or model.n_reservoir
        values["n_clusters"] = len(
            self.stages.centroids(resolved._input_spec, k, resolved.random_state)
        )
        if model.input_scaling == "auto":
            values["input_scaling"] = self.stages.auto_input_scaling(resolved)
        # Three digits read well on a slider, and survive the trip through a URL.
        return self.changed(
            **{k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in values.items()}
        )

    def auto_scaled(self, times: float = 1) -> Experiment:
        auto = auto_input_scaling(self.model, self.stages)
        return self.changed(input_scaling=nearest("input_scaling", times * auto))

    def estimated(self) -> Experiment | None:
        """The same on a sample of the data, where the whole takes long."""
        sample = self.workspace.sample
        return replace(self, workspace=sample) if sample else None

    def key(self, *names: str) -> tuple[Any, ...]:
        """The named values, or all of them."""
        return tuple(self.values.get(name) for name in names or self.values)

    def description(self) -> str:
        main = (name for name, choice in CHOICES.items() if choice.section == MAIN)
        return "\n".join(f"{CHOICES[name].label}: {as_text(self.values[name])}" for name in main)

    @property
    def stages(self) -> Stages:
        return self.workspace.stages(self.values.get("grouped", False))

    @cached_property
    def model(self) -> Any:
        """The estimator that the controls describe. K stops at the reservoir size."""
        model = model_for(self.workspace.data)
        settings = {name: self.values[name] for name in model._params() if name in self.values}
        settings["n_clusters"] = min(settings["n_clusters"], settings["n_reservoir"])
        return model.variant(**settings)

    @cached_property
    def cv(self) -> Scheme:
        values, kind = self.values, SCHEMES[self.values["scheme"]]
        options = {"gap": values["gap"]}
        if values["block"] is not None:
            options["validation_size"] = values["block"]
        if values.get("over") == "time":
            options["over"] = "time"
        return kind(**options) if kind is SingleSplit else kind(values["folds"], **options)

    def twin(self, input_init: str) -> Any:
        """The KM-ESN or the basic ESN, whichever is asked for, with the same input drive."""
        if input_init == self.model.input_init:
            return self.model
        return matched(self.model, self.stages, cv=self.cv, input_init=input_init)

    def validation(self, input_init: str | None = None) -> xr.Dataset:
        """The chosen model's cross-validation, with its predictions, or that of its twin."""
        own = input_init in (None, self.model.input_init)
        model = self.model if own else self.twin(str(input_init))
        options = {"strict": self.values["strict"], "predictions": own}
        return self.remembered(
            ("validation", own, self.key()),
            lambda: cross_validate(model, self.stages, cv=self.cv, **options),
        )

    def clusters(self) -> xr.Dataset:
        model = self.model.variant(input_init="kmeans")
        key = ("clusters", model.n_clusters, self.key(*INPUT))
        return self.remembered(key, lambda: describe_clusters(model, self.stages))

    def sse(self) -> xr.DataArray:
        def compute() -> xr.DataArray:
            model = self.model.variant(input_init="kmeans")._seeded()._resolved(self.stages)
            most = len(
                self.stages.centroids(model._input_spec, _ELBOW_POINTS[-1], model.random_state)
            )
            return elbow(self.stages, sorted({min(k, most) for k in _ELBOW_POINTS}), self.model)

        return self.remembered(("sse", self.key(*INPUT)), compute)

    def fitted(self) -> Any:
        """The final model, trained on all training data or taken from the folds."""
        if self.values.get("final", "retrain") == "retrain":
            return self.model.variant().fit(self.stages)
        return fit_cv(self.model, self.stages, cv=self.cv, final=self.values["final"])

    def remembered(self, key: Any, compute: Callable[[], T]) -> T:
        return self.stages.remember(("page", key), compute)
