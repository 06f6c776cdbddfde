"""Time datasets, results files, evaluation, model files and drawing, and ten times as much.

python -m benchmarks.datasets DATA

Annotations and detections are random, on links to one photo of DATA. The peers, pycocotools and
faster-coco-eval, are set to the same job: every class at COCO's ten IoUs, with no ranges of size.
"""

import io
import shutil
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import dpm
from benchmarks.coco_peers import PEERS
from bridge.cli.terminal import table
from dpm.figures.drawing import encode_picture
from dpm.results import ImageResult, write_results
from tests.measuring import best_time, peak_bytes

IMAGES, PEER_IMAGES = 100, 500
CLASSES, OBJECTS, DETECTIONS = 20, 7, 50
LABELS = np.array([f"class{number}" for number in range(CLASSES)])
RESULTS = {"coco": "found.json", "csv": "found.csv", "voc": "found-voc", "yolo": "found-yolo"}
TRUTH = "coco/annotations/instances_train.json"


def random_boxes(random, count):
    corner = random.uniform(0, 200, (count, 2))
    return np.hstack([corner, corner + random.uniform(20, 130, (count, 2))]).round(2)


def lay_out(folder, photo, count, layouts):
    """Write a dataset in each layout. Returns it, and two detectors' results for it."""
    random, size = np.random.default_rng(count), dpm.io.images.read_header(photo).size
    images, detectors = [], ([], [])
    for id in range(1, count + 1):
        boxes, labels = random_boxes(random, OBJECTS), random.choice(LABELS, OBJECTS)
        objects = map(dpm.Annotation, labels.tolist(), boxes.tolist())
        images.append(dpm.AnnotatedImage.of(folder / f"{id:06}.jpg", id, size, objects))
        for results in detectors:
            near = random.integers(OBJECTS, size=DETECTIONS)
            shift = random.normal(0, 25, (DETECTIONS, 2))
            score = random.random(DETECTIONS) - abs(shift).sum(axis=1) / 50
            results.append(dpm.Detections(boxes[near] + np.tile(shift, 2), score, labels[near]))
    dataset = dpm.Dataset(images, {label: id for id, label in enumerate(LABELS.tolist(), 1)})
    folder.mkdir(exist_ok=True)
    for image in dataset:
        image.path.hardlink_to(photo)
    for layout in layouts:
        dpm.write_dataset(dataset, folder / layout, layout)
    return dpm.load_dataset(folder / "coco"), *detectors


def add_kitti(folder, dataset):
    (folder / "kitti/label_2").mkdir(parents=True)
    (folder / "kitti/image_2").symlink_to(folder / "coco/images")
    for image in dataset:
        lines = (f"{o.label} 0 0 0 {' '.join(map(str, o.xyxy))}{' 1' * 7}\n" for o in image.objects)
        (folder / f"kitti/label_2/{image.path.stem}.txt").write_text("".join(lines))


def image_results(dataset, found):
    return [
        ImageResult(image.path.name, image.path.stem, image.id, image.size, each)
        for image, each in zip(dataset, found, strict=True)
    ]


def file_jobs(folder, photo, count):
    dataset, found, rival = lay_out(folder, photo, count, ("coco", "voc", "yolo"))
    add_kitti(folder, dataset)
    results = image_results(dataset, found)
    jobs = {
        f"Read a {layout} dataset": partial(dpm.load_dataset, folder / layout)
        for layout in ("coco", "voc", "yolo", "kitti")
    }
    for format, name in RESULTS.items():
        path = folder / name
        jobs[f"Write {format} results"] = partial(
            write_results, results, path, dataset.label_ids, format
        )
        jobs[f"Read {format} results"] = partial(dpm.read_results, path, dataset)
    # Without their labels, all detections count for the one class.
    unlabelled = ([dpm.Detections(f.xyxy, f.confidence) for f in each] for each in (found, rival))
    pair = [dpm.evaluate(dataset, each, "class0") for each in unlabelled]
    return jobs | {
        "`evaluate_labels`": partial(dpm.evaluate_labels, dataset, found),
        "`evaluate`, for each class": lambda: [
            dpm.evaluate(dataset, found, label) for label in dataset.labels
        ],
        "`bootstrap_ap` of a lead": partial(dpm.bootstrap_ap, *pair),
    }


def drawing_job(photo, scale):
    pixels = np.asarray(
        Image.open(photo).resize(np.rint(np.multiply((640, 480), scale**0.5)).astype(int).tolist())
    )
    boxes = random_boxes(np.random.default_rng(0), 10 * scale) * scale**0.5
    found = dpm.Detections(boxes, np.linspace(1, 0, len(boxes)), "person")
    return lambda: encode_picture(dpm.draw_detections(pixels, found), "drawn.jpg")


def seconds(job, repeats=3):
    """The best of some runs, or of fewer once they have taken a second."""
    return best_time(job, most=repeats, least=repeats, patience=1)[0]


def growth_table(usual, tenfold):
    rows = []
    for name in usual:
        jobs = usual[name], tenfold[name]
        (short, long), (small, large) = map(seconds, jobs), map(peak_bytes, jobs)
        times = f"{1000 * short:.1f}", f"{1000 * long:.0f}", f"{long / short:.1f}"
        rows.append([name, *times, f"{large / 1e6:.1f}", f"{large / small:.1f}"])
    header = [f"{IMAGES} images, ms", "Ten times, ms", "Time ratio", "Peak MB", "Memory ratio"]
    return table(["Step", *header], rows)


def our_mean_ap(truth, results):
    dataset = dpm.load_dataset(truth)
    evaluations = dpm.evaluate_labels(dataset, dpm.read_results(results, dataset).detections)
    return np.mean([each.coco_ap for each in evaluations.values()])


def python(*arguments):
    subprocess.run([sys.executable, "-m", *arguments], check=True, stdout=subprocess.DEVNULL)


def peer_table(scratch, photo):
    rows, figures = [], None
    for count in (PEER_IMAGES, 10 * PEER_IMAGES):
        folder = scratch / f"peers-{count}"
        files = str(folder / TRUTH), str(folder / RESULTS["coco"])
        dataset, found, _ = lay_out(folder, photo, count, ["coco"])
        write_results(image_results(dataset, found), files[1], dataset.label_ids)
        del dataset, found, _  # or the peers' garbage collections would have to visit them
        scorers = [our_mean_ap, *PEERS.values()]
        commands = [("bridge", "evaluate", files[0], "--results", files[1])]
        commands += [("benchmarks.coco_peers", name, *files) for name in PEERS]
        with redirect_stdout(io.StringIO()):
            figures = figures or " / ".join(f"{score(*files):.3f}" for score in scorers)
            ways = {
                "Python": [seconds(partial(score, *files)) for score in scorers],
                "whole process": [seconds(partial(python, *command)) for command in commands],
            }
        for way, (ours, *theirs) in ways.items():
            cells = (f"{each:.2f} ({each / ours:.1f}x)" for each in theirs)
            rows.append([f"{count:,} images, {way}", f"{ours:.2f}", *cells])
    agreement = f"\n\nMean AP on {PEER_IMAGES} images, in that order: {figures}"
    return table(["From COCO files to AP", "dpm, s", *PEERS], rows) + agreement


def model_table(models):
    files = {
        "Bundled `.npz`": "person",
        "Release 3": models / "release3/VOC2008/person_final.mat",
        "Release 4": models / "release4/VOC2007/person_final.mat",
        "Release 5": models / "release5/VOC2007/person_final.mat",
        "Release 5, grammar": models / "release5/VOC2007/person_grammar_final.mat",
        "OpenCV": models / "opencv/inriaperson.xml",
    }
    times = (1000 * seconds(partial(dpm.load_model, file), 5) for file in files.values())
    return table(["Loading", *files], [["ms", *(f"{each:.1f}" for each in times)]])


def main(data):
    with tempfile.TemporaryDirectory() as scratch:
        photo = shutil.copy(dpm.find_images(data / "VOC2007/JPEGImages")[0], Path(scratch, "a.jpg"))
        folders = {count: Path(scratch, str(count)) for count in (IMAGES, 10 * IMAGES)}
        jobs = [
            file_jobs(folder, photo, count)
            | {"Draw 10 boxes at 640x480": drawing_job(photo, count // IMAGES)}
            for count, folder in folders.items()
        ]
        print(growth_table(*jobs), end="\n\n", flush=True)
        del jobs
        print(peer_table(Path(scratch), photo), model_table(data / "models"), sep="\n\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
