"""`dpm demo`: detection on a photo that is already installed."""

from pathlib import Path

import click

from bridge.cli import options
from bridge.cli.terminal import describe, one_line
from bridge.detector import Detector
from dpm import draw_detections
from dpm.figures import encode_picture
from dpm.io import atomic_write, check_outputs


def sample_photo() -> Path:
    """The US Navy's public-domain portrait of Grace Hopper, among matplotlib's sample data."""
    from matplotlib.cbook import get_sample_data

    return Path(get_sample_data("grace_hopper.jpg", asfileobj=False))


@click.command("demo")
@options.model
@click.option(
    "--out",
    type=options.PATH,
    default="dpm-demo.png",
    show_default=True,
    help="The picture to write.",
)
def command(model_name: str, out: Path) -> None:
    """Find the person in a sample photo, and draw the box and the parts.

    \b
    Example:
      dpm demo --out hopper.png
    """
    photo = sample_photo()
    check_outputs([out], [photo, model_name])
    found = Detector(model_name, max_detections=1).detect(photo)
    picture = encode_picture(draw_detections(photo, found, parts=True), out)
    with atomic_write(out) as file:
        file.write(picture)
    click.echo(describe(photo.name, found))
    click.echo(f"Picture: {one_line(out)}")
