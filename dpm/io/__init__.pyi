from .documents import read_text, reading
from .fields import corners, finite_number
from .files import StrPath, atomic_write
from .folders import SKIP_MARKER
from .images import FORMAT_OF_SUFFIX, ImageLike, is_one_image, read_header, thumbnail
from .naming import distinct_numbers, distinct_stems, relative_names
from .outputs import check_outputs
from .video import is_video_name, with_frames_decoded

__all__ = [
    "FORMAT_OF_SUFFIX",
    "SKIP_MARKER",
    "ImageLike",
    "StrPath",
    "atomic_write",
    "check_outputs",
    "corners",
    "distinct_numbers",
    "distinct_stems",
    "finite_number",
    "is_one_image",
    "is_video_name",
    "read_header",
    "read_text",
    "reading",
    "relative_names",
    "thumbnail",
    "with_frames_decoded",
]
