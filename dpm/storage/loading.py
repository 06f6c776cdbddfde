"""Finding a model by name or path, and telling its format from its content."""

import os
from dataclasses import replace
from pathlib import Path

from dpm.errors import InputError
from dpm.fewshot.backbone import Backbone
from dpm.hough import Forest
from dpm.io.documents import read_xml, reading
from dpm.io.files import StrPath
from dpm.model.opencv import read_opencv
from dpm.model.releases import read_release
from dpm.model.structure import Model
from dpm.storage.npz import model_from_arrays, unpack_npz

MAX_MODEL_BYTES = 2**27

_BUNDLED = Path(__file__).parents[1] / "model" / "bundled"
_LABELS = {"inria": "person", "inriaperson": "person"}


def bundled_models() -> list[str]:
    """The names that `load_model` knows."""
    return sorted(path.stem for path in _BUNDLED.glob("*.npz"))


def model_files(source: StrPath) -> list[StrPath]:
    """The `.npz` files in a folder of models, as `dpm train` fills one; or else `source` alone."""
    if isinstance(source, str | os.PathLike) and source not in bundled_models():
        return [*sorted(Path(source).glob("*.npz"))] or [source]
    return [source]


def load_model(source: StrPath, *, backbone: Backbone | None = None) -> Model | Forest:
    """Read a model. Nothing in a file is ever run.

    Args:
        source: a bundled model's name, or a file: our `.npz`, voc-release 3, 4 or 5, or OpenCV's
            XML. A file that stores no class name takes it from its own name, less `_final`.
        backbone: for a model trained on a `Backbone` of your own, that one. For a DINOv2 model, a
            `Dinov2` with options of your own.

    Returns:
        The model, checked. A Hough forest's file gives a `Forest`.

    Raises:
        InputError: if the file is missing, damaged, too large or not a model.

    Example:
        >>> load_model("person").label
        'person'
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a model is given by its name or path, not by {type(source).__name__}")
    path = _BUNDLED / f"{source}.npz" if source in bundled_models() else Path(source)
    label = path.stem.lower().removesuffix("_final")
    with reading(path):
        if path.is_dir():
            raise InputError("this is a folder; name one model file in it")
        if not path.is_file():
            raise InputError(
                f"no such model file; the bundled ones are {', '.join(bundled_models())}"
            )
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise InputError(f"larger than the limit of {MAX_MODEL_BYTES >> 20} MiB for a model")
        content = path.read_bytes()
        if content.startswith(b"PK"):
            return model_from_arrays(unpack_npz(content), backbone)
        if content.startswith(b"MATLAB"):
            return _with_common_label(read_release(content, label))
        if b"<opencv_storage" not in content[:4096]:
            raise InputError("not a model: expected our .npz, a voc-release .mat or OpenCV's XML")
    document = read_xml(path)
    with reading(path):
        return _with_common_label(read_opencv(document, label))


def _with_common_label(model: Model) -> Model:
    return replace(model, label=_LABELS[model.label]) if model.label in _LABELS else model
