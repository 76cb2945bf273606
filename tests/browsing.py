"""A real server, and a visitor in a real browser. Benchmarks and README pictures use it too."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).parents[1]
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
PATIENCE = int(
    os.environ.get("KMESN_PATIENCE", 90_000)
)  # ms; the very first start compiles the kernels


class Server:
    """Runs an installed command with `--port`, until it is stopped."""

    def __init__(self, command, *arguments, path="", cwd=ROOT, env=None):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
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
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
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
    """A browser tab that notes console errors and requests to other machines in `problems`."""

    def __init__(self, browser, url, size=(1440, 900), **options):
        self.page = browser.new_page(viewport={"width": size[0], "height": size[1]}, **options)
        self.page.set_default_timeout(PATIENCE)
        self.problems = []
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("console", lambda m: m.type == "error" and self.problems.append(m.text))
        self.page.on("request", self._note_request)
        self.page.goto(url)

    def _note_request(self, request):
        address = urlsplit(request.url)
        if address.scheme.startswith("http") and address.hostname != "localhost":
            self.problems.append(f"outside request: {request.url}")

    def tile(self, name):
        return self.page.locator(f'[data-tile="{name}"]').locator("visible=true")

    def sees(self, text):
        """Wait until `text` is on the page."""
        self.page.get_by_text(text).locator("visible=true").first.wait_for()

    def sees_tile(self, name, value):
        self.tile(name).filter(has_text=re.compile(f"^{re.escape(value)}$")).wait_for()

    def settle(self):
        """Wait until nothing has been dimmed or loading for a moment."""
        busy = self.page.locator(".stale, [role=status]").locator("visible=true")
        deadline, quiet = time.monotonic() + PATIENCE / 1000, 0
        while quiet < 5:
            assert time.monotonic() < deadline, "The page stays busy."
            self.page.wait_for_timeout(100)
            quiet = 0 if busy.count() else quiet + 1

    def slider(self, label):
        return self.page.get_by_role("slider", name=label, exact=True)

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def press(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()

    def choose(self, label, option):
        control = self.page.locator(".MuiFormControl-root").filter(
            has=self.page.locator(f'label:text-is("{label}")')
        )
        control.get_by_role("combobox").click()
        self.page.get_by_role("menuitem", name=option, exact=True).click()

    def upload(self, *paths):
        self.open_tab("Data")
        self.page.locator("input[type=file]").set_input_files(paths)

    def download(self, label, folder):
        with self.page.expect_download() as download:
            self.press(label)
        path = Path(folder) / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def click_point(self, x_label, x, y=None):
        """Click a chart, known by its x axis, at data coordinates or on its point at `x`."""
        spot = self.page.wait_for_function(_FIND_POINT, arg=[x_label, x, y]).json_value()
        self.page.mouse.click(*spot)


_FIND_POINT = """([label, x, y]) => {
  for (const view of Bokeh.index.all_views()) {
    if (view.model.below?.[0]?.axis_label != label) continue
    for (const {data_source: {data}} of view.model.renderers) {
      const at = data.tip && data.x ? Array.from(data.x).indexOf(x) : -1
      if (at < 0) continue
      const box = view.canvas_view.el.getBoundingClientRect(), {x_scale, y_scale} = view.frame
      return [box.x + x_scale.compute(x), box.y + y_scale.compute(y ?? (data.y ?? data.km)[at])]
    }
  }
}"""
