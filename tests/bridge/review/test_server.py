import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import bridge
import dpm
from bridge.review.server import ReviewServer
from bridge.review.views import Views
from tests.bridge.cli.rings import ring_photo


@pytest.fixture
def served(rings, detector):
    (exif := Image.Exif())[0x0112] = 6
    ring_photo(13).save("photos/13.tif", exif=exif)
    with detector.review("photos", log="out/log") as review:
        review.wait()
        server = ReviewServer(review, Path("out"))
        yield review, server.app.test_client(), server.url
        server.close()


def test_needs_this_runs_token_and_a_local_name(served):
    review, client, url = served
    base, token, _ = url.rsplit("/", 2)
    assert base.startswith("http://127.0.0.1:")
    for path in ("/", "/state", "/old/", "/é/images/0/400", f"/{token[:-1]}/static/review.js"):
        reply = client.get(base + path)
        assert (reply.status_code, reply.mimetype) == (403, "text/html")
        assert token not in reply.text
    assert client.get(url + "state", headers={"Host": "photos.example"}).status_code == 400
    assert client.get(url + "state").status_code == 200
    other = ReviewServer(review, Path("out"))
    other.close()
    assert token not in other.url


def test_serves_only_the_images_under_review_and_as_the_detector_sees_them(served):
    _, client, url = served
    shown = np.array(Image.open(io.BytesIO(client.get(url + "images/3/400").data)), int)
    assert shown.shape == (176, 128, 3)
    assert abs(shown - dpm.load_image("photos/13.tif")).mean() < 2
    for path in ("images/4/400", "images/-1/400", "images/0/7", "static/../server.py"):
        assert client.get(url + path).status_code == 404


def test_a_repeated_request_answers_once_and_is_on_disk_by_the_reply(served):
    review, client, url = served
    state = client.get(url + "state").json
    named = state["question"] | {"photo": state["photo"]["index"], "answer": "yes"}
    request = {"do": "answer", "answers": [named], "revision": 0}
    for status in (200, 409):
        assert client.post(url + "edit", json=request).status_code == status
        assert Path("out/log").read_text().count('"yes"') == 1
    assert len(review.answers) == 1


@pytest.mark.parametrize(
    "body",
    [
        [],
        {"do": "paint"},
        {"do": "undo"},
        {"do": "answer", "answers": [{"photo": 0, "answer": "yes"}]},
        {"do": "copy", "source": 9, "photo": 0},
        {"do": "add", "photo": 9, "xyxy": [0, 0, 5, 5]},
        {"do": "add", "photo": 0, "xyxy": "wide"},
        {"do": "remove", "photo": 0, "old": {"label": "ring", "xyxy": [0, 0, 5, 5]}},
        {"do": "finish", "photos": ["photos/10.png"]},
    ],
)
def test_a_bad_edit_changes_nothing(served, body):
    review, client, url = served
    assert client.post(url + "edit", json=body and body | {"revision": 0}).status_code == 400
    assert review.annotations.changes == ()


def test_each_export_gets_a_folder_of_its_own(served):
    review, client, url = served

    def export(format="voc"):
        return client.post(url + "export", json={"format": format}).json

    assert "nothing to export" in export()["error"]
    review.tell(review.ask(), True)
    assert "error" in export("..")
    assert "Nothing to train on" in export()["message"]
    review.finish(0)
    assert "voc-2" in export()["message"]
    assert [path.name for path in sorted(Path("out").glob("*/"))] == ["voc", "voc-2"]


def test_a_photo_that_goes_missing_stops_no_view(served):
    review, client, url = served
    review.add(0, [0, 0, 9, 9])
    Path("photos/10.png").unlink()
    for view in ("ask", "confirm", "photos", "boxes", "photo&which=0", "photos&rest=7"):
        assert client.get(f"{url}state?view={view}").json["found"] == 1


def test_the_list_of_photos_tells_of_likely_boxes_without_an_answer(served):
    review, client, url = served
    review.finish(0)
    first, second, *_ = client.get(url + "state?view=photos").json["listing"]["items"]
    assert first["open"] == 0 < second["open"]


def test_confirm_offers_no_box_that_may_repeat_an_object(rings):
    whole, head, other = [10, 10, 70, 120], [25, 10, 55, 40], [100, 10, 160, 120]
    found = dpm.Detections([whole, head, other], [0.95, 0.9, 0.85], "ring")
    detector = bridge.Detector(dpm.RawBoxes(lambda image: found, ["ring"]), "soft-nms")
    with bridge.teach("photos/10.png", model=detector, features=None) as review:
        review.wait()
        assert len(review.proposals(least=0.7)) == 3
        for expected in [whole, other], [other]:
            tiles = Views(review).state("confirm", "", 0)["listing"]["items"]
            assert [list(tile["xyxy"]) for tile in tiles] == expected
            review.add(0, whole)


def test_a_detector_that_fails_is_reported_and_one_bad_photo_is_only_left_out(rings):
    def opened(bad):
        def boxes_of(path):
            if path.stem in bad:
                raise dpm.InputError("no boxes here")
            return dpm.Detections([[0, 0, 9, 9]], [0.9], "ring")

        return bridge.teach("photos", model=dpm.RawBoxes(boxes_of, ["ring"]), features=None)

    with opened(["11"]) as review:
        with pytest.warns(UserWarning, match="11.png: no boxes here"):
            review.wait()
        assert ([p.index for p in review.proposals()], [*review.failures]) == ([0, 2], [1])
    with opened(["10", "11", "12"]) as review:
        with pytest.raises(dpm.InputError, match="no boxes here"):
            review.ask()
        assert Views(review).state("ask", "", 0)["fault"] == "no boxes here"


def test_a_busy_port(served):
    review, _, url = served
    with pytest.raises(dpm.InputError, match="cannot listen"):
        ReviewServer(review, Path("out"), int(url.split("/")[2].split(":")[1]))
