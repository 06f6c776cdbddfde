"""Slips of the hand and news from the background, in Chromium and in Firefox."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys

import bridge
import dpm
from bridge.review.teacher import Teacher
from tests.bridge.review.browsers import BROWSERS, boxes_become, by_hand, shown
from tests.bridge.review.dishes import dish

pytestmark = pytest.mark.parametrize("browser", BROWSERS, indirect=True)

ROW = [[10 + 40 * n, 60, 40 + 40 * n, 90] for n in range(4)]
GRID = [[10 + 50 * x, 10 + 40 * y, 40 + 50 * x, 40 + 40 * y] for x in range(3) for y in range(3)]


def source(boxes, scores=0.9):
    found = dpm.Detections(boxes, np.broadcast_to(scores, len(boxes)), "ring")
    return dpm.RawBoxes(lambda image: found, ["ring"])


def proposing(boxes, scores=0.9, labels="ring", images="photos"):
    model = bridge.Detector(source(boxes, scores), "nms")
    review = bridge.teach(images, labels, model=model, features=None, log="out/log")
    review.wait()
    return review


@pytest.fixture
def refitted(rings, monkeypatch):
    """A review that proposes `ROW`, and a function that makes a refit move it down and add one."""
    models = [source(ROW)]
    monkeypatch.setattr(Teacher, "fit", lambda *_: models[-1])
    review = bridge.teach("photos", "ring", features="hog", log="out/log")
    for x in range(0, 100, 10):
        review.add(2, [x, 0, x + 8, 8])
    review.wait()

    def refit(page):
        models.append(source([*np.add(ROW, [0, 6, 0, 6]), [10, 10, 40, 40]]))
        for x in range(0, 50, 10):
            review.add(2, [x, 110, x + 8, 118])
        page.until(lambda: review.questions.searches.exhausted())

    return review, refit


def test_a_refit_moves_nothing_and_yes_means_the_selected_box(page, refitted):
    review, refit = refitted
    with shown(page, review, "#photo/0"):
        before = page.outlines("proposal")
        page.click((65, 75))
        (selected,) = page.outlines("selected")
        refit(page)
        page.until(page["renew"].is_displayed)
        assert sorted(page.outlines("proposal")) == sorted(before)
        page.double_click(page["yes"])
        page.says("said", "Accepted the ring box in 10.png")
        page.press("y")
        page.says("count", "5")
        boxes_become(page, review, ("ring", selected))
        page.look()
        page.press("m")
        page.says("said", "Accepted 4 boxes")


def test_a_refit_in_the_middle_of_a_drag_leaves_the_question_as_it_is(page, refitted):
    review, refit = refitted
    with shown(page, review):
        x1, y1, x2, y2 = (asked := page.until(lambda: review.pending)).xyxy
        page.until(lambda: page.outlines("question"))
        page.drag((x2, y1 + 15), (x2 + 5, y1 + 15), release=False)
        refit(page)
        ActionChains(page.browser).release().perform()
        page.press("y")
        page.says("said", "Accepted the corrected ring box")
        assert review.accepted(asked.index)[-1] == pytest.approx([x1, y1, x2 + 5, y2], abs=0.6)


def test_choosing_the_next_label_relabels_nothing(page):
    with shown(page, proposing(ROW[:1], labels=["ring", "hoop"])) as review:
        page.says("title", "Is this a ring?")
        page.press("2")
        page.drag((48, 62), (68, 88))
        boxes_become(page, review, ("hoop", [48, 62, 68, 88]))
        page.click((58, 75))
        page.all("#labels button")[0].click()
        assert [chip.text for chip in page.all("#labels [aria-pressed=true]")] == ["ring\n1"]
        page.press(Keys.ESCAPE, "2", "y")
        boxes_become(page, review, ("hoop", [48, 62, 68, 88]), ("ring", ROW[0]))

        page.press("a")
        page.until(lambda: page.all(".relabel"))[1].click()
        page.press(Keys.DOWN, Keys.DOWN, "1", Keys.DOWN, Keys.DOWN)
        page.says("said", "Changed the hoop box as ring")
        boxes_become(page, review, ("ring", [48, 62, 68, 88]), ("ring", ROW[0]))


@pytest.mark.parametrize("kept", [0, 120], ids=["no header", "cut short"])
def test_an_unreadable_photo_takes_no_box_and_is_passed(page, kept):
    Path("photos/11.png").write_bytes(Path("photos/11.png").read_bytes()[:kept])
    with shown(page, by_hand(), "#photo/1") as review:
        page.says("title", "cannot be shown")
        ActionChains(page.browser, duration=0).drag_and_drop_by_offset(
            page["stage"], 90, 90
        ).perform()
        page.press("b", "0", Keys.RIGHT)
        page.says("name", "12.png")
        page.press(Keys.LEFT)
        page.says("name", "10.png")
        page.drag((20, 30), (90, 100))
        boxes_become(page, review, ("ring", [20, 30, 90, 100]))
        assert len(review.annotations.changes) == 1


def test_an_object_is_not_saved_twice(page):
    loose, part = [30, 20, 120, 100], [12, 22, 30, 40]
    review = proposing([loose, part], [0.6, 0.1], images="photos/10.png")
    review.add(0, [10, 20, 70, 100])
    with shown(page, review, "#ask"):
        page.says("title", "Is this another ring?")
        page.drag((120, 60), (72, 60))
        page.drag((30, 60), (10, 60))
        page.press("y")
        page.says("title", "No more questions")
        page.says("said", "replacing 1")
        boxes_become(page, review, ("ring", [10, 20, 72, 100]))


def test_a_second_f_finishes_nothing_and_the_warning_counts_every_proposal(page):
    review = proposing(GRID, [0.9] + [0.3] * 8)
    review.add(0, [160, 10, 175, 30])
    with shown(page, review, "#photo/0"):
        page.look()
        page.press("f")
        page.says("said", "9 proposals have no answer")
        page.press("f")
        page.until(lambda: review.is_finished(0))
        page["to-photos"].click()
        page.until(lambda: page.all(".tile .open"))[0].click()
        page.says("name", "11.png")
        page.look()
        page.press("f", "f")
        page.says("said", "press 0")
        assert [review.is_finished(index) for index in range(3)] == [True, False, False]


def test_a_slip_saves_no_speck_and_a_new_boxs_side_can_be_dragged(page):
    with shown(page, by_hand(), "#photo/0") as review:
        page.drag((20, 30), (90, 100))
        page.drag((90, 60), (100, 62))
        boxes_become(page, review, ("ring", [20, 30, 100, 100]))
        page.drag((140, 20), (142, 22))
        page.says("said", "No box was added")
        page.press("z")
        page.drag((20, 60), (10, 62.5))
        page.until(lambda: page.outlines("selected"))
        assert len(review.annotations.changes) == 2


def test_a_tiny_object_is_drawn_in_a_closer_view_and_its_questions_stay_close(page):
    Image.new("RGB", (1400, 1400), "green").save("dish.png")
    with shown(page, proposing([[100, 100, 118, 118]], images="dish.png")) as review:
        page.drag((700, 700), (718, 718))
        page.says("said", "closer view")
        page.drag((700, 700), (718, 718))
        (box,) = page.until(lambda: review.boxes(0))
        assert box.xyxy == pytest.approx([700, 700, 718, 718], abs=2)
        page.press("z", "q")
        page.says("title", "Is this a ring?")
        assert page.on_screen((118, 100))[0] - page.on_screen((100, 100))[0] > 120


def test_yes_to_all_takes_no_box_beyond_the_view(page):
    with shown(page, proposing(GRID), "#photo/0") as review:
        page.press("+", "+", "+")
        page.look()
        page.press("m")
        page.says("said", "Not accepted")
        assert page.on_screen((10, 10))[1] > page["stage"].rect["y"]
        assert review.boxes(0) == []
        page.look()
        page.press("m")
        page.says("said", "Accepted 9 boxes")


def test_struck_tiles_and_dragged_sides_outlast_a_look_elsewhere(page):
    with shown(page, proposing(GRID), "#confirm") as review:
        page.says("confident", "24")
        assert len(page.all(".tile")) == 24
        page.all(".tile button")[1].click()
        page.says("said", "Rejected the ring box")
        ((struck, answer),) = review.answers
        assert answer is False
        page.all(".tile .file")[0].click()
        page.until(lambda: page.outlines("selected"))
        page.browser.refresh()
        page.says("counted", "8 proposed")
        assert struck.xyxy.tolist() not in page.outlines("proposal")

        page.press("q")
        ((x1, y1, x2, y2),) = page.until(lambda: page.outlines("question"))
        page.drag((x2, y1 + 15), (x2 + 6, y1 + 15))
        page.press("o")
        page.until(lambda: page.outlines("selected") == [[x1, y1, x2 + 6, y2]])
        page.press("y")
        boxes_become(page, review, ("ring", [x1, y1, x2 + 6, y2]))


def test_undo_and_removal_say_what_they_did_and_a_correction_survives(page):
    with shown(page, proposing(ROW[:1])) as review:
        page.says("title", "Is this a ring?")
        page.drag((40, 75), (46, 75))
        page.press("y", Keys.BACKSPACE)
        boxes_become(page, review, ("ring", [10, 60, 46, 90]))
        page.press("u")
        page.says("said", "Undone: accepted the corrected ring box in 10.png")
        page.until(lambda: page.outlines("question") == [[10, 60, 46, 90]])
        page.press("y")
        boxes_become(page, review, ("ring", [10, 60, 46, 90]))
        page.press("a")
        page.until(lambda: page.all(".tile .delete"))[0].click()
        page.says("said", "Deleted the ring box in 10.png")


def test_a_small_box_in_a_wide_photo_is_shown_large(page):
    Image.new("RGB", (9000, 300), "green").save("wide.png")
    with shown(page, proposing([[4000, 100, 4012, 112]], images="wide.png"), "#ask"):
        page.says("title", "Is this a ring?")
        assert page.on_screen((4012, 100))[0] - page.on_screen((4000, 100))[0] > 120


def test_boxes_keeps_its_place_and_tells_names_apart(page):
    for number in (10, 11, 12):
        Path(f"photos/{number}.png").rename(
            f"photos/the_same_long_beginning_of_a_name_{number}.png"
        )
    review = by_hand()
    for index in range(3):
        for box in GRID:
            review.add(index, box, "ring")
    with shown(page, review, "#boxes"):
        link = page.all(".tile .file")[-1]
        assert link.text.endswith("12.png" if "12" in link.get_attribute("title") else "10.png")
        assert page.script("return arguments[0].scrollWidth <= arguments[0].clientWidth", link)
        link.location_once_scrolled_into_view  # noqa: B018
        place = page.until(lambda: page.script("return tiles.scrollTop"))
        link.click()
        page.until(lambda: page.outlines("selected"))
        page.browser.back()
        page.says("title", "27 boxes")
        assert page.script("return tiles.scrollTop") == pytest.approx(place, abs=2)


def test_the_previous_photos_boxes_are_copied_once(page):
    review = by_hand()
    review.add(0, ROW[0], "ring")
    review.add(0, ROW[1], "hoop")
    with shown(page, review, "#photo/2"):
        page.press("v")
        page.says("said", "Added 2 boxes in 12.png")
        page.press("v")
        page.says("said", "Nothing changed")
        assert review.boxes(2) == review.boxes(0)


def test_three_boxes_fill_a_lone_photo_and_the_count_follows_each_correction(page, neural):
    pixels, colonies = dish()
    Image.fromarray(pixels).save("dish.png")
    with shown(page, bridge.teach("dish.png", "colony", log="out/log")) as review:
        for box in colonies[:3]:
            page.drag(box[:2], box[2:])
        page.says("counted", "3 marked, ")
        assert int(page["count"].text) == pytest.approx(len(colonies), abs=2)
        page.look()
        page.press("m")
        page.says("said", "Accepted")
        page.until(lambda: not review.questions.awaits(0))
        page.says("count", str(count := len(review.boxes(0))))
        page.click((colonies[5, :2] + colonies[5, 2:]) / 2)
        page.press(Keys.DELETE)
        page.says("count", str(count - 1))


def test_an_export_that_is_empty_or_cannot_be_written_says_so(page):
    review = bridge.teach("photos", "ring", features=None, log="log")
    review.finish(0, 1, 2)
    with shown(page, review):
        page.says("hint", "no dataset or model")
        page.press("x")
        page.says("contents", "nothing to export")
        (coco,) = page.all("[data-format=coco]")
        assert not coco.is_enabled()
        review.add(0, ROW[0])
        Path("out").write_text("a file where the folder should be")
        page.until(coco.is_enabled)
        coco.click()
        page.says("exported", "Not written")
        Path("out").unlink()
        coco.click()
        page.says("exported", "boxes: 1")
