"""One small set, written in each format by that format's own library, comes back unchanged."""

import gzip
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal
from scipy.io import savemat

from kmesn.data import DataError, load_data

RNG = np.random.default_rng(0)
LENGTHS, Y = [14, 9, 20, 11], [2, 1, 2, 3]
X = [RNG.normal(size=(n, 2)) for n in LENGTHS]
PADDED = np.array([np.pad(x, ((0, 20 - len(x)), (0, 0)), constant_values=np.nan) for x in X])
ZEROS = np.nan_to_num(PADDED)
LABELLED = xr.Dataset(
    {"signal": (("sample", "time", "channel"), PADDED), "label": ("sample", Y)},
    {"channel": ["a", "b"]},
)


def cell(items):
    array = np.empty(len(items), object)
    for index, item in enumerate(items):
        array[index] = item
    return array


def listed(values):
    return ",".join(map(str, values)).replace("nan", "?")


def ts_text(stamped=False):
    def channel(values):
        stamps = [f"(2024-01-01 00:{n:02}:00,{value})" for n, value in enumerate(values)]
        return ",".join(stamps[::-1]) if stamped else listed(values)

    rows = [":".join([*map(channel, x.T), str(y)]) for x, y in zip(X, Y, strict=True)]
    return "\n".join([f"# about\n@timeStamps {stamped}\n@classLabel true 1 2 3\n@data", *rows])


def write_arff(path):
    steps = "".join(f"@attribute t{n} numeric\n" for n in range(20))
    head = f"@relation r\n@attribute bag relational\n{steps}@end bag\n@attribute c {{1,2,3}}\n@data"
    bags = ["\\n".join(map(listed, x.T)) for x in PADDED]
    path.write_text("\n".join([head, *(f"'{bag}',{y}" for bag, y in zip(bags, Y, strict=True))]))


def write_v73(path):
    """As MATLAB does: HDF5 after a 512-byte header, axes reversed, cells as references."""
    with h5py.File(path, "w", userblock_size=512) as file:
        cells = [file.create_dataset(f"#refs#/{n}", data=x).ref for n, x in enumerate(X)]
        file["mts/train"] = np.array([cells], h5py.ref_dtype).T
        file["mts/trainlabels"] = np.array([Y], float)


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file["train/X"], file["train/y"] = ZEROS, Y


def write_class_folders(path):
    for n, (x, y) in enumerate(zip(X, Y, strict=True)):
        (path / str(y)).mkdir(parents=True, exist_ok=True)
        frame = pd.DataFrame(x, columns=["a", "b"])
        frame.iloc[:, :: -1 if n == 2 else 1].to_csv(path / str(y) / f"{n}.csv")


def write_npy_files(path):
    path.mkdir()
    np.save(path / "X_train.npy", PADDED)
    np.save(path / "y_train.npy", np.eye(4)[Y])


WRITERS = {
    "a.ts": lambda path: path.write_text(ts_text()),
    "stamped.ts": lambda path: path.write_text(ts_text(stamped=True)),
    "a.ts.gz": lambda path: path.write_bytes(gzip.compress(ts_text().encode())),
    "a.arff": write_arff,
    "lengths.mat": lambda path: savemat(path, {"X": ZEROS, "X_len": LENGTHS, "Y": Y}),
    "struct.mat": lambda path: savemat(
        path, {"mts": {"train": cell([x.T for x in X]), "trainlabels": Y}}, do_compression=True
    ),
    "pairs.mat": lambda path: savemat(path, {"data": np.c_[cell(X), cell(list(map(str, Y)))]}),
    "v73.mat": write_v73,
    "zeros.npz": lambda path: np.savez(path, Xtr=ZEROS, Ytr=np.c_[Y].astype(float)),
    "end to end.npz": lambda path: np.savez(path, X=np.vstack(X), y=Y, lengths=LENGTHS),
    "a.h5": write_hdf5,
    "4.nc": lambda path: LABELLED.transpose("channel", ...).to_netcdf(path, engine="h5netcdf"),
    "3.nc": lambda path: LABELLED.to_netcdf(path, engine="scipy"),
    "npy files": write_npy_files,
}


def assert_is_the_set(data, order=range(4)):
    assert data.task == "sequence_classification"
    assert_array_equal(data.y, np.array(Y)[list(order)], strict=True)
    for x, index in zip(data.X, order, strict=True):
        assert_array_equal(x, X[index])


@pytest.mark.parametrize("name", WRITERS)
def test_files(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_is_the_set(load_data(tmp_path / name))


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ((X, Y), {}),
        (([x.T for x in X], pd.Series(Y)), {}),
        ((PADDED.transpose(0, 2, 1), Y), {"channels_first": True}),
        (([pd.DataFrame(x) for x in X], list(map(str, Y))), {}),
        ({"X_train": ZEROS, "kind": Y}, {"target": "kind"}),
        (LABELLED, {}),
        (LABELLED["signal"].to_dataset("channel").assign(label=LABELLED["label"]), {}),
        (pd.concat({n: pd.DataFrame(x).assign(label=Y[n]) for n, x in enumerate(X)}), {}),
    ],
)
def test_objects(source, options):
    assert_is_the_set(load_data(source, **options))


def test_class_folders_in_a_zip_with_a_test_part(tmp_path):
    for split in ("train", "test"):
        write_class_folders(tmp_path / "set" / split)
    (tmp_path / "set/README.txt").write_text("About this set")
    data = load_data(shutil.make_archive(tmp_path / "set", "zip", tmp_path, "set"))
    assert_is_the_set(data, [1, 0, 2, 3])
    assert_array_equal(np.vstack(data.X_test), np.vstack(data.X))


def test_an_archive_with_several_formats_is_read_once(tmp_path):
    for split in ("TRAIN", "TEST"):
        WRITERS["a.ts"](tmp_path / f"A_{split}.ts")
        write_arff(tmp_path / f"A_{split}.arff")
    (tmp_path / "A.txt").write_text("About this set")
    data = load_data(tmp_path)
    assert_is_the_set(data)
    assert len(data.X_test) == 4
    assert load_data(tmp_path / "A_TRAIN.ts", test=False).X_test is None


def test_ts_without_labels_and_with_gaps(tmp_path):
    (tmp_path / "a.ts").write_text("@classLabel false\n@data\n1,?,3:4,5,NaN\n?,2:0,1\n")
    data = load_data(tmp_path / "a.ts")
    assert (data.task, data.n_filled) == ("unlabelled", 3)
    assert [x.T.tolist() for x in data.X] == [[[1, 1, 3], [4, 5, 5]], [[2, 2], [0, 1]]]


@pytest.mark.parametrize(
    ("row", "message"),
    [("1,x:3,4:a", "'x' is not"), ("1,2:a", "1 channels"), ("1,2:3,4", "not a class")],
)
def test_ts_errors_name_the_line(tmp_path, row, message):
    (tmp_path / "a.ts").write_text(f"@classLabel true a b\n@data\n1,2:3,4:b\n{row}\n")
    with pytest.raises(DataError, match=rf"a\.ts: line 4.*{message}"):
        load_data(tmp_path / "a.ts")


def test_flat_arff_with_named_attributes_is_a_stream(tmp_path):
    head = "@relation r\n@attribute 'left eye' real\n@attribute shut {no,'yes, both'}\n@data\n"
    (tmp_path / "a.arff").write_text(head + "1.5,no\n?, 'yes, both'\n0.5,no\n")
    data = load_data(tmp_path / "a.arff")
    assert (data.channel_names, data.X[0].ravel().tolist()) == (["left eye"], [1.5, 1.5, 0.5])
    assert data.y[0].tolist() == ["no", "yes, both", "no"]


def test_unclear_axes_are_not_guessed():
    with pytest.raises(DataError, match="channels_first"):
        load_data((np.ones((4, 6, 100)), Y))
    with pytest.raises(DataError, match="layout"):
        load_data(RNG.normal(size=(50, 40)))
    assert load_data(RNG.normal(size=(500, 3))).X[0].shape == (500, 3)


def test_real_zeros_are_no_padding():
    counts = RNG.poisson(0.5, (30, 40, 1))
    assert_array_equal(load_data(counts).X, counts)


def test_channels_are_picked_by_name_in_any_format():
    data = load_data(LABELLED, channels=["B", "a"], test=LABELLED, task="unlabelled")
    assert_array_equal(data.X[0], X[0][:, ::-1])
    assert_array_equal(data.X_test[0], X[0][:, ::-1])


def test_a_dated_series_comes_back():
    series = pd.Series(X[2][:, 0], pd.date_range("2020", periods=20, freq="QS"), name="gdp")
    for source in (series, series.to_xarray(), series.to_period()):
        assert load_data(source).series.to_dict() == series.to_dict()


def test_pickles_are_never_opened(tmp_path):
    np.savez(tmp_path / "a.npz", X=cell(X))
    with pytest.raises(DataError, match=r"variable 'X'.*pickled"):
        load_data(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("https://example.invalid/a.csv", {}, "not fetched"),
        ("japanese_vowel", {}, "japanese_vowels"),
        ((X, Y), {"taget": "a"}, "no option 'taget'"),
        ((X, Y[:3]), {}, "3 targets for 4 sequences"),
        (X, {"task": "classification"}, "needs targets"),
        ((X, Y), {"test": [np.ones((5, 3))]}, "3 channels"),
    ],
)
def test_mistakes_are_named(source, options, message):
    with pytest.raises(DataError, match=message):
        load_data(source, **options)


def test_options_apply_to_built_in_sets():
    assert load_data("japanese_vowels", task="unlabelled", channels=[0, 3]).X[0].shape[1] == 2
