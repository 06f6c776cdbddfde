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
        {"gt.txt": "sep=;\nStreet 4, May\n\n2;1;21,5;11;40;80\n"},
        {"gt.txt": "# frame id x y w h\n2.0 1 21.5 11 40 80\n"},
        {"gt/gt.txt": "2,1,20.5,10,40,80,1,2,1.0\n", "gt/labels.txt": "car\nperson\n"},
        {"gt/gt.txt": "2,1,20.5,10,40,80,1,2,0.0,-1\n", "gt/labels.txt": "car\nperson\n"},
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
        ("1;1;20,5;1;9;9\n2;1;1.200;1;9;9", "line 2: 1.200 may have a decimal mark"),
        ("1,1,1,1,9,9\n2000000,1,1,1,9,9", "check the last frame's number"),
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


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("seqinfo.INI", INFO),
        ("seqinfo.ini", INFO.replace("\n", "\r")),
        ("seqinfo.ini", INFO.replace("\n", " ; a comment\n")),
    ],
)
def test_the_stated_size_is_read_however_it_was_saved(tmp_path, name, text):
    files = {"img1/1.jpg": (320, 240), "gt.txt": "1,1,21,11,40,80", name: text}
    assert dpm.load_dataset(lay_out(tmp_path, files))[0].xyxy.tolist() == [[10, 5, 30, 45]]


def test_results_may_have_a_title(tmp_path):
    files = {"img1/1.jpg": (99, 99), "gt.txt": "1,1,1,1,5,5", "r.txt": "Run 2\n\n1,-1,3,3,5,5,0.9"}
    dataset = dpm.load_dataset(lay_out(tmp_path, files))
    assert dpm.read_results(tmp_path / "r.txt", dataset)[0][0].xyxy.tolist() == [[2, 2, 7, 7]]


def test_images_numbered_from_zero_are_refused(tmp_path):
    files = {"img1/0.jpg": (9, 9), "img1/1.jpg": (9, 9), "gt/gt.txt": "1,1,1,1,5,5"}
    with pytest.raises(dpm.InputError, match="numbered from 0"):
        dpm.load_dataset(lay_out(tmp_path, files))


@pytest.mark.parametrize(("name", "required"), [("MOT17-02", [1, 0, 0]), ("MOT20-01", [1, 1, 0])])
def test_hidden_people_are_not_required(tmp_path, name, required):
    text = "".join(f"1,1,1,1,5,5,1,1,{visibility}\n" for visibility in (0.5, 0.25, 0.2))
    [image] = dpm.load_dataset(lay_out(tmp_path / name, {"img1/1.jpg": (9, 9), "gt/gt.txt": text}))
    assert image.required.tolist() == required


def test_a_crowd_is_no_region_to_ignore(tmp_path):
    files = {"img1/1.jpg": (99, 99), "gt/gt.txt": "1,1,1,1,5,5,1,1,1\n1,2,11,11,80,80,0,13,1"}
    found = dpm.Detections([[20, 20, 40, 60]], [0.9], "person")
    assert dpm.evaluate(dpm.load_dataset(lay_out(tmp_path, files)), [found], "person").outcome == [
        0
    ]


def test_cvat_numbers_its_frames_in_the_order_of_their_names(tmp_path):
    files = {f"img1/frame_{number:06}.PNG": (99, 99) for number in range(3)}
    files |= {"gt/labels.txt": "cow", "gt/gt.txt": "1,1,10,1,5,5,1,1,1\n2,1,50,1,5,5,1,1,1"}
    dataset = dpm.load_dataset(lay_out(tmp_path, files | {"r.txt": "2,-1,51,2,5,5,0.9"}))
    assert [image.xyxy[:, 0].tolist() for image in dataset] == [[10], [50], []]
    assert [image.path.stem[-1] for image in dataset.every(2)] == ["0", "2"]
    assert list(map(len, dpm.read_results(tmp_path / "r.txt", dataset).detections)) == [0, 1, 0]


@pytest.mark.parametrize("row", ["0 .25 .5 .2 .4 .9", "0 0.25 0.5 0.2 0.4 0.9 17"])
def test_ultralytics_names_a_frames_labels_after_its_video(tmp_path, row):
    lay_out(tmp_path, {"gt.txt": "1,1,1,1,5,5", "run/my_clip_1.txt": row, "run/my_clip_3.txt": row})
    dataset = dpm.load_dataset(write_clip(tmp_path / "my_clip.mp4", numbered(3)))
    assert list(map(len, dpm.read_results(tmp_path / "run", dataset).detections)) == [1, 0, 1]
