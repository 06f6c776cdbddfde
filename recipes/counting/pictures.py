"""Pictures to learn counting from: drawn crowds, and crops of VOC photos with several of a class.

Each is `SIDE` pixels square, with objects of about `OBJECT_SIDE` pixels, and has their boxes.
"""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from dpm.fewshot.counting.photo import OBJECT_SIDE
from recipes.counting.sprites import colour, kind, noise

SIDE = 336
_LEAST_SHOWN = 0.35  # of an object, for it to have a box


def drawn(rng, voc):
    """A crowd of one kind of object, maybe among other kinds, as a poor camera might see it."""
    ground = _ground(rng, voc)
    picture, usual = Image.fromarray(ground), ground.mean(axis=(0, 1))
    size = OBJECT_SIDE * np.exp(rng.normal(0, 0.15))
    margin = rng.choice([0, 0.03, 0.08, 0.25], p=[0.4, 0.3, 0.2, 0.1])
    wanted = _crowd(rng, kind(rng, voc, usual), size / (1 + 2 * margin), 1)
    placed = [(*each, True) for each in wanted]
    for _ in range(rng.choice([0, 0, 1, 1, 2]) if len(wanted) < 30 else 0):
        others = _crowd(rng, kind(rng, voc, usual), size * np.exp(rng.normal(-0.1, 0.5)), 0.3)
        placed += [(*each, False) for each in others[:8]]
    owner, whole = np.full((SIDE, SIDE), -1), {}
    shadow = rng.normal(0, 3, 2).astype(int) if rng.random() < 0.35 else None
    for number in rng.permutation(len(placed)):
        sprite, corner, counts = placed[number]
        alpha = sprite.getchannel("A")
        if shadow is not None:
            dim = alpha.filter(ImageFilter.GaussianBlur(2)).point(lambda value: value // 2)
            picture.paste((0, 0, 0), tuple(corner + shadow), dim)
        picture.paste(sprite, tuple(corner), sprite)
        layer = Image.new("L", (SIDE, SIDE))
        layer.paste(alpha, tuple(corner))
        mask = np.asarray(layer) > 90
        owner[mask] = number
        if counts:
            whole[number] = (np.asarray(alpha) > 90).sum(), Image.fromarray(mask).getbbox()
    shown = np.bincount(owner.ravel() + 1, minlength=len(placed) + 1)[1:]
    boxes = [box for number, (area, box) in whole.items() if shown[number] > _LEAST_SHOWN * area]
    boxes = np.array(boxes, float).reshape(-1, 4)
    boxes += margin * np.sqrt(np.prod(boxes[:, 2:] - boxes[:, :2], 1))[:, None] * [-1, -1, 1, 1]
    return _photographed(rng, picture), boxes.clip(0, SIDE)


def crops(rng, voc):
    """For each VOC photo and class of three or more objects, a crop around them and their boxes."""
    for photo in voc.photos:
        for label in sorted(set(photo.labels)):
            boxes = photo.xyxy[photo.labels == label]
            if len(boxes) < 3 or (label in ("person", "chair") and rng.random() < 0.5):
                continue
            sides = np.sqrt(np.prod(boxes[:, 2:] - boxes[:, :2], 1))
            scale = OBJECT_SIDE * np.exp(rng.normal(0.1, 0.15)) / np.median(sides)
            if scale < 0.45:  # the photo would leave most of the crop empty
                continue
            picture = Image.open(photo.path).convert("RGB")
            picture = picture.resize([round(side * scale) for side in picture.size])
            middle = np.median(boxes[:, :2] + boxes[:, 2:], axis=0) * scale / 2
            corner = np.clip(middle - SIDE / 2, 0, np.maximum(np.subtract(picture.size, SIDE), 0))
            moved = boxes * scale - np.tile(corner := corner.astype(int), 2)
            cut = moved.clip(0, SIDE)
            areas = [np.prod(each[:, 2:] - each[:, :2], 1) for each in (cut, moved)]
            cut = cut[areas[0] > _LEAST_SHOWN * areas[1]]
            if len(cut) >= 3:
                yield np.asarray(picture.crop(np.r_[corner, corner + SIDE].tolist())), cut


def _crowd(rng, draw, size, density):
    """Sprites of one kind with their corners: scattered, in clumps, heaped, or packed in rows."""
    layout = rng.choice(["scattered", "clumps", "heap", "rows"], p=[0.25, 0.35, 0.25, 0.15])
    spread = rng.choice([0.04, 0.12, 0.25, 0.45], p=[0.3, 0.3, 0.25, 0.15])
    turning, heading = rng.choice([5, 25, 180, 180]), rng.choice([0, 0, 90, rng.uniform(0, 180)])
    if layout == "rows":
        spread, turning = 0.04, 4
    overlap = rng.choice([0.01, 0.06, 0.18, 0.3], p=[0.35, 0.3, 0.25, 0.1])

    def sprite():
        one = draw().rotate(heading + rng.uniform(-turning, turning), Image.BICUBIC, expand=True)
        one = one.crop(one.getchannel("A").point(lambda value: 255 * (value > 20)).getbbox())
        scale = (
            size * np.exp(np.clip(rng.normal(0, spread), -1, 0.9)) / np.sqrt(one.width * one.height)
        )
        return one.resize([int(np.clip(side * scale, 4, 170)) for side in one.size], Image.BICUBIC)

    if layout == "rows" and density == 1:
        return _rows(rng, sprite)
    count = rng.integers(20, 70) if layout == "heap" else rng.integers(4, 24)
    pad = 200
    taken, placed = np.zeros((SIDE + 2 * pad,) * 2, bool), []
    for _ in range(max(int(count * density), 2)):
        one = sprite()
        mask = np.asarray(one.getchannel("A")) > 90
        middle, step = rng.uniform(0, SIDE, 2), np.zeros(2)
        if placed and (layout == "heap" or (layout == "clumps" and rng.random() < 0.7)):
            beside, corner = placed[rng.integers(len(placed))]
            middle, step = corner + np.divide(beside.size, 2), rng.normal(size=2)
            step *= 2 / np.linalg.norm(step)
        for _ in range(60):  # it slides away from its neighbour until there is room
            if not (0 <= middle.min() <= middle.max() < SIDE):
                break
            corner = (middle - np.divide(one.size, 2)).astype(int)
            x, y = corner + pad
            under = taken[y : y + one.height, x : x + one.width]
            if (under & mask).sum() <= overlap * mask.sum():
                under |= mask
                placed.append((one, corner))
                break
            middle = middle + step if step.any() else rng.uniform(0, SIDE, 2)
    return placed


def _rows(rng, sprite):
    staggered, filled = rng.random() < 0.6, rng.choice([1, 1, 0.8])
    steps = np.multiply(sprite().size, rng.uniform(0.92, 1.15)) * (1, 0.88 if staggered else 1)
    start, stop = rng.choice([-20, -20, 60], 2), SIDE - rng.choice([0, 0, 90], 2)
    placed = []
    for row, y in enumerate(np.arange(start[1], stop[1], steps[1])):
        shift = steps[0] / 2 if staggered and row % 2 else 0
        for x in np.arange(start[0], stop[0], steps[0]):
            if rng.random() < filled:
                placed.append((sprite(), rng.normal([x + shift, y], 1).astype(int)))
    return placed


def _ground(rng, voc):
    """A photo or a plain surface, maybe with lettering, lines and rims, which do not count."""
    ground = colour(rng) + rng.choice([2, 8, 20]) * noise(rng, SIDE, 3)[..., None]
    ground = (
        ground + rng.choice([0, 3, 12]) * noise(rng, SIDE, int(rng.choice([20, 90])))[..., None]
    )
    ground += rng.choice([0, 0, 0.3, 1, 1]) * (voc.texture(rng, SIDE) - ground)
    picture = Image.fromarray(ground.clip(0, 255).astype(np.uint8))
    pen = ImageDraw.Draw(picture)
    for _ in range(rng.choice([0, 0, 1, 3, 6])):
        ink, width = tuple(colour(rng).astype(int)), int(rng.integers(1, 14))
        x, y = rng.uniform(-30, SIDE, 2)
        if (choice := rng.random()) < 0.4:
            letters = "".join(rng.choice(list("ABEKMRSTW 0123456789aemnx"), 9))
            pen.text((x - 60, y), letters, ink, ImageFont.load_default(int(rng.integers(14, 60))))
        elif choice < 0.7:
            pen.line([x, y, *rng.uniform(-100, SIDE + 100, 2)], ink, width)
        else:
            pen.circle((x, y), rng.uniform(130, 400), outline=ink, width=width)
    return np.asarray(picture)


def _photographed(rng, picture):
    """Small objects reach the network enlarged, with their noise and compression."""
    side = int(SIDE * rng.choice([1, 1, 0.7, 0.5, 0.33]))
    pixels = np.asarray(picture.resize((side, side), Image.BICUBIC), float)
    if rng.random() < 0.3:
        pixels = pixels.mean(axis=2, keepdims=True).repeat(3, 2)
    pixels = pixels + (pixels.mean() - pixels) * rng.choice([0, 0, 0.2, 0.5])
    pixels = pixels * (1 + rng.choice([0, 0.05, 0.15]) * noise(rng, side, 2)[..., None])
    pixels = pixels + rng.normal(0, rng.choice([0.5, 2, 4, 8]), (side, side, 1))
    file = io.BytesIO()
    quality = int(rng.integers(55, 98))
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file).resize((SIDE, SIDE), Image.BICUBIC))
