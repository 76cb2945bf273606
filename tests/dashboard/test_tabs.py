import subprocess
import sys

import av
import numpy as np
import pandas as pd
import pytest

import kmesn

LANDMARKS = {
    "Data": "Far outliers",
    "Centroids": "What does centroid 0 stand for?",
    "Reservoir": "Saturated neurons",
    "Validation": "Scaler and centroids learn from",
    "Search": "A search tries settings for you",
    "Compare": "Press Compare to fill this in.",
    "Keep": "import kmesn",
}
HOSTILE = ["<b>x</b>", "$$x$$", "=1+1", 'a"b']


def walk(visitor, labelled=True):
    for tab, landmark in LANDMARKS.items():
        visitor.open_tab(tab)
        scores = tab in ("Validation", "Search", "Compare")
        visitor.sees(landmark if labelled or not scores else "This data has no targets")
        visitor.settle()
        if labelled or not scores:
            assert visitor.page.get_by_role("alert").locator("visible=true").all_inner_texts() == []


@pytest.mark.parametrize("name", ["door", "japanese_vowels", "co2"])
def test_every_tab_works_on_built_in_data(visit, name):
    visitor = visit(f"data={name}")
    visitor.tile("KM-ESN").wait_for()
    walk(visitor)


def test_every_tab_works_on_uploaded_regression_and_unlabelled_data(visit, stream, tmp_path):
    stream.to_csv(tmp_path / "sensors.csv", index=False)
    visitor = visit("data=digits")
    visitor.upload(tmp_path / "sensors.csv")
    visitor.sees("frame regression of target")
    visitor.sees("↳ target")
    walk(visitor)

    visitor.open_tab("Data")
    visitor.choose("Task", "unlabelled")
    visitor.press("Load again")
    visitor.page.get_by_role("cell", name="unlabelled", exact=True).wait_for()
    walk(visitor, labelled=False)
    visitor.open_tab("Overview")
    visitor.sees_tile("Frames", "600")


def test_a_video_with_labelled_ranges_gives_centroids_and_errors(visit, tmp_path):
    door = kmesn.simulate_door(1000, sequence_length=1000, n_test_frames=0)
    with av.open(tmp_path / "door.mp4", "w") as file:
        film = file.add_stream("mpeg4", rate=25, width=120, height=120)
        for frame in door.X[0].reshape(-1, 30, 30).repeat(4, axis=1).repeat(4, axis=2):
            file.mux(film.encode(av.VideoFrame.from_ndarray(frame, format="gray")))
        file.mux(film.encode())
    edges = np.array([0, *np.flatnonzero(np.diff(door.y[0])) + 1, 1000])
    labels = [door.class_names[label] for label in door.y[0][edges[:-1]]]
    ranges = pd.DataFrame({"start": edges[:-1] / 25, "end": edges[1:] / 25, "label": labels})
    ranges.to_csv(tmp_path / "labels.csv", index=False)

    visitor = visit("data=digits")
    visitor.upload(tmp_path / "door.mp4", tmp_path / "labels.csv")
    visitor.sees("1,000 frames")
    visitor.open_tab("Overview")
    visitor.sees("Mean frame error rate")
    visitor.sees("Bar: main class")
    always_the_commonest = 100 * (1 - np.bincount(door.y[0]).max() / 1000)
    assert float(visitor.tile("KM-ESN").inner_text()[:-1]) < always_the_commonest / 2


def test_users_text_stays_text_and_the_script_gives_the_pages_numbers(visit, tmp_path):
    rng = np.random.default_rng(0)
    classes = np.arange(400) // 10 % 4
    table = pd.DataFrame(rng.normal(size=(400, 4)) + 2 * np.eye(4)[classes], columns=HOSTILE)
    path = tmp_path / '<b>$$x$$=1+1a"b.csv'
    table.assign(label=np.array(HOSTILE)[classes]).to_csv(path, index=False)

    visitor = visit("data=digits")
    visitor.upload(path)
    visitor.sees(", ".join(HOSTILE))
    visitor.sees(path.stem)
    visitor.open_tab("Overview")
    visitor.sees("Mean frame error rate")
    for label in HOSTILE:
        visitor.sees(label)
    visitor.settle()
    shown = [visitor.tile(name).inner_text() for name in ("KM-ESN", "Basic ESN")]
    assert visitor.page.locator("b, mjx-container").count() == 0

    visitor.open_tab("Keep")
    visitor.sees("import kmesn")
    script = visitor.download("Script", tmp_path)
    printed = subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
    assert [line.split(": ")[1].split(",")[0] for line in printed.splitlines()] == shown

    model = kmesn.load_model(visitor.download("Model", tmp_path))
    assert model.channel_names_ == HOSTILE
    assert set(pd.read_csv(visitor.download("Predictions", tmp_path)).actual) >= {"'=1+1"}

    report = visit(url=visitor.download("Report", tmp_path).as_uri())
    report.sees(", ".join(HOSTILE))
    report.sees(shown[0])
    assert report.page.locator(".bk-Canvas").count() == 5
    assert report.page.locator("b, mjx-container").count() == 0


def test_a_failed_upload_keeps_the_data_and_says_why(visit, tmp_path):
    (tmp_path / "broken.npz").write_bytes(b"not an archive")
    visitor = visit("data=digits")
    before = visitor.tile("KM-ESN").inner_text()
    visitor.upload(tmp_path / "broken.npz")
    visitor.page.get_by_role("alert").filter(has_text="broken.npz").wait_for()
    visitor.open_tab("Overview")
    visitor.sees_tile("KM-ESN", before)


def test_a_comparison_finishes_and_goes_out_of_date(visit):
    visitor = visit("data=digits&tab=compare")
    visitor.choose("Largest size", "100")
    visitor.press("Compare")
    visitor.sees("They still pay at K = 200")
    visitor.sees("Finished 45 trials")
    visitor.slider("Leakage").press("End")
    visitor.sees("Out of date. These results were made with Leakage 0.3.")


def test_a_sixth_pin_keeps_the_first(visit):
    visitor = visit("data=digits&tab=compare")
    for number in range(1, 7):
        visitor.press("Pin these settings")
        visitor.sees(f"Pin {number}")
        visitor.slider("Centroids K").press("ArrowLeft")
    visitor.press("Use pin 1")
    visitor.sees("Centroids K: 50")
    visitor.press("Remove pin 3")
    visitor.text("Pin 3").wait_for(state="hidden")
    visitor.sees("Pin 6")
