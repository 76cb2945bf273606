from itertools import pairwise

import psutil
import pytest

import kmesn

OPENING = {
    "n_clusters": 50,
    "n_reservoir": 200,
    "input_scaling": 0.003,
    "spectral_radius": 0.9,
    "leakage": 0.3,
}


@pytest.fixture(scope="module")
def door():
    return kmesn.Stages(kmesn.load_data("door"))


def sees_api_result(visitor, stages, **settings):
    model = kmesn.ESNClassifier(**OPENING | settings)
    for name, m in (
        ("KM-ESN", model),
        ("Basic ESN", kmesn.matched(model, stages, input_init="random")),
    ):
        result = kmesn.cross_validate(m, stages, cv=5)
        visitor.sees_tile(name, f"{float(result.error.mean()):.2%}")
        visitor.sees(f"MSE {float(result.mse.mean()):.4g}")


def test_server_listens_on_loopback_only(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


def test_each_slider_gives_the_errors_of_the_python_api(visit, door):
    visitor, settings = visit(), {}
    sees_api_result(visitor, door)
    for label, name, value in [
        ("Centroids K", "n_clusters", 40),
        ("Reservoir size", "n_reservoir", 150),
        ("Input scaling", "input_scaling", 0.002),
        ("Spectral radius", "spectral_radius", 0.85),
        ("Leakage", "leakage", 0.2),
    ]:
        visitor.slider(label).press("ArrowLeft")
        settings[name] = value
        sees_api_result(visitor, door, **settings)

    copy = visit(url=visitor.page.url)
    sees_api_result(copy, door, **settings)


@pytest.mark.parametrize("size", [(1440, 900), (1280, 720)])
def test_first_screen_fits_without_scrolling(visit, size):
    visitor = visit(size=size)
    visitor.tile("KM-ESN").wait_for()
    visitor.settle()
    parts = [*visitor.page.locator(".bk-Canvas").all(), visitor.slider("Leakage")]
    assert len(parts) == 7
    for box in (part.bounding_box() for part in parts):
        assert box["x"] + box["width"] <= size[0] and box["y"] + box["height"] <= size[1]


def test_clicking_the_elbow_sets_k(visit, door):
    visitor = visit()
    visitor.tile("KM-ESN").wait_for()
    visitor.settle()
    visitor.click_mark("How many centroids?", 100)
    sees_api_result(visitor, door, n_clusters=100)


def test_results_follow_a_drag_and_the_newest_wins(visit, door):
    visitor, seen = visit(), set()
    sees_api_result(visitor, door)
    visitor.settle()
    box, mouse = visitor.slider("Leakage").bounding_box(), visitor.page.mouse
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    mouse.move(x, y)
    mouse.down()
    for step in range(1, 200):  # the button stays down throughout
        mouse.move(x - 4 * (step % 30), y)
        visitor.page.wait_for_timeout(30)
        seen.add(visitor.tile("KM-ESN").inner_text())
        if len(seen) > 3:
            break
    assert len(seen) > 3
    mouse.move(x + 100, y)
    mouse.up()
    sees_api_result(visitor, door, leakage=1.0)


def test_the_film_plays_in_the_browser(visit):
    visitor = visit()
    visitor.tile("KM-ESN").wait_for()
    visitor.settle()
    film = visitor.page.locator(".bk-Canvas").first
    visitor.press("Play")
    frames = [film.screenshot() for _ in range(4)]
    assert any(a != b for a, b in pairwise(frames))


def test_bad_url_values_are_named_and_the_rest_is_used(visit, door):
    visitor = visit(
        "spectral_radius=banana&leakage=0.1&n_reservoir=99999&colour=<b>x</b>&data=/etc/passwd"
    )
    visitor.sees(
        "Ignored in the address: data=/etc/passwd, spectral_radius=banana, "
        "n_reservoir=99999, colour=<b>x</b>."
    )
    sees_api_result(visitor, door, leakage=0.1)


def test_a_failed_job_keeps_the_last_result_and_says_why(visit, door):
    visitor = visit()
    sees_api_result(visitor, door)
    visitor.open_section("Readout")
    visitor.slider("Washout").press("End")
    visitor.sees("“Washout: 500” leaves nothing")
    visitor.page.locator("[data-dim]").first.wait_for()
    sees_api_result(visitor, door)
