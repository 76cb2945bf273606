"""Model files: classic netCDF with a JSON header, and no pickle. See docs/model-files.md."""

from __future__ import annotations

import hashlib
import io
import json
import os
import uuid
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from sklearn.utils.validation import check_is_fitted

from ..core.settings import check_setting
from ..core.timeline import Timeline
from ..engine.equation import FAN_IN
from ..engine.inputs import Encoder
from ..engine.pooling import MEANS
from ..engine.states import Reservoir
from .base import ESN
from .forecaster import ESNForecaster
from .supervised import ESNClassifier, ESNRegressor

FORMAT_VERSION = 1

_ESTIMATORS = {cls.__name__: cls for cls in (ESNClassifier, ESNRegressor, ESNForecaster)}
_VARIABLES = {
    "center": (("channel",), "f8"),
    "scale": (("channel",), "f8"),
    "lags": (("lag",), "i4"),
    "whitening": (("window_value", "input"), "f4"),
    "centroids": (("fed_neuron", "window_value"), "f8"),
    "given_centroids": (("fed_neuron", "window_value"), "f8"),
    "input_weights": (("fed_neuron", "input"), "f4"),
    "sources": (("neuron", "connection"), "i4"),
    "strengths": (("neuron", "connection"), "f8"),
    "bias": (("neuron",), "f8"),
    "leakage": (("neuron",), "f8"),
    "output_weights": (("feature", "output"), "f8"),
    "last_state": (("neuron",), "f4"),
    "recent": (("recent_step", "channel"), "f8"),
}


def save_model(model: ESN, path: str | os.PathLike[str]) -> None:
    """Write a fitted model. A file that is already there is replaced only by a complete one."""
    content, target = model_bytes(model), Path(path).resolve()
    if target.is_dir() or not target.parent.is_dir():
        raise ValueError(f"Can't write {path}: it is a folder, or its folder does not exist.")
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def model_bytes(model: Any) -> bytes:
    """The contents of a fitted model's file."""
    if _ESTIMATORS.get(type(model).__name__) is not type(model):
        raise ValueError(f"Only {', '.join(_ESTIMATORS)} can be saved, not {type(model).__name__}.")
    check_is_fitted(model)
    reservoir, settings = model.reservoir_, dict(model.settings_)
    found = vars(reservoir.encoder) | vars(reservoir)
    for name in ("centroids", "output_weights", "last_state", "recent"):
        found[name] = getattr(model, name + "_", None)
    params = dict(model.given_settings_, random_state=settings["random_state"])
    if not isinstance(settings["input_init"], str):
        found["given_centroids"] = settings["input_init"]
        params["input_init"] = settings["input_init"] = "given"
    header: dict[str, Any] = {
        "estimator": type(model).__name__,
        "params": params,
        "settings": settings,
        "channel_names": model.channel_names_,
        "source": model.source_,
    }
    if isinstance(model, ESNForecaster):
        header["timeline"] = asdict(model.timeline_)
    else:
        header |= {"per_frame": model.per_frame_, "flat": model.flat_}
    if isinstance(model, ESNClassifier):
        header |= {"labels": model.classes_.tolist(), "label_type": model.classes_.dtype.str}
    file = xr.Dataset(
        {
            name: (dims, np.asarray(found[name], dtype))
            for name, (dims, dtype) in _VARIABLES.items()
            if found.get(name) is not None
        },
        attrs={"kmesn_format": FORMAT_VERSION, "header": json.dumps(header, default=_plain)},
    )
    return bytes(file.assign_attrs(sha256=_checksum(file)).to_netcdf(engine="scipy"))


def load_model(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save_model` wrote. Nothing in the file is ever executed."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise ValueError(f"Can't read the model {path}: {error.strerror}.") from None
    try:
        file = xr.load_dataset(io.BytesIO(content), engine="scipy", decode_cf=False)
        version = int(file.attrs["kmesn_format"])
        if version <= FORMAT_VERSION:
            if version < 1 or file.attrs["sha256"] != _checksum(file):
                raise ValueError("wrong checksum")
            return _restored(file)
    except Exception as error:  # a damaged header can make the reader raise almost anything
        raise ValueError(f"{path} is damaged, or is not a kmesn model file.") from error
    raise ValueError(
        f"{path} has format version {version}, which is newer than the version "
        f"{FORMAT_VERSION} that this kmesn reads. Upgrade kmesn."
    )


def _restored(file: xr.Dataset) -> ESN:
    header = json.loads(file.attrs["header"])
    arrays: dict[str, Any] = dict.fromkeys(_VARIABLES)
    arrays |= {name: np.array(file[name], _VARIABLES[str(name)][1]) for name in map(str, file)}
    params, settings = header["params"], header["settings"]
    if settings["input_init"] == "given":
        params["input_init"] = settings["input_init"] = arrays["given_centroids"]
    for name, value in settings.items():  # "auto" may choose an input scaling beyond the bounds
        check_setting(name, min(value, 1.0) if name == "input_scaling" else value)
    _check_sizes(file, header)

    model: Any = _ESTIMATORS[header["estimator"]](**params)
    arrays |= {"lags": arrays["lags"].astype(int), "sources": arrays["sources"].astype(np.uint32)}
    parts = {"remove_level": False, "bidirectional": False} | settings | arrays
    parts["encoder"] = Encoder(**{field.name: parts[field.name] for field in fields(Encoder)})
    model.reservoir_ = Reservoir(**{field.name: parts[field.name] for field in fields(Reservoir)})
    model.centroids_, model.output_weights_ = arrays["centroids"], arrays["output_weights"]
    model.settings_, model.given_settings_, model.source_ = settings, params, header["source"]
    model.n_features_in_, model.channel_names_ = file.sizes["channel"], header["channel_names"]
    if isinstance(model, ESNForecaster):
        model.last_state_, model.recent_ = arrays["last_state"], arrays["recent"]
        model.timeline_ = Timeline(**header["timeline"])
    else:
        model.per_frame_, model.flat_ = header["per_frame"], header["flat"]
    if isinstance(model, ESNClassifier):
        model.classes_ = np.array(header["labels"], header["label_type"])
    return model


def _check_sizes(file: xr.Dataset, header: dict[str, Any]) -> None:
    """The kernels don't check their indices, so a file must be consistent before they see it."""
    n, lags, settings = file.sizes, file.lags.values, header["settings"]
    forecaster = header["estimator"] == ESNForecaster.__name__
    optional = {"whitening", "centroids", "given_centroids"}
    optional |= set() if forecaster else {"last_state", "recent"}
    window = n["lag"] * n["channel"]
    states = n["neuron"] * (1 + settings.get("bidirectional", False))
    features = {"frames": states, "pooled": states * (MEANS + settings.get("n_segments", 0))}
    consistent = (
        all(file[name].dims == _VARIABLES[str(name)][0] for name in file)
        and all(name in file or name in optional for name in _VARIABLES)
        and ("labels" not in header or len(header["labels"]) == n["output"])
        and n.get("window_value", window) == window
        and ("whitening" in file or n["input"] == window)
        and n["connection"] == FAN_IN
        and 0 < n["fed_neuron"] <= n["neuron"]
        and 0 <= file.sources.min() <= file.sources.max() < n["neuron"]
        and lags.min() == 0
        and lags.max() == lags[0] == n.get("recent_step", lags[0] + 1) - 1
        and n["feature"] == 1 + features.get(settings.get("readout", ""), states + n["input"])
        and ("recent" not in file or (n["output"], n["input"]) == (n["channel"], window))
        and ("recent" not in file or not settings.keys() & {"readout", "bidirectional"})
    )
    if not consistent:
        raise ValueError("inconsistent sizes")


def _checksum(file: xr.Dataset) -> str:
    digest = hashlib.sha256(file.attrs["header"].encode())
    for name, (_, dtype) in _VARIABLES.items():
        if name in file:
            digest.update(name.encode() + np.asarray(file[name], "<" + dtype).tobytes())
    return digest.hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise ValueError(f"A model file can hold text and numbers as labels, but not {value!r}.")
