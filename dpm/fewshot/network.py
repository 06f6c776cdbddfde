"""DINOv2 (Oquab et al., 2024) in its smallest size: a vision transformer of 12 layers."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from dpm.errors import InputError

HUB_NAME = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
"""The hub's commit. The shipped weights and every stored model fit only this one."""

PATCH, WIDTH, HEADS = 14, 384, 6
LAYERS = 3, 6, 9, 12
"""Those whose outputs are joined. Early ones know edges and texture, and late ones know things."""

HAS_BFLOAT16 = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
"""Without these instructions a CPU emulates bfloat16, which is then slower than float32."""

_FILES = "config.json", "model.safetensors"
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's colours
_TRAINED_GRID = 37  # patches along a side of the stored position embedding
_QUERIES = 512  # at a time, so that their attention stays in the cache


class Network:
    """The frozen network on one device. `load_network` makes it, and threads may share it."""

    def __init__(self, weights: dict[str, Tensor], device: torch.device) -> None:
        on_cpu = torch.bfloat16 if HAS_BFLOAT16 else torch.float32
        self.device, self.dtype = device, on_cpu if device.type == "cpu" else torch.float16
        self._positions = weights["embeddings.position_embeddings"][0].float()
        self._weights = {name: each.to(device, self.dtype) for name, each in weights.items()}

    @torch.no_grad()
    def __call__(self, pixels: NDArray[np.uint8]) -> Tensor:
        """From `(images, height, width, 3)` bytes to `(images, rows, columns, 1536)` float16.

        The sides are multiples of 14. Each patch gets the normed outputs of the `LAYERS` in turn.
        """
        tokens, outputs = self._embedded(pixels), []
        for layer in range(LAYERS[-1]):
            name = f"encoder.layer.{layer}"
            attended = self._attention(self._norm(tokens, f"{name}.norm1"), f"{name}.attention")
            tokens.addcmul_(attended, self._weights[f"{name}.layer_scale1.lambda1"])
            hidden = self._linear(self._norm(tokens, f"{name}.norm2"), f"{name}.mlp.fc1")
            mixed = self._linear(functional.gelu(hidden), f"{name}.mlp.fc2")
            tokens.addcmul_(mixed, self._weights[f"{name}.layer_scale2.lambda1"])
            if layer + 1 in LAYERS:
                outputs.append(self._norm(tokens, "layernorm")[:, 1:].half())
        return torch.cat(outputs, dim=2).unflatten(1, (pixels.shape[1] // PATCH, -1))

    def _embedded(self, pixels: NDArray[np.uint8]) -> Tensor:
        """The class token, then a token for each patch, each with its position added."""
        colours = torch.tensor(pixels, device=self.device) / 255
        colours = (colours - colours.new_tensor(_MEAN)) / colours.new_tensor(_SPREAD)
        projection = self._layer("embeddings.patch_embeddings.projection")
        patches = torch.conv2d(colours.permute(0, 3, 1, 2).to(self.dtype), *projection, PATCH)
        stored = self._positions[1:].T.reshape(1, WIDTH, _TRAINED_GRID, _TRAINED_GRID)
        resized = functional.interpolate(stored, patches.shape[2:], mode="bicubic")
        positions = torch.cat([self._positions[:1], resized.flatten(2)[0].T])
        first = self._weights["embeddings.cls_token"].expand(len(pixels), 1, WIDTH)
        return torch.cat([first, patches.flatten(2).mT], dim=1) + positions.to(patches)

    def _attention(self, tokens: Tensor, name: str) -> Tensor:
        queries, keys, values = (
            self._linear(tokens, f"{name}.attention.{part}").unflatten(2, (HEADS, -1)).movedim(2, 1)
            for part in ("query", "key", "value")
        )
        bfloat16 = self.dtype == torch.bfloat16
        attend = _attend_by_products if bfloat16 else functional.scaled_dot_product_attention
        heads = attend(queries, keys, values)
        return self._linear(heads.movedim(1, 2).flatten(2), f"{name}.output.dense")

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _linear(self, tokens: Tensor, name: str) -> Tensor:
        return functional.linear(tokens, *self._layer(name))

    def _norm(self, tokens: Tensor, name: str) -> Tensor:
        return functional.layer_norm(tokens, (WIDTH,), *self._layer(name), eps=1e-6)


def _attend_by_products(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """In bfloat16 on a CPU, plain products take under half the time of torch's fused kernel."""
    scaled, blocks = queries * queries.shape[-1] ** -0.5, []
    for query, key, value in zip(*(t.flatten(0, 1) for t in (scaled, keys, values)), strict=True):
        for some in query.split(_QUERIES):
            blocks.append(functional.linear(functional.linear(some, key).softmax(-1), value.T))
    return torch.cat(blocks).view(queries.shape)


def choose_device(name: str) -> torch.device:
    """The device of this name. `"auto"` is a GPU if torch has one, and otherwise the CPU."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        name = next((kind for kind in present if present[kind]), "cpu")
    if not present.get(name, True):
        raise InputError(f"torch {torch.__version__} finds no {name} device; use `device` cpu")
    return torch.device(name)


@cache
def load_network(folder: Path | None, device: torch.device) -> Network:
    """The network whose files are in `folder`, or else on the hub.

    It raises `OSError`: an `InputError` would be blamed on each photo of a batch in turn.
    """
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    folder = folder or _download()
    if missing := [name for name in _FILES if not Path(folder, name).is_file()]:
        raise OSError(f"{folder} lacks {' and '.join(missing)} of {HUB_NAME}")
    try:
        network = Network(load_file(folder / _FILES[1]), device)
        network(np.zeros((1, PATCH, PATCH, 3), np.uint8))  # fails if a weight is missing or misfits
    except (KeyError, RuntimeError, SafetensorError) as error:
        raise OSError(f"{folder} does not hold the weights of {HUB_NAME}: {error}") from error
    return network


def _download() -> Path:
    """The hub's folder. Once the files are there, the hub is not asked again."""
    from huggingface_hub import hf_hub_download

    def fetch(offline: bool) -> Path:
        paths = [
            hf_hub_download(HUB_NAME, name, revision=REVISION, local_files_only=offline)
            for name in _FILES
        ]
        return Path(paths[0]).parent

    with suppress(OSError):
        return fetch(offline=True)
    try:
        return fetch(offline=False)
    except Exception as error:  # the hub's client passes on its HTTP library's own
        raise OSError(
            f"cannot download {HUB_NAME} ({type(error).__name__}); go online once, or put "
            f"{' and '.join(_FILES)} from https://huggingface.co/{HUB_NAME}/tree/{REVISION} in a "
            "folder and set the environment variable DPM_DINOV2 to it"
        ) from error
