"""What release 0.1.0 stored opens whole in this one. Never write the files in stored/ again.

The model was trained and calibrated on drawn figures, and given a few random hidden units.
"""

import hashlib
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import dpm
from bridge import Detector, suppress
from tests.bridge.cli.rings import lay_out_rings, ring_model, run

STORED = Path(__file__).with_name("stored")
MODEL = STORED / "calibrated_v1.npz"
JOURNAL = (STORED / "journal_v1.txt").read_text().splitlines()
_, BOXES, CONFIDENCES, _ = json.loads(JOURNAL[1].partition(" ")[2])


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_calibration_of_version_1_means_what_it_did():
    model = dpm.load_model(MODEL)
    assert model.provenance["calibration"] == {"label": "figure", "images": 90, "objects": 90}
    found = Detector(model, max_detections=2, min_confidence=0).detect(STORED / "figure.png")
    np.testing.assert_allclose(found.xyxy, BOXES, atol=0.05)
    np.testing.assert_allclose(found.confidence, CONFIDENCES, atol=2e-3)


def test_a_journal_of_version_1_resumes():
    Path("figures").mkdir()
    lines = JOURNAL[:1]
    for number, line in enumerate(JOURNAL[1:]):
        # Nothing can be found in these files, and a key is made of its file's place and time.
        (image := Path(f"figures/{number}.png").absolute()).write_bytes(b"?")
        os.utime(image, (0, 0))
        key = hashlib.sha256(ascii((str(image), 1, 0)).encode()).hexdigest()[:20]
        lines.append(key + line[20:])
    shutil.copy(STORED / "figure.png", "figures/2.png")
    Path(".dpm-9501509098f3a8562722-a0e65b12db82b572a78f.journal").write_text(
        "\n".join([*lines, ""]), newline="\n"
    )
    limits = ["--max-detections", 2, "--min-confidence", 0]
    result = run("detect", "figures", "--model", MODEL, "--out", "found.json", *limits)
    assert "Resuming: 2 of 3 images done." in result.stdout
    entries = json.loads(Path("found.json").read_text())
    assert [entry["image_id"] for entry in entries] == [0, 0, 1, 1, 2, 2]
    assert [entry["score"] for entry in entries[:4]] == 2 * CONFIDENCES
    assert entries[3]["bbox"][:2] == pytest.approx(BOXES[1][:2], abs=1e-4)
    assert not list(Path().glob(".*"))


def test_a_calibration_of_version_2_means_what_it_did():
    expected = json.loads((STORED / "boxes_v2.json").read_text())
    kept = suppress(**expected["given"], calibration=STORED / "boxes_v2.npz")
    np.testing.assert_allclose(kept.xyxy, expected["xyxy"], atol=0.05)
    np.testing.assert_allclose(kept.confidence, expected["confidence"], atol=2e-3)


@pytest.mark.parametrize("drift", [0, 0.4])
def test_a_review_log_of_version_1_resumes_even_if_the_boxes_have_drifted(drift):
    lay_out_rings(Path())
    header, *records = map(json.loads, (STORED / "answers_v1.jsonl").read_text().splitlines())
    for record in records:
        record["xyxy"] = [value + drift for value in record["xyxy"]]
    Path("out").mkdir()
    Path("out/log").write_text("".join(f"{json.dumps(each)}\n" for each in [header, *records]))
    with Detector(ring_model(), threshold=0.1).review("photos", log="out/log") as review:
        answers = [(box.image.name, box.xyxy.tolist(), said) for box, said in review.answers]
        assert answers == [
            ("11.png", records[0]["xyxy"], True),
            ("10.png", records[3]["xyxy"], True),
            ("12.png", records[4]["xyxy"], None),
            ("12.png", records[5]["xyxy"], False),
        ]
        assert [len(image.xyxy) for image in review.dataset(finished=False)] == [1, 1]
        while proposal := review.ask():
            earlier = [box for name, box, _ in answers if name == proposal.image.name]
            assert dpm.boxes.iou(proposal.xyxy[None], np.array(earlier)).max() < 0.9
            review.tell(proposal, False)
        assert len(review.answers) > len(answers)
