"""A real server, and a visitor in a real browser. Benchmarks and README pictures use it too."""

import asyncio
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

ROOT = Path(__file__).parents[1]
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
PROBES = (ROOT / "tests/probes.js").read_text()
PATIENCE = int(
    os.environ.get("KMESN_PATIENCE", 90_000)
)  # ms; the very first start compiles the kernels


def require(program):
    """Its path. Without it a test is skipped, except in CI."""
    import pytest

    if not (path := shutil.which(program)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed.")
    return path


def run_apart(coroutine):
    """Playwright may hold this thread's event loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    """Runs an installed command with `--port`, until it is stopped."""

    def __init__(self, command, *arguments, path="", cwd=ROOT, env=None, port=None):
        self.port = port or free_port()
        self.url = f"http://localhost:{self.port}/{path}"
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        program = shutil.which(command, path=Path(sys.executable).parent) or command
        self.process = subprocess.Popen(
            [program, *map(str, arguments), "--port", str(self.port)],
            cwd=cwd,
            env=env,
            stdout=self._log,
            stderr=subprocess.STDOUT,
        )

    def __enter__(self):
        for _ in range(2400):
            if listens(self.port):
                return self
            if self.process.poll() is not None:
                break
            time.sleep(0.05)
        self.process.kill()
        raise RuntimeError(f"The server did not start:\n{self.log}")

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()

    @property
    def log(self):
        return Path(self._log.name).read_text(errors="replace")


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)
        yield browser
        browser.close()


class Visitor:
    """A browser tab that notes console errors and requests to other machines in `problems`.

    It can be a duplicate of the tab `copy_of`. Console errors that match `ignored` are expected.
    """

    def __init__(self, browser, url, size=(1440, 900), copy_of=None, ignored=None, **options):
        self.page = browser.new_page(viewport={"width": size[0], "height": size[1]}, **options)
        self.page.set_default_timeout(PATIENCE)
        self.problems = []
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("console", lambda m: m.type == "error" and self._note_error(m.text, ignored))
        self.page.on("request", self._note_request)
        if copy_of:
            storage = copy_of.page.evaluate("JSON.stringify(sessionStorage)")
            self.page.add_init_script(f"Object.assign(sessionStorage, {storage})")
        self.page.goto(url)

    def _note_error(self, text, ignored):
        if not (ignored and re.search(ignored, text)):
            self.problems.append(text)

    def _note_request(self, request):
        address = urlsplit(request.url)
        if address.scheme.startswith("http") and address.hostname != "localhost":
            self.problems.append(f"outside request: {request.url}")

    def visible(self, selector):
        return self.page.locator(selector).locator("visible=true")

    def tile(self, name):
        return self.visible(f'[data-tile="{name}"]')

    def text(self, text):
        return self.page.get_by_text(text).locator("visible=true")

    def sees(self, text):
        """Wait until `text` is on the page."""
        self.text(text).first.wait_for()

    def sees_tile(self, name, value):
        self.tile(name).filter(has_text=re.compile(f"^{re.escape(value)}$")).wait_for()

    def until(self, check, patience=PATIENCE):
        """Wait for `check` to give something true, and to raise no AssertionError."""
        deadline = time.monotonic() + patience / 1000
        while True:
            try:
                result = check()
                assert result is None or result
                return result
            except AssertionError:
                if time.monotonic() > deadline:
                    raise
            self.page.wait_for_timeout(100)

    def probe(self, name, argument=None):
        return self.page.evaluate(
            f"(argument) => {{ {PROBES}; return probes.{name}(argument) }}", argument
        )

    def alerts(self):
        return self.visible("[role=alert]").all_inner_texts()

    @property
    def query(self):
        return dict(parse_qsl(self.page.evaluate("location.search")[1:]))

    def settle(self):
        """Wait until the server has heard all, and nothing is loading or dimmed without a word."""
        self.slider("Leakage").wait_for()
        self.until(lambda: all(self.probe("quiet") for _ in range(2)))

    def slider(self, label):
        return self.page.get_by_role("slider", name=label, exact=True)

    def slide_to(self, label, value):
        slider = self.slider(label)
        slider.press("Home")
        for _ in range(60):
            if slider.get_attribute("aria-valuetext") == str(value):
                return
            slider.press("ArrowRight")
        raise AssertionError(f"{label} has no stop at {value}.")

    def drag(self, label, pixels, steps=15):
        self.slider(label).scroll_into_view_if_needed()
        box, mouse = self.slider(label).bounding_box(), self.page.mouse
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        mouse.move(x, y)
        mouse.down()
        for step in range(1, steps + 1):
            mouse.move(x + pixels * step / steps, y)
            self.page.wait_for_timeout(40)
        mouse.up()

    def log_in(self, password):
        self.page.fill("[name=username]", "student")
        self.page.fill("[name=password]", password)
        self.press("Log in")

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def open_section(self, name):
        self.page.get_by_role("button", name=re.compile(f"^▸ {name}")).click()

    def button(self, label):
        return self.page.get_by_role("button", name=label, exact=True)

    def press(self, label):
        self.button(label).click()

    def menu(self, label):
        control = self.visible(".MuiFormControl-root").filter(
            has=self.page.locator(f'label:text-is("{label}")')
        )
        return control.get_by_role("combobox")

    def choose(self, label, option):
        """`option` is a name, or a function that picks one from those on offer."""
        self.menu(label).click()
        items = self.visible("[role=menuitem]:not([aria-disabled=true])")
        items.first.wait_for()
        option = option(items.all_inner_texts()) if callable(option) else option
        self.page.get_by_role("menuitem", name=option, exact=True).click()
        items.first.wait_for(state="hidden")

    def shows(self, label, option):
        self.menu(label).filter(has_text=re.compile(f"^{re.escape(option)}$")).wait_for()

    def upload(self, *paths, place="training"):
        self.open_tab("Data")
        self.button(f"Upload {place} data").wait_for()
        self.page.get_by_label(f"Upload {place} data").set_input_files(paths)

    def download(self, label, folder):
        with self.page.expect_download() as download:
            self.press(label)
        path = Path(folder) / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def charts(self):
        """Of each visible chart: its title, box, ranges, pixels, and the marks that take clicks."""
        return self.probe("charts")

    def chart(self, title):
        return self.until(lambda: next((c for c in self.charts() if title in c["title"]), False))

    def click_mark(self, title, key, off=(0, 0)):
        self.page.mouse.click(*self._spot(title, key, off))

    def hover_mark(self, title, key):
        self.page.mouse.move(*self._spot(title, key, (0, 0)), steps=2)

    def _spot(self, title, key, off):
        self.chart(title)
        self.probe("scrollTo", title)
        self.page.wait_for_timeout(50)
        x, y = self.until(
            lambda: next((m[1:] for m in self.chart(title)["marks"] if m[0] == key), False)
        )
        return x + off[0], y + off[1]

    def looks(self):
        """All that the present tab shows, in a form that can be compared."""
        self.page.mouse.move(0, 0)
        self.probe("rewind")
        charts = [{k: v for k, v in chart.items() if k != "marks"} for chart in self.charts()]
        return [*self.probe("texts"), *charts]
