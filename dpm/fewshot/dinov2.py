"""DINOv2 as a backbone. Nothing here imports torch until the network runs."""

import copy
import os
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from dpm.arguments import check_choice
from dpm.fewshot.backbone import Backbone
from dpm.fewshot.patches import Grid
from dpm.fewshot.pretrained import APPEARANCE_WIDTH
from dpm.io.files import StrPath

if TYPE_CHECKING:
    from dpm.fewshot.network import Network

Device = Literal["auto", "cpu", "cuda", "mps"]

_WIDTH = 384
_TILES_ON_A_GPU = 32  # in one batch; a CPU is fastest on one, which stays in its cache


class Dinov2(Backbone):
    """The pretrained network `facebook/dinov2-small`, which needs the `neural` extra.

    It is loaded when first used. Its weights (88 MB) come from the Hugging Face hub, once.

    Args:
        weights: a folder with its `config.json` and `model.safetensors`, to use instead of the
            hub. By default, the environment variable `DPM_DINOV2` if that is set.
        memory: gigabytes in which to keep the latest photos' patches, at about 1.3 MB a photo.
        folder: where to keep them on disk as well, at about 0.6 MB a photo.
        device: `"cpu"`, `"cuda"` or `"mps"`. `"auto"` takes a GPU if torch has one.

    Raises:
        InputError: if torch has no such device.
        OSError: at its first use, if the extra or the weights are missing.
    """

    function: "_Pass"

    def __init__(
        self,
        weights: StrPath | None = None,
        *,
        memory: float = 1.0,
        folder: StrPath | None = None,
        device: Device = "auto",
    ) -> None:
        given = weights or os.environ.get("DPM_DINOV2")
        run = _Pass(Path(given).resolve() if given else None, device)
        super().__init__(run, "dinov2", memory=memory, folder=folder)

    @property
    def network(self) -> "Network":
        """The network on its device."""
        return self.function.network()

    def on(self, device: Device) -> "Dinov2":
        """The same backbone on another `device`."""
        twin = copy.copy(self)
        twin.function = replace(self.function, device=device)
        return twin

    def last_layer(self, layers: Any) -> NDArray[Any]:
        """The last of the four `layers`, which are a tensor on the device, as an array."""
        return layers[..., -_WIDTH:].contiguous().cpu().numpy()

    def standardized(self, vectors: Grid) -> Grid:
        mean, whitening, _ = _statistics()
        return ((vectors - mean).reshape(-1, _WIDTH) @ whitening).reshape(vectors.shape)

    def appearance(self, vectors: Grid) -> Grid:
        return vectors[..., -APPEARANCE_WIDTH:]  # the leading principal axes

    def variances(self, width: int) -> NDArray[np.float32]:
        return _statistics()[2]

    def _batch(self) -> int:
        return 1 if self.network.device.type == "cpu" else _TILES_ON_A_GPU

    def _run(self, tiles: NDArray[np.uint8]) -> Any:
        return self.function(tiles)


@dataclass(frozen=True)
class _Pass:
    """Equal for equal weights and devices, so that models from several files share a pass."""

    weights: Path | None
    device: Device

    def __post_init__(self) -> None:
        check_choice(self.device, "device", Device)
        if self.device not in ("auto", "cpu"):
            self.network()  # a missing GPU is told now, and not blamed on each photo in turn

    def network(self) -> "Network":
        if not all(map(find_spec, ("torch", "safetensors", "huggingface_hub"))):
            raise OSError("DINOv2 features need torch: pip install '.[neural]' in the source")
        from dpm.fewshot.network import choose_device, load_network

        return load_network(self.weights, choose_device(self.device))

    def __call__(self, tiles: NDArray[np.uint8]) -> Any:
        return self.network()(tiles)


@cache
def _statistics() -> tuple[NDArray[np.float32], ...]:
    with np.load(Path(__file__).with_name("dinov2.npz")) as file:
        return tuple(file[name].astype(np.float32) for name in ("mean", "whitening", "variances"))
