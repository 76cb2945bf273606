"""Uploads in the browser: a place for each file, and nothing is lost."""

import numpy as np
import oracle
import pandas as pd
import pytest

import kmesn
from kmesn.data.limits import MAX_UPLOAD_BYTES


@pytest.fixture
def files(tmp_path, gestures, stream):
    gestures(0).to_csv(tmp_path / "gestures.csv", index=False)
    for name in ("test.csv", "later.csv"):
        gestures(1)[:200].to_csv(tmp_path / name, index=False)
    stream.to_csv(tmp_path / "sensors.csv", index=False)
    return tmp_path


@pytest.mark.parametrize("way", ["in its own place", "after the other", "together"])
def test_a_test_file_becomes_the_test_split(visit, files, way):
    visitor = visit("data=digits")
    visitor.upload(files / "gestures.csv", *[files / "test.csv"] * (way == "together"))
    visitor.sees("600 frames in 30 sequences")
    if way == "in its own place":
        visitor.upload(files / "later.csv", place="test")
    elif way == "after the other":
        visitor.upload(files / "test.csv")
    visitor.sees("200 frames")
    visitor.sees("600 frames in 30 sequences")
    name = "later.csv" if way == "in its own place" else "test.csv"
    assert name in visitor.visible('[data-place="Test data"]').inner_text()
    visitor.press(f"Remove {name}")
    visitor.text("200 frames").wait_for(state="hidden")
    visitor.sees("600 frames in 30 sequences")


def test_further_uploads_and_loading_again_keep_the_work(visit, files):
    visitor = visit("data=digits")
    visitor.upload(files / "gestures.csv", files / "test.csv")
    visitor.sees("200 frames")
    visitor.slider("Leakage").press("End")
    visitor.open_tab("Keep")
    visitor.press("Score the test split")
    visitor.sees_tile("Times scored", "1")
    visitor.open_tab("Data")
    visitor.choose("Decimal mark", "point")
    visitor.sees("does not show this reading yet")
    visitor.press("Load again")
    visitor.settle()
    visitor.upload(files / "sensors.csv")
    visitor.sees("frame regression")
    visitor.page.reload()
    visitor.sees("frame regression")
    visitor.choose("Data set", "gestures (yours)")
    visitor.shows("Decimal mark", "point")
    visitor.sees("Leakage: 1")
    visitor.open_tab("Keep")
    visitor.sees_tile("Times scored", "1")

    stranger = visit(url=visitor.page.url)
    stranger.sees("The upload in this address is gone")
    stranger.sees("Leakage: 0.3")


def test_each_upload_works_or_says_why(visit, files):
    visitor = visit("data=digits")
    visitor.upload(files / "later.csv", place="test")
    visitor.sees("upload that first")
    visitor.upload(files / "sensors.csv")
    visitor.sees("frame regression")
    visitor.upload(files / "sensors.csv")
    visitor.sees("This is already loaded, as “sensors (yours)”.")
    visitor.upload(files / "sensors.csv", place="test")
    visitor.sees("is the same as the training data")
    visitor.upload((files / "sensors.csv").rename(files / "renamed.csv"))
    visitor.shows("Data set", "renamed (yours)")
    visitor.press("▾ How it is read")
    visitor.button("Load again").wait_for(state="hidden")
    visitor.open_section("How it is read")
    visitor.button("Load again").wait_for()
    (files / "empty.csv").touch()
    visitor.upload(files / "empty.csv")
    visitor.sees("empty.csv is empty.")
    (files / "broken.mp4").write_bytes(b"no film")
    visitor.upload(files / "broken.mp4")
    visitor.sees("can't be read as")
    assert "Errno" not in visitor.alerts()[0]
    visitor.press("Remove this upload")
    visitor.sees("renamed.csv")
    visitor.press("Remove this upload")
    visitor.shows("Data set", "sensors (yours)")


def test_a_question_of_the_reader_names_the_menu_that_answers_it(visit, tmp_path):
    table = {"a": np.arange(60) % 7, "label": [0, 1] * 30, "class": [0, 0, 1] * 20}
    pd.DataFrame(table).to_csv(tmp_path / "two.csv", index=False)
    visitor = visit("data=digits")
    visitor.upload(tmp_path / "two.csv")
    visitor.sees("Name one with “Target”, or choose “Target: no column” if there is none.")
    visitor.choose("Target", "“label”")
    visitor.press("Load again")
    visitor.sees("frame classification of label")


def test_downloads_and_tips_use_the_users_ids(visit, files):
    visitor = visit("data=digits")
    visitor.upload(files / "gestures.csv", files / "test.csv")
    visitor.sees("200 frames")
    visitor.open_tab("Keep")
    for label, name in (("Predictions", "gestures.csv"), ("Test predictions", "test.csv")):
        given = pd.read_csv(files / name).drop_duplicates("id")
        answers = pd.read_csv(visitor.download(label, files))
        assert list(answers.sequence) == list(given.id)
        assert "actual" not in answers or list(answers.actual) == list(given.label)
    visitor.open_tab("Validation")
    visitor.settle()
    visitor.click_mark("mistaken for what", "0,0")
    visitor.sees("“a” recognised as “a”")
    visitor.settle()
    visitor.hover_mark("recognised as", 0)
    visitor.sees("Sequence take-0")


def test_an_upload_near_the_limit_arrives_and_one_past_it_is_refused(visit, tmp_path):
    n = (MAX_UPLOAD_BYTES - 10**6) // (8 * 100)
    np.save(tmp_path / "near.npy", np.random.default_rng(0).random((n // 250, 250, 100)))
    with (tmp_path / "past.npy").open("wb") as file:
        file.truncate(MAX_UPLOAD_BYTES + 10**6)
    visitor = visit("data=digits")
    visitor.upload(tmp_path / "past.npy")
    visitor.sees("The upload has 201 MB, and the limit is 200 MB.")
    visitor.upload(tmp_path / "near.npy")
    visitor.sees(f"{n:,} frames")


@pytest.mark.parametrize("n_months", [36, 72])
def test_a_short_monthly_series_gives_a_result(visit, tmp_path, n_months):
    steps = np.arange(n_months)
    table = {"month": pd.date_range("2020", periods=n_months, freq="MS")}
    table["sales"] = (100 + steps + 10 * np.sin(steps * np.pi / 6)).round(1)
    pd.DataFrame(table).to_csv(tmp_path / "sales.csv", index=False)
    visitor = visit("data=digits")
    visitor.upload(tmp_path / "sales.csv")
    visitor.sees(f"{n_months} frames")
    visitor.slide_to("Centroids K", 100)
    for tab in ("Centroids", "Reservoir", "Validation", "Overview"):
        visitor.open_tab(tab)
        visitor.settle()
        assert visitor.alerts() == []
    visitor.sees("K stops at the distinct frames")
    oracle.agrees(visitor, kmesn.load_data(tmp_path / "sales.csv"))
