"""Real browsers, and a user's hands on the page."""

import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait
from werkzeug.serving import make_server

import bridge
from bridge.review.server import ReviewServer
from tests.bridge.review.serving import chromium


def firefox():
    """A headless browser, or None if it is not installed."""
    browser = shutil.which("firefox-esr") or shutil.which("firefox")
    if not (browser and (driver := shutil.which("geckodriver"))):
        return None
    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    options.add_argument("--headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


BROWSERS = {"chromium": chromium, "firefox": firefox}


class Page:
    def __init__(self, browser):
        self.browser, self.script = browser, browser.execute_script

    def __getitem__(self, id):
        return self.browser.find_element("id", id)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def until(self, condition):
        ignored = [StaleElementReferenceException]
        return WebDriverWait(self.browser, 120, 0.05, ignored).until(lambda _: condition())

    def says(self, id, text):
        self.until(lambda: text in self[id].text)

    def ready(self):
        """Wait until the page takes answers about what it shows."""
        self.until(lambda: self.script("return document.body.ariaBusy") == "false")

    def press(self, *keys):
        for key in keys:
            self.ready()
            ActionChains(self.browser).send_keys(key).perform()

    def look(self):
        """Wait until the page believes that all that it shows has been checked."""
        self.until(lambda: "Looking for more" not in self["hint"].get_property("textContent"))
        self.until(lambda: self.script("return document.body.dataset.seen") == "true")

    def double_click(self, element):
        """From a script, since a busy machine would part the driver's two clicks."""
        self.ready()
        self.script(
            "const [button] = arguments; for (const detail of [1, 2])"
            "  button.disabled || button.dispatchEvent(new MouseEvent('click', {detail}))",
            element,
        )

    def click(self, point):
        self.drag(point, point)

    def outlines(self, kind):
        """The corners of the boxes of this kind that are drawn in the photo."""
        return self.script(
            "return [...canvas.querySelectorAll(arguments[0])].map((each) => each.getBBox())"
            ".map(({x, y, width, height}) => [x, y, x + width, y + height].map(Math.round))",
            f".{kind} .edge",
        )

    def key_event(self, **fields):
        event = {"type": "keyDown", **fields}
        self.browser.execute_cdp_cmd("Input.dispatchKeyEvent", event)

    def drag(self, start, end, *, release=True):
        """Between two points of the photo."""
        self.ready()
        actions = ActionChains(self.browser, duration=0)
        mouse = actions.w3c_actions.pointer_action
        mouse.move_to_location(*map(round, self.on_screen(start))).pointer_down()
        mouse.move_to_location(*map(round, self.on_screen(end)))
        if release:
            mouse.pointer_up()
        actions.perform()

    def on_screen(self, point):
        return self.script(
            "const p = new DOMPoint(...arguments).matrixTransform(canvas.getScreenCTM());"
            "return [p.x, p.y]",
            *point,
        )

    def touch(self, *moments):
        """Each moment lists the points of the photo, as it lies now, that fingers are on."""
        self.ready()
        before = []
        for points in [[self.on_screen(point) for point in each] for each in (*moments, [])]:
            kind = "Start" if len(points) > len(before) else "Move" if points else "End"
            fingers = [{"x": x, "y": y, "id": id} for id, (x, y) in enumerate(points)]
            event = {"type": f"touch{kind}", "touchPoints": fingers}
            self.browser.execute_cdp_cmd("Input.dispatchTouchEvent", event)
            before = points

    def resize(self, width, height):
        if self.browser.name == "firefox":
            self.browser.set_window_size(width, height + 85)  # which its toolbars take
            return
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


@contextmanager
def shown(page, review, place=""):
    """Serve a review from this process, so that the test can look into it."""
    with review:
        ours = ReviewServer(review, Path("out"))
        server = make_server("127.0.0.1", 0, ours.app, threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            page.browser.get(f"http://127.0.0.1:{server.port}/{ours.url.split('/')[3]}/{place}")
            page.ready()
            yield review
        finally:
            server.shutdown()
            ours.close()


def by_hand():
    return bridge.teach("photos", ["ring", "hoop"], features=None, log="out/log")


def boxes_become(page, review, *expected):
    def match():
        found = review.boxes(0)
        return len(found) == len(expected) and all(
            box.label == label and box.xyxy == pytest.approx(xyxy, abs=0.6)
            for box, (label, xyxy) in zip(found, expected, strict=True)
        )

    page.until(match)
