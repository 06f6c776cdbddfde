"""Generated inputs that several benchmarks share."""

import numpy as np
from PIL import Image

import dpm


def clustered_rows(count, width):
    """Float32 rows around 300 centres, in clusters of uneven size."""
    random = np.random.default_rng(1)
    centres = random.standard_normal((300, width), np.float32) * (12 if width == 2 else 3)
    shares = random.lognormal(size=300)
    rows = random.standard_normal((count, width), np.float32)
    for block in np.array_split(rows, 100):
        block += centres[random.choice(300, len(block), p=shares / shares.sum())]
    return rows


def piles(count, each):
    """`count` boxes, as `each` noisy copies of every object on a grid, and their scores."""
    random, objects = np.random.default_rng(1), count // each
    corner = 300.0 * np.stack(np.divmod(np.arange(objects), 40), axis=1)
    size = random.uniform(40, 160, (objects, 2))
    noise = random.normal(0, 0.08, (objects, each, 4))
    boxes = np.hstack([corner, corner + size])[:, None] + noise * np.tile(size, 2)[:, None]
    scores = random.uniform(0.2, 1, (objects, 1)) * np.exp(-np.abs(noise).sum(axis=2))
    return boxes.reshape(-1, 4), scores.ravel()


def strewn(count):
    """Boxes in one image, with sides from 8 to 512 pixels, the small ones commoner."""
    random = np.random.default_rng(0)
    corner = random.uniform(0, 1000, (count, 2))
    size = 8 / random.uniform(1 / 32, 1, (count, 1)) * random.uniform(1, 2, (count, 2))
    return np.hstack([corner, corner + size]), random.random(count)


def photos(data):
    return dpm.find_images(data / "VOC2007/JPEGImages")


def wall(paths, across, size):
    """A picture of photos in rows, each resized to `size`."""
    tiles = [np.array(Image.fromarray(dpm.load_image(path)).resize(size)) for path in paths]
    return np.vstack([np.hstack(tiles[at : at + across]) for at in range(0, len(tiles), across)])


def write_edges(path, count):
    """A CSV file of distinct edges, with text ids and weights."""
    random = np.random.default_rng(0)
    sites, tracts = max(100, count // 25), max(100, count // 10)
    ids = np.divmod(random.choice(sites * tracts, count, replace=False), tracts)
    columns = (column.tolist() for column in (*ids, random.integers(1, 10**4, count)))
    lines = map("site_{},tract_{},0.{:04}\n".format, *columns)
    path.write_text("source,target,weight\n" + "".join(lines), "utf-8")
    return path
