"""Every kind of model, read from its file and written to one."""

from dpm.storage.loading import model_files as model_files
from dpm.storage.npz import fingerprint as fingerprint
from dpm.storage.npz import unpack_npz as unpack_npz
