"""xarray objects, whose dimensions are told apart by name."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from kmesn.data import limits, names
from kmesn.data.dataset import DataError
from kmesn.data.names import find, is_named, listing
from kmesn.data.part import Options, Part, Table
from kmesn.data.readers.times import find_season
from kmesn.data.readers.variables import read_variables

TIME_DIM = r"t|times?|(time ?)?(steps?|points?|stamps?)|frames?|date"
SEQUENCE_DIM = rf"{names.SEQUENCE_NAME}|{names.GROUP_NAME}|samples?|sequences|cases|trials|batch"
CHANNEL_DIM = r"(channel|feature|variable|sensor|dim|dimension)s?"


def read_xarray(data: xr.Dataset | xr.DataArray, options: Options) -> Part | Table:
    if isinstance(data, xr.DataArray):
        data = data.to_dataset(name="value" if data.name is None else data.name)
    data = data.drop_vars([name for name in data.variables if not data[name].ndim])
    dims, variables = [str(dim) for dim in data.sizes], [str(name) for name in data.variables]
    if len(dims) == 1:
        return Table.from_frame(data.to_dataframe())

    def choose(option: Any, among: list[str], pattern: str, what: str) -> str | None:
        if option is None:
            return next((name for name in among if is_named(name, pattern)), None)
        if option is False or (options.may_lack_target and what == "variable"):
            return None if option is False else names.match(option, among)
        return find(option, among, what)

    time = choose(options.time, dims, TIME_DIM, "dimension")
    time = time or next((dim for dim in dims if data[dim].dtype.kind == "M"), None)
    if time is None or any(is_named(name, ".* test") for name in variables):
        arrays = {name: data[name].to_numpy() for name in variables if name not in dims}
        return read_variables(arrays, options)

    described = [name for name in variables if name not in dims]
    targets = f"{names.CLASS_NAME}|{names.target_pattern(n for n in described if n != 'X')}"
    extras = {
        "y": choose(options.target, described, targets, "variable"),
        "groups": choose(options.groups, described, f"groups|{names.GROUP_NAME}", "variable"),
        "lengths": choose(None, described, "lengths?", "variable"),
    }
    inputs = [
        data[name]
        for name in data.data_vars
        if name not in extras.values()
        and time in data[name].dims
        and data[name].dtype.kind in "fiub"
    ]
    inputs = [each for each in inputs if each.ndim == max(other.ndim for other in inputs)]
    if not inputs or any(set(each.dims) != set(inputs[0].dims) for each in inputs):
        raise DataError(
            f"the variables {listing(described)} hold no inputs with common dimensions."
        )
    others = [str(dim) for dim in inputs[0].dims if dim != time]
    sequence = choose(options.sequence_id, others, SEQUENCE_DIM, "dimension")
    if sequence is None and options.sequence_id is None:
        unnamed = [dim for dim in others if not is_named(dim, CHANNEL_DIM)]
        labelled = [dim for dim in others if extras["y"] and dim in data[extras["y"]].dims]
        if labelled or len(unnamed) == len(others) - 1 > 0:
            sequence = (labelled or unnamed)[0]
    others = [dim for dim in others if dim != sequence]

    def arranged(array: xr.DataArray) -> np.ndarray:
        values = array.transpose(sequence, time, ..., missing_dims="ignore").to_numpy()
        return values if sequence in array.dims else values[None]

    if options.time is not False and time in data.indexes:
        data = data.sortby(time)
    limits.check_memory(3 * sum(each.nbytes for each in inputs))
    blocks = [arranged(data[each.name].transpose(..., *others)) for each in inputs]
    X = (
        blocks[0]
        if len(blocks) == 1
        else np.concatenate([b.reshape(*b.shape[:2], -1) for b in blocks], axis=2)
    )
    found: dict[str, Any] = {role: arranged(data[name]) for role, name in extras.items() if name}
    if extras["y"] and time in data[extras["y"]].dims:
        found["y"] = list(found["y"])
    plain = Options(task=options.task, padding=options.padding, channels_first=False, layout="rows")
    part = read_variables({"X": X, **found}, plain)
    part.target_name, part.settled = extras["y"], {}
    part.roles = {str(each.name): "channel" for each in inputs} | {time: "time"}
    part.roles |= {
        name: role for role, name in (("target", extras["y"]), ("sequence id", sequence)) if name
    }
    if not others:
        part.channel_names = [str(each.name) for each in inputs]
    elif len(others) == len(inputs) == 1 and others[0] in data.indexes:
        part.channel_names = [str(name) for name in data.indexes[others[0]]]
    if len(part.X) == 1 and time in data.indexes:
        part.times = pd.Index(data.indexes[time])[: len(part.X[0])]
        part.season = find_season(part.times)
    return part
