import pytest

import dpm
from tests.dpm.datasets.samples import lay_out
from tests.dpm.io.clips import numbered, write_clip

INFO = "[Sequence]\nimDir=img1\nseqLength=3\nimWidth=640\nimHeight=480\n"


@pytest.mark.parametrize(
    "files",
    [
        {"gt/gt.txt": "2,1,21.5,11,40,80,1,1,0.5\n"},
        {"gt/gt.txt": "2, 1, 21.5, 11, 40, 80, 1, 7.25, -3, 0\r\n"},
        {"gt/gt.txt": "2;1;21,5;11;40;80;1;1;1;\n;;;;\n"},
        {"gt.txt": "# frame id x y w h\n2.0 1 21.5 11 40 80\n"},
        {"gt/gt.txt": "2,1,20.5,10,40,80,1,2,1.0\n", "gt/labels.txt": "car\nperson\n"},
    ],
)
def test_every_form_gives_the_same_object(tmp_path, files):
    with pytest.warns(dpm.InputWarning, match="annotated, but missing"):
        dataset = dpm.load_dataset(lay_out(tmp_path, files | {"seqinfo.ini": INFO}))
    people = [image.only(dataset.find_label("person")) for image in dataset]
    assert [(i.id, i.size, i.required.sum()) for i in people] == [
        (number, (640, 480), number == 2) for number in (1, 2, 3)
    ]
    assert people[1].xyxy.tolist() == [[20.5, 10, 60.5, 90]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,1,1,9,9", "line 1: frames are numbered from 1"),
        ("1,1,1,1,9,9\n9999999999,1,1,1,9,9", "line 2: .* at most 2,000,000"),
        ("1,1,1,1,9,9,1,40,1", "class 40 is unknown"),
        ('1,1,"1,221",1,9,9', "1,221 may have a decimal mark or a thousands"),
        ("1;1;1.221;1;9,5;9", "1.221 may have a decimal mark or a thousands"),
        ("", "no annotated images"),
    ],
)
def test_errors_name_the_cause(tmp_path, text, message):
    with pytest.raises(dpm.InputError, match=message):
        dpm.load_dataset(lay_out(tmp_path, {"gt.txt": text}))


def test_an_annotated_frame_without_its_image_is_reported(tmp_path):
    files = {"img1/000001.jpg": (9, 9), "gt/gt.txt": "1,1,1,1,5,5\n2,1,1,1,5,5"}
    with pytest.warns(dpm.InputWarning, match="have no image: 2"):
        assert len(dpm.load_dataset(lay_out(tmp_path, files))) == 1


def test_frames_of_another_size_than_the_annotated_one(tmp_path):
    files = {"img1/1.jpg": (320, 240), "gt.txt": "1,1,21,11,40,80", "seqinfo.ini": INFO}
    assert dpm.load_dataset(lay_out(tmp_path, files))[0].xyxy.tolist() == [[10, 5, 30, 45]]
    with pytest.raises(dpm.InputError, match="is 64 x 48, but was annotated as 640 x 480"):
        dpm.load_dataset(write_clip(tmp_path / "a.mp4", numbered(2)))


def test_images_numbered_from_zero_are_refused(tmp_path):
    files = {"img1/0.jpg": (9, 9), "img1/1.jpg": (9, 9), "gt/gt.txt": "1,1,1,1,5,5"}
    with pytest.raises(dpm.InputError, match="numbered from 0"):
        dpm.load_dataset(lay_out(tmp_path, files))
