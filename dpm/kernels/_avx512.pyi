from dpm.kernels._baseline import *  # noqa: F403
