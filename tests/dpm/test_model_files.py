import io
import json
import struct
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

import bridge
import dpm
from dpm.io.documents import reading
from dpm.model import matfile
from dpm.storage.npz import model_arrays, model_from_arrays
from tests.dpm.random_models import models, noise, star_model

IMAGE = noise(130, 140)


def best_scores(model):
    maps = dpm.compute_responses(model, dpm.build_pyramid(IMAGE, model))
    found = maps.candidates(-3)
    return np.column_stack([found.score, found.xyxy])


def release_3(channels=31, compress=False):
    """The bytes of a one-component model, laid out as voc-release 3 saves it."""
    rng = np.random.default_rng(0)

    def cells(*entries):
        return np.array(entries, dtype=object)

    part = {"partindex": 1, "defindex": 1}
    model = {
        "sbin": 8,
        "interval": 2,
        "thresh": 0.5,
        "maxsize": [3, 2],
        "rootfilters": cells({"w": rng.normal(0, 0.1, (3, 2, channels))}),
        "partfilters": cells({"w": rng.normal(0, 0.1, (2, 2, channels))}),
        "defs": cells({"w": [0.1, 0, 0.2, 0], "anchor": [1, 4]}),
        "offsets": cells({"w": -0.5}),
        "components": cells({"rootindex": 1, "offsetindex": 1, "parts": cells(part)}),
    }
    scipy.io.savemat(file := io.BytesIO(), {"notes": "x", "model": model}, do_compression=compress)
    return file.getvalue()


def npz(arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def test_every_published_model_converts_without_changing_its_scores(data, tmp_path):
    paths = [path for path in (data / "models").rglob("*.*") if path.suffix in (".mat", ".xml")]
    assert len(paths) == 56
    for path in paths:
        model = dpm.load_model(path)
        assert model.label == path.stem.split("_")[0] or "inria" in path.stem
        assert model.is_star == ("grammar" not in path.stem)
        dpm.save_model(model, tmp_path / "model.npz")
        again = dpm.load_model(tmp_path / "model.npz")
        np.testing.assert_equal(model_arrays(again), model_arrays(model))
        if model.label == "person":
            np.testing.assert_array_equal(best_scores(again), best_scores(model))


def test_opencvs_sample_is_release_5s_inria_model(data):
    ours = dpm.load_model(data / "models/opencv/inriaperson.xml")
    theirs = dpm.load_model(data / "models/release5/INRIA/inriaperson_final.mat")
    theirs = replace(theirs, extra_octave=False, interval=ours.interval)
    assert ours.label == "person"
    np.testing.assert_allclose(best_scores(ours)[:50, 0], best_scores(theirs)[:50, 0], atol=1e-3)


@pytest.mark.parametrize("compress", [False, True])
def test_release_3_indices_and_label(tmp_path, compress):
    (path := tmp_path / "Cat_final.MAT").write_bytes(release_3(compress=compress))
    model = dpm.load_model(path)
    (component,) = model.components
    assert (model.label, model.padding, component.size) == ("cat", (3, 2), (3, 2))
    assert component.parts[1].anchor == (3, 0)
    assert component.parts[1].deformation == (0.1, 0, 0.2, 0)


@given(models())
@settings(max_examples=15)
def test_any_model_survives_its_file(tmp_path_factory, model):
    model = replace(model, calibration={"a": np.arange(3.0)}, provenance={"note": "é"})
    dpm.save_model(model, path := tmp_path_factory.mktemp("model") / "m.npz")
    again = dpm.load_model(path)
    np.testing.assert_array_equal(best_scores(again), best_scores(model))
    np.testing.assert_equal(again.calibration, {"a": [0, 1, 2]})
    assert again.provenance == {"note": "é"}


def test_a_file_of_format_version_1_opens_whole():
    stored = dpm.load_model(Path(__file__).with_name("stored") / "model_v1.npz")
    np.testing.assert_allclose(best_scores(stored), best_scores(star_model()), atol=1e-5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such model"),
        (b"", "not a model"),
        (b"\xff\xd8\xff a photo", "not a model"),
        (release_3()[:-100], "truncated"),
        (release_3(compress=True)[:-9], "truncated"),
        (release_3().replace(b"model", b"other"), "no variable called 'model'"),
        (release_3(channels=32), "31 channels"),
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM", "-v7"),
        (b"<opencv_storage><cascade/></opencv_storage>", "not an OpenCV DPM model"),
        (b"<opencv_storage><NumFeatures>31</NumFeatures></opencv_storage>", "declares 31"),
        (b"<opencv_storage><SBin>", "no element found"),
        (npz({"weights": np.zeros(3)}), "not a submod-dpm model"),
        (npz(model_arrays(star_model()))[:-50], "truncated"),
        (npz(model_arrays(star_model()) | {"format_version": 4}), "upgrade"),
        (npz(model_arrays(star_model()) | {"weights": np.array([print])}), "allow_pickle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, content, message):
    path = tmp_path / "broken.mat"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(dpm.InputError, match=message) as error:
        dpm.load_model(path)
    assert str(error.value).count(str(path)) == 1
    assert "\n" not in str(error.value)


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(matfile, "MAX_INFLATED_BYTES", 2**20)
    packed = zlib.compress(bytes(2**21))
    content = release_3()[:128] + struct.pack("<II", 15, len(packed)) + packed
    (path := tmp_path / "large.mat").write_bytes(content)
    with pytest.raises(dpm.InputError, match="limit of 1 MiB"):
        dpm.load_model(path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.sampled_from([release_3(), npz(model_arrays(star_model()))]), st.data())
@settings(max_examples=300)
def test_a_damaged_file_detects_or_raises_our_error(tmp_path_factory, content, data):
    damaged = bytearray(content)
    for _ in range(data.draw(st.integers(1, 4))):
        damaged[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    (path := tmp_path_factory.getbasetemp() / "damaged").write_bytes(damaged)
    with suppress(dpm.InputError):
        assert np.isfinite(bridge.Detector(path, "nms").detect(IMAGE[:50, :50]).xyxy).all()


def places_in(value):
    """Each container in a JSON value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("odd", [None, True, -1, 0, 3, 1.5, 1e30, np.nan, "1", [], [1, 2], {}])
def test_any_odd_value_in_the_structure_detects_or_raises_our_error(odd):
    model = star_model(interval=1)
    arrays = model_arrays(replace(model, components=model.components[:1]))
    structure = json.loads(arrays["structure"].item())
    for container, key in places_in(structure):
        usual, container[key] = container[key], odd
        edited = arrays | {"structure": np.array(json.dumps(structure))}
        container[key] = usual
        with suppress(dpm.InputError):
            with reading("the file"):
                model = model_from_arrays(edited)
            assert np.isfinite(bridge.Detector(model, "nms").detect(IMAGE[:50, :50]).xyxy).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"filters": [np.zeros((2, 2, 31))] * 6}, "filter 0 has shape"),
        ({"filters": [np.full((2, 2, 32), np.nan)] * 6}, "finite"),
        ({"filters": [np.zeros((2, 2, 32))]}, "filter index"),
        ({"components": ()}, "components"),
        ({"cell_size": 7}, "multiple of 2"),
        ({"padding": (-1, 0)}, "padding"),
        ({"interval": 0}, "interval"),
        ({"extra_octave": 3}, "extra_octave must be true or false"),
        ({"threshold": "1"}, "threshold must be a number"),
    ],
)
def test_a_malformed_model_cannot_be_made(changes, message):
    with pytest.raises(dpm.InputError, match=message):
        replace(star_model(), **changes)
