"""Find lines among points by equation 2.12, with no suppression of nearby peaks.

Each point votes for every line, with the log-likelihood that it lies on that line. A point counts
only its best vote among the chosen lines and the background, and each line has a fixed price.
Near-copies of a chosen line then gain nothing, and the price decides how many lines there are.
"""

import numpy as np

import submod

random = np.random.default_rng(0)
NOISE = 0.01
TRUE_LINES = [(30, 0.2), (36, 0.2), (120, -0.3)]  # the normal's angle, and the offset along it


def normal(degrees):
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=-1)


points = [random.uniform(-1, 1, (150, 2))]  # clutter
for angle, offset in TRUE_LINES:
    along, across = random.uniform(-0.9, 0.9, (80, 1)), random.normal(offset, NOISE, (80, 1))
    points.append(along * normal(angle + 90) + across * normal(angle))
points = np.concatenate(points)

lines = [(angle, step / 100) for angle in range(180) for step in range(-100, 101, 2)]
angles, offsets = np.transpose(lines)
distances = normal(angles) @ points.T - offsets[:, None]

# Adding one constant to all votes changes no pick, so they are shifted to start at zero.
votes = np.maximum(0, 8 - distances**2 / (2 * NOISE**2))
explained = submod.FacilityLocation(votes, background=4, candidates=lines)
found = submod.maximize(explained, k=20, min_gain=60)  # stop when a line is not worth its price

owners = explained.assignment(found.items)
for place, (angle, offset) in enumerate(found.items):
    print(f"line at {angle} degrees, offset {offset:.2f}: {np.sum(owners == place)} points")
print(f"background: {np.sum(owners < 0)} points")
