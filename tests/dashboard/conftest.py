import os

import numpy as np
import pandas as pd
import pytest
from browsing import CHROMIUM, Server, Visitor, chromium


@pytest.fixture(scope="session")
def server():
    with Server("panel", "serve", "app", path="app") as running:
        yield running


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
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
