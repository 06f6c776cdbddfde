"""The table that `dpm evaluate` prints."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

import dpm
from bridge.cli.terminal import one_line, table


class Row(NamedTuple):
    """What was evaluated. `source` is a model or a results file."""

    label: str
    source: str
    method: str

    def __str__(self) -> str:
        return one_line(f"{self.label}: {self.source}, {self.method}")


_HEADER = (
    "Label", "Model", "Method", "Images", "Objects", "AP", "AP11", "AUC", "Recall", "COCO AP",
    "T", "Precision@T", "Recall@T", "Count error@T", "Best F1", "Best T",
)  # fmt: skip
_FIGURES = [column for column in _HEADER[5:] if column not in ("T", "Best T")]


def score_table(evaluations: Mapping[Row, dpm.Evaluation], thresholds: Mapping[Row, float]) -> str:
    """Each row's figures, each method's lead over the first, and the mean over classes."""
    methods = list(dict.fromkeys(row.method for row in evaluations))
    header = [*_HEADER, f"AP over {methods[0]} (95%)"] if len(methods) > 1 else _HEADER
    figures = {row: _figures(each, thresholds[row]) for row, each in evaluations.items()}
    lines: list[dict[str, object]] = []
    for row, each in evaluations.items():
        images = np.count_nonzero(each.positives) if each.only_present else len(each.positives)
        line = dict(zip(header, [*row, images, each.positives.sum()], strict=False))
        lines.append(line | _means([figures[row]]) | {"T": f"{thresholds[row]:.3g}"})
        if figures[row].get("Best F1"):
            lines[-1]["Best T"] = _rounded_down(each)
        if row.method != methods[0]:
            first = evaluations[row._replace(method=methods[0])]
            lines[-1][header[-1]] = dpm.bootstrap_ap(each, first)
    for method in methods:
        rows = [row for row in evaluations if row.method == method]
        if len({row.label for row in rows}) == len(rows) > 1:
            lines.append({"Label": "(mean)", "Method": method} | _means([figures[r] for r in rows]))
    return table(header, ([line.get(column, "") for column in header] for line in lines))


def _figures(each: dpm.Evaluation, threshold: float) -> dict[str, float]:
    """A class without objects has no figures, and so no part in a mean."""
    if not each.positives.any():
        return {}
    point = each.at(threshold)
    curve = each.ap, each.ap11, each.auc, each.max_recall, each.coco_ap
    points = point.precision, point.recall, point.count_error, each.best_f1().f1
    return dict(zip(_FIGURES, (*curve, *points), strict=True))


def _means(rows: list[dict[str, float]]) -> dict[str, object]:
    rows = list(filter(None, rows))
    return {c: f"{np.mean([row[c] for row in rows]):.3f}" if rows else "-" for c in _FIGURES}


def _rounded_down(each: dpm.Evaluation) -> str:
    """The best threshold, with as few decimals as keep the same detections."""
    best = each.best_f1().threshold
    below = each.confidence[each.confidence < best].max(initial=-np.inf)
    for decimals in range(3, 12):
        if below < (short := math.floor(round(best * 10**decimals, 3)) / 10**decimals) <= best:
            return f"{short:.{decimals}f}"
    return repr(best)
