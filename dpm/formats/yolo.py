"""YOLO: one text file an image, with a class index and a centre and size as shares of the image.

Results add a confidence to each line.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import truediv
from pathlib import Path
from typing import Any

from dpm.boxes import area, clip
from dpm.datasets import AnnotatedImage, Annotation, Dataset
from dpm.errors import InputError, some, warn
from dpm.formats import yolo_files
from dpm.formats.finding import child, files_in, only_file, starts_like
from dpm.formats.objects import MAX_SHARE, annotate, around, bounds
from dpm.formats.records import ClassNumber, ImageKey, ImageResult, ResultRow
from dpm.formats.splits import splits_like
from dpm.formats.yolo_files import CLASS_LIST, LabelFiles
from dpm.io.documents import parse_lines, read_json, read_text, read_yaml, reading
from dpm.io.fields import finite_number, four_numbers, whole_number
from dpm.io.files import atomic_write
from dpm.io.folders import distinct_stems, relative_names
from dpm.parallel import parallel_map

IMAGE_FOLDER = "images/{split}"

Names = dict[int, str]

# Each file waits for the disk, and several can wait at once.
_WRITERS = 8


def from_yolo(values: Sequence[object]) -> Sequence[float]:
    """Convert a centre and a size to corners, still as shares of the image."""
    x, y, width, height = shares = four_numbers(values)
    if max(shares) > MAX_SHARE:
        raise InputError("YOLO coordinates are shares of the image's size, from 0 to 1")
    return around(x, y, width / 2, height / 2)


def to_yolo(index: int, xyxy: Sequence[float], size: tuple[int, int]) -> str:
    """A line of a label file, without its end."""
    x1, y1, x2, y2 = map(truediv, xyxy, size * 2)
    return f"{index} {(x1 + x2) / 2:.7f} {(y1 + y2) / 2:.7f} {x2 - x1:.7f} {y2 - y1:.7f}"


def find_class_list(*folders: Path | None) -> Path | None:
    """The first `classes.txt`, `.names` or `.labels` file of the folders."""
    each = (
        [child(f, CLASS_LIST), *files_in(f, ".names", ".labels")] for f in filter(None, folders)
    )
    return next((file for files in each for file in files if file), None)


def read_class_list(file: Path | None) -> dict[int, str]:
    """The names in a file that has one on each line, by index."""
    names = [line.strip() for line in read_text(file).rstrip().splitlines()] if file else []
    if "" in names:  # some tools count it, and others do not
        raise InputError(
            f"{file}, line {names.index('') + 1}: a blank line leaves the later classes' "
            "numbers in doubt; remove it, or give its class a name"
        )
    return (file and _noted_numbers(file.with_name("notes.json"), names)) or dict(enumerate(names))


def _noted_numbers(notes: Path, names: list[str]) -> dict[int, str] | None:
    """Label Studio's users can number the classes, and then only its notes have the numbers."""
    if not starts_like(notes, rb'"categories"'):
        return None
    content = read_json(notes)
    with reading(notes):
        noted = {whole_number(each["id"]): each["name"].strip() for each in content["categories"]}
    return noted if list(noted.values()) == names else None


def label_of(index: str, names: dict[int, str]) -> str:
    """The name of a class index, or the index itself if there are no names."""
    number = whole_number(index)
    if number < 0 or (names and number not in names):
        raise InputError(f"class {number} is not among the {len(names)} named classes")
    return names.get(number, str(number))


def annotated_box(values: list[str], has_points: bool) -> Sequence[float]:
    """The box of a line, which may go on with a confidence or key points, or be a polygon."""
    if len(values) in (4, 5) or (len(values) > 4 and (has_points or _are_points(values[4:]))):
        return from_yolo(values[:4])
    if len(values) < 6 or len(values) % 2:
        raise InputError("expected a class index, then centre x, centre y, width and height")
    x1, y1, x2, y2 = bounds(values)
    return from_yolo([(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1])


def _are_points(values: list[str]) -> bool:
    """Label Studio declares no key points. Each is `x y 2`, or `0.0 0.0 0` if it is absent."""
    points = [values[at : at + 3] for at in range(0, len(values), 3)]
    return all(point[2:] == ["2"] or point == ["0.0", "0.0", "0"] for point in points)


def recognizes(path: Path) -> bool:
    """Whether this is or holds a YAML file of classes, or has labels for its images."""
    if path.is_file():
        return path.suffix.lower() in (".yaml", ".yml")
    return bool(
        configs(path)
        or ((labels := child(path, "labels")) and not files_in(labels, ".json"))  # LabelMe's
        or any(path.glob("obj_*_data/"))  # CVAT's
        or (find_class_list(path) and any(map(recognizes, path.glob("[!.]*/"))))
        or yolo_files.has_labels_beside(path)
    )


def configs(root: Path) -> list[Path]:
    """The YAML files in a folder that name or count classes."""
    pattern = rb"""\bnames["']?\s*:|\A(?=(?s:.*)^nc\s*:)(?s:.*)^(train|val)\s*:"""
    return [f for f in files_in(root, ".yaml", ".yml") if starts_like(f, b"(?m)" + pattern)]


def read_dataset(path: Path, split: str | None) -> Dataset:
    """Read one split, or all that are present. An image without a label file has no objects."""
    root, yamls = (path.parent, [path]) if path.is_file() else (path, configs(path))
    place = only_file(root, yamls) if yamls else root
    config = read_yaml(place) if yamls else {}
    with reading(place):
        stated = _names(config)
        splits = yolo_files.listed_splits(root, config) or yolo_files.folder_splits(root)
    chosen = yolo_files.choose(place, splits, split) or [[root]]
    labels = LabelFiles()
    files = labels.annotated(root, chosen)
    folders = [yolo_files.image_folder(each) for s in chosen for each in s if each.is_dir()]
    top = child(root, "images") if split is None else None
    labels.check_all_are_used([*folders, *filter(None, [top])], files)

    # labelImg keeps a class list in each folder, and the lists need not agree.
    homes = dict.fromkeys(file.parent for file in files.values() if file)
    lists = {home: find_class_list(home, root, child(root, "labels"), *homes) for home in homes}
    if not stated and not any(lists.values()):
        stated = _names_one_level_up(root)
    listed = {each: stated or read_class_list(each) for each in set(lists.values())}
    if others := [each for each in listed if each and stated and _in_another_order(each, stated)]:
        warn(f"{some(others)} numbers the classes otherwise than {place.name}, which is followed")
    names = {home: listed[each] for home, each in lists.items()}
    images = _read_images(files, names, has_points="kpt_shape" in config)
    sources = filter(os.path.isfile, chain(*splits.values()))
    read_files = [*yamls, *lists.values(), *sources, *files.values()]
    return Dataset(images, _label_ids([*listed.values()], images), filter(None, read_files))


def documents(splits: Mapping[str, Dataset]) -> Iterator[tuple[str, str]]:
    """The name and text of each annotation file. YOLO has no crowds, so they are left out."""
    import yaml

    first = next(iter(splits))
    indices = {label: index for index, label in enumerate(splits[first].labels)}
    for split, dataset in splits.items():
        for image in dataset:
            boxes = clip(image.xyxy, image.size)  # Ultralytics drops an image if a box sticks out
            keep = ~image.crowd & (area(boxes) > 0)
            rows = zip(image.labels[keep].tolist(), boxes[keep].tolist(), strict=True)
            text = "".join(f"{to_yolo(indices[label], box, image.size)}\n" for label, box in rows)
            yield f"labels/{split}/{image.path.stem}.txt", text
    # Ultralytics insists on both of these keys.
    train = [*splits_like("train", splits), first][0]
    val = [*splits_like("val", splits), *splits_like("test", splits), first][0]
    folders = {"train": train, "val": val} | {split: split for split in splits}
    config = {key: IMAGE_FOLDER.format(split=split) for key, split in folders.items()}
    text = yaml.safe_dump({**config, "names": dict(enumerate(indices))}, allow_unicode=True)
    shared = "# train and val are the same images: set some aside before you trust a score.\n"
    yield "data.yaml", (shared if folders["train"] == folders["val"] else "") + text


def _names(config: dict[str, Any]) -> Names:
    names = config.get("names") or []
    if isinstance(names, str):
        raise InputError("names must be a list, or a mapping from class indices")
    if names and config.get("nc") and whole_number(config["nc"]) != len(names):
        raise InputError(f"nc is {config['nc']}, but there are {len(names)} names")
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    named = {whole_number(index): name.strip() for index, name in pairs}
    if blank := [index for index, name in named.items() if not name]:
        raise InputError(f"class {blank[0]} has a blank name")
    return named


def _names_one_level_up(root: Path) -> Names:
    """Those of the dataset whose split `root` is, such as Roboflow's `valid` folder."""
    for file in configs(root.parent):
        config = read_yaml(file)
        with reading(file):
            splits = yolo_files.listed_splits(root.parent, config).values()
            if any(each in (root, root / "images") for split in splits for each in split):
                return _names(config)
    return read_class_list(find_class_list(root.parent)) if root.match("obj_*_data") else {}


def _in_another_order(file: Path, names: Names) -> bool:
    with suppress(InputError):  # the list is not used, so it need not be readable
        listed = read_class_list(file).items()
        return any(name in names.values() and name != names.get(index) for index, name in listed)
    return False


def _label_ids(lists: list[Names], images: list[AnnotatedImage]) -> dict[str, int] | None:
    """Each label's index, unless the class lists disagree."""
    pairs = {pair for names in lists for pair in names.items()}
    pairs = pairs or {(int(label), str(label)) for image in images for label in image.labels}
    return (
        {name: index for index, name in sorted(pairs)} if len(dict(pairs)) == len(pairs) else None
    )


def _read_images(
    files: Mapping[Path, Path | None], names: Mapping[Path, Names], has_points: bool
) -> list[AnnotatedImage]:
    """The images, given each one's label file and the class names of each folder of those."""

    def parse(classes: Names, line: str) -> tuple[tuple[float, ...], Annotation]:
        index, *values = fields = line.split()
        annotation = Annotation(label_of(index, classes), annotated_box(values, has_points))
        return tuple(map(finite_number, fields)), annotation

    images, longer = [], []
    for (path, file), id in zip(files.items(), distinct_stems(relative_names(files)), strict=True):
        # As in Ultralytics, a row that is repeated is one object.
        rows = dict(parse_lines(partial(parse, names[file.parent]), file)) if file else {}
        if any(len(fields) == 6 for fields in rows):
            longer.append(file)
        image = annotate(path, id, rows.values())
        images.append(replace(image, xyxy=image.xyxy * (image.size * 2)))
    if longer:
        warn(f"{some(longer)}: rows of six numbers are read as a class, a box and one to leave out")
    return images


def is_yolo_file(file: Path) -> bool:
    """Whether a text file starts with a class index and four shares of the image's size."""
    return starts_like(file, rb"\A\s*\d+([ \t]+0?\.\d+(e-\d+)?){4}\s")


def result_files(folder: Path, labels: Iterable[str], stems: Iterable[str]) -> list[Path]:
    """The list of classes, then the file of each image. They may only replace earlier results."""
    classes, paths = folder / CLASS_LIST, [folder / f"{stem}.txt" for stem in stems]
    for path in paths:
        # Annotations have five fields, or more but an odd number.
        if starts_like(path, rb"\S") and not starts_like(path, rb"\A\s*\d+( +[-+.\de]+){5}\s*?\n"):
            raise InputError(f"{path}: holds annotations or other text; will not replace it")
    if classes.is_file() and list(read_class_list(classes).values()) != list(labels):
        raise InputError(f"{classes}: lists other classes; choose another folder")
    return [classes, *paths]


def write_results(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write a file for every image, and `classes.txt`, whose lines the class indices count."""
    indices = {label: index for index, label in enumerate(label_ids)}
    with atomic_write(path / CLASS_LIST) as file:
        file.write("".join(f"{label}\n" for label in indices).encode())

    def write_image(result: ImageResult) -> None:
        with atomic_write(path / f"{result.stem}.txt") as file:
            for label, confidence, box in result.rows():
                file.write(f"{to_yolo(indices[label], box, result.size)} {confidence}\n".encode())

    for _ in parallel_map(write_image, results, workers=_WRITERS):
        pass


def read_results(folder: Path, paths: Iterable[Path]) -> Iterator[ResultRow]:
    """Read the files at `paths` in `folder`. The boxes stay shares of their image's size."""
    names = read_class_list(find_class_list(folder))

    def parse(image: ImageKey, line: str) -> ResultRow:
        index, *values = line.split()
        if len(values) == 6 and values[5].isdecimal():  # a track's id
            values.pop()
        elif len(values) == 5 and values[4].isdecimal() and int(values[4]) > 1:
            raise InputError(
                f"{values[4]} looks like a track's id, not a confidence (Ultralytics: "
                f"save_conf=True); if it is one, write it as {values[4]}.0"
            )
        if len(values) != 5:
            raise InputError(
                "expected a class, a centre, a size and a confidence (Ultralytics: save_conf=True)"
            )
        label: str | ClassNumber = (
            label_of(index, names) if names else ("index", whole_number(index))
        )
        return image, label, finite_number(values[4]), from_yolo(values[:4])

    for path in paths:
        stem = path.relative_to(folder).with_suffix("").as_posix()
        yield from parse_lines(partial(parse, ("name", stem)), path)
