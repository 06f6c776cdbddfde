"""Running the page until Ctrl-C."""

import logging
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import click
from threadpoolctl import threadpool_limits

import dpm
from bridge.cli.terminal import count, note, one_line
from bridge.review import Review
from bridge.review.exports import save_models
from dpm.io import read_header


def serve(review: Review, log: Path, port: int, *, browse: bool, teaching: bool) -> None:
    """Serve the page. On the way out, save the model if one was being taught."""
    from bridge.review.server import ReviewServer

    server = ReviewServer(review, log.parent, port)
    if review.annotations.changes:
        click.echo(f"Resuming with {_work(review)}.")
    click.echo(f"Review at {server.url}\nAnswers go to {one_line(log)}. Ctrl-C stops.")
    if browse:
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # An answer retakes the GIL after every array operation, each time behind the scoring threads.
    sys.setswitchinterval(0.0005)
    with threadpool_limits(1, "blas"):  # idle BLAS threads spin, on the cores that score
        server.run()
    click.echo(
        f"\nSaved: {_work(review)}. "
        "The same command resumes; --export coco, voc or yolo writes the dataset."
    )
    review.close()
    if teaching and review.annotations.count():
        click.echo("Fitting the model to all of it; Ctrl-C skips this.")
        try:
            say(save_models(review.teacher.fit_all(review.annotations, review.labels), log.parent))
        except dpm.InputError as error:
            note(f"no model: {error}")


def say(lines: str) -> None:
    """Print a message that may hold file names."""
    click.echo("\n".join(map(one_line, lines.split("\n"))))


def _work(review: Review) -> str:
    finished = sum(map(review.is_finished, review.annotations.photos))
    answers = count(len(review.annotations.answers), "answer")
    return f"{review.annotations.count():,} found, {answers}, {count(finished, 'photo')} finished"


def first_sizes(review: Review) -> dict[str, tuple[int, int]]:
    """The sizes of the first 100 readable photos, by name; an error if there is none."""
    sizes = {}
    for path in review.photos.paths:
        with suppress(dpm.InputError):
            sizes[path.name] = read_header(path).size
        if len(sizes) == 100:
            break
    if not sizes:
        read_header(review.photos.paths[0])  # fails, and says why
    return sizes
