"""The page in Chromium, which can also stand in for fingers and for other keyboards."""

import signal
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

import bridge
import dpm
from tests.bridge.cli.rings import ring_box
from tests.bridge.review.browsers import boxes_become, by_hand, shown
from tests.bridge.review.serving import serving


def test_draw_move_resize_relabel_and_delete_by_mouse(page):
    with shown(page, by_hand(), "#photo/0") as review:
        page.drag((90, 100), (20, 30))
        boxes_become(page, review, ("ring", [20, 30, 90, 100]))
        page.drag((50, 60), (50, 60))
        page.drag((50, 60), (60, 55))
        boxes_become(page, review, ("ring", [30, 25, 100, 95]))
        page.drag((100, 95), (200, 110))
        boxes_become(page, review, ("ring", [30, 25, 176, 110]))
        page["relabel"].click()
        page.all("#choices button")[1].click()
        page["closer"].click()
        page.drag((30, 60), (40, 70))
        boxes_become(page, review, ("hoop", [40, 25, 176, 110]))
        page["remove"].click()
        boxes_become(page, review)
        page.ready()
        page["undo"].click()
        boxes_become(page, review, ("hoop", [40, 25, 176, 110]))
        page["to-boxes"].click()
        page.until(lambda: page.all(".tile .delete"))[0].click()
        boxes_become(page, review)


def test_the_next_label_and_the_next_drag_leave_a_new_box_alone(page):
    with shown(page, by_hand(), "#photo/0") as review:
        page.drag((20, 30), (90, 100))
        page.press("2")
        page.drag((50, 60), (120, 10))
        boxes_become(page, review, ("ring", [20, 30, 90, 100]), ("hoop", [50, 10, 120, 60]))


def test_draw_resize_and_pinch_by_touch_on_a_phone(page):
    page.resize(375, 667)
    with shown(page, by_hand(), "#photo/0") as review:
        page.touch([(20, 30)], [(90, 100)])
        boxes_become(page, review, ("ring", [20, 30, 90, 100]))
        unsteady_tap = [(50, 60)], [(53, 63)]
        page.touch(*unsteady_tap)
        page.touch([(96, 65)], [(116, 65)])
        boxes_become(page, review, ("ring", [20, 30, 110, 100]))
        page.touch(*unsteady_tap)
        page.until(lambda: not page.all(".selected"))
        middle, left = page.on_screen((88, 64)), page.on_screen((48, 64))
        page.touch([(80, 64)], [(68, 64)], [(68, 64), (108, 64)], [(48, 64), (128, 64)])
        page.until(lambda: page.on_screen((68, 64)) == pytest.approx(left, abs=3))
        assert page.on_screen((88, 64)) == pytest.approx(middle, abs=3)
        assert len(review.annotations.changes) == 2


def test_an_unreadable_photo_does_not_keep_the_work_from_ending(page, detector):
    Path("photos/11.png").write_text("not a photo")
    with shown(page, bridge.teach("photos", model=detector, features=None)) as review:
        review.finish(0, 2)
        page.says("title", "Every photo is finished")
        page.says("done", "2 of 2")


def test_a_close_view_widens_before_its_photo_is_finished(page):
    source = dpm.RawBoxes(lambda image: dpm.Detections([[9, 9, 19, 19]], [0.3], "ring"), ["ring"])
    with shown(page, bridge.teach("photos", model=source, features=None)) as review:
        page.says("title", "Is this a ring?")
        page.press("f")
        page.says("title", "Is every ring marked?")
        assert page.on_screen((176, 128))[0] < 1200
        assert review.annotations.changes == ()
        page.look()
        page.press("0", "0")
        page.says("done", "1 of 3")


def test_the_same_by_keyboard_on_any_layout(page):
    with shown(page, by_hand(), "#photo/0") as review:
        page.key_event(key="и", code="KeyB")
        boxes_become(page, review, ("ring", [72, 48, 104, 80]))
        page.key_event(key="д", code="KeyL")
        page.key_event(key="é", code="Digit2")
        page.press(Keys.RIGHT * 4)
        ActionChains(page.browser).key_down(Keys.SHIFT).send_keys(Keys.DOWN * 4).perform()
        ActionChains(page.browser).key_up(Keys.SHIFT).perform()
        boxes_become(page, review, ("hoop", [74, 48, 106, 82]))
        page.press(Keys.ESCAPE, "e", Keys.DELETE)
        boxes_become(page, review)
        page.press("u", "r", "u")
        page.look()
        page.press("f")
        page.says("name", "11.png")
        assert review.is_finished(0)
        assert len(review.boxes(0)) == 1


def test_a_proposal_is_corrected_and_the_rest_confirmed_at_once(page):
    detector = bridge.Detector("ring.npz", max_detections=1)
    with shown(page, bridge.teach("photos", model=detector, features=None)) as review:
        page.says("title", "Is this a ring?")
        asked = review.ask()
        x1, y1, x2, y2 = asked.xyxy
        page.drag((x2, (y1 + y2) / 2), (x2 + 10, y1))
        page.press("y")
        page.says("found", "1")
        assert review.accepted(asked.index)[0] == pytest.approx([x1, y1, x2 + 10, y2], abs=0.6)
        page.press("c")
        page.says("all", "Yes to 2")
        page.all(".tile button")[0].click()
        page.says("all", "Yes to the other 1")
        page.look()
        page.press("m")
        page.says("found", "2")
        assert [said for _, said in review.answers] == [True, False, True]


def test_nothing_unseen_is_answered(page, detector):
    with shown(page, detector.review("photos")) as review:
        page.says("title", "Is this a ring?")
        page["yes"].send_keys(Keys.NULL)  # gives it the focus, as a click does
        page.double_click(page["yes"])
        page.says("found", "1")
        page.press(Keys.DOWN)
        for _ in range(3):
            page.key_event(key="Enter", code="Enter", text="\r", autoRepeat=True)
            page.key_event(key="y", code="KeyY", autoRepeat=True)
        page.press("f")
        page.says("title", "Is every ring marked?")
        page.look()
        page["finish"].click()
        page.says("said", "no answer")
        page.press("u")
        page.says("found", "0")
        assert review.annotations.changes == ()


def test_an_edit_in_a_stale_tab_is_refused_aloud(page, detector):
    with shown(page, detector.review("photos")) as review:
        page.says("title", "Is this a ring?")
        first, url = page.browser.current_window_handle, page.browser.current_url
        page.script("Object.defineProperty(document, 'hidden', {value: true})")
        page.browser.switch_to.new_window("tab")
        page.browser.get(url)
        page.press("y")
        page.says("found", "1")
        page.browser.close()
        page.browser.switch_to.window(first)
        page.press("n")
        page.says("message", "another tab")
        assert [said for _, said in review.answers] == [True]


@pytest.mark.parametrize("place", ["#ask", "#photo/0"])
def test_every_control_is_in_reach_at_any_width(page, detector, place):
    with shown(page, detector.review("photos"), place):
        page.script("notice.hidden = false; message.textContent = 'Something to say. '.repeat(4)")
        for size in (320, 700), (641, 700), (740, 360), (850, 700), (961, 700), (1400, 700):
            page.resize(*size)
            page.browser.execute_async_script(
                "requestAnimationFrame(() => setTimeout(arguments[0]))"
            )
            covered = page.script("""
                return [...document.querySelectorAll("#top :is(a,button,p), main button, #canvas")]
                  .filter((each) => {
                    const { left, right, top, bottom, width } = each.getBoundingClientRect();
                    const y = (top + bottom) / 2;
                    const at = (x) => each.contains(document.elementFromPoint(x, y));
                    return width && !(at(left + 3) && at(right - 3));
                  }).map((each) => each.id)""")
            assert covered == [], size


@pytest.mark.posix
def test_label_stall_kill_resume_and_export(page):
    name = "<b id=bold>&amp; 'x'.png"
    Path("photos/10.png").rename(f"photos/{name}")
    command = "photos", "--model", "ring.npz", "--budget", 3
    with serving(*command) as (process, url):
        page.browser.get(url)
        page.says("scored", "3 of 3")
        page.press("y", "y")
        page.says("found", "2")
        process.send_signal(signal.SIGSTOP)
        page.says("connection", "not answering")
    page.says("connection", "has stopped")

    with serving(*command, "--port", url.split("/")[2].split(":")[1]) as (process, url):
        page.says("connection", "earlier run")
        page.browser.get(url)
        page.says("found", "2")
        page.press("y")
        page.says("title", "limit")
        page["onward"].click()
        page.says("all", "finish these 3")
        assert f"Open {name}" in [link.get_attribute("title") for link in page.all(".tile a")]
        assert not page.all("#bold")
        page.look()
        page["all"].click()
        page.says("done", "3 of 3")
        page.press("x")
        page.double_click(page.all("[data-format=yolo]")[0])
        page.says("exported", "boxes: 3")
        process.send_signal(signal.SIGINT)
        assert "3 found, 3 answers, 3 photos finished" in process.stdout.read()
        assert process.wait() == 0
    (export,) = Path("photos-ring-review").glob("*/")
    corners = sorted(image.xyxy[0].tolist() for image in dpm.load_dataset(export))
    assert corners == [pytest.approx(ring_box(number), abs=2) for number in (10, 11, 12)]
