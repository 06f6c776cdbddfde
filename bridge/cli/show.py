"""`dpm show`: pictures of a model, and of how it picks its detections in an image."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure

import dpm
from bridge.cli import options
from bridge.cli.terminal import note_reduced, one_line
from bridge.detector import Detector
from bridge.figures import plot_discounts, plot_gains, plot_votes
from bridge.methods import DEFAULT_METHOD, METHODS, without_clutter
from bridge.methods.coverage import Coverage
from bridge.methods.greedy import Greedy
from bridge.methods.passive import Passive
from dpm.figures import SIGNATURE, check_drawn, plot_model, plot_responses
from dpm.io import atomic_write, check_outputs

_DRAWN = Coverage | Passive | Greedy
_METHODS = {name: method for name, method in METHODS.items() if isinstance(method, _DRAWN)}
_CURVE = 16


@click.command()
@click.argument("image", type=options.PATH, required=False)
@options.model
@click.option("--method", type=click.Choice(list(_METHODS)), help=f"[default: {DEFAULT_METHOD}]")
@click.option(
    "--picks",
    type=click.IntRange(1, _CURVE),
    metavar="N",
    help=f"How many picks to draw one by one, up to {_CURVE}.  [default: the detections]",
)
@options.min_size
@click.option(
    "--out", type=options.PATH, default="shown", show_default=True, help="The folder to fill."
)
def command(
    image: Path | None,
    model_name: str,
    method: str | None,
    picks: int | None,
    min_size: float | None,
    out: Path,
) -> None:
    """Draw a model and, given an IMAGE, how it picks its detections there.

    \b
    model.png      the filters, the parts and their deformation costs
    responses.png  the response maps behind the first detection
    votes.png      each detection, and the votes that it explains
    gains.png      the marginal gains and the objective
    discounts.png  with --method greedy, a part's map before and after each pick

    \b
    Examples:
      dpm show --model person
      dpm show photo.jpg --method greedy --out shown/
    """
    options.need("an IMAGE", image, method=method, picks=picks, **{"min-size": min_size})
    model = dpm.load_model(model_name)
    has_filters = isinstance(model, dpm.Model)
    options.need("a part model or an IMAGE", has_filters or image, model=True)
    drawings: dict[str, Callable[[], Figure]] = {}
    if isinstance(model, dpm.Model):
        drawings["model"] = partial(plot_model, model)
    if image is not None:
        pixels, chooser = dpm.load_image(image), _METHODS[method or DEFAULT_METHOD]
        note_reduced([model], {image: (pixels.shape[1], pixels.shape[0])}, min_size)
        detector = Detector(model, without_clutter(method or DEFAULT_METHOD), min_size=min_size)
        (scene,) = detector.score(pixels, keep_responses=True)
        every = chooser.select(scene, None)
        if count := min(picks or len(detector.select([scene])), len(every), _CURVE):
            first = every[np.argsort(-every.gain, kind="stable")[:_CURVE]]
            if has_filters:
                drawings["responses"] = lambda: plot_responses(pixels, scene, every.index[0])
            drawings["votes"] = lambda: plot_votes(pixels, scene, chooser, count)
            drawings["gains"] = lambda: plot_gains(pixels, first)
            if isinstance(chooser, Greedy):
                drawings["discounts"] = lambda: plot_discounts(pixels, scene, chooser, count)
        else:
            click.echo(f"{one_line(image)}: nothing was detected; --picks draws the likeliest")
    paths = [out / f"{name}.png" for name in drawings]
    check_outputs(paths, filter(None, [image, model_name]))
    check_drawn(paths)
    for path, draw in zip(paths, drawings.values(), strict=True):
        with atomic_write(path) as file:
            draw().savefig(file, format="png", pil_kwargs={"compress_level": 2})
            file.write(SIGNATURE)
        click.echo(one_line(path))
