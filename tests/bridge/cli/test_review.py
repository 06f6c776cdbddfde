import json
from pathlib import Path

import pytest
from PIL import Image

import dpm
from bridge import Detector
from bridge.review import POLICIES
from tests.bridge.cli.rings import lay_out_rings, ring_box, ring_photo, run

MODEL = ["--model", "ring.npz"]


@pytest.fixture(autouse=True)
def rings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dpm.write_dataset(lay_out_rings(tmp_path), "voc", "voc")


@pytest.mark.parametrize("extra", [[], ["--granularity", "pixel", "--zeta", "0.3"]])
def test_simulates_every_policy_and_plots(extra):
    output = run("review", "voc", *MODEL, "--simulate", *extra).output
    rows = {cells[0]: cells[1:] for cells in map(_cells, output.splitlines()) if cells}
    assert set(rows) > {*POLICIES, "nms list"}
    assert rows["learning"] == rows["list"] == ["1", "2", "2", "3", "3", "3"]
    assert Image.open("voc-ring-review/simulation.png").width > 500


def _cells(line):
    return [cell.strip() for cell in line.split("|")[1:-1]]


def test_exports_never_replace_each_other_or_join_the_review():
    with Detector("ring.npz").review("photos", log="photos/out/answers.jsonl") as review:
        review.tell(proposal := review.ask(), True)
        review.finish(proposal.image)
    for folder in ("coco", "coco-2"):
        result = run("review", "photos", *MODEL, "--out", "photos/out", "--export", "coco")
        assert "boxes: 1" in result.output
        assert len(dpm.load_dataset(f"photos/out/{folder}")) == 1
    assert len(dpm.find_images("photos")) == 3


@pytest.fixture
def page(monkeypatch):
    """Runs `dpm review` with a function of the review in place of a person at the page."""

    def session(person, *arguments):
        def serve(server):
            person(server._review)
            server.close()

        monkeypatch.setattr("bridge.review.server.ReviewServer.run", serve)
        return run("review", *arguments, "--no-browser")

    return session


def accept_likely(review):
    review.wait()
    review.tell_many(dict.fromkeys(review.proposals(least=0.5), True))
    review.finish(*review.images)


@pytest.mark.parametrize(
    ("naming", "options", "labels"),
    [
        (lambda n: {"label": ["ring", "hoop"][n % 2]}, [], ["ring", "hoop", "ring"]),
        (lambda n: {"category_id": 7 + n % 2}, [], ["class 7", "class 8", "class 7"]),
        (lambda n: {"category_id": 7 + n % 2}, ["--label", "8=hoop"], [None, "hoop", None]),
        (lambda n: {"category_id": 1}, ["--label", "ring"], ["ring"] * 3),
    ],
)
def test_asks_once_about_each_pile_of_another_detectors_boxes(page, naming, options, labels):
    entries = [
        {"image_id": n, "bbox": [ring_box(n)[0] + shift, ring_box(n)[1], 64, 64], **naming(n)}
        | {"score": 0.9 - shift / 20}
        for n in (10, 11, 12)
        for shift in (0, 1, 2)
    ]
    Path("raw.json").write_text(json.dumps(entries))
    result = page(accept_likely, "photos", "--results", "raw.json", "--out", "o", *options)
    assert result.exit_code == 0, result.output
    assert run("review", "photos", "--out", "o", "--export", "voc").exit_code == 0
    found = {image.path.stem: image.labels.tolist() for image in dpm.load_dataset("o/voc")}
    assert [found[stem] for stem in ("10", "11", "12")] == [[x] if x else [] for x in labels]


def test_scores_in_percent_are_not_all_certain_and_numbers_need_names(page):
    entries = [
        {"image_id": n, "bbox": [5, 5, 64, 64], "category_id": n, "score": score}
        for n, score in [(10, 90), (11, 20)]
    ]
    Path("raw.json").write_text(json.dumps(entries))
    assert "1 found" in page(accept_likely, "photos", "--results", "raw.json").output
    named = page(accept_likely, "photos", "--results", "raw.json", "--label", "cat")
    assert "--label 10=cat" in named.output


@pytest.mark.parametrize(
    "scores",
    [(0.2, 0.9, 0.5), (20, 90, 50), (5, 9, 7), (300, 900, 500), (-0.5, 3, 0.5), (-9, -3, -5)],
    ids=str,
)
def test_scores_on_any_scale_are_asked_about_from_the_highest_down(page, scores):
    entries = [
        {"image_id": 10 + n, "bbox": [5, 5, 64, 64], "label": "ring", "score": score}
        for n, score in enumerate(scores)
    ]
    Path("raw.json").write_text(json.dumps(entries))
    offered = []

    def look(review):
        review.wait()
        offered.extend(review.proposals())

    assert page(look, "photos", "--results", "raw.json").exit_code == 0
    assert [proposal.index for proposal in offered[:2]] == [1, 2]
    assert offered[1].probability < 0.8 < offered[0].probability


def test_an_export_holds_the_logs_photos_from_outside_the_folder(page):
    options = "--label", "ring", "--features", "hog"
    Path("new").mkdir()
    ring_photo(1).save("new/1.png")
    assert page(lambda review: None, "new", "--dataset", "voc", *options).exit_code == 0
    assert "boxes: 3" in run("review", "new", "--label", "ring", "--export", "coco").output


def test_reviews_the_frames_of_a_video(page):
    av = pytest.importorskip("av")
    with av.open("clip.mp4", "w") as video:
        stream = video.add_stream("mpeg4", rate=3)
        stream.width, stream.height = ring_photo(0).size
        for number in range(6):
            video.mux(stream.encode(av.VideoFrame.from_image(ring_photo(number))))
        video.mux(stream.encode())
    assert "2 found" in page(accept_likely, "clip.mp4", *MODEL).output
    assert "3 found" in page(accept_likely, "clip.mp4", *MODEL, "--every", 5).output
    assert run("review", "clip.mp4", *MODEL, "--export", "voc").exit_code == 0
    for image in dpm.load_dataset("clip.mp4-ring-review/voc"):
        assert image.xyxy[0] == pytest.approx(ring_box(int(image.path.stem) - 1), abs=5)


def test_no_page_is_served_without_a_readable_image(monkeypatch):
    monkeypatch.setattr("bridge.review.server.ReviewServer.run", lambda server: server.close())
    for path in dpm.find_images("photos"):
        path.write_text("not a photo")
    result = run("review", "photos", *MODEL, "--no-browser")
    assert result.exit_code == 1
    assert "10.png: not an image" in result.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "no such file"),
        (["photos", "--export", "voc"], "no answers to export"),
        (["photos", "--zeta", "0.5"], "--zeta needs"),
        (["photos", "--policy", "5.10", "--zeta", "5"], "zeta must be"),
        (["photos", "--split", "test"], "needs --simulate"),
        (["photos", "--every", "2"], "needs a video"),
        (["photos", "--label", "ring", "--policy", "5.10"], "one part model"),
        (["photos", "--label", " ", "--features", "hog"], "--label must be"),
        (["photos", "--label", "a", "--label", "b", "--features", "hog"], "none of a, b"),
        (["photos", "--results", "raw.json"], "not both"),
        (["photos", "--policy", "list", "--policy", "5.10"], "need --simulate"),
        (["voc", "--simulate", "--plot", "plot.txt"], "plot's name"),
        (["voc", "--simulate", "--plot", "voc/JPEGImages/10.png"], "overwrite"),
    ],
)
def test_bad_input(arguments, message):
    result = run("review", *arguments, *MODEL)
    assert result.exit_code
    assert message in result.output
    assert not list(Path().glob("*-review"))
