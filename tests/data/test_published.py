import io
import os
import socket
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.io import savemat

from kmesn.data import DataError, load_data, published
from kmesn.data.published import PAPER_SETS, locate_paper_set

PAPER_FOLDER = os.environ.get("KMESN_DATA")


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """A server on loopback that stands in for the public addresses, and an empty cache."""
    state = SimpleNamespace(files={}, asked=[], broken=None, cache=tmp_path / "cache")
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            if state.broken:
                sent, stalls = state.broken
                self.wfile.write(sent)
                return stalls and finished.wait(10)
            body = state.files.get(self.path[1:])
            if body is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("KMESN_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("KMESN_CACHE", str(state.cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("KMESN_DATA", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield state
        finished.set()
        server.shutdown()


def arrays(n_train=100, n_channels=2):
    """Made-up sequences in the downloads' layout: zero-padded, and 2-D when univariate."""
    X = np.random.default_rng(0).normal(size=(n_train + 10, 12, n_channels)).squeeze()
    X[::2, 8:] = 0
    Y = np.arange(len(X))[:, None] % 2 + 1
    return {"Xtr": X[:n_train], "Ytr": Y[:n_train], "Xte": X[n_train:], "Yte": Y[n_train:]}


def npz(members):
    np.savez(file := io.BytesIO(), **members)
    return file.getvalue()


def pems_zip(n_channels=963, splits=("TRAIN", "TEST")):
    header = (
        "# Note: made up\n@problemName PEMS-SF\n@univariate false\n@classLabel true 1 2\n@data\n"
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for split in splits:
            count = 267 if split == "TRAIN" else 4
            rows = [f"1,{row + 1}:" * n_channels + f"{row % 2 + 1}\n" for row in range(count)]
            archive.writestr(f"PEMS-SF_{split}.ts", header + "".join(rows))
        archive.writestr("PEMS-SF.txt", "not needed")
    return file.getvalue()


def test_set_is_downloaded_once_and_read_without_its_padding(mirror):
    mirror.files["ECG_2D.npz"] = npz(arrays())
    data = load_data("ECG")
    assert (len(data.X), len(data.X_test)) == (100, 10)
    np.testing.assert_array_equal(data.X[0], arrays()["Xtr"][0, :8])
    np.testing.assert_array_equal(data.y, arrays()["Ytr"].ravel())
    assert [locate_paper_set("ecg")] == list(mirror.cache.iterdir())
    assert mirror.asked == ["/ECG_2D.npz"]


def test_univariate_download_loads_by_name_in_any_case(mirror):
    mirror.files["PHAL.npz"] = npz(arrays(400, 1))
    data = load_data("phal")
    assert (len(data.X), data.X[1].shape, data.task) == (400, (12, 1), "sequence_classification")


def test_pems_is_unpacked_from_its_archive(mirror):
    mirror.files["PEMS-SF.zip"] = pems_zip()
    data = load_data("PEMS")
    assert (len(data.X), len(data.X_test), data.X[0].shape) == (267, 4, (2, 963))
    assert locate_paper_set("PEMS").name == "PEMS-SF_TRAIN.ts"
    assert len(mirror.asked) == 1
    assert len(list(mirror.cache.iterdir())) == 2


GOOD = npz(arrays())
BAD_DOWNLOADS = {
    "missing": ("ECG", None, "404 .*Not Found"),
    "cut off on the server": ("ECG", GOOD[:5000], "cut off"),
    "empty": ("ECG", b"", "no archive"),
    "web page": ("ECG", b"<html>Please log in</html>", "web page"),
    "damaged": ("ECG", GOOD[:5000] + bytes(50) + GOOD[5050:], "Xtr.npy is damaged"),
    "other members": ("ECG", npz({"Xtr": np.ones(3)}), "lacks Ytr.npy, Xte.npy, Yte.npy"),
    "other channels": ("ECG", npz(arrays(n_channels=6)), "6 channels, not 100 of 2"),
    "other sequences": ("ECG", npz(arrays(n_train=180)), "180 training sequences"),
    "objects": ("ECG", npz(arrays() | {"Xtr": np.array([{}])}), "not the ECG set"),
    "no test split": ("PEMS", pems_zip(1, ["TRAIN"]), "lacks PEMS-SF_TEST.ts"),
    "other channels in text": ("PEMS", pems_zip(3), "3 channels, not 267 of 963"),
}


@pytest.mark.parametrize("case", BAD_DOWNLOADS)
def test_bad_download_names_its_cause_and_is_not_kept(mirror, case):
    name, body, cause = BAD_DOWNLOADS[case]
    mirror.files[PAPER_SETS[name].download] = body
    with pytest.raises(DataError, match=cause):
        load_data(name)
    assert not list(mirror.cache.iterdir())


OK, HALF = b"HTTP/1.1 200 OK\r\n", GOOD[: len(GOOD) // 2]
SIZED = OK + b"Content-Length: %d\r\n\r\n" % len(GOOD) + HALF
UNSIZED = OK + b"Connection: close\r\n\r\n" + HALF
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n" % (len(HALF), HALF)
BROKEN_ANSWERS = {  # what is sent, whether the server then stalls or hangs up, and the cause
    "stalls before the headers": (b"", True, "silent for 0.5 seconds"),
    "stalls in the body": (SIZED, True, "silent for 0.5 seconds"),
    "stalls in a body without length": (UNSIZED, True, "silent for 0.5 seconds"),
    "server error": (b"HTTP/1.1 500 Out of order\r\n\r\n", False, "500 .*Out of order"),
    "cut off before the headers": (b"", False, "closed connection without response"),
    "cut off": (SIZED, False, "cut off"),
    "cut off without length": (UNSIZED, False, "cut off"),
    "cut off between chunks": (CHUNKED, False, "cut off"),
}


@pytest.mark.parametrize("case", BROKEN_ANSWERS)
def test_broken_answer_ends_soon_is_not_kept_and_the_next_try_works(mirror, monkeypatch, case):
    mirror.files["ECG_2D.npz"] = GOOD
    *mirror.broken, cause = BROKEN_ANSWERS[case]
    with monkeypatch.context() as patch, pytest.raises(DataError, match=cause):
        if "stalls" in case:
            patch.setattr(published, "TIMEOUT", 0.5)
        start = time.monotonic()
        locate_paper_set("ECG")
    assert time.monotonic() - start < 8  # the server gives up after 10
    assert not list(mirror.cache.iterdir())
    mirror.broken = None
    assert locate_paper_set("ECG").read_bytes() == GOOD


@pytest.mark.parametrize(
    ("variable", "route"), [("KMESN_MIRROR", ""), ("http_proxy", " through the proxy")]
)
def test_refused_connection_is_named(mirror, monkeypatch, variable, route):
    if route:
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.delenv("NO_PROXY", raising=False)
    with socket.socket() as deaf:  # holds the port, and does not listen
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv(variable, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(DataError, match=rf"\.npz{route}: [\w ]+ refused[\w ]*\. Put ECG"):
            locate_paper_set("ECG")
    assert not list(mirror.cache.iterdir())


@pytest.mark.parametrize("file", ["ECG.mat", "ECG_2D.npz", "paper/ECG.mat"])
def test_local_file_is_used_without_a_download(mirror, tmp_path, monkeypatch, file):
    (tmp_path / "paper").mkdir()
    (tmp_path / file).touch()
    assert locate_paper_set("ECG", tmp_path) == tmp_path / file
    monkeypatch.setenv("KMESN_DATA", str(tmp_path))
    assert locate_paper_set("ECG") == tmp_path / file
    assert not mirror.asked


def test_local_archive_is_unpacked_into_the_cache_and_left_in_place(mirror, tmp_path):
    (tmp_path / "PEMS-SF.zip").write_bytes(pems_zip())
    assert locate_paper_set("PEMS", tmp_path) == mirror.cache / "PEMS-SF_TRAIN.ts"
    assert (tmp_path / "PEMS-SF.zip").exists()
    assert not mirror.asked


def test_walk_says_which_file_to_put_where_and_then_loads(tmp_path, monkeypatch):
    with pytest.raises(DataError, match=r"WalkvsRun\.mat in .*KMESN_DATA"):
        load_data("WALK")
    cells = np.empty((1, 4), dtype=object)
    cells[0] = [np.random.default_rng(n).normal(size=(62, 70 + n)) for n in range(4)]
    labels = [[1], [2], [1], [2]]
    mts = {"train": cells, "trainlabels": labels, "test": cells, "testlabels": labels}
    savemat(tmp_path / "WalkvsRun.mat", {"mts": mts})
    monkeypatch.setenv("KMESN_DATA", str(tmp_path))
    np.testing.assert_array_equal(load_data("WALK").X[3], cells[0, 3].T)


def test_what_cannot_be_found_is_named(mirror, tmp_path):
    (tmp_path / "SwedishLeaf_TRAIN.tsv").touch()
    for arguments, cause in (
        (("EKG",), "no set 'EKG'.*ECG"),
        (("ECG", tmp_path / "typo"), "typo does not exist"),
        (("SWE", tmp_path), "no SwedishLeaf_TEST.tsv"),
        (("ARAB", tmp_path, False), "Put ARAB.npz in"),
    ):
        with pytest.raises(DataError, match=cause):
            locate_paper_set(*arguments)
    assert not mirror.asked


@pytest.mark.skipif(not PAPER_FOLDER, reason="KMESN_DATA is not set")
@pytest.mark.parametrize(
    ("name", "n_sequences", "n_frames"),  # both splits together, from Table III
    [
        ("SWE", 1125, 144_000),
        ("CHLO", 4307, 714_962),
        ("PHAL", 539, 43_120),
        ("ECG", 200, 17_898 + 9),  # Table III leaves out nine real frames that are all zero
        ("LIB", 360, 16_200),
        ("WAF", 1194, 163_283),
        ("JPVOW", 640, 9961),
        ("KICK", 26, 11_095),
        ("ROBOT", 164, 2460),  # LP5.mat has all 15 steps of each; Table III counts 34 fewer
    ],
)
def test_real_files_load_by_name(monkeypatch, name, n_sequences, n_frames):
    monkeypatch.setenv("KMESN_DATA", PAPER_FOLDER)
    data = load_data(name)
    X = data.X + data.X_test
    assert (len(X), sum(map(len, X))) == (n_sequences, n_frames)
    assert X[0].shape[1] == PAPER_SETS[name].n_channels
    assert data.task == "sequence_classification"
