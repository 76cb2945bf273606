"""Each override of another library's private parts does its job. The loopback default is tested in
test_first_screen.py, the login pages in test_serving.py, and `NoEcho` in test_jupyter.py."""

import asyncio

import panel as pn
import panel_material_ui as pmui
from bokeh.document import Document
from bokeh.models import Div
from bokeh.protocol import Protocol
from browsing import run_apart
from panel.io import document as panel_document

from kmesn.dashboard import patches, use_notebook


class _SlowSocket:
    pass


def test_a_message_that_is_queued_during_a_write_is_sent_too(monkeypatch):
    document, div, events, written = Document(), Div(), [], []
    document.add_root(div)
    document.on_change(events.append)
    connection = type("Connection", (), {"_socket": _SlowSocket(), "protocol": Protocol()})()

    def write(connection, events=None, msg=None):
        written.append(msg)
        return [asyncio.ensure_future(asyncio.sleep(0.05))]

    async def send_two():
        for text in "ab":
            div.text = text
            panel_document.schedule_write_events(document, [connection], events[-1:])
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.3)

    monkeypatch.setitem(panel_document.extra_socket_handlers, _SlowSocket, write)
    patches.deliver_last_message()
    run_apart(send_two())
    assert len(written) == 2


def test_a_widget_answers_without_waiting_for_more_events():
    delays, slider = [], pmui.IntSlider()
    document = type("Served", (), {"session_context": True})()
    document.add_timeout_callback = lambda callback, delay: delays.append(delay)
    patches.answer_at_once(slider)
    slider._server_change(document, "root", None, "value", 0, 1)
    assert delays == [0]


def test_a_page_ignores_other_visitors_events():
    ours, theirs, seen = patches.Page(), pmui.Page(), []
    for page in (ours, theirs):
        page.param.watch(lambda event: seen.append(event.obj), "busy")
    with pn.util.edit_readonly(pn.state):
        pn.state.busy = True
        pn.state.busy = False
    assert theirs in seen and ours not in seen


def test_charts_keep_their_look_whenever_the_theme_was_chosen(visit):
    switched, dark = visit("data=digits"), visit("data=digits&theme=dark&tab=validation")
    switched.press("Toggle theme")
    switched.open_tab("Validation")
    switched.settle()
    switched.until(lambda: switched.looks() == dark.looks())


def test_a_notebook_is_prepared_once(monkeypatch):
    use_notebook()
    assert patches.notebook_is_ready()
    monkeypatch.setattr(pn.config, "inline", False)
    assert not patches.notebook_is_ready()
