"""`dpm count`: how many objects, from a few examples in one photo or from a model."""

from pathlib import Path
from typing import Any

import click

import dpm
from bridge.cli import detect, options
from bridge.cli.terminal import echo, tally
from bridge.counting import detect_like
from dpm.figures import check_drawn, encode_picture
from dpm.io import atomic_write, check_outputs
from dpm.results import result_files
from dpm.storage import model_files


def _box(text: str) -> list[float]:
    corners = [float(number) for number in text.replace(",", " ").split()]
    if len(corners) != 4:
        raise ValueError(f"{text!r} is not four numbers X1,Y1,X2,Y2")
    return corners


@click.command("count")
@click.argument(
    "paths", metavar="PHOTO_FOLDER_OR_VIDEO...", nargs=-1, required=True, type=options.PATH
)
@click.option(
    "--box",
    "boxes",
    type=_box,
    multiple=True,
    metavar="X1,Y1,X2,Y2",
    help="The corners of one of the objects, in pixels. Repeat it; three are enough.",
)
@click.option("--label", help="What to call the objects of --box.  [default: object]")
@click.option("--model", "models", metavar="MODEL", multiple=True, help="Count what this finds.")
@click.option("--out", type=options.PATH, help="Write the counts (.csv), or the boxes (.json).")
@click.option("--draw", type=options.PATH, help="Draw into this file; with --model, this folder.")
@options.min_confidence
@options.every
@options.device
def command(
    paths: tuple[Path, ...],
    boxes: tuple[list[float], ...],
    label: str | None,
    models: tuple[str, ...],
    out: Path | None,
    **settings: Any,
) -> None:
    """Count objects: those like a few examples in one photo, or those that a model finds.

    A model for a folder or a video comes from `dpm review` or `dpm train`.

    \b
    Examples:
      dpm count dish.jpg --box 40,52,71,80 --box 310,95,338,126 --box 128,260,160,290
      dpm count photos/ --model colony.npz --out counts.csv
    """
    if bool(boxes) == bool(models):
        raise click.UsageError("give either --box for a few of the objects in a photo, or --model")
    options.need("--box", boxes, label=label)
    options.need("--model", models, every=settings["every"])
    options.need("--model", models, min_confidence=settings["min_confidence"] is not None)
    format = "coco" if out and out.suffix.lower() == ".json" else "counts"
    if out and out.suffix.lower() not in (".csv", ".json"):
        raise click.UsageError("end the name of --out in .csv for counts, or in .json for boxes")
    if models:
        files = tuple({str(file): None for name in models for file in model_files(name)})
        click.get_current_context().invoke(
            detect.command, paths=paths, model_names=files, out=out, format=format, **settings
        )
        return

    photo, draw, label = paths[0], settings["draw"], label or "object"
    if len(paths) > 1 or photo.is_dir() or dpm.is_video(photo):
        raise click.UsageError("--box marks objects in one photo; for several, give --model")
    pictures = [draw] if draw else []
    tables = result_files(out, format, [label], [photo.name]) if out else []
    check_outputs([*pictures, *tables], [photo])
    check_drawn(pictures)
    found = detect_like(photo, boxes, label=label, device=settings["device"] or "auto")
    echo(tally(photo, found))
    if out:
        dpm.write_results({photo: found}, out, {label: 1}, format)
    if draw:
        with atomic_write(draw) as file:
            file.write(encode_picture(dpm.draw_detections(photo, found), draw))
