"""Fit the files that ship in dpm/features/learned, on VOC2007 trainval and drawn worlds.

    python -m benchmarks.few_boxes.fit_prior VOC2007 FOLDER

FOLDER keeps the network's results, and gets `dinov2.npz`, `prior.npz` and, for each group of five
classes, a `prior_N.npz` that is fitted without their labels. The priors rest on the `dinov2.npz`
that is installed. No labels are used of the first 900 images, on which settings are chosen.
It takes about an hour, mostly for the heads. Those that FOLDER holds already are not fitted again.
"""

import hashlib
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import dpm
from benchmarks.few_boxes.drawn import world
from benchmarks.few_boxes.head import targets, train_head
from bridge.calibration.fitting import Example, fit, training_evidence
from bridge.methods.coverage.evidence import Voting
from bridge.methods.coverage.storage import as_arrays
from dpm.features.learned.backbone import grid_of, usual_zoom
from dpm.features.learned.cues import Cues, Marked
from dpm.features.learned.patches import unit
from dpm.features.learned.prior import Prior
from dpm.training.cache import Cache
from dpm.training.learned.fitting import Fitter
from dpm.training.learned.photos import Lesson, fit_features
from dpm.training.learned.root import THRESHOLD, negatives, positives, root_model, root_shape
from dpm.training.solver import solve

GROUPS = 4
STEPS = 12_000
WORLDS, UNSEEN_WORLDS, TWIN_WORLDS = 160, 24, 48  # the head sees neither the unseen nor twins
WHITENING = 0.15
UNTRANSFERABLE = "neighbours.height", "neighbours.aspect", "layout.place", "layout.off_centre"


def statistics(vectors):
    """No labels: the patches' mean, and their principal axes, evened out a little."""
    mean = vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(vectors.T))
    whitening = (axes * np.maximum(variances, 1e-4 * variances[-1]) ** -WHITENING).astype(
        np.float16
    )
    variances = np.square(unit((vectors - mean) @ whitening.astype(np.float32))).mean(axis=0)
    return {"mean": mean, "whitening": whitening, "variances": variances}


def patches_of(backbone, image):
    return backbone.file_patches(image.path, grid_of(image.size, usual_zoom(image.size)))


def few(images, label, boxes, random):
    """Some of the images that hold about so many boxes, and at most half of them."""
    images = [images[index] for index in random.permutation(len(images))]
    counts = np.cumsum([image.only(label).required.sum() for image in images])
    return images[: min(np.searchsorted(counts, boxes) + 1, len(images) // 2)]


def lessons(backbone, images, labels, tries, repeats, random):
    """For each label, `(likeness, cues, looks, targets)` of photos that are new to its cues."""
    cues, counts = {}, {}
    for label in labels:
        holding = [image for image in images if image.only(label).required.any()]
        counts[label], marked = len(holding), {}
        for _ in range(tries if len(holding) > 1 else 0):
            some = few(holding[:60], label, random.choice([1, 3, 3, 6, 10, 10, 10, 30]), random)
            for image in set(some) - set(marked):
                own, grid = image.only(label), grid_of(image.size, usual_zoom(image.size))
                boxes = own.xyxy / np.tile(image.size, 2) * np.tile(grid[::-1], 2)
                patches = patches_of(backbone, image)
                marked[image] = Marked.of(patches, boxes[own.required], boxes[~own.required])
            fitted = Cues.fit([marked[image] for image in some], backbone.variances(384))
            cues.setdefault(label, []).append((some, fitted))
    found = {label: [] for label in cues}
    for image in images if cues else ():
        patches = patches_of(backbone, image)
        likeness, looks = (a.astype(np.float16) for a in (patches[3], backbone.looks(patches[0])))
        present = sorted(set(image.labels.tolist()) & set(cues))
        # Rare classes repeat more, and a fifth of the lessons are of a class that is absent.
        asked = [c for c in present for _ in range(random.poisson(repeats / counts[c] ** 0.5))]
        for label in [*asked, *random.choice(sorted(cues), (len(asked) + 2) // 4)]:
            some, fitted = cues[label][random.integers(len(cues[label]))]
            if image not in some:
                table = targets(image.only(label), likeness.shape[:2])
                found[label].append((likeness, fitted(patches).astype(np.float16), looks, table))
    return found


def trials(images, label, boxes, queries, random):
    """Lessons to learn a class from, and others to try it on, with it and without."""
    lessons = [Lesson.of(image, label) for image in images]
    holding = [lesson.image for lesson in lessons if len(lesson.objects)]
    some = few(holding, label, boxes, random) if len(holding) > 1 else []
    others = [lessons[i] for i in random.permutation(len(lessons)) if lessons[i].image not in some]
    tried = [lesson for lesson in others if len(lesson.objects)][: queries[0]]
    tried += [lesson for lesson in others if not len(lesson.objects)][: queries[1]]
    return [Lesson(image) for image in some], tried


def fit_root(backbone, tasks, cost=0.01):
    """One filter for all classes, on photos that their features were not fitted to."""
    photos = []
    for taught, tried in tasks:
        features = fit_features(backbone, [lesson.marked(backbone, 1) for lesson in taught], 1)
        features.directions[:] = 0  # appearance differs from class to class
        photos += [(features, lesson, lesson.look(features)[0]) for lesson in tried]
    shape = root_shape(features)
    cache, weights = Cache(shape, 200_000_000), shape.zeros()
    shape.filters(weights[0], 0)[0][1:-1, 1:-1, 0], weights[0, -1] = 0.05, -1.05
    usual = shape.zeros()
    usual[0, -1] = -1
    for number, limit in enumerate((15, 15)):
        for index, (features, lesson, channels) in enumerate(photos):
            known = index, lesson, lesson.pyramid(features, channels), shape
            cache.add(negatives(*known, root_model(features, weights, ""), limit), weights)
            if not number:
                cache.add(positives(*known), weights)
        rows = np.arange(len(cache))
        weights = solve(cache, rows, weights, cost, tolerance=1e-3, threads=1, usual=usual)[0]
    return weights


def examples(backbone, taught, tried):
    """The picks of a model that is trained as users' are, in photos that it has not seen."""
    model = Fitter("x", backbone, dpm.TrainingSettings(detail=1)).fit(taught)
    scanner = dpm.Scanner(model, threads=1)
    for lesson in tried:
        found = scanner.scan(lesson.image.path)[0].candidates
        evidence = training_evidence(found, Voting(THRESHOLD), len(lesson.objects))
        # Where VOC's objects lie, and how many pixels they span, says nothing of anyone else's.
        evidence.features[:, [name.startswith(UNTRANSFERABLE) for name in evidence.names]] = 0
        yield Example(evidence, replace(lesson.image, labels=np.full(len(lesson.image.xyxy), "x")))


def fit_calibration(found):
    return as_arrays(fit(Voting(THRESHOLD), found, {"x": "x"})[0])


def in_order(voc):
    images = dpm.load_dataset(voc, "trainval")
    return sorted(images, key=lambda image: hashlib.sha256(image.id.encode()).hexdigest())


def save(prior, path):
    head = {f"head/{name}": array.astype(np.float16) for name, array in prior.head.items()}
    calibration = {f"calibration/{name}": array for name, array in prior.calibration.items()}
    np.savez_compressed(path, root=prior.root.astype(np.float32), **head, **calibration)


def fit_statistics(network, images):
    vectors = []
    for index, image in enumerate(images):
        pixels, grid = dpm.load_image(image.path), grid_of(image.size, usual_zoom(image.size))
        own = network._stored_vectors(Image.fromarray(pixels), grid, network.key(pixels, grid))
        vectors.append(own.reshape(-1, 384)[index % 7 :: 7].astype(np.float32))
    return statistics(np.concatenate(vectors))


def kinds(photos):
    return sorted({label for photo in photos for label in photo.labels.tolist()})


def fit_heads(network, images, worlds, groups, folder):
    """A head for each group of labels, in a file."""
    random = np.random.default_rng(0)
    real = lessons(network, images, sorted(dpm.Dataset(images).labels), 20, 70, random)
    found = (lessons(network, photos, kinds(photos), 3, 8, random) for photos in worlds)
    drawn = [lesson for each in found for kind in each.values() for lesson in kind]
    for name, seen in groups.items():
        own = [lesson for label in seen for lesson in real[label]]
        np.savez(folder / f"{name}_head.npz", **train_head(drawn + own, STEPS))


def main(voc, folder):
    images, network = in_order(voc), dpm.Dinov2(folder=folder, memory=4)
    np.savez(folder / "dinov2.npz", **fit_statistics(network, images[:900]))
    labels, images = sorted(dpm.Dataset(images).labels), images[900:2500]
    groups = {
        f"prior_{g}": [c for i, c in enumerate(labels) if i % GROUPS != g] for g in range(GROUPS)
    } | {"prior": labels}
    worlds = [world(folder, seed, images) for seed in range(WORLDS)]
    if unfitted := {n: c for n, c in groups.items() if not (folder / f"{n}_head.npz").exists()}:
        fit_heads(network, images, worlds[UNSEEN_WORLDS:], unfitted, folder)
    worlds, priors = worlds[:UNSEEN_WORLDS], {}
    for name, seen in groups.items():
        network.prior = Prior(dict(np.load(folder / f"{name}_head.npz")), None, {})
        random = np.random.default_rng(0)
        tasks = [trials(images, c, random.choice([3, 10, 10]), (8, 6), random) for c in seen]
        tasks += [trials(photos, kinds(photos)[0], 5, (1, 1), random) for photos in worlds]
        priors[name] = network.prior._replace(root=fit_root(network, [t for t in tasks if t[0]]))

    # Users' classes are new to the head, so the calibration learns from classes that were too.
    # Most of its photos lack the class, or it would seldom meet a look-alike.
    picks, random = {}, np.random.default_rng(1)
    for index, label in enumerate(labels):
        network.prior = priors[f"prior_{index % GROUPS}"]
        tasks = (trials(images, label, n, (20, 160), random) for n in (2, 5, 10, 25))
        picks[label] = [each for task in tasks for each in examples(network, *task)]
    network.prior = priors["prior"]
    worlds += [world(folder, WORLDS + n, images, twins=True) for n in range(TWIN_WORLDS)]
    tasks = (trials(photos, c, 8, (3, 1), random) for photos in worlds for c in kinds(photos))
    drawn = [each for task in tasks if task[0] for each in examples(network, *task)]
    for name, seen in groups.items():
        calibration = fit_calibration([*drawn, *(each for label in seen for each in picks[label])])
        save(priors[name]._replace(calibration=calibration), folder / f"{name}.npz")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
