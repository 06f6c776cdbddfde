"""DINOv2 (Oquab et al., 2024), in its smallest size, through torch and transformers."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpm.features.learned.backbone import PATCH, Backbone
from dpm.features.learned.patches import Grid
from dpm.features.learned.prior import LOOKS
from dpm.io.files import StrPath

NAME = "dinov2"
HUB_NAME = "facebook/dinov2-small"
WIDTH = 384

_FILES = ["config.json", "model.safetensors"]
_MEAN, _SPREAD = 255 * np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_QUERIES = 512  # at a time, so that their attention stays in the cache


class Dinov2(Backbone):
    """The pretrained network `facebook/dinov2-small`, which needs the `neural` extra.

    It is loaded when first used. Its weights (88 MB) come from the Hugging Face hub, once.

    Args:
        weights: a folder with its `config.json` and `model.safetensors`, to use instead of the
            hub. By default, the environment variable `DPM_DINOV2` if that is set.
        memory: gigabytes in which to keep the latest photos' patches, at about 1.3 MB a photo.
        folder: where to keep them on disk as well, at about 0.6 MB a photo.

    Raises:
        OSError: at its first use, if the extra or the weights are missing.
    """

    def __init__(
        self, weights: StrPath | None = None, *, memory: float = 1.0, folder: StrPath | None = None
    ) -> None:
        given = weights or os.environ.get("DPM_DINOV2")
        network = _Pass(Path(given).resolve() if given else None)
        super().__init__(network, NAME, memory=memory, folder=folder)

    def standardized(self, vectors: Grid) -> Grid:
        mean, whitening, _ = _statistics()
        return ((vectors - mean).reshape(-1, WIDTH) @ whitening).reshape(vectors.shape)

    def looks(self, vectors: Grid) -> Grid:
        return vectors[..., -LOOKS:]  # the leading principal axes

    def variances(self, width: int) -> NDArray[np.float32]:
        return _statistics()[2]


@dataclass(frozen=True)
class _Pass:
    """Equal for equal weights, so that models from several files share a pass."""

    weights: Path | None

    def __call__(self, pixels: NDArray[np.uint8]) -> NDArray[np.float16]:
        network = _load(self.weights)
        import torch

        batch = torch.from_numpy((pixels - _MEAN) / _SPREAD).permute(2, 0, 1)[None]
        with torch.inference_mode():
            tokens = network(batch.to(network.dtype)).last_hidden_state[0, 1:]
        return tokens.half().numpy().reshape(len(pixels) // PATCH, -1, WIDTH)


@cache
def _statistics() -> tuple[NDArray[np.float32], ...]:
    with np.load(Path(__file__).with_name("dinov2.npz")) as file:
        return tuple(file[name].astype(np.float32) for name in ("mean", "whitening", "variances"))


@cache
def _load(weights: Path | None) -> Any:
    """It raises `OSError`: an `InputError` would be blamed on each photo of a batch in turn."""
    if not all(map(find_spec, ("torch", "transformers"))):
        raise OSError(
            "DINOv2 features need torch and transformers: pip install '.[neural]' in the source"
        )
    folder = weights or _download()
    if missing := [name for name in _FILES if not Path(folder, name).is_file()]:
        raise OSError(f"{folder} lacks {' and '.join(missing)} of {HUB_NAME}")
    import torch
    from safetensors import SafetensorError
    from transformers import AttentionInterface, Dinov2Model
    from transformers.utils import logging

    # Without these instructions bfloat16 is emulated, and slower than float32.
    halved = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    AttentionInterface.register("dpm_blocks", _attention)
    bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        loaded: Any = Dinov2Model.from_pretrained(
            folder,
            use_safetensors=True,
            dtype=torch.bfloat16 if halved else torch.float32,
            attn_implementation="dpm_blocks" if halved else "sdpa",
            output_loading_info=True,
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise OSError(f"{folder} does not hold the weights of {HUB_NAME}") from error
    finally:
        if bars:
            logging.enable_progress_bar()
    network, report = loaded
    config = network.config
    if report["missing_keys"] or (config.hidden_size, config.patch_size) != (WIDTH, PATCH):
        raise OSError(f"{folder} does not hold the weights of {HUB_NAME}")
    return network.eval()


def _download() -> Path:
    """The hub's folder. Once the files are there, the network is not asked again."""
    from huggingface_hub import hf_hub_download

    with suppress(OSError):
        here = [hf_hub_download(HUB_NAME, name, local_files_only=True) for name in _FILES]
        return Path(here[0]).parent
    try:
        fetched = [hf_hub_download(HUB_NAME, name) for name in _FILES]
    except Exception as error:  # the hub's client passes on its HTTP library's own
        raise OSError(
            f"cannot download {HUB_NAME} ({type(error).__name__}); go online once, or put "
            f"{' and '.join(_FILES)} from https://huggingface.co/{HUB_NAME} in a folder "
            "and set the environment variable DPM_DINOV2 to it"
        ) from error
    return Path(fetched[0]).parent


def _attention(module: Any, queries: Any, keys: Any, values: Any, *_: Any, **options: Any) -> Any:
    """As plain products, which in bfloat16 take under half the time of torch's fused kernel."""
    import torch
    from torch.nn.functional import linear

    heads = [
        torch.cat([linear(linear(some, key).softmax(-1), value.T) for some in q.split(_QUERIES)])
        for q, key, value in zip(queries[0] * options["scaling"], keys[0], values[0], strict=True)
    ]
    return torch.stack(heads, 1)[None], None
