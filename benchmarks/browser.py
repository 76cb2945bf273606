"""The real page in Chromium: from a key press on a slider to new pixels, and from start to results.

Each timed move goes to a setting that the server has not seen. Moving back, when all is cached, is
the page that only redraws the same plots.
"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import heading, ms, row

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browsing import Server, Visitor, chromium

# Resolves two animation frames after the last of the watched plots has new data.
WATCH = """(columns) => { window.redrawn = new Promise((resolve) => {
  const sources = [...Bokeh.documents[0].all_models].filter((m) => m.type == "ColumnDataSource")
  const changes = columns.map((column) => new Promise((changed) => sources
    .filter((s) => column in s.data).forEach((s) => s.properties.data.change.connect(changed))))
  const painted = () => new Promise((r) => requestAnimationFrame(() => requestAnimationFrame(r)))
  const pressed = (key) => Promise.all(changes).then(painted)
    .then(() => resolve(performance.now() - key.timeStamp))
  addEventListener("keydown", pressed, {capture: true, once: true})
}) }"""

SLIDERS = {  # the query to start from, and the number of steps to the right
    "Input scaling": ("input_scaling=0.001", 7),
    "Spectral radius": ("spectral_radius=0.5", 7),
    "Leakage": ("leakage=0.02", 6),
    "Reservoir size": ("n_reservoir=70&random_state=1", 5),
    "Centroids K": ("n_reservoir=400&n_clusters=70&random_state=2", 5),
}


def move(visitor, label, key):
    visitor.settle()
    visitor.page.evaluate(WATCH, ["km", "under"] if label == "Centroids K" else ["km"])
    visitor.slider(label).press(key)
    return visitor.page.evaluate("window.redrawn") / 1000


def sliders(browser):
    heading("Slider to pixels on door", "Slider", "Median", "Slowest", "Redraw only", "Ratio")
    with Server("panel", "serve", "app", path="app") as server:
        for label, (query, n_steps) in SLIDERS.items():
            visitor = Visitor(browser, f"{server.url}?{query}")
            visitor.tile("KM-ESN").wait_for()
            new = [move(visitor, label, "ArrowRight") for _ in range(n_steps)]
            redraw = median(move(visitor, label, "ArrowLeft") for _ in range(n_steps))
            ratio = f"{median(new) / redraw:.2f} (slowest {max(new) / redraw:.2f})"
            row(label, ms(median(new)), ms(max(new)), ms(redraw), ratio)
            visitor.page.close()


def seconds_to(browser, app, text):
    start = time.perf_counter()
    with Server("panel", "serve", app, path=Path(app).stem) as server:
        visitor = Visitor(browser, server.url)
        while not visitor.page.get_by_text(text).count():
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        visitor.page.close()
    return seconds


def start(browser):
    heading("Server start to first results", "kmesn", "An empty Panel page", "Ratio")
    with TemporaryDirectory() as folder:
        empty = Path(folder) / "empty.py"
        empty.write_text('import panel as pn\npn.panel("Hello").servable()\n')
        ours, theirs = (
            median(seconds_to(browser, app, text) for _ in range(3))
            for app, text in (("app", "Mean frame error rate"), (empty, "Hello"))
        )
    row(ms(ours), ms(theirs), f"{ours / theirs:.2f}")


if __name__ == "__main__":
    with chromium() as running:
        for part in sys.argv[1:] or ("sliders", "start"):
            globals()[part](running)
