"""Every accepted form of image becomes one array layout here."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from dpm.errors import InputError
from dpm.io.files import StrPath

ImageLike = StrPath | Image.Image | ArrayLike

MAX_PIXELS = 150_000_000

FORMAT_OF_SUFFIX = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "JPEG"),
    **{".png": "PNG", ".bmp": "BMP", ".gif": "GIF"},
    **dict.fromkeys((".ppm", ".pgm", ".pbm", ".pnm"), "PPM"),
    **{".tif": "TIFF", ".tiff": "TIFF", ".webp": "WEBP", ".jp2": "JPEG2000", ".avif": "AVIF"},
}
# Naming the decoders keeps out those that hand the file to another program, such as PostScript.
_FORMATS = tuple(dict.fromkeys(FORMAT_OF_SUFFIX.values()))


class ImageHeader(NamedTuple):
    """What a file says before its pixels: the (width, height) as shown, and the EXIF turn."""

    size: tuple[int, int]
    orientation: int


def load_image(image: ImageLike) -> NDArray[np.uint8]:
    """Return a path, a Pillow image or an array as C-contiguous uint8 RGB of shape (H, W, 3).

    The result is the picture that a viewer shows: EXIF rotation is applied and transparent pixels
    lie on white. Arrays are grey, RGB or RGBA, channels last. Floats run from 0 to 1 or to 255,
    and wide integers hold 8, 10, 12 or 16 bits; the greatest value tells which. An array that
    already has the layout is returned itself.
    """
    if isinstance(image, str | os.PathLike):
        with _reading(image), _open(image) as opened:
            ImageOps.exif_transpose(opened, in_place=True)
            return _from_pillow(opened)
    if isinstance(image, Image.Image):
        with _reading(getattr(image, "filename", "") or "the Pillow image"):
            _check_size(*image.size)
            return _from_pillow(ImageOps.exif_transpose(image))
    try:
        pixels = np.asarray(image)
    except (ValueError, TypeError) as error:
        raise InputError(f"the image is not a rectangular array: {error}") from error
    return _from_array(pixels)


def read_header(path: StrPath) -> ImageHeader:
    """Read an image file's size and EXIF orientation without decoding its pixels."""
    with _reading(path), _open(path) as opened:
        # PngImageFile.getexif would decode the whole picture to look behind it.
        orientation = Image.Image.getexif(opened).get(ExifTags.Base.Orientation, 1)
        width, height = opened.size
        # Pillow already reports a TIFF's size as shown.
        sideways = orientation in (5, 6, 7, 8) and opened.format != "TIFF"
    return ImageHeader((height, width) if sideways else (width, height), orientation)


@contextmanager
def _reading(name: StrPath) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not an image in one of {', '.join(_FORMATS)}") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: more than the limit of {MAX_PIXELS:,} pixels") from error
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Exception as error:  # Pillow's decoders raise many types on damaged data
        reason = getattr(error, "strerror", None) or f"damaged image: {error}"
        raise InputError(f"{name}: {reason}") from error


def _open(path: StrPath) -> Image.Image:
    opened = Image.open(path, formats=_FORMATS)
    try:
        _check_size(*opened.size)
    except InputError:
        opened.close()
        raise
    return opened


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{width} x {height} is more than the limit of {MAX_PIXELS:,} pixels")


def _from_pillow(image: Image.Image) -> NDArray[np.uint8]:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255
        return _from_array(np.asarray(image))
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
    _check_size(pixels.shape[1], pixels.shape[0])
    if pixels.size == 0:
        return np.zeros((*pixels.shape[:2], 3), np.uint8)
    if pixels.dtype != np.uint8:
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
