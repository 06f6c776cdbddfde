"""Every accepted form of image becomes one array layout here."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Number
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from dpm.errors import InputError
from dpm.io.files import StrPath, open_file

ImageLike = StrPath | bytes | BinaryIO | Image.Image | ArrayLike

MAX_PIXELS = 150_000_000

FORMAT_OF_SUFFIX = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "JPEG"),
    **{".png": "PNG", ".bmp": "BMP", ".gif": "GIF"},
    **dict.fromkeys((".ppm", ".pgm", ".pbm", ".pnm"), "PPM"),
    **{".tif": "TIFF", ".tiff": "TIFF", ".webp": "WEBP", ".jp2": "JPEG2000", ".avif": "AVIF"},
}
# Naming the decoders keeps out those that hand the file to another program, such as PostScript.
_FORMATS = tuple(dict.fromkeys(FORMAT_OF_SUFFIX.values()))


# What browsers, OpenCV and Pillow all read, and the modes that they all show alike.
_PLAIN_FORMATS = {"JPEG": ".jpg", "MPO": ".jpg", "PNG": ".png", "BMP": ".bmp", "WEBP": ".webp"}
_PLAIN_MODES = ("RGB", "L", "P", "1")

_UNREAD = {
    rb"II[*+]\0|MM\0[*+]": "a TIFF whose bands or samples are not read, or a damaged one; "
    "save its grey or RGB bands as 8 or 16 bits",
    rb".{4}ftyp(hei|hev|mif1)": "HEIC is not read; save it as JPEG",
    rb".{128}DICM": "DICOM is not read; save it as PNG",
    rb"%PDF": "PDF is not read; save its pages as PNG",
}

_BYTES = bytes | bytearray | memoryview
_TAGS = ExifTags.Base
_WIDE_COLOUR = re.compile(r"([RGBAX]+;16)([BLN])")


class ImageHeader(NamedTuple):
    """What a file says before its pixels: the (width, height) as shown, and the EXIF turn."""

    size: tuple[int, int]
    orientation: int


def load_image(image: ImageLike) -> NDArray[np.uint8]:
    """Return the picture that a viewer shows, as an array.

    An EXIF or XMP rotation is applied, and transparent pixels lie on white. Floats run from 0 to
    1 or to 255, and wide integers hold 8, 10, 12 or 16 bits; the greatest value tells which.

    Args:
        image: A path, an image file's bytes, an open file, a Pillow image, or an array that is
            grey, RGB or RGBA with its channels last.

    Returns:
        C-contiguous uint8 RGB of shape `(H, W, 3)`. An array with that layout is returned itself.

    Raises:
        InputError: It is not an image, is damaged, or has more than 150 million pixels.

    Example:
        >>> load_image([[0.0, 1.0]]).tolist()
        [[[0, 0, 0], [255, 255, 255]]]
    """
    image = image.read() if hasattr(image, "read") else image
    if isinstance(image, _BYTES):
        with _reading("the image's bytes"):
            return _decode(io.BytesIO(image))
    if isinstance(image, str | os.PathLike):
        with _reading(image), open_file(image) as file:
            return _decode(file)
    if isinstance(image, Image.Image):
        name = getattr(image, "filename", "")
        is_undecoded = getattr(image, "tile", None) and not image.tell()
        if name and is_undecoded and image.format in ("PNG", "TIFF"):
            return load_image(name)  # so that it gets all that a file gets
        with _reading(name or "the Pillow image"):
            check_size(*image.size)
            return _from_pillow(ImageOps.exif_transpose(image))
    try:
        pixels = np.asarray(image)
    except (ValueError, TypeError) as error:
        raise InputError(f"the image is not a rectangular array: {error}") from error
    return _from_array(pixels)


def is_one_image(value: Any) -> bool:
    """Whether this is for `load_image`, as opposed to a collection of such things."""
    if isinstance(value, str | os.PathLike | _BYTES | Image.Image) or hasattr(value, "read"):
        return True
    if not isinstance(value, list | tuple):
        if hasattr(value, "__array__") and np.asarray(value).dtype.kind not in "OU":
            return np.ndim(value) != 4
        return not isinstance(value, Iterable)
    # Nested lists of numbers are one image, and so is a list of its rows.
    depth, first = 0, value
    while isinstance(first, list | tuple) and first:
        depth, first = depth + 1, first[0]
    shape = np.shape(first) if isinstance(first, np.ndarray) else ()
    is_row = len(shape) == 1 or (len(shape) == 2 and shape[1] <= 4)
    return depth + len(shape) < 4 and (isinstance(first, Number | np.bool_) or is_row)


def read_header(path: StrPath) -> ImageHeader:
    """Read an image file's size and orientation, as `load_image` will find them."""
    with _reading(path), open_file(path) as file:
        opened: Any = _open(file)
        if opened.format == "PNG" and _has_late_metadata(file):
            opened.load()
        # PngImageFile.getexif would always decode the picture to look behind it.
        orientation = Image.Image.getexif(opened).get(_TAGS.Orientation, 1)
    width, height = opened.size
    if opened.format == "TIFF":  # Pillow has turned this size for EXIF, but not for XMP
        width, height = (opened.tag_v2[tag] for tag in (_TAGS.ImageWidth, _TAGS.ImageLength))
    size = (height, width) if orientation in (5, 6, 7, 8) else (width, height)
    return ImageHeader(size, orientation)


def thumbnail(path: StrPath, longest: int) -> Image.Image:
    """`load_image`, reduced to a longer side of at most `longest`, and quickly for a JPEG."""
    with _reading(path), open_file(path) as file:
        picture = Image.fromarray(_decode(file, longest))
    picture.thumbnail((longest, longest))
    return picture


def as_shown(path: StrPath) -> tuple[bytes, str]:
    """The content and extension of a file in which any program sees what `load_image` does.

    That is the file itself if it is upright, opaque, of 8 bits and in a common format. Otherwise
    it is encoded anew: a JPEG as a JPEG, and anything else as a PNG.
    """
    is_upright = read_header(path).orientation not in range(2, 9)
    with open_file(path) as file:
        opened = _open(io.BytesIO(content := file.read()))
    suffix = _PLAIN_FORMATS.get(opened.format or "")
    is_plain = opened.mode in _PLAIN_MODES and not _low_byte_tiles(opened)
    if suffix and is_upright and is_plain and not opened.has_transparency_data:
        return content, suffix
    buffer, suffix = io.BytesIO(), ".jpg" if suffix == ".jpg" else ".png"
    picture = Image.fromarray(load_image(path))
    picture.save(buffer, FORMAT_OF_SUFFIX[suffix], quality=95, subsampling=0, compress_level=2)
    return buffer.getvalue(), suffix


@contextmanager
def _reading(name: StrPath) -> Iterator[None]:
    try:
        yield
    except NotADirectoryError as error:  # a dataset's name for a frame, such as clip.mp4/000001.jpg
        advice = "if it is a video's frame, write the frames to img1/ with dpm.extract_frames"
        raise InputError(f"{name}: no such file; {advice}") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: more than the limit of {MAX_PIXELS:,} pixels") from error
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Exception as error:  # Pillow's decoders raise many types on damaged data
        reason = getattr(error, "strerror", None) or f"damaged image: {error}"
        raise InputError(f"{name}: {reason}") from error


def _open(file: BinaryIO) -> Image.Image:
    # Given a name instead of a file, Pillow would map a turned TIFF to memory in the wrong shape.
    try:
        opened = Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError as error:
        file.seek(0)
        start = file.read(132)
        known = (advice for pattern, advice in _UNREAD.items() if re.match(pattern, start, re.S))
        unknown = f"not an image in a format that is read: {', '.join(_FORMATS)}"
        raise InputError(next(known, unknown)) from error
    check_size(*opened.size)
    return opened


def _decode(file: BinaryIO, longest: int | None = None) -> NDArray[np.uint8]:
    opened: Any = _open(file)
    if longest:
        opened.draft(None, [-(-side * longest // max(opened.size)) for side in opened.size])
    low_tiles = _low_byte_tiles(opened)
    ImageOps.exif_transpose(opened, in_place=True)
    # Of 16-bit colour Pillow keeps the high bytes, in which a 12-bit picture is nearly black.
    if low_tiles and (high := np.asarray(opened))[..., :3].max() < 16:
        low: Any = _open(file)
        low.tile = low_tiles
        return _from_array(high * np.uint16(256) + np.asarray(ImageOps.exif_transpose(low)))
    return _from_pillow(opened, getattr(opened, "tag_v2", {}).get(_TAGS.PhotometricInterpretation))


def _low_byte_tiles(opened: Any) -> list[Any] | None:
    """For 16-bit colour, Pillow's instructions for decoding it, with the byte order reversed."""
    tiles = []
    for tile in opened.tile:
        mode, *rest = tile.args if isinstance(tile.args, tuple) and tile.args else [tile.args]
        if not (wide := _WIDE_COLOUR.fullmatch(str(mode))):
            return None
        tiles.append(tile._replace(args=(wide[1] + "BL"[wide[2] == "B"], *rest)))
    return tiles or None


def _has_late_metadata(file: BinaryIO) -> bool:
    """Whether a PNG has a chunk behind its pixels that could hold an orientation."""
    file.seek(8)
    is_late = False
    while head := file.read(8):
        if is_late and head[4:] in (b"eXIf", b"iTXt", b"tEXt", b"zTXt"):
            return True
        is_late |= head[4:] == b"IDAT"
        file.seek(int.from_bytes(head[:4]) + 4, os.SEEK_CUR)
    return False


def check_size(width: int, height: int) -> None:
    """Refuse a picture of more than `MAX_PIXELS`."""
    if width * height > MAX_PIXELS:
        raise InputError(f"{width} x {height} is more than the limit of {MAX_PIXELS:,} pixels")


def _from_pillow(image: Image.Image, photometric: int | None = None) -> NDArray[np.uint8]:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255
        pixels = _from_array(np.asarray(image))
        return ~pixels if photometric == 0 else pixels  # a TIFF in which 0 is white
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def _from_array(pixels: NDArray) -> NDArray[np.uint8]:
    if pixels.dtype.kind not in "buif":
        raise InputError(
            f"an image is a path, a Pillow image or an array of numbers, not of {pixels.dtype}"
        )
    if pixels.ndim == 2:
        pixels = pixels[:, :, None]
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4:
        raise InputError(
            f"an image array has shape (H, W), (H, W, 3) or (H, W, 4), not {pixels.shape}"
        )
    check_size(pixels.shape[1], pixels.shape[0])
    if pixels.size == 0:
        return np.zeros((*pixels.shape[:2], 3), np.uint8)
    if pixels.dtype != np.uint8 and pixels.shape[2] in (2, 4):  # alpha must not set the tone
        pixels = np.dstack([_to_bytes(pixels[..., :-1]), _to_bytes(pixels)[..., -1]])
    elif pixels.dtype != np.uint8:
        pixels = _to_bytes(pixels)
    if pixels.shape[2] == 3:
        return np.ascontiguousarray(pixels)
    return _from_pillow(Image.fromarray(pixels[:, :, 0] if pixels.shape[2] == 1 else pixels))


def _to_bytes(pixels: NDArray) -> NDArray[np.uint8]:
    low, high = float(pixels.min()), float(pixels.max())
    whites = {"b": [1], "f": [1, 255]}.get(pixels.dtype.kind, [255, 1023, 4095, 65535])
    slack = 0.25 if pixels.dtype.kind == "f" else 0  # resampling overshoots at sharp edges
    white = next((white for white in whites if high <= (1 + slack) * white), None)
    if white is None or low < -slack * white:
        raise InputError(
            f"pixel values run from {low:g} to {high:g}; "
            "floats must run from 0 to 1 or 255, integers from 0 to at most 65535"
        )
    scaled = np.multiply(pixels, 255 / white, dtype=np.float32)
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)
