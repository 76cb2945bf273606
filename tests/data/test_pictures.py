import struct

import av
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from kmesn.data import DataError, load_data, load_upload

LEVELS = np.repeat([40, 200, 120], 10)
LABELS = ["shut"] * 10 + ["open"] * 10 + ["ajar"] * 10


def write_video(path, levels=LEVELS):
    """Ten frames a second, black on the right half and of the given grey on the left."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as file:
        stream = file.add_stream("mpeg4", rate=10, width=64, height=48)
        for level in levels:
            picture = np.zeros((48, 64, 3), np.uint8)
            picture[:, :32] = level
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    "ranges",
    [
        "start,end,label\n0,1,shut\n1,2,open\n2,3,ajar\n",
        "Door;From (s);To (s)\najar;2,0;3,0\nshut;0,0;0,95\nopen;1,0;1,95\n",
        "start,end,label\n00:00,00:01,shut\n00:01,00:02,open\n00:02,00:00:03.0,ajar\n",
        "start_frame,end_frame,class\n0,9,shut\n10,19,open\n20,29,ajar\n",
        "onset,duration,event\n0,1,shut\n1,1,open\n2,1,ajar\n",
        "0\t1\tshut\n1\t2\topen\n2\t3\tajar\n",
    ],
)
def test_an_uploaded_video_takes_its_labels_from_ranges(tmp_path, ranges):
    video = write_video(tmp_path / "door.mp4").read_bytes()
    data = load_upload({"door.mp4": video, "notes.csv": ranges.encode()})
    assert (data.task, data.frame_shape) == ("frame_classification", (30, 30))
    assert data.y[0].tolist() == LABELS
    frames = data.X[0].reshape(30, 30, 30)
    assert frames.dtype == np.uint8
    assert_allclose(frames[:, :, :12].mean(axis=(1, 2)), LEVELS, atol=4)
    assert frames[:, :, 18:].max() < 10


def test_frames_outside_the_ranges_are_counted(tmp_path):
    data = load_data(write_video(tmp_path / "a.mp4"), labels=[(1, 1.9, "open")], frame_shape=(6, 8))
    assert data.summary()["class_counts"] == {"open": 10, "unlabelled": 20}
    assert data.X[0].shape == (30, 48)


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ([(0, 2, "a"), (1, 3, "b")], "overlaps"),
        ([(0, 9, "a"), (10, 19, "b")], "start_frame"),
        ([(2, 1, "a")], "forwards"),
    ],
)
def test_doubtful_ranges_are_refused(tmp_path, ranges, message):
    with pytest.raises(DataError, match=message):
        load_data(write_video(tmp_path / "a.mp4"), labels=ranges)


def test_one_table_labels_several_videos(tmp_path):
    for name in "ab":
        write_video(tmp_path / f"{name}.mp4")
    ranges = pd.DataFrame({"file": ["b.mp4", "a"], "start": 0, "end": 3, "label": [7, 8]})
    ranges.to_csv(tmp_path / "labels.csv", index=False)
    assert [set(y) for y in load_data(tmp_path).y] == [{8}, {7}]


def test_clips_are_labelled_by_their_folders(tmp_path):
    for name in ("dark/1.mp4", "dark/2.avi", "light/1.mp4"):
        write_video(tmp_path / name)
    assert load_data(tmp_path).y.tolist() == ["dark", "dark", "light"]


def test_folders_of_images_are_clips_in_counting_order(tmp_path):
    for clip in ("up/a", "up/b", "wave/a"):
        (tmp_path / clip).mkdir(parents=True)
        for n in range(12):
            image = (
                Image.new("I;16", (50, 40), 257 * n)
                if n % 2
                else Image.new("RGB", (9, 9), (n,) * 3)
            )
            image.save(tmp_path / clip / f"frame{n}.png")
    data = load_data(tmp_path)
    assert data.y.tolist() == ["up", "up", "wave"]
    assert data.X[2][:, 0].tolist() == list(range(12))
    assert load_data(tmp_path / "up").summary()["sequences"] == 24
    assert load_data(tmp_path / "up/a").task == "unlabelled"


def test_door_films_are_halved_and_cut_as_in_the_paper(tmp_path):
    rng = np.random.default_rng(0)
    frames, labels = (
        rng.integers(256, size=(21000, 900), dtype=np.uint8),
        rng.integers(3, size=21000),
    )
    for film in ("Seq_1", "Seq_2"):
        frames.tofile(tmp_path / f"{film}.yuv")
        (tmp_path / f"{film}.txt").write_text("".join(map(str, labels)) + "\n")
    data = load_data(tmp_path)
    assert data.groups.tolist() == ["Seq_1", "Seq_1", "Seq_2", "Seq_2"]
    assert np.array_equal(np.vstack(data.X[2:] + data.X_test[2:]), frames)
    assert_array_equal(np.hstack(data.y[:2] + data.y_test[:2]), labels)
    whole = load_data(tmp_path / "Seq_1.yuv", test=tmp_path / "Seq_2.yuv").summary()
    assert whole["frames"] == whole["test_frames"] == 21000
    (tmp_path / "Seq_2.txt").write_text("012")
    with pytest.raises(DataError, match=r"Seq_2\.yuv.*21000 frames.*3 labels"):
        load_data(tmp_path)


def test_a_film_stored_on_its_side_is_turned_upright(tmp_path):
    path, one = write_video(tmp_path / "a.mp4"), 1 << 16
    before, _, after = path.read_bytes().rpartition(struct.pack(">5i", one, 0, 0, 0, one))
    path.write_bytes(before + struct.pack(">5i", 0, one, 0, -one, 0) + after)  # clockwise
    assert_allclose(load_data(path, frame_shape=(2, 2)).X[0][15], [200, 200, 0, 0], atol=8)
