"""Pictures of curves, such as precision against recall."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from dpm.errors import InputError
from dpm.evaluation.curves import Evaluation
from dpm.io.files import StrPath, atomic_write


def plot_format(path: StrPath) -> str:
    """The format that a plot's file name asks for."""
    format = Path(path).suffix.lower()[1:]
    if format not in ("png", "svg", "pdf"):
        raise InputError(f"{path}: a plot's name ends in .png, .svg or .pdf")
    return format


def plot_precision_recall(evaluations: Mapping[str, Evaluation], path: StrPath) -> None:
    """Write a PNG, SVG or PDF file with one named curve for each evaluation."""
    curves = {f"AP {e.ap:.3f}  {name}": (e.recall, e.precision) for name, e in evaluations.items()}
    plot_curves(curves, path, xlim=(0, 1), ylim=(0, 1.02), xlabel="Recall", ylabel="Precision")


def plot_curves(
    curves: Mapping[str, tuple[ArrayLike, ArrayLike]], path: StrPath, **axes_settings: Any
) -> None:
    """Write a PNG, SVG or PDF file of named `(x, y)` curves. The settings go to `Axes.set`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 5.3 + len(curves) / 5), dpi=130, layout="constrained")
    axes = figure.subplots()
    for number, (name, (x, y)) in enumerate(curves.items()):
        axes.plot(x, y, ("-", "--", ":")[number // 10 % 3], label=name)  # there are ten colours
    axes.set(**axes_settings)
    axes.grid(alpha=0.3)
    for text in figure.legend(loc="outside lower center", fontsize="small").get_texts():
        text.set_parse_math(False)
    with atomic_write(path) as file:
        figure.savefig(file, format=plot_format(path))
