"""Public files as people have them, against the shapes that their publishers give."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat

from kmesn.data import load_data

pytestmark = pytest.mark.skipif("KMESN_DATA" not in os.environ, reason="KMESN_DATA is unset")
DATA = Path(os.environ.get("KMESN_DATA", ""))
CLASSES, FRAMES, NUMBERS = "sequence_classification", "frame_classification", "sequence_regression"


@pytest.mark.parametrize(
    ("file", "task", "n_train", "n_test", "n_channels", "lengths", "n_classes"),
    [
        ("paper/JpVow.mat", CLASSES, 270, 370, 12, (7, 29), 9),
        ("paper/ECG.mat", CLASSES, 100, 100, 2, (39, 152), 2),
        ("paper/LIB.mat", CLASSES, 180, 180, 2, (45, 45), 15),
        ("paper/WAF.mat", CLASSES, 298, 896, 6, (104, 198), 2),
        ("paper/PHAL.mat", CLASSES, 400, 139, 1, (80, 80), 3),
        ("paper/KickVsPunch.mat", CLASSES, 16, 10, 62, (274, 841), 2),
        ("paper/LP5.mat", CLASSES, 64, 100, 6, (15, 15), 5),
        ("paper/SwedishLeaf_TRAIN.tsv", CLASSES, 500, 625, 1, (128, 128), 15),
        ("paper/ChlorineConcentration_TRAIN.tsv", CLASSES, 467, 3840, 1, (166, 166), 3),
        ("forecast/unemployment.txt", "forecasting", 1, 0, 1, (360, 360), 0),
        ("forecast/gasoline.csv", "forecasting", 1, 0, 1, (1355, 1355), 0),
        ("forecast/electricity.csv", "forecasting", 1, 0, 1, (4032, 4032), 0),
        ("forecast/sunspot.month.csv", "forecasting", 1, 0, 1, (3177, 3177), 0),
        ("streams/datatraining.txt", FRAMES, 1, 0, 5, (8143, 8143), 2),
        ("streams/datatest.txt", FRAMES, 1, 0, 5, (2665, 2665), 2),
        ("streams/datatest2.txt", FRAMES, 1, 0, 5, (9752, 9752), 2),
        ("formats/BasicMotions_TRAIN.ts", CLASSES, 40, 40, 6, (100, 100), 4),
        ("formats/GunPoint_TRAIN.ts", CLASSES, 50, 0, 1, (150, 150), 2),
        ("formats/PickupGestureWiimoteZ_TRAIN.ts", CLASSES, 50, 0, 1, (29, 361), 10),
        ("formats/DodgerLoopGame_TRAIN.ts", CLASSES, 20, 0, 1, (288, 288), 2),
        ("formats/Covid3Month_TRAIN.ts", NUMBERS, 140, 61, 1, (84, 84), 0),
        ("formats/CardanoSentiment_TRAIN.ts", NUMBERS, 74, 0, 2, (24, 24), 0),
        ("formats/UnitTestTimeStamps_TRAIN.ts", CLASSES, 4, 0, 1, (4, 4), 2),
        ("formats/baydogan_ECG.mat", CLASSES, 100, 100, 2, (39, 152), 2),
        ("formats/bianchi_ECG_miss05.mat", CLASSES, 100, 100, 2, (39, 152), 2),
        ("formats/Trace.npz", CLASSES, 100, 100, 1, (275, 275), 4),
        ("formats/ChickWeight.csv", CLASSES, 50, 0, 1, (2, 12), 4),
        ("formats/Uschange.csv", "forecasting", 1, 0, 5, (187, 187), 0),
    ],
)
def test_loads_without_options(file, task, n_train, n_test, n_channels, lengths, n_classes):
    data = load_data(DATA / file)
    summary, everything = data.summary(), data.X + (data.X_test or [])
    found = [summary[key] for key in ("task", "sequences", "test_sequences", "channels", "classes")]
    assert found == [task, n_train, n_test, n_channels, n_classes]
    assert (min(map(len, everything)), max(map(len, everything))) == lengths
    assert all(np.isfinite(x).all() for x in everything)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("BasicMotions_TRAIN.ts", "BasicMotions_TRAIN.arff"),
        ("GunPoint_TRAIN.ts", "GunPoint_TRAIN.arff"),
        ("GunPoint_TRAIN.ts", "Gun_Point_TRAIN"),
        ("PickupGestureWiimoteZ_TRAIN.ts", "PickupGestureWiimoteZ_TRAIN.tsv"),
        ("DodgerLoopGame_TRAIN.ts", "DodgerLoopGame_TRAIN.tsv"),
        ("baydogan_ECG.mat", "ECG_TRAIN3"),
    ],
)
def test_two_formats_give_the_same_arrays(one, other):
    one, other = (load_data(DATA / "formats" / file) for file in (one, other))
    assert_array_equal(one.y, other.y, strict=True)
    for x, same in zip(one.X, other.X, strict=True):
        assert_allclose(x, same, rtol=1e-12)


@pytest.mark.parametrize("file", ["JpVow.mat", "ECG.mat", "WAF.mat", "LIB.mat"])
def test_padding_without_lengths_is_found(file, tmp_path):
    mat = loadmat(DATA / "paper" / file)
    np.savez(tmp_path / "a.npz", Xtr=mat["X"], Ytr=mat["Y"], Xte=mat["Xte"], Yte=mat["Yte"])
    data = load_data(tmp_path / "a.npz")
    assert_array_equal([len(x) for x in data.X], mat["X_len"].ravel())
    assert_array_equal([len(x) for x in data.X_test], mat["Xte_len"].ravel())


def test_thermal_clips_keep_their_shape_groups_and_names():
    data = load_data(DATA / "video/thermal_actions.npz")
    assert (len(data.X), sum(map(len, data.y)), data.frame_shape) == (400, 184336, (16, 16))
    assert (len(set(data.groups)), data.class_names[1]) == (4, "walk")


def test_thermal_csv_gives_its_pixels():
    path = DATA / "video/raw_clip_excerpt.csv"
    data = load_data(path, frame_shape=(16, 16))
    assert_allclose(data.X[0], pd.read_csv(path, skiprows=1).filter(regex=r"P\d"))
