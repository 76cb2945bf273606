"""A seeded random walk over the whole page. KMESN_WALKS=1,2,3 chooses other seeds."""

import os
import random
import re
from collections import Counter
from contextlib import chdir
from itertools import zip_longest
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest

import kmesn
from kmesn.dashboard.choices import CHOICES, MAIN

SEEDS = [int(seed) for seed in os.environ.get("KMESN_WALKS", "0").split(",")]
N_ACTIONS, CHECK_EVERY = 160, 16
TABS = ["Overview", "Data", "Centroids", "Reservoir", "Validation", "Search", "Compare", "Keep"]
DATA_SETS = ["door", "japanese_vowels", "digits", "mackey_glass", "sunspots", "co2"]
SIZES = [(820, 1100), (1024, 768), (1280, 720), (1440, 900), (1920, 1080)]
SECTIONS = ["Reservoir", "Input", "Readout", "Validation"]


class Walker:
    """Each `do_` method is one action. It does not wait for the results, as people don't."""

    def __init__(self, visitor, visit, rng, folder):
        self.v, self.page, self.visit, self.rng, self.folder = (
            visitor,
            visitor.page,
            visit,
            rng,
            folder,
        )
        self.tabs, self.data_sets = self.shuffled(TABS), self.shuffled(DATA_SETS)
        self.files = self.shuffled(["sensors.csv", "gestures.csv", "monthly.csv"])

    def shuffled(self, items):
        """Each comes once before any comes again."""
        while True:
            yield from self.rng.sample(items, len(items))

    def do_tab(self):
        self.v.open_tab(next(self.tabs))

    def do_data_set(self):
        self.v.choose("Data set", next(self.data_sets))
        self.v.settle()

    def do_any_data_set(self):
        self.v.choose("Data set", self.rng.choice)
        self.v.settle()

    def do_slider(self):
        label = self.rng.choice([c.label for c in CHOICES.values() if c.section == MAIN])
        self.nudge(label, self.rng.randint(1, 3))

    def nudge(self, label, steps):
        key = self.rng.choice(["ArrowLeft", "ArrowRight"])
        for _ in range(steps):
            self.v.slider(label).press(key)

    def do_drag(self):
        label = self.rng.choice(["Input scaling", "Spectral radius", "Leakage"])
        self.v.drag(label, self.rng.randint(-50, 40), steps=6)

    def do_other_setting(self):
        self.v.settle()
        section = self.rng.choice(SECTIONS)
        if self.v.text(f"▸ {section}").count():
            self.v.open_section(section)
            self.v.settle()
        choices = [c for c in CHOICES.values() if c.section == section]
        for choice in self.rng.sample(choices, len(choices)):
            switch = self.page.get_by_role("switch", name=choice.label)
            if self.v.menu(choice.label).count():
                self.v.choose(choice.label, self.rng.choice)
            elif switch.count():
                switch.click()
            elif self.v.slider(choice.label).count():
                self.nudge(choice.label, 1)
            else:
                continue
            self.v.settle()
            if self.v.alerts() and self.rng.random() < 0.8:
                self.do_back()
            return

    def do_preset(self):
        self.v.choose("Preset", self.rng.choice)

    def do_auto_scale(self):
        self.v.press("Auto scale")

    def do_back(self):
        self.v.settle()
        self.page.evaluate("navigation.canGoBack && history.back()")
        self.page.wait_for_timeout(50)
        self.v.settle()

    def do_forward(self):
        self.page.evaluate("history.forward()")
        self.page.wait_for_timeout(50)
        self.v.settle()

    def do_resize(self):
        width, height = self.rng.choice(SIZES)
        self.page.set_viewport_size({"width": width, "height": height})

    def do_theme(self):
        self.v.press("Toggle theme")

    def do_reload(self):
        self.v.settle()
        self.page.reload()
        self.v.settle()

    def do_upload(self):
        name = next(self.files)
        self.v.upload(self.folder / name)
        self.v.settle()
        if name == "gestures.csv" and self.rng.random() < 0.7:
            self.v.upload(self.folder / "more_gestures.csv", place="test")
        elif name == "sensors.csv":
            self.v.choose("Task", self.rng.choice(["automatic", "unlabelled", "forecasting"]))
            self.v.press("Load again")
        self.v.settle()

    def do_click_in_chart(self):
        self.v.settle()
        charts = [chart for chart in self.v.charts() if chart["marks"]]
        if not charts:
            return self.do_use_tab()
        chart = self.rng.choice(charts)
        self.v.click_mark(chart["title"], self.rng.choice(chart["marks"])[0])

    def do_use_tab(self):
        self.v.settle()
        menus = ["Clip", "Sort by", "Channel", "Neurons"]
        buttons = ["Show MSE", "Show error", "Pin these settings", "Use pin 1", "Remove pin 2"]
        buttons += ["Use the best", "Score the test split", "Start search", "Compare"]
        usable = [
            *(label for label in menus if self.v.menu(label).count()),
            *(b for b in buttons if self.v.button(b).count() and self.v.button(b).is_enabled()),
        ]
        label = self.rng.choice(usable or [None])
        if label in menus:
            self.v.choose(label, self.rng.choice)
        elif label in ("Start search", "Compare"):
            self.v.press(label)
            self.page.wait_for_timeout(self.rng.choice([100, 1500, 2500]))
            self.v.button("Stop").evaluate_all("(found) => found.forEach((b) => b.click())")
        elif label:
            self.v.press(label)

    def check(self):
        v = self.v
        v.settle()
        if v.alerts():  # a message about the last click goes with the next move
            v.slider("Leakage").press("ArrowLeft")
            v.slider("Leakage").press("ArrowRight")
            v.settle()
        self.check_looks()
        tab = v.query.get("tab", "overview").capitalize()
        data = self.data()
        values = oracle.settings_in(v.query, data)
        for name, choice in CHOICES.items():
            if name in values and v.slider(choice.label).count():
                v.sees(f"{choice.label}: {choice.shown(values[name])}")
            elif name in values and v.menu(choice.label).count():
                v.shows(choice.label, choice.shown(values[name]))
        v.open_tab("Overview")
        if data.task != "unlabelled":
            try:
                oracle.sees_scores(v, oracle.scores(values, data))
            except ValueError:
                v.until(lambda: len(v.alerts()) == 1)
        v.open_tab(tab)

    def check_looks(self):
        size = tuple(self.page.viewport_size.values())
        fresh = self.visit(url=self.page.url, size=size, copy_of=self.v)
        fresh.settle()

        def same():
            assert self.v.alerts() == fresh.alerts()
            assert self.v.query == fresh.query
            if not self.v.alerts():  # with a failure, the last results stay on show
                pairs = zip_longest(self.v.looks(), fresh.looks())
                assert not (differing := [pair for pair in pairs if pair[0] != pair[1]]), str(
                    differing
                )

        try:
            self.v.until(same, 20_000)
        finally:
            fresh.page.screenshot(path=self.folder / "fresh.png")
            fresh.page.close()

    def data(self):
        if (name := self.v.query["data"]) in DATA_SETS:
            return kmesn.load_data(name)
        self.v.open_tab("Keep")
        source = re.search("data = (.*)", self.v.visible("pre").inner_text())[1]
        with chdir(self.folder):
            return eval(source, {"kmesn": kmesn, "Path": Path})


WEIGHTS = {
    **{"tab": 26, "slider": 20, "other_setting": 22, "use_tab": 24, "click_in_chart": 16},
    **{"drag": 6, "back": 8, "forward": 3, "preset": 6, "auto_scale": 4, "resize": 7},
    **{"data_set": 6, "any_data_set": 3, "upload": 4, "theme": 3, "reload": 2},
}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_walk_always_shows_what_a_fresh_page_and_the_api_show(
    seed, visit, stream, gestures, tmp_path
):
    stream.to_csv(tmp_path / "sensors.csv", index=False)
    gestures(0).to_csv(tmp_path / "gestures.csv", index=False)
    gestures(1).to_csv(tmp_path / "more_gestures.csv", index=False)
    months = pd.date_range("2020", periods=72, freq="MS")
    sales = 100 + 10 * np.sin(np.arange(72) / 1.91) + np.random.default_rng(0).normal(size=72)
    pd.DataFrame({"date": months, "sales": sales}).to_csv(tmp_path / "monthly.csv", index=False)

    rng, visitor = random.Random(seed), visit()
    walker, actions = Walker(visitor, visit, rng, tmp_path), list(Counter(WEIGHTS).elements())
    assert len(actions) == N_ACTIONS
    rng.shuffle(actions)
    visitor.settle()
    try:
        for number, action in enumerate(actions, 1):
            print(number, action, visitor.page.url)
            getattr(walker, f"do_{action}")()
            assert not any("went wrong" in alert for alert in visitor.alerts())
            if number % CHECK_EVERY == 0:
                walker.check()
    finally:
        visitor.page.screenshot(path=tmp_path / "walked.png")
