"""The page over a line that is cut, slow or encrypted."""

import re

import oracle
import pytest
from browsing import ROOT, Server, free_port
from network import Proxy, nginx

import kmesn

DIGITS = kmesn.load_data("digits")
OFFLINE = "Failed to load resource|net::ERR_"


@pytest.fixture(scope="module")
def proxied():
    proxy = Proxy()
    origin = f"localhost:{proxy.port}"
    with Server("kmesn", "serve", "--no-show", "--origin", origin) as server:
        proxy.target, proxy.url = server.port, f"http://{origin}/"
        yield proxy
        assert "Traceback" not in server.log, server.log
    proxy.close()


@pytest.fixture
def proxy(proxied):
    yield proxied
    proxied.restore()


def test_a_cut_connection_is_announced_and_all_work_is_there_after_it(
    visit, proxy, stream, tmp_path
):
    stream.to_csv(tmp_path / "sensors.csv", index=False)
    visitor = visit(url=f"{proxy.url}?data=digits", ignored=OFFLINE)
    visitor.upload(tmp_path / "sensors.csv")
    visitor.sees("frame regression")
    visitor.slider("Leakage").press("End")
    visitor.open_tab("Compare")
    visitor.press("Pin these settings")
    visitor.sees("Pin 1")
    visitor.settle()
    before = visitor.query

    proxy.cut()
    visitor.sees("The connection to the server is lost")
    assert visitor.page.locator("[inert]").filter(has=visitor.visible("header")).count() == 1
    visitor.page.wait_for_timeout(2500)
    with visitor.page.expect_navigation():
        proxy.restore()
    visitor.sees("Pin 1")
    visitor.shows("Data set", "sensors (yours)")
    assert visitor.query == before and visitor.alerts() == []
    visitor.open_tab("Overview")
    oracle.agrees(visitor, kmesn.load_data(tmp_path / "sensors.csv"))


def test_a_silent_connection_is_announced_and_loses_no_move(visit, proxy):
    visitor = visit(url=f"{proxy.url}?data=digits")
    visitor.settle()
    proxy.to_server.clear()
    visitor.slider("Centroids K").press("ArrowLeft")
    visitor.sees("The server is not answering")
    proxy.restore()
    visitor.until(lambda: visitor.alerts() == [])
    oracle.agrees(visitor, DIGITS)
    assert visitor.query["n_clusters"] == "40"


def test_a_move_that_crosses_a_preset_on_the_wire_leaves_slider_and_numbers_alike(visit, proxy):
    visitor = visit(url=f"{proxy.url}?data=digits")
    visitor.settle()
    proxy.to_browser.clear()
    visitor.choose("Preset", "Paper: dense KM-ESN")
    visitor.page.wait_for_timeout(500)
    visitor.slider("Centroids K").press("ArrowLeft")
    visitor.page.wait_for_timeout(500)
    proxy.restore()
    oracle.agrees(visitor, DIGITS)
    visitor.sees(f"Centroids K: {visitor.query['n_clusters']}")


def test_a_restarted_server_shows_the_same_experiment_and_says_that_an_upload_is_gone(
    visit, stream, tmp_path
):
    stream.to_csv(tmp_path / "sensors.csv", index=False)
    command, port = ("kmesn", "serve", "--no-show"), free_port()
    with Server(*command, port=port) as server:
        built_in, own = (visit(url=f"{server.url}?data=digits", ignored=OFFLINE) for _ in "ab")
        own.upload(tmp_path / "sensors.csv")
        own.sees("frame regression")
        for visitor in (built_in, own):
            visitor.slider("Leakage").press("End")
            visitor.settle()
    built_in.sees("The connection to the server is lost")
    with Server(*command, port=port):
        own.sees("The upload in this address is gone")
        own.sees("Leakage: 0.3")
        built_in.until(lambda: built_in.text("is lost").count() == 0)
        oracle.agrees(built_in, DIGITS)
        built_in.sees("Leakage: 1")
        for visitor in (built_in, own):
            visitor.page.close()


def test_https_under_a_path_prefix_behind_nginx(visit, stream, tmp_path):
    """With the block that the manual gives."""
    manual, port = (ROOT / "docs/dashboard.md").read_text(), free_port()
    location = re.search(r"```nginx\n(.*?)```", manual, re.S)[1].replace("5006", str(port))
    stream.to_csv(tmp_path / "sensors.csv", index=False)
    with nginx(tmp_path, location) as public:
        options = "--no-show", "--prefix", "/esn", "--password", "sesame", "--origin"
        with Server("kmesn", "serve", *options, f"localhost:{public}", port=port) as server:
            url = f"https://localhost:{public}/esn/?data=digits&n_clusters=20"
            visitor = visit(url=url, ignore_https_errors=True)
            visitor.log_in("sesame")
            visitor.slider("Centroids K").press("ArrowRight")
            oracle.agrees(visitor, DIGITS)
            assert visitor.page.url.startswith(url.replace("=20", "=30"))
            visitor.upload(tmp_path / "sensors.csv")
            visitor.sees("frame regression")
            visitor.open_tab("Keep")
            assert kmesn.load_model(visitor.download("Model", tmp_path)).channel_names_ == [
                "a",
                "b",
            ]
            visitor.page.goto(f"https://localhost:{public}/esn/logout")
            visitor.press("Log in again")
            visitor.log_in("sesame")
            visitor.tile("KM-ESN").wait_for()
            visitor.page.close()
            assert "Traceback" not in server.log, server.log
