"""The table that `dpm evaluate` prints."""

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


def score_table(evaluations: Mapping[Row, dpm.Evaluation], only_present: bool) -> str:
    """Each row's figures, each method's lead over the first, and the mean over classes."""
    header = ["Label", "Model", "Method", "Images", "Objects", "AP", "AP11", "AUC", "Recall"]
    methods = list(dict.fromkeys(row.method for row in evaluations))
    if len(methods) > 1:
        header.append(f"AP over {methods[0]} (95%)")
    lines: list[list[object]] = []
    for row, each in evaluations.items():
        images = np.count_nonzero(each.positives) if only_present else len(each.positives)
        lines.append([*row, images, each.positives.sum(), *_mean_figures([each])])
        if row.method != methods[0]:
            lines[-1].append(dpm.bootstrap_ap(each, evaluations[row._replace(method=methods[0])]))
    for method in methods:
        rows = [row for row in evaluations if row.method == method]
        if len({row.label for row in rows}) == len(rows) > 1:
            means = _mean_figures([evaluations[row] for row in rows])
            lines.append(["(mean)", "", method, "", "", *means])
    return table(header, (line + [""] * (len(header) - len(line)) for line in lines))


def _mean_figures(evaluations: list[dpm.Evaluation]) -> list[str]:
    """A class without objects has no figures, and so no part in a mean."""
    figures = [(e.ap, e.ap11, e.auc, e.max_recall) for e in evaluations if e.positives.any()]
    return [f"{mean:.3f}" for mean in np.mean(figures, axis=0)] if figures else ["-"] * 4
