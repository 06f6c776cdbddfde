import json

import pytest

from bridge.review.log import AnswerLog, Entry
from dpm import InputError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "work" / "out" / "answers.jsonl"


@pytest.fixture
def entries(path):
    photos = path.parents[1].resolve() / "photos"
    return [
        Entry(photos / name, (30, 20), (0.1, 1.0, 10.0 + n, 1 / 3 + 9), verdict)
        for n, (name, verdict) in enumerate([("a.jpg", True), ("é\n.png", False), ("a.jpg", None)])
    ]


def write(path, entries):
    log = AnswerLog(path, "person")
    for entry in entries:
        log.append(entry)
    log.close()


def read(path):
    log = AnswerLog(path, "person")
    log.close()
    return log.entries


def test_round_trip_with_undo(path, entries):
    log = AnswerLog(path, "person")
    for entry in entries:
        log.append(entry)
    log.withdraw(entries[2])
    log.close()
    assert read(path) == entries[:2]
    assert len(path.read_text().splitlines()) == 5


def test_a_kill_at_any_byte_loses_only_the_unfinished_line(path, entries):
    write(path, entries[:2])
    whole = path.read_bytes()
    last_line = whole.rindex(b"\n", 0, -1) + 1
    for cut in range(last_line - 1, len(whole) + 1, 5):
        path.write_bytes(whole[:cut])
        write(path, entries[2:])
        kept = 2 if cut >= len(whole) - 1 else 1
        assert read(path) == [*entries[:kept], entries[2]]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\n\n"),
        lambda text: text.rstrip(),
    ],
)
def test_a_log_saved_by_an_editor(path, entries, save):
    write(path, entries[:2])
    path.write_bytes(save(path.read_bytes()))
    write(path, entries[2:])
    assert read(path) == entries


def test_moves_with_its_images(path, entries, tmp_path):
    write(path, entries)
    (tmp_path / "work").rename(tmp_path / "moved")
    assert read(tmp_path / "moved/out/answers.jsonl")[0].path == tmp_path / "moved/photos/a.jpg"


@pytest.mark.parametrize("change", [(b"\n", b"\r\n"), (b", ", b",")])
def test_a_log_saved_by_an_editor_during_the_review(path, entries, change):
    write(path, entries[:2])
    log = AnswerLog(path, "person")
    path.write_bytes(path.read_bytes().replace(*change))
    log.append(entries[2])
    log.close()
    assert read(path) == entries


def test_a_no_to_the_same_box_does_not_erase_a_yes(path, entries):
    yes, no = entries[0], entries[0]._replace(accepted=False)
    write(path, [yes, no])
    log = AnswerLog(path, "person")
    assert log.entries == [yes, no]
    log.withdraw(no)
    log.close()
    assert read(path) == [yes]


def test_an_answer_that_failed_to_reach_the_disk_is_not_kept(path, entries, monkeypatch):
    def fail(_):
        raise OSError("disk full")

    log = AnswerLog(path, "person")
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", fail)
        with pytest.raises(OSError, match="disk full"):
            log.append(entries[0])
    log.append(entries[1])
    log.close()
    assert read(path) == [entries[1]]


def test_one_review_at_a_time(path):
    log = AnswerLog(path, "person")
    with pytest.raises(InputError, match="another review"):
        AnswerLog(path, "person")
    log.close()
    assert read(path) == []


HEADER = {"format": "dpm-review", "version": 1, "label": "person"}
ANSWER = {"image": "a.jpg", "size": [3, 3], "xyxy": [0, 0, 1, 1], "answer": "yes"}


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([HEADER | {"version": 2}], "version 2"),
        ([HEADER | {"label": "car"}], "about 'car'"),
        (["my notes"], "not a review log"),
        ([HEADER, ANSWER | {"answer": "maybe"}], "line 2: the answer"),
        ([HEADER, ANSWER, ANSWER | {"xyxy": [1, 2]}], "line 3: a box has 4"),
        ([HEADER, [], ANSWER], "line 2"),
    ],
)
def test_refuses_and_leaves_alone(path, records, message):
    text = "".join(json.dumps(record) + "\n" for record in records)
    path.parent.mkdir(parents=True)
    path.write_text(text)
    for _ in range(2):
        with pytest.raises(InputError, match=message):
            read(path)
    assert path.read_text() == text
