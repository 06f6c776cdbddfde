"""The compiled extensions: every .pyx file in the three packages is one module."""

import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import PlatformError

PACKAGES = ("submod", "dpm", "bridge")

# What the build is for, such as linux-x86_64, macosx-11.0-arm64 or win-amd64.
TARGET = sysconfig.get_platform()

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


def vector_flags(module: str) -> list[str]:
    flags = next((more for end, more in X86_FLAGS.items() if module.endswith(end)), [])
    if TARGET.endswith("universal2"):  # One command compiles for Intel and for Arm.
        return [word for flag in flags for word in ("-Xarch_x86_64", flag)]
    return flags if TARGET.endswith(("x86_64", "amd64")) else []


def extension(source: Path) -> Extension:
    return Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[str(folder) for folder in source.parents[:-1]],
        extra_compile_args=FLAGS + vector_flags(source.stem),
    )


def extensions(package: str) -> list[Extension]:
    # One copy of Cython's memoryview support for each package halves the build time.
    shared = f"{package}._cython_support"
    modules = [extension(source) for source in sorted(Path(package).rglob("*.pyx"))]
    support = [f"{package}/_cython_support.c"]
    modules.append(Extension(shared, support, extra_compile_args=["-O2", "-g0"]))
    return cythonize(modules, compiler_directives=DIRECTIVES, shared_utility_qualified_name=shared)


def windows_clang() -> list[str]:
    """The ziglang package, which pip fetches for the build, holds Clang and Windows' C headers."""
    if not find_spec("ziglang"):
        raise PlatformError(
            "submod-dpm needs Clang on Windows: MSVC lacks the vector types that its kernels use. "
            "Run `pip install ziglang`, or install without --no-build-isolation."
        )
    machine = "aarch64" if TARGET.endswith("arm64") else "x86_64"
    return [sys.executable, "-m", "ziglang", "cc", f"--target={machine}-windows-gnu"]


class BuildForWindows(build_ext):
    """Calls Clang, where setuptools would call MSVC."""

    def build_extension(self, module: Extension) -> None:
        out = Path(self.get_ext_fullpath(module.name))
        # The linker leaves other files beside its output, and they must stay out of the wheel.
        draft = Path(self.build_temp, module.name, out.name)
        for path in (draft, out):
            path.parent.mkdir(parents=True, exist_ok=True)
        clang, code = windows_clang(), draft.with_suffix(".obj")

        # Cython 3.1 drops its support module's flags. Given no level, ziglang adds a sanitizer.
        flags = ["-DNDEBUG", "-DMS_WIN64", *(module.extra_compile_args or ["-O2"])]
        flags += os.environ.get("CFLAGS", "").split()
        flags += [f"-I{folder}" for folder in module.include_dirs + self.include_dirs]
        subprocess.run([*clang, "-c", *module.sources, *flags, "-o", code], check=True)

        # Apart from compiling, or ziglang would build its C library anew for each set of flags.
        flags = ["-O2", "-s", f"-lpython3{sys.version_info.minor}"]
        flags += [f"-L{folder}" for folder in self.library_dirs if Path(folder).is_dir()]
        subprocess.run([*clang, "-shared", code, *flags, "-o", draft], check=True)
        shutil.move(draft, out)


setup(
    cmdclass={"build_ext": BuildForWindows} if TARGET.startswith("win") else {},
    ext_modules=[module for package in PACKAGES for module in extensions(package)],
    options={"build_ext": {"parallel": os.cpu_count()}},
)
