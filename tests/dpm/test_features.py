from dataclasses import replace

import numpy as np
import pytest

import dpm
from dpm.features import CHANNELS, Geometry


class Brightness(dpm.Features):
    """One level, whose cells are twice as wide as they are tall."""

    def geometry(self, image_size, spacing, zoom):
        return Geometry(image_size, spacing, zoom, np.array([[4.0, 8.0]]))

    def chains(self, photo, geometry):
        bright = photo.pixels[2::4, 4::8, :1] / np.float32(255)
        return lambda chain: [np.pad(bright, [(0, 0), (0, 0), (0, CHANNELS - 1)])]


def bright_spot_model():
    weights = np.zeros((2, 2, CHANNELS))
    weights[..., 0] = 1
    spot = dpm.Component((dpm.Part(0),), size=(2, 2))
    return dpm.Model(
        label="spot",
        filters=(weights,),
        components=(spot,),
        threshold=3.5,
        padding=(0, 0),
        features=Brightness(),
    )


def test_other_features_are_scored_in_their_own_geometry_beside_hog():
    image = np.zeros((40, 64, 3), np.uint8)
    image[12:20, 24:40] = 255
    model = bright_spot_model()
    as_hog = replace(model, features=dpm.features.HOG)
    own, hog = dpm.Scanner([model, as_hog]).scan(image)
    assert own.candidates.xyxy.tolist() == [[24, 12, 40, 20]]
    assert not len(hog.candidates)
    with pytest.raises(dpm.InputError, match="features"):
        dpm.compute_responses(model, dpm.build_pyramid(image, as_hog))


def test_a_file_does_not_pass_other_features_off_as_hog(tmp_path):
    with pytest.raises(dpm.InputError, match="features of your own"):
        dpm.save_model(bright_spot_model(), tmp_path / "spot.npz")
