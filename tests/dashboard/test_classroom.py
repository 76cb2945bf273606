"""Many visitors at once. They speak Bokeh's protocol, since twenty browsers would be the load."""

import asyncio
import json
import random
import re
import time
import urllib.request

import psutil
from browsing import Server, run_apart
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

import kmesn
from kmesn.dashboard.choices import CHOICES

RADII = CHOICES["spectral_radius"].options
COUNTING_APP = """
import gc
import panel as pn
from kmesn.dashboard import create_page
from kmesn.dashboard.store import Store

if "count" in pn.state.session_args:
    gc.collect()
    pn.Spacer().servable(title=str(sum(type(found) is Store for found in gc.get_objects())))
else:
    create_page().servable()
"""


def find(tree, matches):
    """The first model anywhere in a message whose attributes match."""
    if isinstance(tree, dict):
        if matches(tree.get("attributes", {})):
            return tree["id"]
        tree = list(tree.values())
    found = (find(branch, matches) for branch in tree) if isinstance(tree, list) else ()
    return next(filter(None, found), None)


class Client:
    """A visitor who moves the slider of the spectral radius."""

    async def open(self, server, query):
        page = await AsyncHTTPClient(max_clients=20).fetch(
            f"{server.url}?{query}", request_timeout=120
        )
        token = re.search(r'"token":"([^"]+)"', page.body.decode())[1]
        address = HTTPRequest(server.url.replace("http", "ws") + "/ws", request_timeout=120)
        self.socket = await websocket_connect(address, subprotocols=["bokeh", token])
        await self.until(lambda message: '"ACK"' in message)
        await self.send("PULL-DOC-REQ", {})
        document = await self.until(lambda m: '"roots"' in m and m)
        ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
        await self.patch(kind="MessageSent", msg_type="bokeh_event", msg_data=ready)

        def find_slider(message):
            return find(json.loads(message), lambda a: a.get("label") == "Spectral radius")

        self.slider = find_slider(document) or await self.until(find_slider)
        return self

    async def send(self, kind, content):
        for part in ({"msgid": "0", "msgtype": kind}, {}, content):
            await self.socket.write_message(json.dumps(part))

    async def patch(self, **event):
        await self.send("PATCH-DOC", {"events": [event]})

    async def move(self, position):
        await self.patch(kind="ModelChanged", model={"id": self.slider}, attr="value", new=position)

    async def until(self, found_in):
        while True:
            message = await self.socket.read_message()
            assert message is not None, "The server closed the connection."
            if isinstance(message, str) and (found := found_in(message)):
                return found


async def visitor(server, number, positions, expected):
    client = await Client().open(server, f"random_state={number % 4}")
    for position in positions:
        await client.move(position)
        await asyncio.sleep(0.2)
    await client.until(lambda message: expected in message)
    client.socket.close()


def test_three_thousand_moves_under_contention_lose_no_last_update():
    """After each burst of moves, the numbers must be the last one's, and nothing may stay dim."""
    vowels = kmesn.Stages(kmesn.load_data("japanese_vowels"))
    model = kmesn.ESNClassifier(n_reservoir=20, n_clusters=20, input_scaling=0.2)
    results = (kmesn.cross_validate(model.variant(spectral_radius=r), vowels) for r in RADII)
    expected = [f"MSE {float(result.mse.mean()):.4g}" for result in results]
    distinct = [at for at, text in enumerate(expected) if expected.count(text) == 1]

    async def bursts(server, seed):
        client = await Client().open(server, "data=japanese_vowels&n_reservoir=20")
        rng, shown, position, n_moves = random.Random(seed), {}, RADII.index(0.9), 0

        def is_current(message):
            for event in json.loads(message).get("events", ()):
                if event.get("attr") == "stale":
                    shown[event["model"]["id"]] = event["new"]
                elif event.get("attr") == "html" and "data-tile" in event["new"]:
                    shown["headline"] = event["new"].split("Basic ESN")[0]
            dim = any(value for name, value in shown.items() if name != "headline")
            return f"{expected[position]}<" in shown.get("headline", "") and not dim

        while n_moves < 500:
            others = [at for at in distinct if at != position]
            for position in rng.sample(others, rng.randint(1, 4)):
                await client.move(position)
                await asyncio.sleep(rng.choice([0, 0.005, 0.02]))
                n_moves += 1
            await asyncio.wait_for(client.until(is_current), 60)
        client.socket.close()

    async def lesson(server):
        await asyncio.gather(*(bursts(server, seed) for seed in range(6)))

    with Server("panel", "serve", "app", path="app") as server:
        run_apart(lesson(server))
        assert "Traceback" not in server.log, server.log


def test_twenty_visitors_get_their_own_results_and_leave_nothing_behind(tmp_path):
    door = kmesn.Stages(kmesn.load_data("door"))
    expected = []
    for number in range(20):
        model = kmesn.ESNClassifier(
            n_clusters=50,
            input_scaling=0.003,
            spectral_radius=RADII[number + 19],
            random_state=number % 4,
        )
        expected.append(f"MSE {float(kmesn.cross_validate(model, door).mse.mean()):.4g}")
    assert len(set(expected)) > 15

    async def lesson(server, process):
        visitors = [visitor(server, s, [*range(8), s + 19], expected[s]) for s in range(20)]
        everyone, peak = asyncio.ensure_future(asyncio.wait_for(asyncio.gather(*visitors), 150)), 0
        while not everyone.done():
            peak = max(peak, process.memory_info().rss)
            await asyncio.sleep(0.05)
        await everyone
        return peak

    app = tmp_path / "app.py"
    app.write_text(COUNTING_APP)
    expiry = ("--unused-session-lifetime", 15_000, "--check-unused-sessions", 1000)
    with Server("panel", "serve", app, *expiry, path="app") as server:

        def n_stores():
            with urllib.request.urlopen(f"{server.url}?count=1") as response:
                return int(re.search(r"<title>(\d+)", response.read().decode())[1])

        peak = run_apart(lesson(server, psutil.Process(server.process.pid)))
        print(f"Peak {peak / 1e9:.2f} GB")
        assert peak < 512 * 2**20 + 600e6  # the cache, and Python with its libraries and the data
        assert n_stores() > 0
        deadline = time.monotonic() + 60
        while left := n_stores():
            assert time.monotonic() < deadline, f"{left} visitors' pages are still in memory."
            time.sleep(2)
        assert "Traceback" not in server.log, server.log
