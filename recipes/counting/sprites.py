"""Kinds of object to draw crowds of: made-up shapes, and objects cut out of VOC's photos."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

import dpm

SIDE = 96
_Y, _X = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
_FIRST, _VOID = 1, 255  # in VOC's masks


class Voc:
    """VOC2007 trainval, as backgrounds and as cut-outs by class."""

    def __init__(self, folder):
        self.photos = dpm.load_dataset(folder, "trainval")
        self.cutouts = {}
        for photo in self.photos:
            masks = folder / "SegmentationObject" / f"{photo.path.stem}.png"
            if masks.exists():
                self._cut(photo, np.asarray(Image.open(masks)))

    def _cut(self, photo, masks):
        pixels = dpm.load_image(photo.path)
        for number, place in enumerate(ndimage.find_objects(masks * (masks != _VOID)), _FIRST):
            if place is None or number > len(photo.labels):
                continue
            mask = masks[place] == number
            inside = all(
                s.start > 0 and s.stop < n for s, n in zip(place, masks.shape, strict=True)
            )
            if inside and min(mask.shape) >= 40 and mask.mean() > 0.4:
                sprite = Image.fromarray(np.dstack([pixels[place], 255 * mask.astype(np.uint8)]))
                sprite.thumbnail((SIDE, SIDE))
                self.cutouts.setdefault(photo.labels[number - _FIRST], []).append(sprite)

    def texture(self, rng, side):
        """A random square of a random photo, at `side` pixels."""
        photo = Image.open(self.photos[int(rng.integers(len(self.photos)))].path).convert("RGB")
        cut = min(photo.size) * rng.uniform(0.3, 1)
        x, y = rng.uniform(0, np.subtract(photo.size, cut))
        return np.asarray(photo.resize((side, side), box=(x, y, x + cut, y + cut)), float)


def noise(rng, side, cells):
    """Smooth noise of about `cells` bumps a side, with a spread of about 1."""
    coarse = Image.fromarray(rng.normal(size=(cells, cells)).astype(np.float32))
    return np.asarray(coarse.resize((side, side), Image.Resampling.BICUBIC))


def colour(rng):
    return (rng.uniform(0, 255) + rng.normal(size=3) * rng.choice([8, 30, 70])).clip(0, 255)


def kind(rng, voc, ground):
    """A function that draws one more object of a new kind, as RGBA, to go on `ground`'s colour."""
    if rng.random() < 0.2:
        sprites = list(voc.cutouts.values())[rng.integers(len(voc.cutouts))]
        some = rng.integers(len(sprites), size=rng.choice([1, 3, 12]))
        return lambda: sprites[rng.choice(some)]
    outline, surface = _outline(rng), _surface(rng, voc, ground)
    return lambda: surface(outline())


def _outline(rng):
    """A function that gives one more mask of a new shape."""
    shape = rng.choice(
        ["round", "polygon", "block", "rod", "compound"], p=[0.4, 0.12, 0.15, 0.13, 0.2]
    )
    usual = {"round": rng.choice([1, 1, 0.85, 0.65]), "polygon": rng.uniform(0.7, 1)}
    width = usual.get(shape, rng.uniform(*((0.35, 0.9) if shape == "block" else (0.12, 0.45))))
    lumps, corners = rng.choice([0, 0.02, 0.05, 0.1]), int(rng.integers(3, 8))
    variety = rng.choice([0.02, 0.08, 0.18])
    ends = [(rng.uniform(0.08, 0.3), rng.uniform(1.3, 2.5), rng.choice([2, 8])) for _ in range(2)]
    ends = ends[: rng.choice([1, 1, 2])]
    bend = rng.choice([0, 0, 0, 0.3])

    def mask():
        half = min(0.9 * width * np.exp(rng.normal(0, variety)), 0.92)
        x = _X + lumps * noise(rng, SIDE, 4) * 0.7
        y = _Y + lumps * noise(rng, SIDE, 4) * half
        if shape == "round":
            return np.hypot(x / 0.9, y / half) < 1
        if shape == "polygon":
            turns = 2 * np.pi * (np.arange(corners) + rng.normal(0, variety, corners)) / corners
            points = SIDE / 2 * (1 + np.column_stack([0.95 * np.cos(turns), half * np.sin(turns)]))
            drawn = Image.new("1", (SIDE, SIDE))
            ImageDraw.Draw(drawn).polygon(points.ravel().tolist(), 1)
            return np.asarray(drawn)
        if shape == "block":
            return (x / 0.9) ** 8 + (y / half) ** 8 < 1
        y = y + bend * rng.normal() * (x**2 - 0.4)
        if shape == "rod":
            return np.hypot(x - x.clip(half - 0.9, 0.9 - half), y) < half
        body = (abs(x) < 0.88) & (abs(y) < 0.7 * half)
        for side, (length, breadth, power) in zip((1, -1), ends, strict=False):
            along, across = (x - side * (0.9 - length)) / length, y / (0.7 * half * breadth)
            body |= along**power + across**power < 1
        return body

    return mask


def _surface(rng, voc, ground):
    """A function that paints a mask in a new style."""
    base = colour(rng)
    if abs(base - ground).mean() < 35 or rng.random() < 0.2:  # faint, but never invisible
        base = ground + np.sign(128 - ground.mean()) * rng.uniform(18, 60) + rng.normal(0, 10, 3)
    second = colour(rng) if rng.random() < 0.5 else ground
    variety = rng.choice([3, 10, 25, 55], p=[0.3, 0.3, 0.25, 0.15])
    rim, rim_width = rng.choice([0, -1, -1, 1]) * rng.uniform(20, 90), rng.uniform(1.5, 8)
    relief, shine = rng.choice([0, 25, 60]), rng.choice([0, 0, 130])
    grain, cells = rng.choice([0, 5, 15]), int(rng.choice([3, 8, 24]))
    marking = rng.choice(["none", "core", "bands", "photo"], p=[0.45, 0.22, 0.15, 0.18])
    core, softness = rng.uniform(0.3, 0.75), rng.uniform(0.03, 0.3)
    bands = np.repeat(rng.random(12) < 0.35, SIDE // 12)[None, :]
    photo = voc.texture(rng, SIDE)
    blur, opacity = rng.choice([0.6, 0.6, 1.5, 3]), rng.choice([1, 1, 1, 0.8])

    def paint(mask):
        depth = ndimage.distance_transform_edt(mask)
        inward = depth / max(depth.max(), 1)
        own = base + rng.normal(0, variety) + rng.normal(0, variety / 2, 3)
        pixels = np.broadcast_to(own, (SIDE, SIDE, 3))
        if marking == "photo":
            pixels = 0.7 * np.roll(photo, int(rng.normal(0, variety)), 0) + 0.3 * pixels
        elif marking != "none":
            off = inward + 0.12 * noise(rng, SIDE, 3)
            share = (
                ((off - core) / softness).clip(0, 1) if marking == "core" else bands * (depth > 3)
            )
            pixels = pixels + (second - pixels) * share[..., None] * rng.uniform(0.5, 1)
        slope = np.gradient(np.sqrt(1 - (1 - inward) ** 2), axis=0) * depth.max() / 2
        light = (
            relief * slope.clip(-1, 1) + shine * np.exp(-(((slope - 0.25) / 0.15) ** 2)) * inward
        )
        light = light + rim * np.exp(-depth / rim_width) + grain * noise(rng, SIDE, cells)
        alpha = 255 * opacity * ndimage.gaussian_filter(mask.astype(float), blur)
        layers = np.dstack([pixels + light[..., None], alpha])
        return Image.fromarray(layers.clip(0, 255).astype(np.uint8))

    return paint
