"""A picture of precision against recall."""

from collections.abc import Mapping
from pathlib import Path

from dpm.errors import InputError
from dpm.evaluation.curves import Evaluation
from dpm.files import StrPath, atomic_write


def plot_format(path: StrPath) -> str:
    """The format that a plot's file name asks for."""
    format = Path(path).suffix.lower()[1:]
    if format not in ("png", "svg", "pdf"):
        raise InputError(f"{path}: a plot's name ends in .png, .svg or .pdf")
    return format


def plot_precision_recall(evaluations: Mapping[str, Evaluation], path: StrPath) -> None:
    """Write a PNG, SVG or PDF file with one named curve for each evaluation."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 5.3 + len(evaluations) / 5), dpi=130, layout="constrained")
    axes = figure.subplots()
    for number, (name, each) in enumerate(evaluations.items()):
        style = ("-", "--", ":")[number // 10 % 3]  # there are ten colours
        axes.plot(each.recall, each.precision, style, label=f"AP {each.ap:.3f}  {name}")
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="Recall", ylabel="Precision")
    axes.grid(alpha=0.3)
    for text in figure.legend(loc="outside lower center", fontsize="small").get_texts():
        text.set_parse_math(False)
    with atomic_write(path) as file:
        figure.savefig(file, format=plot_format(path))
