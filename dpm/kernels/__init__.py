"""The compiled scoring loops: written once, and built for three instruction sets.

`kernels` is the widest build that this CPU runs. The environment variable `DPM_KERNELS` caps it
at `baseline` or `avx2`.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from dpm.kernels import _baseline

USABLE = ("baseline", "avx2", "avx512")[: _baseline.USABLE_BUILDS]
BUILD = cap if (cap := os.environ.get("DPM_KERNELS")) in USABLE else USABLE[-1]

if TYPE_CHECKING:
    from dpm.kernels import _baseline as kernels
else:
    kernels = import_module(f"dpm.kernels._{BUILD}")

__all__ = ["BUILD", "USABLE", "kernels"]
