"""Fit the files that ship in dpm/fewshot, on VOC2007 trainval and drawn worlds.

    python -m recipes.few_boxes.pretrain VOC2007 FOLDER

FOLDER keeps the network's results, and gets `dinov2.npz`, `pretrained.npz` and, for each group of
five classes, a `prior_N.npz` that is fitted without their labels. These rest on the `dinov2.npz`
that is installed. No labels are used of the first 900 images, on which settings are chosen.
It takes about an hour, mostly for the heads. Those that FOLDER holds already are not fitted again.
"""

import hashlib
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import dpm
from bridge.calibration.fitting import Example, fit, training_evidence
from bridge.methods.coverage.evidence import Voting
from bridge.methods.coverage.storage import as_arrays
from dpm.fewshot.backbone import grid_of, usual_zoom
from dpm.fewshot.fitting import Fitter
from dpm.fewshot.network import HUB_NAME, REVISION
from dpm.fewshot.patches import unit
from dpm.fewshot.photos import TrainingImage, fit_features
from dpm.fewshot.pretrained import Pretrained
from dpm.fewshot.root import SIDE, THRESHOLD, RootSvm, negatives, positives, root_model
from dpm.fewshot.similarity import PatchSample, Similarity
from recipes.few_boxes.drawn import world
from recipes.few_boxes.head import targets, train_head

GROUPS = 4
STEPS = 12_000
WORLDS, UNSEEN_WORLDS, TWIN_WORLDS = 160, 24, 48  # the head sees neither the unseen nor twins
WHITENING = 0.15
UNTRANSFERABLE = "neighbours.height", "neighbours.aspect", "layout.place", "layout.off_centre"
MADE = (
    "python -m recipes.few_boxes.pretrain, on VOC2007 trainval and drawn pictures, "
    f"with {HUB_NAME} at {REVISION}"
)
"""Each file records this, as its array `made`."""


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


def head_examples(backbone, images, labels, tries, repeats, random):
    """For each label, the head's inputs and targets in photos that its features have not seen."""
    similarity, counts = {}, {}
    for label in labels:
        holding = [image for image in images if image.only(label).required.any()]
        counts[label], marked = len(holding), {}
        for _ in range(tries if len(holding) > 1 else 0):
            some = few(holding[:60], label, random.choice([1, 3, 3, 6, 10, 10, 10, 30]), random)
            for image in set(some) - set(marked):
                own, grid = image.only(label), grid_of(image.size, usual_zoom(image.size))
                boxes = own.xyxy / np.tile(image.size, 2) * np.tile(grid[::-1], 2)
                patches = patches_of(backbone, image)
                marked[image] = PatchSample.of(patches, boxes[own.required], boxes[~own.required])
            fitted = Similarity.fit([marked[image] for image in some], backbone.variances(384))
            similarity.setdefault(label, []).append((some, fitted))
    found = {label: [] for label in similarity}
    for image in images if similarity else ():
        patches = patches_of(backbone, image)
        likeness, appearance = (
            a.astype(np.float16) for a in (patches[3], backbone.appearance(patches[0]))
        )
        present = sorted(set(image.labels.tolist()) & set(similarity))
        # Rare classes repeat more, and a fifth of the examples are of an absent class.
        asked = [c for c in present for _ in range(random.poisson(repeats / counts[c] ** 0.5))]
        for label in [*asked, *random.choice(sorted(similarity), (len(asked) + 2) // 4)]:
            some, fitted = similarity[label][random.integers(len(similarity[label]))]
            if image not in some:
                table = targets(image.only(label), likeness.shape[:2])
                found[label].append(
                    (likeness, fitted(patches).astype(np.float16), appearance, table)
                )
    return found


def trials(images, label, boxes, queries, random):
    """Photos to learn a class from, and others to try it on, with it and without."""
    photos = [TrainingImage.of(image, label) for image in images]
    holding = [photo.image for photo in photos if len(photo.objects)]
    some = few(holding, label, boxes, random) if len(holding) > 1 else []
    others = [photos[i] for i in random.permutation(len(photos)) if photos[i].image not in some]
    tried = [photo for photo in others if len(photo.objects)][: queries[0]]
    tried += [photo for photo in others if not len(photo.objects)][: queries[1]]
    return [TrainingImage(image) for image in some], tried


def fit_root(backbone, tasks, cost=0.01):
    """One filter for all classes, on photos that their features were not fitted to."""
    photos = []
    for taught, tried in tasks:
        features = fit_features(backbone, [photo.sample(backbone, 1) for photo in taught], 1)
        features.directions[:] = 0  # appearance differs from class to class
        photos += [(features, photo, photo.look(features)[0]) for photo in tried]
    usual = np.r_[np.zeros(SIDE * SIDE * dpm.features.CHANNELS), -1]
    svm, start = RootSvm(usual, cost), np.zeros((SIDE, SIDE, dpm.features.CHANNELS))
    start[1:-1, 1:-1, 0] = 0.05
    svm.weights = np.append(start, -1.05)
    for _ in range(2):
        for number, (features, photo, channels) in enumerate(photos):
            known = number, photo, photo.pyramid(features, channels)
            svm.negatives |= negatives(*known, root_model(features, svm.weights, ""), 15)
            svm.positives |= positives(*known)
        svm.solve()
    return svm.weights


def examples(backbone, taught, tried):
    """The picks of a model that is trained as users' are, in photos that it has not seen."""
    model = Fitter("x", backbone, dpm.FewShotSettings(detail=1)).fit(taught)
    for photo in tried:
        found = model.scan(photo.image.path)[0].candidates
        evidence = training_evidence(found, Voting(THRESHOLD), len(photo.objects))
        # Where VOC's objects lie, and how many pixels they span, says nothing of anyone else's.
        evidence.features[:, [name.startswith(UNTRANSFERABLE) for name in evidence.names]] = 0
        yield Example(evidence, replace(photo.image, labels=np.full(len(photo.image.xyxy), "x")))


def fit_calibration(found):
    return as_arrays(fit(Voting(THRESHOLD), found, {"x": "x"})[0])


def in_order(voc):
    images = dpm.load_dataset(voc, "trainval")
    return sorted(images, key=lambda image: hashlib.sha256(image.id.encode()).hexdigest())


def save(prior, path):
    head = {f"head/{name}": array.astype(np.float16) for name, array in prior.head.items()}
    calibration = {f"calibration/{name}": array for name, array in prior.calibration.items()}
    root = np.insert(prior.root, -1, 0).astype(np.float32)
    np.savez_compressed(path, made=MADE, root=root, **head, **calibration)


def fit_statistics(network, images):
    vectors = []
    for index, image in enumerate(images):
        pixels, grid = dpm.load_image(image.path), grid_of(image.size, usual_zoom(image.size))
        own = network.last_layer(network.layers(pixels, grid))
        vectors.append(own.reshape(-1, 384)[index % 7 :: 7].astype(np.float32))
    return statistics(np.concatenate(vectors))


def kinds(photos):
    return sorted({label for photo in photos for label in photo.labels.tolist()})


def fit_heads(network, images, worlds, groups, folder):
    """A head for each group of labels, in a file."""
    random = np.random.default_rng(0)
    real = head_examples(network, images, sorted(dpm.Dataset(images).labels), 20, 70, random)
    found = (head_examples(network, photos, kinds(photos), 3, 8, random) for photos in worlds)
    drawn = [photo for each in found for kind in each.values() for photo in kind]
    for name, seen in groups.items():
        own = [photo for label in seen for photo in real[label]]
        np.savez(folder / f"{name}_head.npz", **train_head(drawn + own, STEPS))


def main(voc, folder):
    images, network = in_order(voc), dpm.Dinov2(folder=folder, memory=4)
    np.savez(folder / "dinov2.npz", made=MADE, **fit_statistics(network, images[:900]))
    labels, images = sorted(dpm.Dataset(images).labels), images[900:2500]
    groups = {
        f"prior_{g}": [c for i, c in enumerate(labels) if i % GROUPS != g] for g in range(GROUPS)
    } | {"pretrained": labels}
    worlds = [world(folder, seed, images) for seed in range(WORLDS)]
    if unfitted := {n: c for n, c in groups.items() if not (folder / f"{n}_head.npz").exists()}:
        fit_heads(network, images, worlds[UNSEEN_WORLDS:], unfitted, folder)
    worlds, priors = worlds[:UNSEEN_WORLDS], {}
    for name, seen in groups.items():
        network.pretrained = Pretrained(dict(np.load(folder / f"{name}_head.npz")), None, {})
        random = np.random.default_rng(0)
        tasks = [trials(images, c, random.choice([3, 10, 10]), (8, 6), random) for c in seen]
        tasks += [trials(photos, kinds(photos)[0], 5, (1, 1), random) for photos in worlds]
        priors[name] = network.pretrained._replace(
            root=fit_root(network, [t for t in tasks if t[0]])
        )

    # Users' classes are new to the head, so the calibration learns from classes that were too.
    # Most of its photos lack the class, or it would seldom meet a look-alike.
    picks, random = {}, np.random.default_rng(1)
    for index, label in enumerate(labels):
        network.pretrained = priors[f"prior_{index % GROUPS}"]
        tasks = (trials(images, label, n, (20, 160), random) for n in (2, 5, 10, 25))
        picks[label] = [each for task in tasks for each in examples(network, *task)]
    network.pretrained = priors["pretrained"]
    worlds += [world(folder, WORLDS + n, images, twins=True) for n in range(TWIN_WORLDS)]
    tasks = (trials(photos, c, 8, (3, 1), random) for photos in worlds for c in kinds(photos))
    drawn = [each for task in tasks if task[0] for each in examples(network, *task)]
    for name, seen in groups.items():
        calibration = fit_calibration([*drawn, *(each for label in seen for each in picks[label])])
        save(priors[name]._replace(calibration=calibration), folder / f"{name}.npz")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
