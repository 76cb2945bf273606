"""The page shows what its controls say, in the browser."""

import subprocess
import sys

import numpy as np
import oracle
import pandas as pd

import kmesn

DIGITS = kmesn.load_data("digits")


def test_back_and_forward_agree_with_the_page_and_a_drag_is_one_step(visit):
    visitor = visit("data=digits")
    visitor.settle()
    entries = visitor.page.evaluate("history.length")
    visitor.slider("Centroids K").press("ArrowRight")
    visitor.settle()
    visitor.drag("Leakage", -120)
    visitor.settle()
    assert visitor.page.evaluate("history.length") == entries + 2
    for step, k in (("back", 70), ("back", 50), ("forward", 70)):
        getattr(visitor.page, f"go_{step}")()
        visitor.sees(f"Centroids K: {k}")
        visitor.sees("Leakage: 0.3")
        oracle.agrees(visitor, DIGITS)
        assert visitor.query.get("n_clusters", "50") == str(k)


def test_the_preset_menu_is_true_and_a_preset_can_be_chosen_again(visit):
    visitor, name = visit(), "Failure: saturated neurons"
    visitor.shows("Preset", "Defaults")
    for leave, then in (
        (lambda: visitor.press("Auto scale"), "Defaults"),
        (lambda: visitor.click_mark("How many", 20), "Your own settings"),
    ):
        visitor.choose("Preset", name)
        visitor.sees("Input scaling: 1")
        visitor.settle()
        visitor.shows("Preset", name)
        assert visitor.menu("Preset").evaluate("(el) => el.scrollWidth <= el.clientWidth")
        leave()
        visitor.shows("Preset", then)


def test_impossible_folds_give_one_plain_message_before_and_after_another_tab(visit):
    visitor = visit()
    visitor.settle()
    visitor.open_section("Validation")
    visitor.slider("Folds").press("End")
    fresh = visit("folds=34")
    message = (
        "This validation scheme does not fit into 30 sequences. Use fewer folds or shorter blocks."
    )
    for tab in ("Overview", "Validation", "Overview"):
        for one in (visitor, fresh):
            one.open_tab(tab)
            one.settle()
            assert one.alerts() == [message] and one.text("Running the reservoir").count() == 0
    assert visitor.visible("[data-dim]").filter(has=visitor.tile("KM-ESN")).count() == 1
    assert fresh.tile("KM-ESN").count() == 0


def test_a_reload_keeps_the_theme_and_the_work(visit):
    visitor = visit("data=digits&tab=keep")
    visitor.press("Score the test split")
    visitor.sees_tile("Times scored", "1")
    for theme in ("dark", "light"):
        visitor.press("Toggle theme")
        visitor.settle()
        visitor.page.reload()
        visitor.sees_tile("Times scored", "1")
        visitor.page.locator(f".mui-{theme} header").wait_for()


def test_a_stopped_search_says_so_and_goes_out_of_date(visit, tmp_path):
    visitor = visit("tab=search")
    visitor.sees("A search tries settings for you")
    visitor.press("Start the joint search")
    visitor.sees("of 2,000 trials")
    visitor.press("Stop")
    visitor.sees("Stopped early")
    visitor.press("Use the best")
    visitor.sees("Reservoir size: 50")
    visitor.settle()
    assert visitor.text("Finished").count() == visitor.text("Out of date").count() == 0
    visitor.open_tab("Keep")
    trials = pd.read_csv(visitor.download("Trials", tmp_path))
    assert 0 < len(trials) < 2000
    visitor.open_tab("Overview")
    visitor.sees(f"MSE {trials.mse.min():.4g}")
    visitor.open_tab("Search")
    visitor.slider("Leakage").press("Home")
    visitor.sees("Out of date")
    visitor.until(lambda: visitor.visible("[data-dim]").count() == 5)


def test_downloads_come_twice_and_hold_the_test_error(visit, tmp_path):
    visitor = visit("data=japanese_vowels&tab=keep&final=average")
    visitor.press("Score the test split")
    visitor.sees_tile("Times scored", "1")
    error = visitor.tile("Test classification error rate").inner_text()
    for _ in range(2):
        script = visitor.download("Script", tmp_path)
    assert f"Test: {error}" in subprocess.check_output([sys.executable, script], text=True)
    visit(url=visitor.download("Report", tmp_path).as_uri()).sees(error)

    visitor.slider("Leakage").press("End")
    visitor.sees_tile("Test classification error rate", "–")
    visitor.sees("Out of date")
    visitor.slide_to("Leakage", 0.3)
    visitor.sees_tile("Test classification error rate", error)


def test_large_data_shows_a_marked_estimate_before_the_exact_result(visit, tmp_path):
    door = kmesn.simulate_door(70_000, n_test_frames=0)
    np.savez(tmp_path / "films.npz", X=np.reshape(door.X, (-1, 500, 30, 30)), y=np.array(door.y))
    visitor = visit("data=digits")
    visitor.upload(tmp_path / "films.npz")
    visitor.sees("70,000 frames")
    visitor.slide_to("Reservoir size", 600)
    visitor.open_tab("Overview")
    visitor.sees("Estimate from a sample. The exact result is on its way.")
    oracle.agrees(visitor, kmesn.load_data(tmp_path / "films.npz"))
    assert visitor.text("Estimate").count() == 0
