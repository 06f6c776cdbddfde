"""MOTChallenge: a sequence's frames in `img1` or in a video, and its boxes in `gt/gt.txt`."""

import configparser
import csv
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dpm.datasets.annotations import ANY_LABEL, AnnotatedImage, Annotation, Dataset, IgnoreRules
from dpm.datasets.reading import annotate, child, find_split, images_by_stem, only_file, starts_like
from dpm.datasets.yolo_text import read_class_list
from dpm.errors import InputError, some, warn
from dpm.io.documents import Parsed, parse_each, plain_numbers, read_text, reading
from dpm.io.fields import finite_number, four_numbers, from_xywh, whole_number
from dpm.io.naming import as_number
from dpm.io.video import Video, is_video

MAX_FRAMES = 2_000_000

#: How a file of detections starts: they have no track's id.
DETECTIONS = rb"\A\d+,-1,"

_LABELS = (
    "pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "non motorized vehicle",
    "static person", "distractor", "occluder", "occluder on the ground", "occluder full",
    "reflection", ANY_LABEL,
)  # fmt: skip
_DISTRACTORS = ["person on vehicle", "static person", "distractor", "reflection"]


class _Info(NamedTuple):
    """What `seqinfo.ini` states. A number that it lacks is 0."""

    folder: str
    length: int
    size: tuple[int, int]


def is_mot_file(file: Path) -> bool:
    """Whether a text file starts with a line of six or more numbers, parted by commas."""
    return starts_like(
        file, rb"(?m)\A(\xef\xbb\xbf)?\s*(#.*\n)*\d[\d.]*( *, *[-+.\deE]+){5,}[, \r]*$"
    )


def parse_rows(parse: Callable[[int, list[str]], Parsed], file: Path) -> Iterator[Parsed]:
    """Yield `parse` of each line's frame, and of its fields from the box on."""

    def split(line: str) -> Parsed:
        separator = next((each for each in ";\t," if each in line), " ")
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        frame, *fields = plain_numbers(cells, separator)
        if len(fields) < 5:
            raise InputError("expected MOT's frame, id, corner, width and height")
        if not 1 <= (number := whole_number(frame)) <= MAX_FRAMES:
            raise InputError(f"frames are numbered from 1 to at most {MAX_FRAMES:,}, not {number}")
        return parse(number, fields[1:])

    lines = enumerate((line.rstrip(",; \t") for line in read_text(file).splitlines()), 1)
    return parse_each(split, (x for x in lines if x[1] and x[1][0] != "#"), f"{file}, line")


def class_in(fields: list[str]) -> int:
    """A line's class number, or -1. Before 2016 a line ended in three coordinates instead."""
    return whole_number(fields[5]) if len(fields) in (6, 7) else -1


def from_mot(fields: Sequence[str], first_pixel: int = 1) -> Sequence[float]:
    """MOT counts pixels from 1."""
    x, y, width, height = four_numbers(fields)
    return from_xywh([x - first_pixel, y - first_pixel, width, height])


def recognizes(path: Path) -> bool:
    """Whether this is a video, a text file, a sequence's folder or a folder of those."""
    if path.is_file():
        return is_video(path) or path.suffix.lower() == ".txt"
    return bool(_sequences(path))


def read(path: Path, split: str | None) -> Dataset:
    """Read all sequences, or the one that `split` names."""
    sequences = {path.stem: _truth_of(path)} if path.is_file() else _sequences(path)
    if split is not None:
        split = find_split(path, split, sequences)
        sequences = {split: sequences[split]}
    images: list[AnnotatedImage] = []
    for name, file in sequences.items():
        frames = _read_sequence(file, path if is_video(path) else None)
        images += (replace(f, id=f"{name}/{f.id}") if len(sequences) > 1 else f for f in frames)
    videos = {image.path.parent for image in images if is_video(image.path.parent)}
    return Dataset(images, files=[*sequences.values(), *videos])


def _sequences(root: Path) -> dict[str, Path]:
    """Each sequence's ground truth, by its name."""
    if own := _truth_in(root):
        return {root.name: own}
    return {f.name: file for f in sorted(root.glob("[!.]*/")) if (file := _truth_in(f))}


def _truth_in(folder: Path) -> Path | None:
    places = (folder / "gt" / "gt.txt", folder / "gt.txt")
    return next(filter(Path.is_file, places), None)


def _truth_of(file: Path) -> Path:
    if not is_video(file):
        return file
    own = file.with_suffix(".txt")
    is_truth = is_mot_file(own) and not starts_like(own, DETECTIONS)
    if truth := own if is_truth else _truth_in(file.parent):
        return truth
    raise InputError(
        f"{file}: found no MOT ground truth beside it: {own.name}, gt.txt or gt/gt.txt"
    )


def _read_sequence(file: Path, video: Path | None) -> Iterator[AnnotatedImage]:
    home = file.parent.parent if file.parent.name == "gt" else file.parent
    names = read_class_list(child(file.parent, "labels.txt"))  # CVAT's, which counts pixels from 0
    labels = names or dict(enumerate(_LABELS))

    def parse(frame: int, fields: list[str]) -> tuple[int, Annotation]:
        number = class_in(fields)
        if (label := labels.get(0 if number == -1 else number - 1)) is None:
            raise InputError(f"class {number} is unknown; list the classes in labels.txt")
        is_ignored = len(fields) > 4 and finite_number(fields[4]) == 0
        box = from_mot(fields[:4], 0 if names else 1)
        return frame, Annotation(label, box, is_ignored, crowd=label == ANY_LABEL)

    objects: dict[int, list[Annotation]] = defaultdict(list)
    for frame, each in parse_rows(parse, file):
        objects[frame].append(each)
    more = ["non motorized vehicle"] if home.name.startswith("MOT20") else []
    rules = IgnoreRules(lookalikes={"pedestrian": _DISTRACTORS + more})
    with reading(home / "seqinfo.ini"):
        info = _sequence_info(home / "seqinfo.ini")
    frames = _frames(file, home, video, objects, info)
    if lost := sorted(objects.keys() - frames.keys()):
        warn(f"{file}: left out the annotated frames that have no image: {some(lost)}")
    for number, (path, size) in frames.items():
        rows = objects.get(number, ())
        image = (
            AnnotatedImage.of(path, number, size, rows)
            if size
            else annotate(path, number, rows, info.size)
        )
        yield replace(image, rules=rules)


def _frames(
    file: Path, home: Path, video: Path | None, objects: dict[int, list[Annotation]], info: _Info
) -> dict[int, tuple[Path, tuple[int, int] | None]]:
    """Each frame's path by its number, and its size if there is no file to read that from."""
    folder = child(home, info.folder, "images") or home
    files = {as_number(stem): names[0] for stem, names in images_by_stem(folder).items()}
    if not video and 0 in files:
        raise InputError(f"{folder}: its images are numbered from 0, but MOT's frames from 1")
    if not video and (numbered := sorted(filter(None, files))):
        return {number: (folder / files[number], None) for number in numbered}
    videos = [video] if video else sorted(filter(is_video, home.glob("[!.]*")))
    videos = [each for each in videos if each.stem == file.stem] or videos
    if videos:
        source = Video(folder := only_file(home, videos))
        height, width, _ = next(source.frames()).pixels.shape
        if all(info.size) and info.size != (width, height):
            stated = " x ".join(map(str, info.size))
            raise InputError(f"{folder} is {width} x {height}, but was annotated as {stated}")
        length = source.count()
    else:  # results can still be scored
        corners = [(1, 1), *(each.xyxy[2:] for rows in objects.values() for each in rows)]
        width, height = (info.size[i] or round(max(c[i] for c in corners)) for i in (0, 1))
        length = min(info.length or max(objects, default=0), MAX_FRAMES)
    return {n: (folder / f"{n:06}.jpg", (width, height)) for n in range(1, length + 1)}


def _sequence_info(file: Path) -> _Info:
    parser = configparser.ConfigParser(interpolation=None, default_section="Sequence")
    try:
        parser.read_string(read_text(file) if file.is_file() else "")
    except configparser.Error as error:
        raise InputError(" ".join(str(error).split())) from error
    stated = parser.defaults()
    length, *size = (whole_number(stated.get(k, 0)) for k in ("seqlength", "imwidth", "imheight"))
    return _Info(stated.get("imdir", "img1"), length, (size[0], size[1]))
