"""Datasets, results, evaluation and model files.

Annotations and detections are random, on links to one photo. The peers are set to the same job:
every class at COCO's ten IoUs, with no ranges of size.
"""

import io
import json
import shutil
import tempfile
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import dpm
from benchmarks.coco_peers import PEERS
from benchmarks.measuring import best_time, duration, row, small_and_large, table, whole_process
from dpm import ImageResult, write_results

IMAGES, PEER_IMAGES = 100, 2000
CLASSES, OBJECTS, DETECTIONS = 20, 7, 50
LABELS = np.array([f"class{number}" for number in range(CLASSES)])
RESULTS = {"coco": "found.json", "csv": "found.csv", "voc": "found-voc", "yolo": "found-yolo"}
TRUTH = "coco/annotations/instances_train.json"


def random_boxes(random, count):
    corner = random.uniform(0, 200, (count, 2))
    return np.hstack([corner, corner + random.uniform(20, 130, (count, 2))]).round(2)


def lay_out(folder, photo, count, layouts):
    """Write a dataset in each layout. Returns it, and two detectors' results for it."""
    random, size = np.random.default_rng(count), Image.open(photo).size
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


def add_labelme_and_csv(folder, dataset):
    rows = ["filename,class,xmin,ymin,xmax,ymax"]
    for layout in "labelme", "csv":
        (folder / layout).mkdir()
        (folder / layout / "images").symlink_to(folder / "coco/images")
    for image in dataset:
        shapes = [
            {"label": o.label, "shape_type": "rectangle", "points": [o.xyxy[:2], o.xyxy[2:]]}
            for o in image.objects
        ]
        content = json.dumps({"shapes": shapes, "imagePath": image.path.name})
        (folder / f"labelme/{image.path.stem}.json").write_text(content)
        rows += [",".join([image.path.name, o.label, *map(str, o.xyxy)]) for o in image.objects]
    (folder / "csv/boxes.csv").write_text("\n".join(rows))


def image_results(dataset, found):
    return [
        ImageResult(image.path.name, image.path.stem, image.id, image.size, each)
        for image, each in zip(dataset, found, strict=True)
    ]


def file_jobs(folder, photo, count):
    dataset, found, rival = lay_out(folder, photo, count, ("coco", "voc", "yolo"))
    add_kitti(folder, dataset)
    add_labelme_and_csv(folder, dataset)
    results = image_results(dataset, found)
    jobs = {
        f"Read a {layout} dataset": partial(dpm.load_dataset, folder / layout)
        for layout in ("coco", "voc", "yolo", "kitti", "labelme", "csv")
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
    return partial(dpm.draw_detections, pixels, found)


def our_mean_ap(truth, results):
    dataset = dpm.load_dataset(truth)
    evaluations = dpm.evaluate_labels(dataset, dpm.read_results(results, dataset).detections)
    return np.mean([each.coco_ap for each in evaluations.values()])


def peer_table(folder, photo):
    files = str(folder / TRUTH), str(folder / RESULTS["coco"])
    dataset, found, _ = lay_out(folder, photo, PEER_IMAGES, ["coco"])
    write_results(image_results(dataset, found), files[1], dataset.label_ids)
    del dataset, found, _  # or the peers' garbage collections would have to visit them
    ways = {"dpm": (our_mean_ap, ("bridge", "evaluate", files[0], "--results", files[1]))}
    ways |= {name: (peer, ("benchmarks.coco_peers", name, *files)) for name, peer in PEERS.items()}
    table(f"COCO files of {PEER_IMAGES:,} images", "In Python", "Whole process", "Mean AP")
    for name, (score, command) in ways.items():
        with redirect_stdout(io.StringIO()):
            seconds, ap = best_time(partial(score, *files))
        row(name, duration(seconds), duration(whole_process(*command)[0]), f"{ap:.3f}")


def model_table(models):
    files = {
        "Bundled `.npz`": "person",
        "Release 3": models / "release3/VOC2008/person_final.mat",
        "Release 4": models / "release4/VOC2007/person_final.mat",
        "Release 5": models / "release5/VOC2007/person_final.mat",
        "Release 5, grammar": models / "release5/VOC2007/person_grammar_final.mat",
        "OpenCV": models / "opencv/inriaperson.xml",
    }
    table("Loading", *files)
    row("Time", *(duration(best_time(partial(dpm.load_model, file))[0]) for file in files.values()))


def main(data):
    with tempfile.TemporaryDirectory() as scratch:
        photo = shutil.copy(dpm.find_images(data / "VOC2007/JPEGImages")[0], Path(scratch, "a.jpg"))
        folders = {count: Path(scratch, str(count)) for count in (IMAGES, 10 * IMAGES)}
        jobs = [
            file_jobs(folder, photo, count)
            | {"Draw 10 boxes at 640x480, or ten times both": drawing_job(photo, count // IMAGES)}
            for count, folder in folders.items()
        ]
        small_and_large(["Step", *(f"{count:,} images" for count in folders)], *jobs)
        del jobs
        peer_table(Path(scratch, "peers"), photo)
    model_table(data / "models")
