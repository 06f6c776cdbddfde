"""Drawn worlds of things of new kinds, so that the head knows more than VOC's twenty.

Things are painted plainly, or with a piece of a photo; so are the grounds.
"""

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

import dpm

SIZE = 448, 336


def random_kind(random, ground):
    corners = random.choice([3, 4, 4, 6, 40, 40, 40, 40])
    contrast = random.choice([25, 50, 90])
    colour = ground + random.choice([-1, 1]) * contrast * random.uniform(0.5, 1.3)
    return {
        "angles": 2 * np.pi * (np.arange(corners) + 0.5) / corners,
        "waves": random.normal(0, random.choice([0.02, 0.1]), 4),
        "side": np.exp(random.uniform(np.log(24), np.log(150))),
        "spread": random.choice([0.07, 0.12, 0.2, 0.4]),
        "stretch": np.exp(random.normal(0, random.choice([0.05, 0.3]))),
        "turn": random.choice([0.1, 3]),
        "colour": colour + random.normal(0, contrast / 2, 3),
        "variety": random.choice([4, 10, 35]),
        "marks": [
            (random.normal(0, random.choice([0.03, 0.3]), 2), random.uniform(0.1, 0.55))
            for _ in range(random.choice([0, 1, 1, 2, 6]))
        ],
        "ink": random.normal(0, contrast, 3) * [1, 0.3, 0.3] @ random.dirichlet([1] * 3, 3) * 2,
        "outline": int(random.choice([0, 1, 2, 3])),
        "opacity": int(random.choice([190, 255])),
        "cover": random.choice([0.02, 0.1, 0.3, 0.6]),
    }


def piece(random, photos, least, most):
    """A part of one of the photos, whose share of each side is between `least` and `most`."""
    photo = Image.fromarray(dpm.load_image(photos[random.integers(len(photos))].path))
    sides = random.uniform(least, most) * np.array(photo.size)
    corner = random.beta(2, 2, 2) * (photo.size - sides)
    return photo.resize(SIZE, box=(*corner.tolist(), *(corner + sides).tolist()))


def paste_skin(picture, random, skin, points, frame, centre):
    """The middle of `skin`, turned and scaled as the thing is."""
    back = (np.linalg.inv(frame) * 120 * random.uniform(0.9, 1.1)).T
    origin = np.divide(SIZE, 2) + random.normal(0, 10, 2) - back @ centre
    skin = ImageEnhance.Brightness(skin).enhance(random.uniform(0.75, 1.25))
    placed = np.column_stack([back, origin]).ravel().tolist()
    mask = Image.new("L", SIZE)
    ImageDraw.Draw(mask).polygon(points, 255)
    picture.paste(skin.transform(SIZE, Image.AFFINE, placed, Image.BILINEAR), mask=mask)


def draw_thing(picture, random, kind, boxes):
    radius = kind["side"] / 2 * np.exp(random.normal(0, kind["spread"]))
    stretch, turn = kind["stretch"] * np.exp(random.normal(0, 0.06)), random.normal(0, kind["turn"])
    frame = radius * np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    frame *= [[stretch], [1 / stretch]]
    angles, waves = kind["angles"], kind["waves"] + random.normal(0, 0.02, 4)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    outline = ring * (1 + np.cos(angles[:, None] * [2, 3, 4, 5] + 1) @ waves)[:, None] @ frame
    for _ in range(20):
        centre = random.random(2) * SIZE
        if kind["clumps"] and boxes and random.random() < 0.6:
            beside, way = boxes[-1 - random.integers(min(len(boxes), 3))], random.normal(size=2)
            way *= radius * random.uniform(0.8, 2) / np.linalg.norm(way)
            centre = (beside[:2] + beside[2:]) / 2 + way
        whole = np.r_[outline.min(axis=0), outline.max(axis=0)] + np.tile(centre, 2)
        box = dpm.boxes.clip(whole[None], SIZE)
        areas = dpm.boxes.area(np.vstack([box, *boxes]))
        hidden = dpm.boxes.intersection(box, np.reshape(boxes, (-1, 4)))[0]
        apart = (hidden < (0.6 if kind["clumps"] else 0.3) * np.minimum(areas[0], areas[1:])).all()
        if apart and areas[0] > 0.55 * dpm.boxes.area(whole):
            break
    else:
        return None
    points = (outline + centre).ravel().tolist()
    if "skin" in kind:
        paste_skin(picture, random, kind["skin"], points, frame, centre)
        return box[0]
    pen = ImageDraw.Draw(picture, "RGBA")
    colour = kind["colour"] + random.normal(0, kind["variety"], 3)

    def paint(values):
        return *np.clip(values, 0, 255).astype(int).tolist(), kind["opacity"]

    pen.polygon(points, paint(colour), paint(colour * 0.7), kind["outline"])
    for place, size in kind["marks"]:
        mark = (ring * size * random.uniform(0.7, 1.2) + place + random.normal(0, 0.05, 2)) @ frame
        pen.polygon((mark + centre).ravel().tolist(), paint(colour + kind["ink"]))
    return box[0]


def world(folder, seed, real, photos=6, twins=False):
    """Photos of three kinds of things, whose labels are `SEED/0` to `SEED/2`.

    No labels are read of the `real` photos. With `twins`, two kinds differ in only one respect.
    """
    random = np.random.default_rng(seed)
    ground = random.uniform(50, 220) + random.normal(0, 15, 3)
    kinds = [random_kind(random, ground) for _ in range(3)]
    for kind in kinds:
        kind["clumps"] = seed % 8 in (2, 3, 6)
        if seed % 2 and random.random() < 0.8:
            kind["skin"] = piece(random, real, 0.1, 0.5).filter(ImageFilter.GaussianBlur(1))
    if twins:
        trait = random.choice(["colour", "colour", "marks", "angles"])
        other = random_kind(random, ground)
        kinds[0]["variety"], kinds[0]["cover"] = 6, random.choice([0.05, 0.1, 0.2])
        kinds[0].pop("skin", None)
        kinds[1] = kinds[0] | {trait: other[trait]}
    grain, rough = int(random.choice([3, 12, 60])), random.choice([3, 8, 20])
    blur, noise = random.choice([0.5, 1, 2]) / (1 + seed % 2), random.choice([1, 3, 7])
    images = []
    for number in range(photos):
        tones = ground + random.normal(0, 6, 3) + random.normal(0, rough, (grain, grain, 1))
        picture = Image.fromarray(tones.clip(0, 255).astype(np.uint8)).resize(SIZE, Image.BICUBIC)
        if seed % 4 == 1:
            picture = piece(random, real, 0.3, 0.9)
        things = []
        for label, kind in sorted(enumerate(kinds), key=lambda pair: -pair[1]["side"]):
            usual = np.clip(kind["cover"] * np.prod(SIZE) / kind["side"] ** 2, 1, 25)
            for _ in range(random.poisson(usual)):
                box = draw_thing(picture, random, kind, [thing.xyxy for thing in things])
                things += [] if box is None else [dpm.Annotation(f"{seed}/{label}", box)]
        pixels = np.asarray(picture.filter(ImageFilter.GaussianBlur(float(blur))))
        pixels = pixels + random.normal(0, noise, pixels.shape)
        path = folder / f"{seed}_{number}.jpg"
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=85)
        images.append(dpm.AnnotatedImage.of(path, path.stem, SIZE, things))
    return images
