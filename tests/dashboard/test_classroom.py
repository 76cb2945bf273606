"""Twenty visitors at once. They speak Bokeh's protocol, since twenty browsers would be the load."""

import asyncio
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
from browsing import Server
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

import kmesn
from kmesn.dashboard.choices import CHOICES

RADII = CHOICES["spectral_radius"].options


def slider_id(tree, label):
    """The model behind a slider, anywhere in a message."""
    if isinstance(tree, dict):
        if tree.get("attributes", {}).get("label") == label:
            return tree["id"]
        tree = list(tree.values())
    found = (slider_id(branch, label) for branch in tree) if isinstance(tree, list) else ()
    return next(filter(None, found), None)


async def visitor(server, number, positions, expected):
    page = await AsyncHTTPClient(max_clients=20).fetch(
        f"{server.url}?random_state={number % 4}", request_timeout=120
    )
    token = re.search(r'"token":"([^"]+)"', page.body.decode())[1]
    socket = await websocket_connect(
        server.url.replace("http", "ws") + "/ws", subprotocols=["bokeh", token]
    )

    async def send(kind, content):
        for part in ({"msgid": "0", "msgtype": kind}, {}, content):
            await socket.write_message(json.dumps(part))

    async def until(find):
        while True:
            message = await socket.read_message()
            assert message is not None, "The server closed the connection."
            if isinstance(message, str) and (found := find(message)):
                return found

    await until(lambda message: '"ACK"' in message)
    await send("PULL-DOC-REQ", {})
    document = await until(lambda m: '"roots"' in m and m)
    ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
    await send(
        "PATCH-DOC",
        {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": ready}]},
    )

    def find_slider(message):
        return slider_id(json.loads(message), "Spectral radius")

    slider = find_slider(document) or await until(find_slider)
    for position in positions:
        event = {"kind": "ModelChanged", "model": {"id": slider}, "attr": "value", "new": position}
        await send("PATCH-DOC", {"events": [event]})
        await asyncio.sleep(0.2)
    await until(lambda message: expected in message)
    socket.close()


def test_twenty_visitors_get_their_own_results_within_the_memory_bound():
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

    expiry = ("--unused-session-lifetime", 15_000, "--check-unused-sessions", 1000)
    with Server("panel", "serve", "app", *expiry, path="app") as server:
        process = psutil.Process(server.process.pid)
        with ThreadPoolExecutor(1) as thread:  # Playwright may hold this thread's event loop
            peak = thread.submit(asyncio.run, lesson(server, process)).result()
        bound = 512 * 2**20 + 600e6  # the cache, and Python with its libraries and the data
        for _ in range(600):
            if (after := process.memory_info().rss) < min(bound, peak):
                break
            time.sleep(0.1)
        print(f"Peak {peak / 1e9:.2f} GB, afterwards {after / 1e9:.2f} GB")
        assert peak < 2e9 and after < bound
        assert "Traceback" not in server.log, server.log
