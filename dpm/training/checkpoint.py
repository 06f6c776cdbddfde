"""What a run has learned so far, and the file that lets it go on after a kill."""

import json
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from dpm.boxes import Floats
from dpm.errors import InputError
from dpm.fewshot.backbone import KEPT_FILES
from dpm.io.documents import reading
from dpm.io.files import StrPath, atomic_write
from dpm.training.cache import Cache
from dpm.training.shape import Shape

VERSION = 1
_FORMAT = "submod-dpm training checkpoint"
_SHAPE = "cell_size", "sizes", "anchors"


@dataclass
class RunState:
    """Everything that one step of training hands to the next.

    Attributes:
        done: how many steps have run.
        results: the arrays that later steps add, by name.
    """

    cache: Cache
    weights: Floats
    done: int = 0
    results: dict[str, Floats] = field(default_factory=dict)


class Checkpoint:
    """A folder that holds the latest state of one run."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        self.path = self.folder / "state.npz"

    def save(self, state: RunState, run: dict[str, Any]) -> None:
        """Replace the stored state. `run` says which images and settings it belongs to."""
        header = {
            "format": _FORMAT,
            "version": VERSION,
            "run": run,
            "done": state.done,
            "layout": {name: getattr(state.cache.shape, name) for name in _SHAPE},
            "results": list(state.results),
        }
        arrays = {"weights": state.weights, **state.results, **state.cache.arrays()}
        with atomic_write(self.path) as file:
            np.savez(file, allow_pickle=False, header=json.dumps(header), **arrays)

    def load(self, run: dict[str, Any], cache_bytes: int) -> RunState | None:
        """The stored state of `run`, or None if there is none yet."""
        self._remove_drafts()
        if not self.path.exists():
            return None
        advice = f"delete {self.folder} to start afresh"
        try:
            with reading(self.path), self.path.open("rb") as file, np.load(file) as archive:
                return _read_state(archive, run, cache_bytes)
        except (InputError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"cannot resume: {error}; {advice}") from error

    def remove(self) -> None:
        """Delete the state or the kept patches, and the folder unless it holds anything else."""
        self._remove_drafts()
        for path in (self.path, *self.folder.glob(KEPT_FILES)):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()

    def _remove_drafts(self) -> None:
        """A kill in the middle of `save` leaves one, as large as the cache."""
        for draft in self.folder.glob(f".{'[0-9a-f]' * 16}.part"):
            draft.unlink()


def _read_state(archive: Any, run: dict[str, Any], cache_bytes: int) -> RunState:
    header = json.loads(str(archive["header"]))
    if header["format"] != _FORMAT:
        raise InputError("not a training checkpoint")
    if header["version"] > VERSION:
        raise InputError(f"it has version {header['version']}, which needs a newer submod-dpm")
    if changed := [name for name in run if header["run"].get(name, False) != run[name]]:
        # The label and the settings decide which images are used, and in what order.
        causes = [name for name in changed if name != "images"] or changed
        raise InputError(f"it is from a run that differs in its {' and '.join(causes)}")
    stored = header["layout"]
    anchors = tuple(tuple(map(tuple, pair)) for pair in stored["anchors"])
    shape = Shape(stored["cell_size"], tuple(map(tuple, stored["sizes"])), anchors)
    cache, weights = Cache(shape, cache_bytes), shape.zeros()
    cache.size = len(archive["site"])
    for name, column in cache.arrays().items():
        column[:] = archive[name]
    if not np.isin(cache.pair, range(len(shape.sizes))).all():
        raise InputError("an example belongs to no component")
    weights[:] = archive["weights"]
    return RunState(cache, weights, header["done"], {n: archive[n] for n in header["results"]})
