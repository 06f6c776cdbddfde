"""Small random models and images, so that tests need no outside data."""

import numpy as np
from hypothesis import strategies as st

import dpm


def noise(height, width, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)


def star_model(seed=0, label="thing", **settings):
    """Two components of a root and two parts, with a box predictor."""
    rng = np.random.default_rng(seed)
    sizes = [(5, 3), (3, 3), (4, 2), (3, 5), (3, 3), (2, 4)]
    cost = dpm.Deformation(0.05, 0.01, 0.08, -0.02)
    components = tuple(
        dpm.Component(
            parts=(
                dpm.Part(root),
                dpm.Part(root + 1, (0, 1), True, cost),
                dpm.Part(root + 2, (2, 2), True, cost.mirrored()),
            ),
            bias=(0.0, -0.1, 0.1),
            size=sizes[root],
            predictor=dpm.BoxPredictor(rng.normal(0, 0.03, (7, 4))),
        )
        for root in (0, 3)
    )
    filters = [rng.normal(0, 0.1, (*size, 32)) for size in sizes]
    return dpm.Model(
        label=label,
        filters=tuple(weights - weights.mean() for weights in filters),
        components=components,
        **{"threshold": 0.8, "padding": (3, 3), "interval": 3} | settings,
    )


def pairs(least, most):
    return st.tuples(st.integers(least, most), st.integers(least, most))


deformations = st.builds(
    dpm.Deformation,
    *[st.sampled_from([0.0, 0.01, 0.1, 2.0]), st.sampled_from([0.0, -0.2, 0.05])] * 2,
)


@st.composite
def models(draw):
    """Any shape of model: shared choices, barred octaves, oversized filters, far anchors."""
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    sizes = draw(st.lists(pairs(1, 7) | pairs(1, 19), min_size=1, max_size=5))
    contents = list(range(len(sizes)))
    biases = st.tuples(*[st.sampled_from([0.0, 0.5, -0.25, 1.0, -np.inf])] * 3)

    def parts():
        content = st.sampled_from(tuple(contents))
        part = st.builds(dpm.Part, content, pairs(-3, 6), st.booleans(), st.none() | deformations)
        return st.lists(part, min_size=1, max_size=3).map(tuple)

    for _ in range(draw(st.integers(0, 2))):
        rules = draw(st.lists(st.builds(dpm.Rule, parts(), biases), min_size=1, max_size=2))
        contents.append(dpm.Choice(tuple(rules)))
    component = st.builds(dpm.Component, parts(), biases, size=pairs(1, 6), predictor=st.none())
    return dpm.Model(
        label="thing",
        filters=tuple(rng.normal(0, 0.1, (*size, 32)) for size in sizes),
        components=tuple(draw(st.lists(component, min_size=1, max_size=2))),
        threshold=0.0,
        padding=draw(pairs(0, 6)),
        part_padding=draw(st.none() | pairs(0, 9)),
        interval=draw(st.integers(1, 2)),
        extra_octave=draw(st.booleans()),
        max_displacement=draw(st.none() | st.integers(0, 5)),
        components_compete=draw(st.booleans()),
    )
