"""Rows.

`SubsetSelector` on generated clusters, beside MiniBatchKMeans with its centres moved to the nearest
rows. The last column is our mean distance to a pick, over theirs.
"""

from functools import partial

from sklearn.cluster import MiniBatchKMeans
from sklearn.metrics import pairwise_distances_argmin, pairwise_distances_argmin_min

import submod
from benchmarks.inputs import clustered_rows
from benchmarks.measuring import best_time, duration, row, table

SIZES = [(20_000, 2, 10), (20_000, 768, 1000), (200_000, 768, 10), (500_000, 128, 1000)]


def selector(rows, k):
    return submod.SubsetSelector(k).fit(rows).indices_


def k_means(rows, k):
    centres = MiniBatchKMeans(k, random_state=0).fit(rows).cluster_centers_
    return pairwise_distances_argmin(centres, rows)


def mean_distance(rows, picks):
    return pairwise_distances_argmin_min(rows, rows[picks])[1].mean()


def main(_):
    table("Rows", "k", "Ours", "Lead", "Distance")
    for count, width, k in SIZES:
        rows = clustered_rows(count, width)
        ours, our_picks = best_time(partial(selector, rows, k))
        theirs, their_picks = best_time(partial(k_means, rows, k))
        ratio = mean_distance(rows, our_picks) / mean_distance(rows, their_picks)
        row(f"{count:,}x{width}", k, duration(ours), f"{theirs / ours:.1f}x", f"{ratio:.3f}")
