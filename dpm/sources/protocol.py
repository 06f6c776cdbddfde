"""A source of candidates, and what it gives for one image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from dpm.errors import InputError
from dpm.sources.candidates import Candidates


@dataclass(frozen=True, eq=False)
class Scene:
    """What a source found of one class in one image.

    Attributes:
        candidates: everything that scores above `threshold`, best first.
        threshold: the score that a candidate had to beat.
        responses: a part model's `Responses`, if they were kept.
    """

    candidates: Candidates
    threshold: float
    responses: Any = None


@runtime_checkable
class Source(Protocol):
    """Anything that finds scored boxes in an image. `bridge.Detector` takes one as its model.

    To write one, subclass this, set `labels` and define `scan`.

    Attributes:
        labels: the class of each scene that `scan` returns.
        reads_pixels: if False, `scan` gets an image as the user gave it, such as its path.
    """

    labels: Sequence[str]
    reads_pixels: bool = True

    def scan(self, image: Any, *, keep_responses: bool = False) -> list[Scene]:
        """A scene for each of `labels`, with boxes in the image's own pixels."""

    def configured(self, **settings: Any) -> "Source":
        """This source with some of `Scanner`'s `threads`, `min_size`, `max_size` and `threshold`.

        Raises:
            InputError: for a setting that the source does not have. Any may ignore `threads`.
        """
        for name in settings.keys() - {"threads"}:
            raise InputError(f"{name} does not apply to {type(self).__name__}")
        return self
