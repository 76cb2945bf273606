"""One state of the controls, and what follows from it. It is immutable, so threads can share it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any, TypeVar

import numpy as np
import xarray as xr

from ..core.plan import Plan
from ..core.schemes import Accumulative, KFold, Scheme, SingleSplit, WalkForward
from ..core.settings import names_behind, settings_of
from ..core.stages import Stages
from ..core.tasks import resolve
from ..estimators.choosing import model_for
from ..inspection.folds import describe_folds, untrained_classes
from ..selection.clusters import describe_clusters, elbow, usable_clusters
from ..selection.comparison import auto_input_scaling, matched
from ..selection.forecasting import forecast
from ..selection.validation import cross_validate, final_model
from .choices import CHOICES, INPUT, LABELLED, MAIN, VALIDATION
from .workspace import Workspace

T = TypeVar("T")

SCHEMES: dict[str, type[Scheme]] = {
    "kfold": KFold,
    "accumulative": Accumulative,
    "walk": WalkForward,
    "single": SingleSplit,
}
_ELBOW_POINTS = (2, 5, 10, 20, 30, 50, 70, 100, 150, 200)
_OPENING_K = 50


@dataclass(frozen=True)
class Experiment:
    """Equal experiments give equal results. Whatever takes work is for worker threads only."""

    workspace: Workspace
    values: Mapping[str, Any]  # by the names in CHOICES
    defaults: Mapping[str, Any] = field(compare=False)  # where this data set opens
    sampled: bool = False  # an estimate from a part of the data

    @classmethod
    def opening(cls, workspace: Workspace) -> Experiment:
        """Where a data set starts: the library's defaults, with each "auto" made a number."""
        data, grouped = workspace.data, workspace.data.validation_groups is not None
        stages = workspace.stages(grouped)
        model = model_for(data)
        values = resolve(model, stages).settings | {"n_clusters": _OPENING_K, "washout": 0}
        if data.task in LABELLED:
            cv = model.task.default_cv(model, stages)
            scheme = next(name for name, kind in SCHEMES.items() if type(cv) is kind)
            values |= {"scheme": scheme, "folds": cv.n_splits, "block": cv.validation_size}
            values |= {"gap": 0, "strict": False, "final": "retrain"}
            if stages.per_frame:
                values["over"] = "time" if cv.over == "time" or len(data.X) == 1 else "sequences"
            if data.groups is not None:
                values["grouped"] = grouped
        values = {
            k: values[k] for k, c in CHOICES.items() if k in values and c.applies_to(data.task)
        }
        first = cls(workspace, values, values)
        found = first.changed(n_clusters=first.model.n_clusters, input_scaling=first.auto_scaling())
        return replace(found, defaults=found.values)

    def changed(self, **values: Any) -> Experiment:
        new = {name: values.get(name, value) for name, value in self.values.items()}
        return replace(self, values=MappingProxyType(new))

    def only(self, *names: str) -> Experiment:
        """With all other settings at their defaults, so that a result can't depend on them."""
        return self.changed(**{k: v for k, v in self.defaults.items() if k not in names})

    def for_centroids(self) -> Experiment:
        """Without what the centroids don't depend on. The folds can limit their number."""
        k = min(self.values["n_clusters"], self.values["n_reservoir"])
        return self.only(*INPUT, *VALIDATION).changed(n_clusters=k, n_reservoir=k)

    def for_states(self) -> Experiment:
        return self.only(*names_behind("states"), *VALIDATION)

    def estimated(self) -> Experiment:
        """The same on a sample of the data, where the whole takes long."""
        return replace(self, sampled=self.workspace.large)

    def differences(self, other: Experiment) -> list[str]:
        """The names of the settings that `other` has otherwise."""
        return [name for name, value in self.values.items() if other.values.get(name) != value]

    def description(self, *names: str) -> str:
        """The named settings, or else the five sliders and all others that were changed."""
        names = names or tuple(
            name
            for name, value in self.values.items()
            if CHOICES[name].section == MAIN or value != self.defaults[name]
        )
        return ", ".join(f"{CHOICES[n].label} {CHOICES[n].shown(self.values[n])}" for n in names)

    def values_for(self, model: Any) -> dict[str, Any]:
        """The controls' values for an estimator that leaves nothing but the ridge on "auto"."""
        settings = {name: v for name, v in settings_of(model).items() if name in self.values}
        return settings | {"n_clusters": model.n_clusters or model.n_reservoir}

    def like(self, model: Any) -> Experiment:
        """With the settings of any estimator, each "auto" made a number or a name."""
        if not isinstance(model.input_init, str):
            raise ValueError(
                "The dashboard learns its centroids, so it can't start from given ones."
            )
        resolved = model.variant(
            **resolve(model, self.stages).settings | {"washout": model.washout}
        )
        if model.input_scaling == "auto":
            resolved.input_scaling = auto_input_scaling(resolved, self.stages)
        return self.changed(**self.values_for(resolved))

    def auto_scaling(self, times: float = 1) -> float:
        return CHOICES["input_scaling"].nearest(times * auto_input_scaling(self.model, self.stages))

    @property
    def stages(self) -> Stages:
        source = self.workspace.sample if self.sampled else self.workspace
        return source.stages(self.values.get("grouped", False))

    @property
    def asked_model(self) -> Any:
        """The estimator that the controls describe. K stops at the reservoir size."""
        model = model_for(self.workspace.data)
        settings = {name: self.values[name] for name in settings_of(model) if name in self.values}
        settings["n_clusters"] = min(settings["n_clusters"], settings["n_reservoir"])
        return model.variant(**settings)

    @property
    def model(self) -> Any:
        """The same, where K also stops at the number of distinct frames that it can learn from."""
        model = self.asked_model

        def usable() -> int:
            kmeans = model.variant(input_init="kmeans")
            for cv in (self.cv, False) if "scheme" in self.values else (False,):
                with suppress(ValueError):  # whatever then uses these settings reports that
                    return usable_clusters(kmeans, self.stages, cv, self.strict)
            return model.n_clusters

        return model.variant(n_clusters=self.remembered("usable K", usable))

    @property
    def plan(self) -> Plan:
        return resolve(self.model, self.stages)

    @property
    def strict(self) -> bool:
        return self.values.get("strict", False)

    @property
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
        if input_init == self.values["input_init"]:
            return self.model
        return matched(self.model, self.stages, cv=self.cv, input_init=input_init)

    def validation(self, input_init: str | None = None) -> xr.Dataset:
        """The chosen model's cross-validation, with its predictions, or that of its twin."""
        kind = input_init or self.values["input_init"]
        options = {"strict": self.strict, "predictions": kind == self.values["input_init"]}
        return self.changed(final="retrain").remembered(
            ("validation", kind),
            lambda: cross_validate(self.twin(kind), self.stages, cv=self.cv, **options),
        )

    def caveat(self) -> str:
        """Why the scheme makes the errors look worse than they are, if it does."""
        names = self.workspace.class_names
        if not names or self.sampled:
            return ""
        missing = untrained_classes(self.asked_model, self.stages, self.cv)
        if not missing.any():
            return ""
        classes = [f"“{name}”" for name in np.array(names)[missing.any(axis=0)]]
        listed = ", ".join(classes[:10]) + f" and {len(classes) - 10} more" * (len(classes) > 10)
        return (
            f"In {missing.any(axis=1).sum()} of {len(missing)} folds, the training part lacks a "
            f"class that is validated: {listed}. Those answers must be wrong."
        )

    def clusters(self) -> xr.Dataset:
        e = self.for_centroids()
        return e.remembered("clusters", lambda: describe_clusters(e.model, e.stages))

    def sse(self) -> xr.DataArray:
        e = self.only(*INPUT)

        def compute() -> xr.DataArray:
            largest = e.asked_model.variant(n_clusters=None, n_reservoir=_ELBOW_POINTS[-1])
            most = usable_clusters(largest, e.stages)
            return elbow(e.stages, sorted({min(k, most) for k in _ELBOW_POINTS}), largest)

        return e.remembered("sse", compute)

    def fitted(self) -> Any:
        """The final model, trained on all training data or taken from the folds."""
        final = self.values.get("final", "retrain")
        cv = None if final == "retrain" else self.cv
        return final_model(self.model, self.stages, cv, final, self.strict)

    def horizon(self) -> int:
        """As far ahead as every fold of a series validates."""
        blocks = describe_folds(self.asked_model, self.stages, cv=self.cv)
        return int((blocks.stop - blocks.start)[blocks.validates == 1].min())

    def forecast(self) -> xr.Dataset:
        options = {"cv": self.cv, "strict": self.strict, "final": self.values["final"]}
        return self.remembered(
            "forecast", lambda: forecast(self.model, self.stages, self.horizon(), **options)
        )

    def remembered(self, name: Any, compute: Callable[[], T]) -> T:
        """`compute` must depend on nothing but this experiment."""
        return self.stages.remember(("page", name, *self.values.values()), compute)
