import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

import bridge
from dpm import InputError
from tests.bridge.cli.rings import lay_out_rings, ring_box, ring_photo

LOG = Path("out/answers.jsonl")
STORED = Path(__file__).parents[1] / "stored"
pytestmark = [pytest.mark.usefixtures("rings"), pytest.mark.filterwarnings("ignore:.*stay in it")]


def opened(labels="ring", images="photos", log=LOG):
    return bridge.teach(images, labels, log=log, features=None)


def draw(*numbers):
    with opened() as review:
        for number in numbers:
            review.add(f"photos/{number}.png", ring_box(number))


def boxed(**options):
    """Each photo that has boxes, with the number of the ring that its first box is around."""
    rings = {tuple(ring_box(number)): number for number in (10, 11, 12)}
    with opened(**options) as review:
        found = {image.name: review.boxes(image) for image in review.images}
    return {name: rings[boxes[0].xyxy] for name, boxes in found.items() if boxes}


EDITS = st.tuples(
    st.sampled_from(["add", "move", "relabel", "remove", "finish", "reopen", "undo", "redo"]),
    st.integers(0, 2),
    st.floats(0, 100),
)


def test_any_edits_read_back_with_their_undo_and_redo(tmp_path_factory):
    @given(st.lists(EDITS, max_size=12))
    def check(edits):
        log = tmp_path_factory.mktemp("log") / "log"
        with opened(["ring", "hoop"], log=log) as review:
            earlier, undone = [], []
            for kind, photo, x in edits:
                before, steps = review.annotations.photos, len(review.history.steps)
                box = next(iter(review.boxes(photo)), None)
                if kind == "undo" and earlier:
                    review.undo()
                    undone.append(before)
                    assert review.annotations.photos == earlier.pop()
                elif kind == "redo" and undone:
                    review.redo()
                    earlier.append(before)
                    assert review.annotations.photos == undone.pop()
                else:
                    if kind in ("finish", "reopen"):
                        getattr(review, kind)(photo, 0)
                    elif kind == "add" or box is None:
                        review.add(photo, [x, 1 / 3, x + 9, 50], "ring")
                    elif kind == "remove":
                        review.remove(photo, box)
                    else:
                        review.change(
                            photo, box, *[[x, 0, 170, 9]] * (kind == "move"), label="hoop"
                        )
                    if len(review.history.steps) > steps:
                        earlier, undone = [*earlier, before], []
        with opened(None, log=log) as again:
            assert again.labels == ("ring", "hoop")
            assert list(again.annotations.photos.items()) == list(review.annotations.photos.items())
            assert again.history == review.history

    check()


def test_a_kill_at_any_byte_loses_only_the_unfinished_line():
    draw(10, 11)
    whole = LOG.read_bytes()
    for cut in range(whole.index(b'{"photo": 2') - 1, len(whole) + 1, 13):
        LOG.write_bytes(whole[:cut])
        draw(12)
        assert [*boxed().values()] == ([10, 11, 12] if cut >= len(whole) - 1 else [10, 12])


@pytest.mark.parametrize("during", [False, True])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\n\n"),
        lambda text: text.replace(b", ", b","),
        lambda text: text.rstrip(),
    ],
)
def test_a_log_saved_by_an_editor(save, during):
    draw(10, 11)
    with opened() as review:
        LOG.write_bytes(save(LOG.read_bytes()))
        if during:
            review.add(2, ring_box(12))
    draw(12)
    assert [*boxed().values()] == [10, 11, 12]


def test_an_edit_that_failed_to_reach_the_disk_is_not_kept(monkeypatch):
    def fail(_):
        raise OSError("disk full")

    with opened() as review:
        with monkeypatch.context() as patch:
            patch.setattr("os.fsync", fail)
            with pytest.raises(OSError, match="disk full"):
                review.add(0, ring_box(11))
        assert review.boxes(0) == []
        review.add(0, ring_box(10))
    assert boxed() == {"10.png": 10}


def test_one_review_at_a_time():
    with opened(), pytest.raises(InputError, match="another review"):
        opened()
    assert boxed() == {}


def test_boxes_follow_photos_that_are_renamed_swapped_or_moved():
    draw(10, 11, 12)
    odd = "é\n" if os.name == "posix" else "é"  # Windows allows no line break in a name.
    for old, new in [("10", "x"), ("11", "10"), ("x", "11"), ("12", odd)]:
        Path(f"photos/{old}.png").rename(f"photos/{new}.png")
    expected = {"10.png": 11, "11.png": 10, f"{odd}.png": 12}
    assert boxed() == expected
    Path("photos").rename("elsewhere")
    assert boxed(images="elsewhere") == expected


def test_a_copy_takes_no_boxes_from_its_original():
    draw(11)
    shutil.copy("photos/11.png", "photos/00.png")
    assert boxed() == {"11.png": 11}


def test_a_photo_that_was_only_given_a_caption_keeps_its_boxes():
    draw(10)
    (caption := PngImagePlugin.PngInfo()).add_text("Title", "A ring")
    ring_photo(10).save("photos/10.png", pnginfo=caption)
    assert boxed() == {"10.png": 10}


def turn_by_tag(path):
    (exif := Image.Exif())[0x0112] = 3
    Image.open(path).save(path, exif=exif)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: ring_photo(3).save(path),
        lambda path: ring_photo(10).transpose(Image.Transpose.ROTATE_90).save(path),
        lambda path: path.write_bytes(path.read_bytes()[:100]),
        turn_by_tag,
        Path.unlink,
    ],
)
@pytest.mark.parametrize("others", [[], [11]])
def test_a_changed_photo_is_set_aside_until_it_is_back(spoil, others):
    draw(10, *others)
    whole = (path := Path("photos/10.png")).read_bytes()
    spoil(path)
    with pytest.warns(UserWarning, match="10.png"):
        assert [*boxed().values()] == others
    path.write_bytes(whole)
    assert [*boxed().values()] == [10, *others]


def test_a_photo_replaced_during_the_review_takes_no_edit_and_is_not_exported():
    with opened() as review:
        for index in (0, 1):
            review.add(index, ring_box(10 + index))
        review.finish(0, 1)
        ring_photo(3).save("photos/10.png")
        with pytest.raises(InputError, match="changed during"):
            review.add(0, [0, 0, 5, 5])
        with pytest.warns(UserWarning, match="10.png"):
            review.export("dataset", "voc")
    assert [path.name for path in Path("dataset").rglob("*.xml")] == ["11.xml"]


def test_a_new_label_reopens_finished_photos_and_an_old_one_keeps_its_boxes():
    with opened(["ring", "typo"]) as review:
        review.add(0, ring_box(10), "ring")
        review.finish(0)
    with opened(["typo", "hoop"]) as review:
        assert review.labels == ("ring", "typo", "hoop")
        assert not review.is_finished(0)
    with opened("ring") as review:
        assert review.labels == ("ring",)
        assert review.is_finished(0)


def test_version_1_is_upgraded_whole_and_then_knows_its_photos():
    LOG.parent.mkdir()
    shutil.copy(STORED / "answers_v1.jsonl", LOG)
    Path("photos/12.png").rename("12.png")
    for count in (2, 4, 4):
        with opened() as review:
            assert [said for _, said in review.answers] == [True, True, None, False][:count]
        if count == 2:
            Path("12.png").rename("photos/12.png")
            Path("photos/11.png").rename("photos/11-renamed.png")
    assert json.loads(LOG.read_text().splitlines()[0])["version"] == 2


def test_version_2_opens_whole(tmp_path):
    shutil.copytree(STORED / "review_v2", tmp_path / "v2")
    with opened(None, "v2/photos", "v2/out/answers.jsonl") as review:
        assert review.labels == ("ring", "hoop")
        assert review.boxes(0) == [("hoop", (20, 30, 90, 96))]
        assert review.boxes(1) == [("ring", (32, 40, 96, 104))]
        assert [said for _, said in review.answers] == [True, False, None]
        assert [review.is_finished(index) for index in range(3)] == [True, False, False]
        review.redo()
        assert review.is_finished(2)


def test_refuses_a_log_about_another_folder(tmp_path):
    draw(10)
    (tmp_path / "other").mkdir()
    lay_out_rings(tmp_path / "other", 0)
    ring_photo(3).save("other/photos/10.png")
    with pytest.raises(InputError, match="other images"):
        opened(images="other/photos")


OLD = {"format": "dpm-review", "version": 1, "label": "ring"}
ANSWER = {"image": "a.jpg", "size": [3, 3], "xyxy": [0, 0, 1, 1], "answer": "yes"}
NEW = {"format": "dpm-review", "version": 2, "labels": ["ring"]}
CHANGE = {"do": "add", "photo": 1, "label": "ring", "xyxy": [0, 0, 1, 1]}


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([NEW | {"version": 3}], "version 3"),
        ([OLD | {"label": "car"}], "about 'car'"),
        (["my notes"], "not a review log"),
        ([OLD, ANSWER | {"answer": "maybe"}], "line 2: the answer"),
        ([OLD, ANSWER, ANSWER | {"xyxy": [1, 2]}], "line 3: a box has 4"),
        ([OLD, [], ANSWER], "line 2"),
        ([NEW, {"step": 1, "changes": [CHANGE]}], "line 2: no earlier line names photo 1"),
        ([NEW, {"step": 1, "changes": [CHANGE | {"do": "paint"}]}], "line 2: 'paint'"),
        ([NEW, ["labels"]], "line 2"),
    ],
)
def test_refuses_and_leaves_alone(records, message):
    text = "".join(json.dumps(record) + "\n" for record in records)
    LOG.parent.mkdir()
    LOG.write_text(text)
    for _ in range(2):
        with pytest.raises(InputError, match=message):
            opened()
    assert LOG.read_text() == text
