"""A picture of precision against recall."""

from collections.abc import Mapping
from pathlib import Path

from dpm.errors import InputError
from dpm.evaluation.curves import Evaluation
from dpm.files import StrPath, atomic_write

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def plot_precision_recall(evaluations: Mapping[str, Evaluation], path: StrPath) -> None:
    """Write a PNG, SVG or PDF file with one named curve for each evaluation."""
    from matplotlib.figure import Figure

    suffix = Path(path).suffix.lower()
    if suffix not in PLOT_SUFFIXES:
        raise InputError(f"{path}: a plot's name ends in one of {', '.join(PLOT_SUFFIXES)}")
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
        figure.savefig(file, format=suffix[1:])
