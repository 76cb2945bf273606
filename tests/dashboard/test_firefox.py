import oracle
from browsing import PATIENCE, PROBES, require

import kmesn

_READ = """return [...(window.Bokeh?.index.all_views() ?? [])].map((view) =>
  view.container?.querySelector?.('[data-tile="KM-ESN"]')?.parentNode.innerText).find(Boolean)"""
_FOCUS_LEAKAGE = """const slider = [...Bokeh.index.all_views()].map((view) =>
  view.container?.querySelector?.('input[aria-label="Leakage"]')).find(Boolean)
slider?.focus()
return Boolean(slider)"""


def test_the_first_screen_works_in_firefox(server, tmp_path):
    firefox, driver = require("firefox"), require("geckodriver")
    from selenium import webdriver
    from selenium.webdriver.support.wait import WebDriverWait

    options = webdriver.FirefoxOptions()
    options.binary_location = firefox
    options.add_argument("-headless")
    door = kmesn.load_data("door")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        wait = WebDriverWait(browser, PATIENCE / 1000)

        def sees_scores(query):
            expected = oracle.scores(oracle.settings_in(query, door), door)["KM-ESN"]
            wait.until(lambda _: expected in (browser.execute_script(_READ) or ""))

        browser.set_window_size(1440, 1000)
        browser.get(server.url)
        sees_scores({})
        wait.until(lambda _: browser.execute_script(_FOCUS_LEAKAGE))  # it can come after the scores
        webdriver.ActionChains(browser).send_keys(webdriver.Keys.END).perform()
        sees_scores({"leakage": "1.0"})
        wait.until(lambda _: "leakage=1" in browser.current_url)
        charts = browser.execute_script(f"{PROBES}; return probes.charts()")
        browser.save_screenshot(tmp_path / "firefox.png")
    assert len(charts) == 6
    assert all(min(chart["size"]) > 150 and chart["pixels"] for chart in charts)
    assert max(len(chart["marks"]) for chart in charts) == 50
