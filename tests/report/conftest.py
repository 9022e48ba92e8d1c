"""A page in headless Chromium."""

import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

FLAGS = """--headless=new --disable-background-networking --disable-component-update --disable-sync
    --no-first-run --disable-quic --disable-dev-shm-usage""".split()


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("put chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(driver), options=options) as chrome:
        yield chrome


class Page:
    def __init__(self, browser, path):
        self.browser, self.path = browser, path

    def show(self, html, width=1280, scheme="light", fragment=""):
        self.path.write_text(html)
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False,
        })
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}],
        })
        self.browser.get("about:blank")
        self.browser.get(self.path.as_uri() + fragment)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression):
        return self.browser.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(node => {expression})",
            selector,
        )

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.each(selector, "node.innerText")]

    def column(self, section, label):
        return self.texts(f"#{section} td[data-label='{label}']")

    def claims(self):
        return self.column("volumes", "PVC")

    def sort(self, label):
        self.browser.find_element(By.XPATH, f"//*[@id='volumes']//th/button[.='{label}']").click()

    def search(self, text, field="#search"):
        self.find(field).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text)

    def choose(self, field, value):
        index = self.each(f"{field} option", "node.value").index(value)
        Select(self.find(field)).select_by_index(index)

    def overflow(self):
        return self.each("html", "node.scrollWidth - node.clientWidth")[0]

    def requests(self):
        """What the page's own documents asked for since the last call."""
        events = [json.loads(e["message"])["message"] for e in self.browser.get_log("performance")]
        return {
            event["params"]["request"]["url"] for event in events
            if event["method"] == "Network.requestWillBeSent"
            and event["params"]["documentURL"] == self.path.as_uri()
        }


@pytest.fixture
def page(browser, tmp_path):
    """Whatever a test does, the page must log nothing, and load nothing but itself."""
    page = Page(browser, tmp_path / "report.html")
    yield page
    assert browser.get_log("browser") == []
    assert page.requests() - {"data:,"} == {page.path.as_uri()}
