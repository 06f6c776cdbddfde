"""The compiled extensions: every .pyx file in the three packages is one module."""

import os
import platform
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PACKAGES = ("submod", "dpm", "bridge")

# Fused multiply-adds are asked for by name: an implicit one would change how ties round.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]

# A module whose name ends in one of these is imported only on a CPU that can run it.
X86_FLAGS = {
    "_avx2": ["-mavx2", "-mfma"],
    "_avx512": ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw", "-mfma"],
}

CHECKED = os.environ.get("SUBMOD_DPM_BOUNDSCHECK") == "1"
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
}


def extension(source: Path) -> Extension:
    flags = list(FLAGS)
    if platform.machine().lower() in ("x86_64", "amd64"):
        flags += next((more for end, more in X86_FLAGS.items() if source.stem.endswith(end)), [])
    return Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        include_dirs=[str(folder) for folder in source.parents[:-1]],
        extra_compile_args=flags,
    )


def extensions(package: str) -> list[Extension]:
    # One copy of Cython's memoryview support for each package halves the build time.
    shared = f"{package}._cython_support"
    modules = [extension(source) for source in sorted(Path(package).rglob("*.pyx"))]
    modules.append(Extension(shared, [f"{package}/_cython_support.c"], extra_compile_args=["-g0"]))
    return cythonize(modules, compiler_directives=DIRECTIVES, shared_utility_qualified_name=shared)


setup(
    ext_modules=[module for package in PACKAGES for module in extensions(package)],
    options={"build_ext": {"parallel": os.cpu_count()}},
)
