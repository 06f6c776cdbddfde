"""Searching an image with the detector, for where its objects fit best and for hard negatives."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dpm.boxes import Floats, area, clip
from dpm.datasets import AnnotatedImage
from dpm.features.hog import DEFAULT_PIXELS
from dpm.io.images import load_image
from dpm.model.structure import MAX_WEIGHT, Model
from dpm.scoring.candidates import Placements
from dpm.scoring.scanner import Scanner
from dpm.training._loops import MapSearch
from dpm.training.cache import Examples
from dpm.training.shape import Shape

POSITIVE_OVERLAP = 0.7
NEGATIVE_OVERLAP = 0.3
"""A window is background if it overlaps every object by less, in images with objects too."""

LEAST_VISIBLE = 0.4
"""The share of a positive's window that must lie inside the image."""

HARD = -1.05
SITE_CELLS = 4
"""The side of a site, in the finest cells of its octave."""

# A larger image is scaled down to this, as far as its objects stay above the area that follows.
_AMPLE_PIXELS = 500_000
_AMPLE_OBJECT_AREA = 10_000

_TILE, _TILE_MARGIN = 1000, 80


@dataclass(frozen=True, eq=False)
class Sample:
    """A training image with the boxes of one label, scaled to the size that it is searched at."""

    index: int
    image: AnnotatedImage
    region: tuple[float, float, float, float] | None = None  # of the file, if not all of it

    @staticmethod
    def of(index: int, source: AnnotatedImage, label: str) -> "Sample":
        image = source.only(label)
        boxes = clip(image.xyxy, image.size)
        image = replace(image, difficult=image.difficult | (area(boxes) < 1))
        pixels, smallest = math.prod(image.size), area(boxes[image.required]).min(initial=np.inf)
        wanted = max(_AMPLE_PIXELS / pixels, _AMPLE_OBJECT_AREA / smallest)
        zoom = math.sqrt(min(1, DEFAULT_PIXELS / pixels, wanted))
        width, height = (max(int(side * zoom), 1) for side in image.size)
        boxes *= np.tile(np.divide((width, height), image.size), 2)
        return Sample(index, replace(image, size=(width, height), xyxy=boxes))

    @staticmethod
    def tiles(
        index: int, images: int, source: AnnotatedImage, label: str, scale: float
    ) -> list["Sample"]:
        """The scaled image in pieces: those with objects, and a few without.

        Their indices are `index` and then every `images` more.
        """
        image, size = source.only(label), np.array(source.size) * scale
        boxes = clip(image.xyxy, image.size) * scale
        counts = np.ceil(size / _TILE).astype(int)
        home = np.minimum((boxes[:, :2] + boxes[:, 2:]) / 2 * counts // size, counts - 1)
        tiles = []
        for number, place in enumerate(np.ndindex(*counts)):
            low = np.maximum(size * place / counts - _TILE_MARGIN, 0)
            high = np.minimum(size * np.add(place, 1) / counts + _TILE_MARGIN, size)
            width, height = np.maximum(np.rint(high - low), 1).astype(int).tolist()
            inside = clip(boxes - np.tile(low, 2), (width, height))
            own = (home == place).all(axis=1) & (area(inside) > np.maximum(0.9 * area(boxes), 1))
            piece = replace(
                image, size=(width, height), xyxy=inside, difficult=image.difficult | ~own
            )
            region = np.minimum(np.r_[low, high] / scale, source.size * 2)
            tiles.append(Sample(index + number * images, piece, tuple(region.tolist())))
        empty = [tile for tile in tiles if not len(tile.objects)]
        return [tile for tile in tiles if len(tile.objects)] + empty[:: len(empty) // 3 + 1]

    @property
    def objects(self) -> Floats:
        """The boxes to learn from."""
        return self.image.xyxy[self.image.required]

    def pixels(self) -> NDArray[np.uint8]:
        pixels = load_image(self.image.path)
        if self.region:
            picture = Image.fromarray(pixels)
            return np.asarray(
                picture.resize(self.image.size, Image.Resampling.BICUBIC, self.region)
            )
        if pixels.shape[1::-1] == self.image.size:
            return pixels
        return np.asarray(Image.fromarray(pixels).resize(self.image.size, Image.Resampling.BOX))


def scanner_for(model: Model) -> Scanner:
    """Placements are taken from the maps, so this scanner need trace none."""
    return Scanner(model, threads=1, threshold=MAX_WEIGHT)


class SampleScores:
    """A model's scores in one sample."""

    def __init__(self, scanner: Scanner, sample: Sample) -> None:
        (scene,) = scanner.scan(sample.pixels(), keep_responses=True)
        self.sample, self.responses = sample, scene.responses
        geometry, components = self.responses.pyramid.geometry, self.responses.model.components
        self.maps = [
            MapSearch(scores, index, level, components[index].size, geometry)
            for level, index in np.ndindex(len(geometry), len(components))
            if (scores := self.responses.component(index, level)) is not None
        ]

    def objects(self, overlap: float) -> tuple[NDArray[np.intp], Floats]:
        """Which objects some window overlaps by `overlap`, and the best such place for each."""
        boxes = self.sample.objects
        best = np.full((len(boxes), 5), -np.inf)
        for scores in self.maps if len(boxes) else ():
            scores.objects(boxes, overlap, LEAST_VISIBLE, best)
        found = np.flatnonzero(best[:, 0] > -np.inf)
        return found, best[found]

    def background(self, limit: int) -> tuple[NDArray[np.intp], Floats]:
        """For each pair of components, its `limit` hardest sites and its best place in each.

        If pairs competed for the limit, the one with the highest bias would take it all, and the
        others, left without negatives, would overshoot in turn.
        """
        pairs = range(len(self.responses.model.components) // 2)
        sites, places = zip(*(self._background(pair, limit) for pair in pairs), strict=True)
        return np.concatenate(sites), np.concatenate(places)

    def trace(self, places: Floats) -> Placements:
        """Where the parts lie for rows of `score, component, level, y, x`."""
        whole = places[:, 1:].astype(np.int32)
        return self.responses.trace(whole[:, 0], whole[:, 1], whole[:, 2:])

    def _background(self, pair: int, limit: int) -> tuple[NDArray[np.intp], Floats]:
        image, model = self.sample.image, self.responses.model
        octaves = len(self.responses.pyramid.levels) // model.interval + 1
        sides = [SITE_CELLS * model.cell_size * 2.0 ** (octave - 1) for octave in range(octaves)]
        grids = [
            np.full((int(image.size[1] / side) + 1, int(image.size[0] / side) + 1, 5), -np.inf)
            for side in sides
        ]
        crowd = image.crowd.astype(np.uint8)
        for scores in (each for each in self.maps if each.component // 2 == pair):
            octave = scores.level // model.interval
            side, grid = sides[octave], grids[octave]
            scores.background(image.xyxy, crowd, NEGATIVE_OVERLAP, HARD, side, grid)
        best = np.concatenate([grid.reshape(-1, 5) for grid in grids])
        sites = np.flatnonzero(best[:, 0] > -np.inf)
        sites = sites[np.argsort(-best[sites, 0], kind="stable")[:limit]]
        return sites, best[sites]


def mine(
    scanner: Scanner, shape: Shape, pool: frozenset[int], limit: int, sample: Sample
) -> Examples:
    """A sample's latent positives and, if it is in `pool`, up to `limit` negatives a pair."""
    search = SampleScores(scanner, sample)
    objects, on_objects = search.objects(POSITIVE_OVERLAP)
    sites, on_sites = search.background(limit if sample.index in pool else 0)
    found = search.trace(np.concatenate([on_objects, on_sites]))
    features = shape.rows(found, search.responses.pyramid)
    return Examples(sample.index, np.concatenate([-1 - objects, sites]), features)
