import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image

import dpm
from dpm.io.images import as_shown, is_one_image, read_header, thumbnail
from tests.dpm.damage import damaged

RGB = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)
GREY = np.repeat(RGB[:, :, :1], 3, axis=2)
OPAQUE = np.dstack([RGB, np.full(RGB.shape[:2], 255, np.uint8)])
PALETTED = Image.fromarray(np.arange(240, dtype=np.uint8).reshape(12, 20))
PALETTED.putpalette(RGB.tobytes())


def save_turned(picture, path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture.save(path, exif=exif)
    return path


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (np.asfortranarray(RGB), RGB),
        (RGB[::-1, ::2], RGB[::-1, ::2]),
        (RGB.tolist(), RGB),
        (RGB / 255, RGB),
        (RGB.astype(np.float16), RGB),
        (RGB.astype(">u2") * 257, RGB),
        (np.rint(RGB * (4095 / 255)).astype(np.uint16), RGB),
        (RGB[:, :, 0], GREY),
        (RGB[:, :, :1], GREY),
        (RGB[:, :, 0] > 99, (GREY > 99) * 255),
        (OPAQUE, RGB),
        (OPAQUE * [1, 1, 1, 0], np.full_like(RGB, 255)),
        (np.array([[-0.02, 0.2, 1.03]]), [[[0] * 3, [51] * 3, [255] * 3]]),
        (np.zeros((0, 4)), np.zeros((0, 4, 3))),
    ],
)
def test_arrays_of_every_kind_give_the_same_pixels(given, expected):
    before = np.array(given)
    pixels = dpm.load_image(given)
    assert pixels.dtype == np.uint8
    assert pixels.flags.c_contiguous
    np.testing.assert_array_equal(pixels, expected)
    np.testing.assert_array_equal(given, before)


@pytest.mark.parametrize(
    ("picture", "name", "expected"),
    [
        (Image.fromarray(RGB[:, :, 0]), "grey.png", GREY),
        (Image.fromarray(RGB[:, :, 0].astype(np.uint16) * 257), "sixteen.png", GREY),
        (Image.fromarray(RGB[:, :, 0] / np.float32(255)), "float.tif", GREY),
        (Image.fromarray(RGB[:, :, 0] > 99), "bits.png", (GREY > 99) * 255),
        (PALETTED, "palette.gif", RGB),
        (Image.fromarray(RGB).convert("CMYK"), "ink.tif", RGB),
        (Image.fromarray(OPAQUE), "größe 写真.PNG", RGB),
    ],
)
def test_files_and_pillow_images_of_every_mode(tmp_path, picture, name, expected):
    picture.save(tmp_path / name)
    np.testing.assert_array_equal(dpm.load_image(tmp_path / name), expected)
    np.testing.assert_array_equal(dpm.load_image(picture), expected)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, 1), (8, 3)])
def test_exif_rotation_is_applied(tmp_path, orientation, turns, suffix):
    path = save_turned(Image.fromarray(np.rot90(RGB, turns)), tmp_path / f"a.{suffix}", orientation)
    np.testing.assert_array_equal(dpm.load_image(path), RGB)
    with Image.open(path) as opened:
        np.testing.assert_array_equal(dpm.load_image(opened), RGB)
    assert read_header(path).size == (20, 12)


def encoded(format):
    buffer = io.BytesIO()
    Image.fromarray(RGB).save(buffer, format)
    return buffer.getvalue()


def png_claiming(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    png = encoded("PNG")
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "(No such file|not found|cannot find)"),
        (b"", "not an image"),
        (encoded("EPS"), "not an image"),
        (encoded("JPEG")[:-40], "truncated"),
        (png_claiming(13_000), "limit of 150,000,000 pixels"),
        (png_claiming(99_000), "limit of 150,000,000 pixels"),
    ],
    ids=["missing", "empty", "postscript", "truncated", "large", "huge"],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(dpm.InputError, match=rf"bad\.jpg: .*{cause}"):
        dpm.load_image(tmp_path / "bad.jpg")


@pytest.mark.parametrize(
    "array",
    [
        None,
        [[1, 2], [3]],
        RGB.transpose(2, 0, 1),
        RGB * np.nan,
        RGB / 127.5 - 1,
        np.broadcast_to(0.0, (20_000, 20_000)),
    ],
)
def test_a_bad_array_is_refused(array):
    with pytest.raises(dpm.InputError):
        dpm.load_image(array)


def loads_or_is_refused(image):
    try:
        pixels = dpm.load_image(image)
    except dpm.InputError as error:
        return "\n" not in str(error)
    return pixels.dtype == np.uint8 and pixels.shape[2:] == (3,) and pixels.flags.c_contiguous


@given(arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, max_dims=4)))
def test_any_array_loads_or_is_refused(array):
    assert loads_or_is_refused(array)


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["JPEG", "PNG", "GIF", "TIFF", "WEBP"]).map(encoded).flatmap(damaged))
def test_any_damaged_file_loads_or_is_refused(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "damaged.jpg"
    path.write_bytes(content)
    assert loads_or_is_refused(path)


@pytest.mark.posix
def test_folders_are_searched_at_any_depth_for_visible_images(tmp_path):
    wanted = ["a.JPG", "a.png", "deep/er/é.jpeg"]
    for name in [*wanted, "notes.txt", "._a.jpg", ".cache/b.jpg", "out/a.png", "out/.dpm-drawn"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    assert dpm.find_images([tmp_path, tmp_path / "a.png"]) == [tmp_path / name for name in wanted]


def test_a_folder_without_images_is_an_error(tmp_path):
    with pytest.raises(dpm.InputError, match="no images"):
        dpm.find_images(tmp_path)


XMP = '<x:xmpmeta><rdf:Description tiff:Orientation="{}"/></x:xmpmeta>'


def png_chunk(kind, content):
    body = kind + content
    return struct.pack(">I", len(content)) + body + struct.pack(">I", zlib.crc32(body))


def save_with(where, picture, folder, orientation):
    """Save a picture with its orientation in one of the places that can hold it."""
    format, _, place = where.partition(" ")
    path, xmp = folder / f"a.{format}", XMP.format(orientation).encode()
    if place == "exif":
        return save_turned(picture, path, orientation)
    picture.save(path, xmp=xmp, tiffinfo={700: xmp})
    if format == "png":
        exif = Image.Exif()
        exif[0x0112] = orientation
        late = png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp)
        late = png_chunk(b"eXIf", exif.tobytes()[6:]) if place == "late exif" else late
        path.write_bytes(path.read_bytes()[:-12] + late + png_chunk(b"IEND", b""))
    return path


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize(
    "where",
    ["tif exif", "tif xmp", "png exif", "png late exif", "png late xmp", "jpg exif", "jpg xmp"],
)
def test_an_image_has_one_orientation_everywhere(tmp_path, where, mode):
    upright = (
        Image.linear_gradient("L")
        .resize((20, 12))
        .convert(mode.replace("A", "A" * ("jpg" not in where)))
    )
    for orientation, turns in (1, 0), (3, 2), (6, 1), (8, 3):
        path = save_with(where, upright.rotate(90 * turns, expand=True), tmp_path, orientation)
        elsewhere = Image.open(io.BytesIO(as_shown(path)[0]))
        assert read_header(path).size == elsewhere.size == (20, 12)
        assert thumbnail(path, 10).size == (10, 6)
        with Image.open(path) as opened:
            for each in (path, path.read_bytes(), opened, np.array(elsewhere.convert("RGB"))):
                np.testing.assert_allclose(dpm.load_image(each), upright.convert("RGB"), atol=8)


def wide_png(pixels):
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    header = struct.pack(">IIBBBBB", pixels.shape[1], len(pixels), 16, 2, 0, 0, 0)
    chunks = (b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")
    return encoded("PNG")[:8] + b"".join(png_chunk(*each) for each in chunks)


def wide_tiff(pixels, compress):
    content = pixels.astype("<u2").tobytes()
    content = zlib.compress(content) if compress else content
    tags = {256: 20, 257: 12, 258: 16, 259: 8 if compress else 1, 262: 2, 273: 8, 277: 3}
    tags[279] = len(content)
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<I", 8 + len(content)) + content + b"\x08\0" + entries + bytes(4)


@pytest.mark.parametrize("white", [1023, 4095, 65535])
def test_sixteen_bits_have_one_tone_in_grey_in_colour_and_in_an_array(tmp_path, white):
    wide = np.rint(GREY * (white / 255)).astype(np.uint16)
    Image.fromarray(wide[:, :, 0]).save(tmp_path / "grey.png")
    (tmp_path / "colour.png").write_bytes(wide_png(wide))
    (tmp_path / "raw.tif").write_bytes(wide_tiff(wide, False))
    (tmp_path / "packed.tif").write_bytes(wide_tiff(wide, True))
    np.testing.assert_array_equal(dpm.load_image(wide), GREY)
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(dpm.load_image(path), GREY)
        np.testing.assert_array_equal(Image.open(io.BytesIO(as_shown(path)[0])), GREY)


def test_a_wide_tiff_in_which_zero_is_white(tmp_path):
    Image.fromarray(np.array([[0, 65535]], np.uint16)).save(tmp_path / "a.tif", tiffinfo={262: 0})
    assert dpm.load_image(tmp_path / "a.tif")[0, :, 0].tolist() == [255, 0]


def test_an_opaque_alpha_channel_does_not_darken_twelve_bits():
    assert dpm.load_image(np.array([[[4095, 0, 0, 65535]]], np.uint16)).tolist() == [[[255, 0, 0]]]


def test_an_open_file_is_one_image():
    Image.new("RGB", (1, 1), "red").save(file := io.BytesIO(), "PNG")
    for image in (io.BytesIO(file.getvalue()), file.getbuffer()):
        assert is_one_image(image)
        assert dpm.load_image(image).tolist() == [[[255, 0, 0]]]


def test_a_tiff_of_four_bands_is_not_called_no_image():
    # Width, height, bits, grey, where the pixels start, bands, and their bytes.
    tags = {256: 1, 257: 1, 258: 16, 262: 1, 273: 8, 277: 4, 279: 8}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    content = b"II*\0" + struct.pack("<I8xH", 16, len(tags)) + entries + bytes(4)
    with pytest.raises(dpm.InputError, match="a TIFF whose bands or samples are not read"):
        dpm.load_image(content)
