import io
import os
import signal
from pathlib import Path

import pytest
from PIL import Image
from selenium.webdriver.support.wait import WebDriverWait

import dpm
from bridge.review.server import ReviewServer
from tests.bridge.cli.rings import ring_photo
from tests.bridge.review.serving import chromium, serving


@pytest.fixture
def served(rings, detector):
    ring_photo(13).save("photos/13.jpg")
    with detector.review("photos", log="out/log") as review:
        review.wait()
        server = ReviewServer(review, Path("out"))
        yield review, server.app.test_client(), server.url
        server.close()


def test_needs_this_runs_token_and_a_local_name(served):
    review, client, url = served
    base, token, _ = url.rsplit("/", 2)
    assert base.startswith("http://127.0.0.1:")
    for path in ("/", "/state", "/old/state", "/é/images/0", f"/{token[:-1]}/static/review.js"):
        assert client.get(base + path).status_code == 403
    assert client.get(url + "state", headers={"Host": "photos.example"}).status_code == 400
    assert client.get(url + "state").status_code == 200
    other = ReviewServer(review, Path("out"))
    other.close()
    assert token not in other.url


def test_serves_only_the_images_under_review(served):
    _, client, url = served
    assert Image.open(io.BytesIO(client.get(url + "images/0").data)).size == (176, 128)
    for path in ("images/4", "images/-1", "images/10.png", "static/../server.py"):
        assert client.get(url + path).status_code == 404


def test_a_repeated_request_answers_once_and_is_on_disk_by_the_reply(served):
    review, client, url = served
    request = {"answer": "yes", "id": client.get(url + "state").json["question"]["id"]}
    for _ in range(2):
        assert client.post(url + "answer", json=request).json["found"] == 1
        assert Path("out/log").read_text().count('"yes"') == 1
    assert len(review.answers) == 1


def test_bad_requests_change_nothing(served):
    review, client, url = served
    assert client.post(url + "answer", json={"answer": ["yes"]}).status_code == 400
    assert client.post(url + "answer", json=[]).status_code == 400
    assert client.post(url + "answer", data="yes").status_code == 415
    assert "nothing to export" in client.post(url + "export", json={"format": "voc"}).json["error"]
    review.tell(review.ask(), True)
    assert client.post(url + "export", json={"format": ".."}).status_code == 400
    assert len(review.answers) == 1


def test_a_busy_port(served):
    review, _, url = served
    with pytest.raises(dpm.InputError, match="cannot listen"):
        ReviewServer(review, Path("out"), int(url.split("/")[2].split(":")[1]))


@pytest.fixture
def browser():
    if (driver := chromium()) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium and chromedriver")
    with driver:
        yield driver


def test_label_kill_resume_and_export_in_a_browser(rings, browser):
    name = "<b id=bold>&amp; 'x'.png"
    Path("photos/10.png").rename(f"photos/{name}")

    def text(id):
        return browser.find_element("id", id).text

    def until(id, expected):
        WebDriverWait(browser, 60, 0.02).until(lambda _: expected in text(id))

    def press(key, asked):
        browser.find_element("tag name", "body").send_keys(key)
        until("asked", f"{asked} of 3")

    with serving("photos", "--model", "ring.npz", "--budget", 3) as (_, url):
        browser.get(url)
        until("question", "Is this a ring?")
        until("scored", "Images scored: 3")
        names = [text("name")]
        press("n", 1)
        press("u", 0)
        press("s", 1)
        press("u", 0)
        assert text("name") == names[0]
        press("y", 1)
        names.append(text("name"))
        assert not browser.find_elements("id", "bold")
        press("Y", 2)
    browser.find_element("id", "yes").click()
    until("notice", "has stopped")

    with serving("photos", "--model", "ring.npz", "--budget", 3) as (process, url):
        browser.get(url)
        until("question", "Is this a ring?")
        assert text("found") == "2"
        assert {*names, text("name")} == {name, "11.png", "12.png"}
        assert browser.find_element("id", "box").rect["width"] > 100
        press("y", 3)
        assert text("question") == "All done"
        assert len(browser.find_elements("css selector", "#gallery canvas")) == 3
        browser.find_element("css selector", "[data-format=yolo]").click()
        until("notice", "boxes: 3")
        process.send_signal(signal.SIGINT)
        assert "3 found with 3 questions" in process.stdout.read()
        assert process.wait() == 0
    assert [len(i.xyxy) for i in dpm.load_dataset("photos-ring-review/yolo")] == [1, 1, 1]
