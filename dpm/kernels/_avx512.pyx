# setup.py picks the instruction set from the name of this file.
include "all.pxi"
