"""The objectives of chapter 4 as the thesis writes them, on painted pixels."""

import numpy as np
from hypothesis import strategies as st

from bridge.graphs import VotingWindows

SIDE = 24


@st.composite
def voting_windows(draw, *, sigma=True, parts=True, most=7):
    """Random windows on a small grid, with repeats, zero weights and hypotheses without any."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    size = draw(st.integers(0, most))
    each = random.integers(0, 5, size) if parts and draw(st.booleans()) else np.ones(size, int)
    owner = np.repeat(np.arange(size), each)
    reach = draw(st.sampled_from([2, SIDE // 2]))
    corner = random.integers(0, reach, (len(owner), 2))
    xyxy = np.hstack([corner, corner + random.integers(1, reach + 1, corner.shape)])
    is_part = (random.random(len(owner)) < 0.7) & (each[owner] > 1)
    shares = random.choice([0, 0.3, 0.6, 1], size) if sigma and draw(st.booleans()) else 1
    weight = random.integers(0, 9, len(owner))
    centring = draw(st.sampled_from([1, 1, 3]))
    return VotingWindows(xyxy, weight, owner, is_part, np.full(size, shares), centring)


def painted(windows, zoom=1):
    """For each window, its vote at every pixel of the two copies of the image."""
    maps = np.zeros((len(windows.xyxy), 2, SIDE * zoom, SIDE * zoom))
    steps = windows.centring
    centres = (2 * np.arange(steps) + 1) / steps - 1
    profile = 1 - (centres[:, None] ** 2 + centres**2) / 2
    for layers, box, weight, part in zip(
        maps, windows.xyxy * zoom, windows.weight, windows.is_part, strict=True
    ):
        xs, ys = (np.floor(np.linspace(*box[i::2], steps + 1) + 0.5).astype(int) for i in (0, 1))
        for (row, column), height in np.ndenumerate(profile):
            layers[int(part), ys[row] : ys[row + 1], xs[column] : xs[column + 1]] = height
        layers *= weight / layers.sum()
    return maps.reshape(len(maps), 2 * (SIDE * zoom) ** 2)


def pixel_votes(windows):
    maps = painted(windows)
    votes = np.zeros((len(windows.sigma), maps.shape[1]))
    np.add.at(votes, windows.owner, maps)
    return votes


def pixel_value(windows, chosen, objective):
    votes = pixel_votes(windows)
    best = votes[chosen].max(axis=0, initial=0)
    if objective == "sum-max":
        return best.sum()
    if objective == "edge-count":
        return (votes[:, best > 0] > 0).sum()
    covered = np.zeros_like(votes)
    for a in chosen:
        covered = np.maximum(covered, windows.sigma[a] * np.minimum(votes[a], votes))
    covered[chosen] = votes[chosen]
    return covered.sum()


def window_votes(windows):
    # Zoomed, the steps of a centred window fall on whole pixels.
    maps = painted(windows, zoom=windows.centring)
    votes = np.zeros((len(windows.sigma), len(maps)))
    for own, owner in zip(maps, windows.owner, strict=True):
        votes[owner] += windows.sigma[owner] * np.minimum(own, maps).sum(axis=1)
    votes = np.minimum(votes, windows.weight)
    votes[windows.owner, np.arange(len(maps))] = windows.weight
    return votes
