"""Record the README's animation from the real page: python assets/record.py"""

import io
import sys
from pathlib import Path

from PIL import Image

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))
from browsing import Server, Visitor, chromium  # noqa: E402

MOVES = [  # slider, key, presses for each picture, pictures
    ("Centroids K", "ArrowLeft", 2, 2),
    ("Centroids K", "ArrowRight", 3, 2),
    ("Input scaling", "ArrowLeft", 3, 2),
    ("Leakage", "ArrowLeft", 4, 2),
    ("Leakage", "ArrowRight", 4, 2),
    ("Reservoir size", "ArrowRight", 2, 1),
]

with Server("panel", "serve", "app", path="app") as server, chromium() as browser:
    visitor, pictures = Visitor(browser, server.url, (1280, 760)), []

    def take():
        visitor.settle()
        pictures.append(Image.open(io.BytesIO(visitor.page.screenshot())).convert("RGB"))

    visitor.tile("KM-ESN").wait_for()
    take()
    for label, key, presses, count in MOVES:
        for _ in range(count):
            for _ in range(presses):
                visitor.slider(label).press(key)
            take()
    for tab in ("Centroids", "Reservoir", "Validation"):
        visitor.open_tab(tab)
        visitor.page.wait_for_timeout(2000)
        take()

durations = [2000] + [800] * (len(pictures) - 4) + [2500] * 3
pictures[0].save(
    HERE / "dashboard.webp",
    append_images=pictures[1:],
    save_all=True,
    duration=durations,
    quality=80,
)
