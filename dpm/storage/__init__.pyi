from .loading import model_files as model_files
from .npz import fingerprint as fingerprint
from .npz import unpack_npz as unpack_npz
