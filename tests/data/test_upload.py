import io
import tempfile
import zipfile

import av
import h5py
import numpy as np
import pytest

from kmesn.data import DataError, limits, load_data, load_upload, preview_upload
from kmesn.data.upload import named_test_file

TABLE = b"a,b,label\n0.5,1.5,x\n0.25,2.5,y\n0.75,0.5,x\n"


@pytest.fixture
def private(tmp_path, monkeypatch):
    """The folder in which uploads get their own; what lies beside it stands for the server."""
    (tmp_path / "private").mkdir()
    (tmp_path / "secret.csv").write_bytes(TABLE)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "private"))
    return tmp_path / "private"


def zipped(member, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(member, content)
    return buffer.getvalue()


def test_twins_and_named_test_files():
    assert len(load_upload({"a_TEST.csv": TABLE, "a_TRAIN.csv": TABLE}).X_test) == 1
    assert len(load_upload({"a.csv": TABLE, "b.csv": TABLE}, test="b.csv").X_test) == 1
    assert len(load_upload({"a.csv": TABLE, "b.csv": TABLE}).X) == 2


@pytest.mark.parametrize("name", ["../../out.csv", "..\\..\\out.csv", "{}/out.csv", "a\0" * 300])
def test_names_cannot_leave_the_private_folder(private, name):
    name = name.format(private.parent)
    assert load_upload({name: TABLE}).channel_names == ["a", "b"]
    assert load_upload({"a.zip": zipped(name, TABLE)}).channel_names == ["a", "b"]
    assert {path.name for path in private.parent.rglob("*")} == {"private", "secret.csv"}


@pytest.mark.parametrize("option", ["test", "labels"])
def test_options_name_only_uploaded_files(private, option):
    for path in (private.parent / "secret.csv", "../../../secret.csv", "japanese_vowels"):
        with pytest.raises(DataError, match="no uploaded file"):
            load_upload({"a.csv": TABLE}, **{option: path})


def test_a_link_in_a_zip_is_not_followed(private):
    link = zipfile.ZipInfo("a.csv")
    link.external_attr = 0o120777 << 16
    with pytest.raises(DataError):
        load_upload({"a.zip": zipped(link, str(private.parent / "secret.csv"))})


@pytest.mark.parametrize("name", ["a.h5", "a.mat", "a.nc"])
@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_hdf5_cannot_refer_to_other_files(tmp_path, name, way):
    other = str(tmp_path / "other.h5")
    with h5py.File(other, "w") as file:
        file["X"] = np.arange(30.0)
    with h5py.File(tmp_path / name, "w") as file:
        if way == "link":
            file["X"] = h5py.ExternalLink(other, "X")
        elif way == "storage":
            file.create_dataset("X", (30,), "u1", external=[(other, 0, 30)])
        else:
            layout = h5py.VirtualLayout((30,), float)
            layout[:] = h5py.VirtualSource(other, "X", (30,))
            file.create_virtual_dataset("X", layout)
    with pytest.raises(DataError, match="another file"):
        load_upload({name: (tmp_path / name).read_bytes()})


def test_a_playlist_does_not_open_the_videos_that_it_lists(tmp_path):
    with av.open(video := tmp_path / "other.mpg", "w") as file:
        stream = file.add_stream("mpeg2video", rate=25, width=32, height=32)
        for _ in range(10):
            file.mux(stream.encode(av.VideoFrame(32, 32, "yuv420p")))
        file.mux(stream.encode())
    assert len(load_upload({"a.mpg": video.read_bytes()}).X[0]) == 10
    for script in (
        f"ffconcat version 1.0\nfile '{video.name}'\n",
        f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{video}\n#EXT-X-ENDLIST\n",
    ):
        (tmp_path / "a.mp4").write_text(script)
        with pytest.raises(DataError, match="can't be read as a video"):
            load_data(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    "suffix",
    ["csv", "ts", "mat", "npz", "nc", "xlsx", "xls", "parquet", "mp4", "png", "zip", "gz", "yuv"],
)
def test_messages_show_the_users_name_and_no_path(private, suffix):
    with pytest.raises(DataError, match=f"^mein Gerät.{suffix}: ") as error:
        load_upload({f"mein Gerät.{suffix}": b"\0\1 not data"})
    assert str(private) not in str(error.value)


def test_the_preview_works_while_roles_are_unclear():
    files = {"a.csv": b"v;class;label\n0,5;a;b\n1,5;c;d\n"}
    with pytest.raises(DataError, match="target="):
        load_upload(files)
    assert preview_upload(files).to_dict("list") == {
        "v": [0.5, 1.5],
        "class": ["a", "c"],
        "label": ["b", "d"],
    }
    assert preview_upload({"a.ts": b"@data\n1,2\n"}) is None


def test_a_large_upload_is_refused_with_the_limit():
    with pytest.raises(DataError, match="limit is 200 MB"):
        load_upload({"a.csv": bytes(limits.MAX_UPLOAD_BYTES + 1)})


def test_the_only_file_cannot_be_the_test_part():
    with pytest.raises(DataError, match="No file is left"):
        load_upload({"a.csv": TABLE}, test="a.csv")


@pytest.mark.parametrize(
    ("names", "test"),
    [
        (["sensors.csv", "test.csv"], "test.csv"),
        (["a.csv", "b.csv", "my_Test2.CSV"], "my_Test2.CSV"),
        (["train1.csv", "train2.csv", "test.csv"], "test.csv"),
        (["control.csv", "testosterone.csv"], None),
        (["run.csv", "SpeedTest.csv"], None),
        (["latest.csv", "contest.csv"], None),
        (["test1.csv", "test2.csv"], None),
        (["test_door.mp4", "labels.csv"], None),
    ],
)
def test_a_file_that_is_named_like_a_test_part_is_not_trained_on(names, test):
    assert named_test_file(names) == test
    if test:
        rows = {name: f"a,label\n{n},0\n{n + 1},1\n".encode() for n, name in enumerate(names)}
        data = load_upload(rows)
        assert len(data.X) == len(names) - 1 and data.X_test[0][0, 0] == len(names) - 1
        assert "train" in names[0] or len(load_upload(rows, test=False).X) == len(names)
