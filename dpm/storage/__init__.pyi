from .loading import model_files
from .npz import fingerprint, unpack_npz

__all__ = ["fingerprint", "model_files", "unpack_npz"]
