import numpy as np
import pandas as pd
import pytest
from browsing import CHROMIUM, Server, Visitor, chromium, require


@pytest.fixture(scope="session")
def server():
    with Server("panel", "serve", "app", path="app") as running:
        yield running


@pytest.fixture(scope="package")
def browser():
    require(CHROMIUM or "chromium")
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser, server):
    """Opens the page. The test fails on a console error, an outside request or a traceback."""
    visitors, already_logged = [], len(server.log)

    def open_page(query="", url=None, **options):
        visitors.append(Visitor(browser, url or f"{server.url}?{query}", **options))
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.page.close()
    assert [problem for visitor in visitors for problem in visitor.problems] == []
    assert "Traceback" not in server.log[already_logged:], server.log[already_logged:]


@pytest.fixture
def stream():
    """A simulated sensor stream with a numeric target that needs memory."""
    a, b = np.random.default_rng(0).normal(size=(2, 600)).round(3)
    return pd.DataFrame({"a": a, "b": b, "target": (a * 0.7 + np.roll(b, 1)).round(3)})


@pytest.fixture
def gestures():
    """Makes a long table of simulated gestures, whose ids are no row numbers."""

    def make(seed):
        rng, steps, parts = np.random.default_rng(seed), np.arange(20), []
        for number in range(30):
            wave = np.sin(steps * (0.3 + 0.1 * (number % 3)))[:, None] + rng.normal(size=(20, 2))
            columns = {"id": f"take-{seed}{number:02}", "time": steps, "label": "abc"[number % 3]}
            parts.append(pd.DataFrame(columns | {"u": wave[:, 0], "v": wave[:, 1]}))
        return pd.concat(parts).round(3)

    return make
