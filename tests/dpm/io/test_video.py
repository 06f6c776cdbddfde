import av
import numpy as np
import pytest

import dpm
from dpm.figures.drawing import draw_video
from dpm.io.video import Video, extract_frames
from tests.dpm.io.clips import number_in, numbered, write_clip

KINDS = [
    ("mp4", "libx264"),
    ("mkv", "libx264"),
    ("webm", "libvpx"),
    ("avi", "mpeg4"),
    ("avi", "mjpeg"),
    ("flv", "libx264"),
]


@pytest.mark.parametrize(("suffix", "codec"), [*KINDS, ("ts", "libx264"), ("mov", "libx264")])
def test_frames_have_their_numbers_and_times(tmp_path, suffix, codec):
    video = Video(write_clip(tmp_path / f"é: a.{suffix}", numbered(20), codec))
    frames = list(video.frames(3, start=2))
    assert [frame.number for frame in frames] == [4, 7, 10, 13, 16, 19]
    assert [number_in(frame.pixels) for frame in frames] == [4, 7, 10, 13, 16, 19]
    assert [frame.time for frame in frames] == pytest.approx([0.3, 0.6, 0.9, 1.2, 1.5, 1.8])
    assert (video.fps, video.count()) == (10, 20)


def test_a_title_that_is_not_utf_8_does_no_harm(tmp_path):
    path = write_clip(tmp_path / "a.avi", numbered(3), "mpeg4", title="a cafe")
    assert b"a cafe" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"a cafe", "a café".encode("latin-1")))
    assert [number_in(frame.pixels) for frame in Video(path).frames()] == [1, 2, 3]


@pytest.mark.parametrize("share", [0.3, 0.6, 0.8])
@pytest.mark.parametrize(("suffix", "codec"), [*KINDS, ("ts", "libx264")])
def test_a_cut_file_gives_its_whole_frames_and_then_an_error(tmp_path, suffix, codec, share):
    path = write_clip(tmp_path / f"a.{suffix}", numbered(40), codec)
    whole = [frame.pixels for frame in Video(path).frames()]
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    kept = []
    with pytest.raises(dpm.InputError, match=rf"a\.{suffix}: damaged"):
        kept.extend(frame.pixels for frame in Video(path).frames())
    assert len(kept) > 10 * share - 3
    np.testing.assert_array_equal(kept, whole[: len(kept)])


def test_damage_in_the_middle_is_not_patched_up(tmp_path):
    content = bytearray((path := write_clip(tmp_path / "a.mp4", numbered(40))).read_bytes())
    content[len(content) // 2 : len(content) // 2 + 3000] = bytes(3000)
    path.write_bytes(content)
    with pytest.warns(dpm.InputWarning, match="damaged after frame"):
        files = extract_frames(path, tmp_path / "frames")
    assert 10 < len(files) < 25
    assert [number_in(dpm.load_image(file)) for file in files] == [int(f.stem) for f in files]


@pytest.mark.parametrize(
    ("suffix", "codec"), [("avi", "mjpeg"), ("mkv", "mjpeg"), ("webm", "libvpx")]
)
def test_a_lost_frame_never_shifts_the_numbers(tmp_path, suffix, codec):
    path = write_clip(tmp_path / f"a.{suffix}", numbered(40), codec, g="5")
    with av.open(path) as container:
        place = [packet.pos for packet in container.demux()][19]
    with path.open("r+b") as file:
        file.seek(place - 8)
        file.write(bytes(16))
    kept = []
    with pytest.raises(dpm.InputError, match="damaged after frame 19"):
        kept.extend(number_in(frame.pixels) for frame in Video(path).frames())
    assert kept == list(range(1, 20))


def test_frames_and_their_detections_are_written_as_they_come(tmp_path):
    frames = Video(write_clip(tmp_path / "a.mp4", numbered(4))).frames(2)
    found = dpm.Detections([[0, 0, 4, 4]], [0.5], "cat")
    dpm.write_results(((frame, found) for frame in frames), tmp_path / "a.csv")
    rows = (tmp_path / "a.csv").read_text().splitlines()[1:]
    assert [(row[:5], row[-5:]) for row in rows] == [("a.mp4", "1,0.0"), ("a.mp4", "3,0.2")]


@pytest.mark.parametrize("text", ["", "words", "ffconcat version 1.0\nfile b.mp4\n"])
def test_what_is_no_video_is_refused(tmp_path, text):
    write_clip(tmp_path / "b.mp4", numbered(2))
    (tmp_path / "a.mp4").write_text(text)
    with pytest.raises(dpm.InputError, match=r"a\.mp4: not a video"):
        Video(tmp_path / "a.mp4")


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_phones_rotation_and_mirror_are_applied(tmp_path, turns, is_mirrored):
    shown = np.zeros((1, 48, 64, 3), np.uint8)
    shown[:, :16, :32] = 255
    stored = np.rot90(shown[:, :, ::-1] if is_mirrored else shown, -turns, (1, 2)).copy()
    turn = {"degrees": 90 * turns, "hflip": is_mirrored}
    [frame] = Video(write_clip(tmp_path / "a.mp4", stored, turn=turn)).frames()
    np.testing.assert_array_equal(frame.pixels > 127, shown[0] > 127)


def test_a_drawn_video_keeps_uneven_times_and_takes_odd_sizes(tmp_path):
    source = Video(write_clip(tmp_path / "a.mp4", numbered(4), ticks=[0, 10, 50, 55]))
    with draw_video(tmp_path / "b.mp4", source.fps) as draw:
        for frame in source.frames():
            draw(frame._replace(pixels=frame.pixels[:47, :63]), dpm.Detections())
    frames = list(Video(tmp_path / "b.mp4").frames())
    assert [(f.time, number_in(f.pixels)) for f in frames] == [
        (0, 1),
        (0.1, 2),
        (0.5, 3),
        (0.55, 4),
    ]


def test_extracted_frames_are_kept_but_never_mixed_with_another_videos(tmp_path):
    first = extract_frames(write_clip(tmp_path / "a.mp4", numbered(5)), tmp_path / "out", 2)
    times = [file.stat().st_mtime_ns for file in first]
    assert [file.name for file in first] == ["000001.jpg", "000003.jpg", "000005.jpg"]
    assert len(extract_frames(tmp_path / "a.mp4", tmp_path / "out")) == 5
    assert [file.stat().st_mtime_ns for file in first] == times
    with pytest.raises(dpm.InputError, match="is not a frame of"):
        extract_frames(write_clip(tmp_path / "b.mp4", numbered(9)[::-1]), tmp_path / "out")


@pytest.mark.parametrize("clips", [(40, 5), (5, 5)])
def test_a_clip_that_starts_like_another_is_not_given_its_frames(tmp_path, clips):
    monday, tuesday = (np.full((count, 48, 64, 3), 40, np.uint8) for count in clips)
    tuesday[3, :4, :4] = 250 if len(monday) == 5 else 40
    extract_frames(write_clip(tmp_path / "a.mp4", monday), tmp_path / "out")
    with pytest.raises(dpm.InputError, match=r"00000[46]\.jpg: is not a frame of"):
        extract_frames(write_clip(tmp_path / "b.mp4", tuesday), tmp_path / "out")


@pytest.mark.parametrize(
    ("suffix", "codec"), [("ts", "libx264"), ("ts", "mpeg2video"), ("mpg", "mpeg2video")]
)
def test_joined_clips_are_one_video(tmp_path, suffix, codec):
    path = write_clip(tmp_path / f"a.{suffix}", numbered(21), codec, fps=25)
    path.write_bytes(path.read_bytes() * 3)
    frames = list(Video(path).frames())
    assert [number_in(frame.pixels) for frame in frames] == [*range(1, 22)] * 3
    assert [frame.time for frame in frames] == pytest.approx(np.arange(63) / 25, abs=0.05)


@pytest.mark.parametrize("name", ["a.flv", "a.mp4", "a.mov"])
def test_joined_clips_do_not_pass_for_the_first_alone(tmp_path, name):
    path = write_clip(tmp_path / name, numbered(8))
    path.write_bytes(path.read_bytes() * 2)
    with pytest.warns(dpm.InputWarning, match=r"after frame 8 .* joined"):
        assert Video(path).count() == 8


def test_a_cut_is_seen_in_webm_that_states_no_length(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(9, 48, 64, 3), dtype=np.uint8)
    with av.open(path := tmp_path / "a.webm", "w", options={"live": "1"}) as file:
        stream = file.add_stream("libvpx", 10, width=64, height=48)
        for pixels in noise:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        file.mux(stream.encode())
    assert (Video(path).duration, len(list(Video(path).frames()))) == (0, 9)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(dpm.InputError, match=r"after frame 8 .* cut"):
        list(Video(path).frames())


def test_a_hole_in_mpeg_ts_is_no_join(tmp_path):
    content = (path := write_clip(tmp_path / "a.ts", numbered(40), g="1")).read_bytes()
    path.write_bytes(content[: 188 * 60] + content[188 * 100 :])
    with pytest.raises(dpm.InputError, match="damaged after frame"):
        list(Video(path).frames())


def test_a_cut_is_seen_beside_a_timecode_track(tmp_path):
    path = write_clip(tmp_path / "a.mp4", numbered(40), tags={"timecode": "01:00:00:00"})
    with av.open(path) as container:
        place = [packet.pos for packet in container.demux(video=0)][20]
    path.write_bytes(path.read_bytes()[:place])
    with pytest.raises(dpm.InputError, match="ends early"):
        list(Video(path).frames())


def test_unusual_colour_tags_are_no_damage(tmp_path):
    [frame] = Video(write_clip(tmp_path / "a.mp4", numbered(1), colorspace="bt2020c")).frames()
    assert number_in(frame.pixels) == 1
    with pytest.raises(dpm.InputError, match=r"b\.mp4: its colours .* not read"):
        list(Video(write_clip(tmp_path / "b.mp4", numbered(1), colorspace="ictcp")).frames())


def test_ycgco_video_has_its_colours(tmp_path):
    red, green, blue = 200, 40, 90
    luma = 16 + (red + 2 * green + blue) / 4 * 219 / 255
    chroma = 128 + np.array([2 * green - red - blue, 2 * (red - blue)]) / 4 * 224 / 255
    planes = np.ones((3, 48, 64)) * np.r_[luma, chroma].round()[:, None, None]
    with av.open(tmp_path / "a.mp4", "w") as file:
        stream = file.add_stream("libx264", 10, {"colorspace": "ycgco"}, width=64, height=48)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(planes.astype(np.uint8), "yuv444p")))
        file.mux(stream.encode())
    [frame] = Video(tmp_path / "a.mp4").frames()
    assert frame.pixels[9, 9].tolist() == pytest.approx([red, green, blue], abs=4)


def test_packets_that_give_no_frame_are_not_counted(tmp_path):
    content = (
        path := write_clip(tmp_path / "a.ts", numbered(30), g="10", bf="0", sc_threshold="0")
    ).read_bytes()
    with av.open(path) as container:
        places = [packet.pos for packet in container.demux(video=0)]
    path.write_bytes(content[: places[0]] + content[places[3] :])  # a recording that starts late
    assert Video(path).count() == len(list(Video(path).frames())) == 20


def test_two_runs_cannot_draw_one_video(tmp_path):
    with draw_video(tmp_path / "a.mp4", 10) as draw:
        with pytest.raises(dpm.InputError, match="another run"), draw_video(tmp_path / "a.mp4", 10):
            pass
        draw(dpm.Frame(1, 0, numbered(1)[0]), dpm.Detections())
    assert [Video(path).count() for path in tmp_path.iterdir()] == [1]
