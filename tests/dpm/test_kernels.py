"""Every build of the kernels that this CPU runs, against the plain definitions."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dpm
from dpm.features import hog
from dpm.kernels import USABLE
from dpm.scoring import plan, responses, scanner, spectra
from tests.dpm import definitions
from tests.dpm.random_models import deformations, models, noise, pairs, star_model

seeds = st.integers(0, 999)


@pytest.fixture(scope="module", params=USABLE, autouse=True)
def kernels(request):
    build = import_module(f"dpm.kernels._{request.param}")
    with pytest.MonkeyPatch.context() as patch:
        for module in (plan, hog, responses, scanner, spectra):
            patch.setattr(module, "kernels", build)
        yield build
    plan.plan_for.cache_clear()


@given(pairs(1, 140), st.floats(0.5, 1), st.sampled_from([1, 64, 255]), seeds)
def test_a_chain_has_the_features_of_each_resized_image(kernels, shape, scale, step, seed):
    # With coarse steps, an error in a pixel's last bit moves its vote to another orientation.
    image = noise(*shape, seed) // step * step
    levels = kernels.chain_features(kernels.Planes(image), scale, [[2, 4], [2], [3]])
    scaled = definitions.resize(image, scale)
    half = definitions.resize(scaled, 0.5)
    sources = [(scaled, 2), (scaled, 4), (half, 2), (definitions.resize(half, 0.5), 3)]
    for level, source in zip(levels, sources, strict=True):
        np.testing.assert_allclose(level, definitions.hog(*source), atol=2e-6)


@given(pairs(1, 90), st.integers(2, 9), st.sampled_from([1, 64, 255]), seeds)
def test_hog(shape, cell, step, seed):
    # Coarse steps make the ties between colours and between orientations common.
    image = noise(*shape, seed) // step * step
    np.testing.assert_allclose(dpm.hog(image, cell), definitions.hog(image, cell), atol=2e-6)


def test_mirrored_features_are_the_features_of_the_mirrored_image():
    # Odd differences leave no gradient exactly vertical: the one tie that is not symmetric.
    image = (noise(48, 56)[..., 0] // 2 * 2 + np.arange(56) // 2 % 2).astype(np.uint8)
    np.testing.assert_allclose(dpm.mirror(dpm.hog(image)), dpm.hog(image[:, ::-1]), atol=1e-6)


@given(pairs(0, 40), deformations, st.none() | st.integers(0, 50), st.booleans(), seeds)
def test_distance_transform(shape, cost, limit, holes, seed):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=shape).astype(np.float32)
    scores[rng.random(shape) < 0.7 * holes] = -np.inf
    expected = definitions.distance_transform(scores, cost, limit)
    np.testing.assert_allclose(dpm.distance_transform(scores, cost, limit), expected, atol=1e-4)


def assert_same_table(found, expected):
    table = np.full(expected.shape, -np.inf)
    if found is not None:
        table[: found.values.shape[0], : found.values.shape[1]] = found.values
    np.testing.assert_allclose(table, expected, atol=1e-4, rtol=1e-6)


@given(models(), pairs(8, 90))
@settings(max_examples=30)
def test_responses_and_scores(model, shape):
    features = dpm.build_pyramid(noise(*shape), model)
    maps = dpm.compute_responses(model, features)
    for level, cells in enumerate(features.levels):
        for index, weights in enumerate(model.filters):
            if (found := maps.filter(index, level)) and found.values.size:
                padding = [-start for start in found.origin]
                assert_same_table(found, definitions.response(cells, weights, padding))
        for index, component in enumerate(model.components):
            expected = definitions.component_scores(model, features, component, level)
            assert_same_table(maps.component(index, level), expected)


@given(models(), pairs(24, 90))
@settings(max_examples=30)
def test_votes_explain_the_scores(model, shape):
    features = dpm.build_pyramid(noise(*shape), model)
    found = dpm.compute_responses(model, features).candidates(-50)
    votes = found.votes
    np.testing.assert_allclose(found.bias + votes.score.sum(axis=1), found.score, atol=1e-3)
    assert (np.isnan(votes.xyxy).any(axis=2) == (votes.filter < 0)).all()
    for row, slot in np.argwhere(votes.filter >= 0)[:: len(found) // 10 + 1]:
        weights = model.filters[votes.filter[row, slot]]
        patch = features.patch(votes.level[row, slot], votes.cell[row, slot], weights.shape[:2])
        assert np.vdot(patch, weights) == pytest.approx(votes.response[row, slot], abs=1e-4)


def test_filters_that_span_half_of_the_channels_give_the_same_responses():
    model, axes = star_model(), np.linalg.qr(np.random.default_rng(0).normal(size=(32, 16))).Q
    model = replace(model, filters=[each @ axes @ axes.T for each in model.filters])
    assert spectra._basis(np.concatenate(model.filters, axis=None).reshape(-1, 32)).shape[1] == 16
    pyramid = dpm.build_pyramid(noise(70, 90), model)
    found = dpm.compute_responses(model, pyramid).candidates(-np.inf)[::97]
    for votes in (found.votes[row] for row in range(len(found))):
        for index, level, cell, response in zip(
            votes.filter, votes.level, votes.cell, votes.response, strict=True
        ):
            patch = pyramid.patch(level, cell, model.filters[index].shape[:2])
            assert response == pytest.approx(np.vdot(patch, model.filters[index]), abs=1e-4)


def test_a_filter_that_is_idle_in_one_octave_leaves_the_others_scores_alone():
    filters = np.random.default_rng(0).normal(0, 0.1, (25, 2, 2, 32))
    many = dpm.Component(tuple(map(dpm.Part, range(24))), size=(2, 2))
    late = dpm.Component((dpm.Part(24),), (-np.inf, 0, 0), size=(2, 2))
    model = dpm.Model(
        label="", filters=filters, components=(many, late), threshold=0, padding=(1, 1), interval=1
    )
    features = dpm.build_pyramid(noise(70, 90), model)
    maps = dpm.compute_responses(model, features)
    assert maps.filter(24, 0) is None
    for level in (0, 1):
        for index, component in enumerate(model.components):
            expected = definitions.component_scores(model, features, component, level)
            assert_same_table(maps.component(index, level), expected)
