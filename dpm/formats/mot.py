"""MOTChallenge: one text file a sequence, with lines `frame,id,x,y,width,height,confidence,...`.

A dataset has a sequence's frames in `img1` or in a video, and its boxes in `gt/gt.txt`.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from configparser import ConfigParser
from dataclasses import replace
from itertools import dropwhile, groupby
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dpm.datasets import AnnotatedImage, Annotation, Dataset, IgnoreRules
from dpm.errors import InputError, some, warn
from dpm.formats.coco import to_xywh
from dpm.formats.finding import child, images_by_stem, only_file, starts_like
from dpm.formats.objects import annotate
from dpm.formats.records import ClassNumber, ImageResult, ResultRow, frame_key
from dpm.formats.splits import find_split
from dpm.formats.yolo import read_class_list
from dpm.io.documents import Parsed, number_speller, parse_each, read_text, reading
from dpm.io.fields import finite_number, four_numbers, from_xywh, whole_number
from dpm.io.files import atomic_write
from dpm.io.folders import as_number
from dpm.io.video import Video, is_video, is_video_name

MAX_FRAMES = 2_000_000
#: Of frames that have no image, video or line. Without a limit, one mistyped number fills memory.
MAX_UNSEEN_FRAMES = 100_000

#: How a file of detections starts: they have no track's id.
DETECTIONS = rb"\A\d+,-1,"

# A line of words above the numbers. A header is none: its columns may be in any order.
_TITLE = re.compile(r'"?[^\W\d][^,;\t]*(,[^,;\t]*)?')
_CLASS_NUMBER = re.compile(r"(-1|[1-9]\d*)([.,]0*)?\s*")
_LABELS = (
    "pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "non motorized vehicle",
    "static person", "distractor", "occluder", "occluder on the ground", "occluder full",
    "reflection", "crowd",
)  # fmt: skip
_DISTRACTORS = ["person on vehicle", "static person", "distractor", "reflection"]


class Row(NamedTuple):
    """A line. Where it has no class or no visibility, that is -1."""

    frame: int
    xyxy: Sequence[float]
    confidence: float | None
    class_number: int
    visibility: float


def is_mot_file(file: Path) -> bool:
    """Whether a text file starts with a line of six or more numbers, parted by commas."""
    return starts_like(
        file, rb"(?m)\A(\xef\xbb\xbf)?\s*(#.*\n)*\d[\d.]*( *, *[-+.\deE]+){5,}[, \r]*$"
    )


def parse_rows(parse: Callable[[Row], Parsed], file: Path, first: int = 1) -> Iterator[Parsed]:
    """Yield `parse` of each line. Pixels count from `first`, and no frame is before that."""
    lines = enumerate((line.rstrip(",; \t") for line in read_text(file).splitlines()), 1)
    texts = [(number, line) for number, line in lines if line and line[0] != "#"]
    filled = dict(dropwhile(lambda row: _TITLE.fullmatch(row[1]), texts)) or dict(texts)
    separator = next((each for each in ";\t," if each in next(iter(filled.values()), "")), " ")
    with reading(file):
        table = [
            next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            for line in filled.values()
        ]
    plain = number_speller(table, separator)
    # Before 2016 a line ended in three coordinates, which are not the numbers of classes.
    has_classes = all(len(cells) < 10 or _CLASS_NUMBER.fullmatch(cells[7]) for cells in table)

    def row(cells: list[str]) -> Parsed:
        if len(fields := plain(cells)) < 6:
            raise InputError("expected MOT's frame, id, corner, width and height")
        if not first <= (frame := whole_number(fields[0])) <= MAX_FRAMES:
            raise InputError(f"frames are numbered from 1 to at most {MAX_FRAMES:,}, not {frame}")
        x, y, width, height = four_numbers(fields[2:6])
        box = from_xywh([x - first, y - first, width, height])
        confidence = finite_number(fields[6]) if len(fields) > 6 else None
        number = whole_number(fields[7]) if has_classes and len(fields) > 7 else -1
        visibility = finite_number(fields[8]) if has_classes and len(fields) > 8 else -1
        return parse(Row(frame, box, confidence, number, visibility))

    return parse_each(row, zip(filled, table, strict=True), f"{file}, line")


def recognizes(path: Path) -> bool:
    """Whether this is a video, a text file, a sequence's folder or a folder of those."""
    if path.is_file():
        return is_video(path) or path.suffix.lower() == ".txt"
    return bool(_sequences(path))


def read_dataset(path: Path, split: str | None) -> Dataset:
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


def _read_sequence(file: Path, video: Path | None) -> list[AnnotatedImage]:
    home = file.parent.parent if file.parent.name == "gt" else file.parent
    names = read_class_list(child(file.parent, "labels.txt"))  # only CVAT's export has them
    labels = names or dict(enumerate(_LABELS))
    is_mot20 = home.name.startswith("MOT20")
    # The benchmark's own limits. In CVAT a visibility of 0 only says "occluded".
    least_visibility = 0 if names else 0.25 if is_mot20 else 0.5

    def parse(row: Row) -> tuple[int, Annotation]:
        number = row.class_number
        if (label := labels.get(0 if number == -1 else number - 1)) is None:
            raise InputError(f"class {number} is unknown; list the classes in labels.txt")
        is_hidden = number != -1 and 0 <= row.visibility < least_visibility
        return row.frame, Annotation(label, row.xyxy, row.confidence == 0 or is_hidden)

    objects: dict[int, list[Annotation]] = defaultdict(list)
    for frame, each in parse_rows(parse, file, first=0 if names else 1):
        objects[frame].append(each)
    alike = [*_DISTRACTORS, "non motorized vehicle"] if is_mot20 else _DISTRACTORS
    rules = IgnoreRules(lookalikes={"pedestrian": alike})
    image_folder, length, size = _sequence_info(home)
    folder = child(home, image_folder, "images") or home
    videos = [video] if video else sorted(filter(is_video, home.glob("[!.]*")))
    is_cvat = bool(names) and not (videos and folder == home)
    if files := {} if video else _frame_files(folder, is_cvat):
        images = [annotate(path, n, objects.get(n, ()), size) for n, path in files.items()]
    else:
        if videos := [each for each in videos if each.stem == file.stem] or videos:
            size, length = _measure(folder := only_file(home, videos), size)
        else:  # results can still be scored
            corners = [(1, 1), *(each.xyxy[2:] for rows in objects.values() for each in rows)]
            width, height = (size[i] or round(max(c[i] for c in corners)) for i in (0, 1))
            size, length = (width, height), length or max(objects, default=0)
        if not videos and length > len(objects) + MAX_UNSEEN_FRAMES:
            raise InputError(
                f"{file}: over {MAX_UNSEEN_FRAMES:,} of its {length:,} frames have no line, image "
                "or video; check the last frame's number"
            )
        images = [
            AnnotatedImage.of(folder / f"{n:06}.jpg", n, size, objects.get(n, ()))
            for n in range(1, length + 1)
        ]
    if lost := sorted(objects.keys() - {image.id for image in images}):
        warn(f"{file}: left out the annotated frames that have no image: {some(lost)}")
    return [replace(image, rules=rules) for image in images]


def _frame_files(folder: Path, is_cvat: bool) -> dict[int, Path]:
    """The images by the number that their names spell. CVAT numbers any others in order."""
    files = {}
    for place, (stem, names) in enumerate(images_by_stem(folder).items(), 1):
        if (number := as_number(stem)) == 0 and not is_cvat:
            raise InputError(f"{folder}: its images are numbered from 0, but MOT's frames from 1")
        if number is not None or is_cvat:
            files[place if number is None else number] = folder / names[0]
    return dict(sorted(files.items()))


def _measure(video: Path, stated: tuple[int, int]) -> tuple[tuple[int, int], int]:
    """A video's size, which must be any that is `stated`, and its number of frames."""
    height, width, _ = next(Video(video).frames()).pixels.shape
    if all(stated) and stated != (width, height):
        raise InputError(
            f"{video} is {width} x {height}, but was annotated as {stated[0]} x {stated[1]}"
        )
    return (width, height), Video(video).count()


def _sequence_info(home: Path) -> tuple[str, int, tuple[int, int]]:
    """The folder of frames, their number and their size. A number that is not stated is 0."""
    parser = ConfigParser(
        interpolation=None, default_section="Sequence", inline_comment_prefixes="#;"
    )
    file = child(home, "seqinfo.ini")
    with reading(file or home):
        parser.read_file(read_text(file).splitlines() if file else ())
        stated, keys = parser.defaults(), ("seqlength", "imwidth", "imheight")
        length, width, height = (whole_number(stated.get(key, 0)) for key in keys)
    return stated.get("imdir", "img1"), length, (width, height)


def result_files(path: Path, labels: Iterable[str], names: Iterable[str]) -> list[Path]:
    """`path` itself if it ends in `.txt`, or else a file inside it for each sequence."""
    if len(set(labels)) > 1:
        raise InputError(f"{path}: MOT text holds one label; write JSON or CSV for several")
    paths = [_file(path, sequence) for sequence in dict.fromkeys(map(_sequence, names))]
    if len(set(paths)) < len(paths):
        raise InputError(f"{path}: a MOT file holds one sequence; give a folder for several")
    for file in paths:
        if starts_like(file, rb"\S") and not starts_like(file, DETECTIONS):
            raise InputError(f"{file}: holds annotations or other text; will not replace it")
    return paths


def write_results(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write each sequence's lines. Its frames must come together."""
    result_files(path, label_ids, ())
    written: list[Path] = []
    for sequence, frames in groupby(results, lambda result: _sequence(result.name)):
        if (target := _file(path, sequence)) in written:
            raise InputError(f"{path}: a MOT file holds one sequence, whose frames come together")
        written.append(target)
        with atomic_write(target) as file:
            for result in frames:
                number = result.frame or as_number(PurePosixPath(result.name).stem)
                for _, confidence, box in result.rows():
                    x, y, width, height = to_xywh(box)
                    line = f"{number},-1,{x + 1:.10g},{y + 1:.10g},{width},{height},{confidence}"
                    file.write(f"{line},-1,-1,-1\n".encode())


def read_results(path: Path) -> Iterator[ResultRow]:
    """Read a detector's or a tracker's file, whose name or folder is that of its sequence."""
    sequence = path.absolute().parents[1].name if path.parent.name == "det" else path.stem

    def parse(row: Row) -> ResultRow:
        if row.confidence is None:
            raise InputError("expected a confidence after the box")
        label: str | ClassNumber = ("category", row.class_number) if row.class_number >= 0 else ""
        return frame_key(sequence, row.frame), label, row.confidence, row.xyxy

    return parse_rows(parse, path)


def _sequence(name: str) -> str:
    """A video's name, or the folder of a frame that is a file."""
    path = PurePosixPath(name)
    if is_video_name(name):
        return str(path.with_suffix(""))
    if not as_number(path.stem):
        raise InputError(f"{name}: for MOT text, frames are named by their number, from 1")
    home = path.parent.parent if path.parent.name == "img1" else path.parent
    return str(home.parent if is_video_name(home.name) and home.parent.name else home)


def _file(path: Path, sequence: str) -> Path:
    name = "frames" if sequence == "." else sequence
    return path if path.suffix.lower() == ".txt" else path / f"{name}.txt"
