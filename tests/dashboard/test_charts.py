"""A chart follows from its data and its size, and a click picks the mark that was meant."""

import re
from xml.etree import ElementTree

import numpy as np
import oracle
import pandas as pd
import pytest

import kmesn

MOSAICS = {"Overview": "neuron look for", "Centroids": "stand for", "Validation": "” taken for"}


def test_mosaics_look_as_before_after_another_tab(visit):
    visitor, before = visit(), {}
    for tab in MOSAICS:
        visitor.open_tab(tab)
        visitor.sees(MOSAICS[tab])
        visitor.settle()
        before[tab] = visitor.looks()
    for tab, title in MOSAICS.items():
        visitor.open_tab(tab)
        visitor.until(lambda tab=tab: visitor.looks() == before[tab])
        mosaic = visitor.chart(title)
        (width, height), x, y = mosaic["size"], np.ptp(mosaic["x"]), np.ptp(mosaic["y"])
        assert width / x == pytest.approx(height / y, rel=0.02)  # square tiles
        assert len(mosaic["marks"]) == (50 if tab == "Overview" else 12)


def test_axes_follow_the_data_after_another_tab(visit):
    visitor = visit("tab=validation")
    visitor.settle()
    visitor.open_tab("Overview")
    visitor.settle()
    visitor.open_tab("Validation")
    visitor.open_section("Validation")
    visitor.slide_to("Folds", 2)
    visitor.choose("Preset", "Paper: basic ESN")
    visitor.settle()
    assert max(visitor.chart("Who trains")["y"]) < 3 and visitor.chart("each fold")["x"][1] < 3
    fresh = visit(url=visitor.page.url)
    visitor.until(lambda: visitor.looks() == fresh.looks())


def test_the_clip_menu_shows_the_clip_that_it_names(visit, tmp_path):
    visitor, door = visit(), kmesn.load_data("door")
    for clip in (2, 1):
        visitor.choose("Clip", str(clip))
        visitor.settle()
        shown = pd.read_csv(
            visitor.download("Save “What does it see, and answer?” as CSV", tmp_path)
        )
        assert set(shown.sequence) == {clip - 1}
        assert list(shown.true) == [door.class_names[label] for label in door.y[clip - 1]]


def test_each_dot_of_the_ridge_path_sets_its_own_value(visit):
    visitor = visit("data=digits&tab=validation", size=(1280, 720))
    visitor.settle()
    alphas = [mark[0] for mark in visitor.chart("How much ridge")["marks"]]
    for number, alpha in enumerate(alphas[::3]):
        visitor.click_mark("How much ridge", alpha, off=((-2, 2)[number % 2], 0))
        visitor.until(lambda alpha=alpha: float(visitor.query.get("alpha", 0)) == alpha)
        visitor.settle()


def test_a_click_on_the_ring_applies_the_best_of_the_trials_under_it(visit, tmp_path):
    visitor = visit("data=co2&tab=search")
    visitor.press("Start the sequential search")
    visitor.sees("Finished 321 trials")
    for title in ("How did it go?", "Which ridge α?", "Which leakage?"):
        trials = pd.read_csv(visitor.download(f"Save “{title}” as CSV", tmp_path))
        best = trials.loc[trials.NRMSE.idxmin()]
        visitor.click_mark(title, int(best.trial), off=(1, 1))
        visitor.settle()
        visitor.open_tab("Overview")
        visitor.sees_tile("KM-ESN", f"{best.NRMSE:.4g}")
        visitor.open_tab("Search")
        visitor.settle()
        assert visitor.text("Out of date").count() == 0


def test_clicks_on_the_trail_a_centroid_and_a_cell(visit):
    visitor = visit("data=digits")
    visitor.settle()
    visitor.slider("Centroids K").press("Home")
    visitor.settle()
    visitor.click_mark("getting better", 1)
    oracle.agrees(visitor, kmesn.load_data("digits"))
    visitor.sees("Centroids K: 50")
    visitor.open_tab("Centroids")
    visitor.settle()
    visitor.click_mark("each neuron look for", 17, off=(12, -12))
    visitor.sees("What does centroid 17 stand for?")
    visitor.open_tab("Validation")
    visitor.settle()
    visitor.click_mark("mistaken for what", "3,3")
    visitor.sees("“3” recognised as “3”")


@pytest.mark.parametrize("name", ["door", "co2"])
def test_every_chart_saves_as_svg_and_csv(visit, tmp_path, name):
    visitor, n_saved = visit(f"data={name}&theme=dark&tab=compare&largest=100"), 0
    visitor.press("Compare")
    visitor.open_tab("Search")
    visitor.press("Start search")
    visitor.sees("Finished")
    for tab in ("Overview", "Data", "Centroids", "Reservoir", "Validation", "Search", "Compare"):
        visitor.open_tab(tab)
        visitor.settle()
        for title in dict.fromkeys(chart["title"] for chart in visitor.charts()):
            picture = visitor.download(f"Save “{title}” as SVG", tmp_path)
            svg = ElementTree.parse(picture).getroot()
            assert title in svg.itertext() and "Leakage 0.3" in svg.findtext("{*}desc")
            assert len(svg.findall(".//{*}path")) + len(svg.findall(".//{*}image")) > 2
            assert "NaN" not in re.sub('data:image[^"]*', "", picture.read_text())
            assert len(pd.read_csv(visitor.download(f"Save “{title}” as CSV", tmp_path))) > 0
            n_saved += 1
    assert n_saved >= 28
    folds = pd.read_csv(tmp_path / "how-does-each-fold-do.csv")
    model = kmesn.explore(name).model
    np.testing.assert_allclose(
        folds.iloc[:, 1], kmesn.cross_validate(model, kmesn.load_data(name)).error
    )


@pytest.mark.parametrize("size", [(820, 1100), (1280, 720), (1920, 1080)], ids=str)
def test_every_tab_fits_the_window(visit, size):
    visitor = visit(size=size)
    visitor.settle()
    for tab in visitor.page.get_by_role("tab").all():
        box = tab.bounding_box()
        assert box["x"] + box["width"] < size[0] - 40
        tab.click()
        visitor.settle()
        assert all(chart["size"][0] > 170 and chart["size"][1] > 75 for chart in visitor.charts())
        assert visitor.probe("overflowing") == []
