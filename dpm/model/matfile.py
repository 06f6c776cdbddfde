"""The subset of MATLAB's level 5 MAT-file format that the published models use.

SciPy's reader trusts a file's type codes and sizes, so a damaged model can crash the interpreter
or exhaust memory there. Importing it also takes longer than a whole detection.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from dpm.errors import InputError

MAX_INFLATED_BYTES = 2**28

_NUMBER_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8"}
_NUMBER_TYPES |= {12: "i8", 13: "u8", 16: "u1", 17: "u2", 18: "u4"}
_MATRIX, _COMPRESSED = 14, 15
_CELL, _STRUCT, _TEXT, _NUMERIC = 1, 2, 4, range(6, 16)
_DAMAGED = "the MAT-file is truncated or damaged"

Element = tuple[int, memoryview]


def read_variable(content: bytes, name: str) -> Any:
    """One variable: cells as lists, structs as lists of dicts, numbers as float64 arrays."""
    if content[124:128] != b"\x00\x01IM":
        raise InputError("not a little-endian level 5 MAT-file; save it again with -v7")
    room = MAX_INFLATED_BYTES
    for kind, body in _elements(memoryview(content)[128:]):
        if kind == _COMPRESSED:
            inflated = _inflate(body, room)
            room -= len(inflated)
            kind, body = _next(_elements(inflated))
        fields = _elements(body)
        if kind == _MATRIX and [_next(fields) for _ in range(3)][2][1] == name.encode():
            return _matrix(body)
    raise InputError(f"the MAT-file has no variable called {name!r}, so it is not a DPM model")


def _inflate(body: memoryview, room: int) -> memoryview:
    stream = zlib.decompressobj()
    try:
        inflated = stream.decompress(body, room + 1)
    except zlib.error as error:
        raise InputError(_DAMAGED) from error
    if len(inflated) > room:
        raise InputError(f"unpacks to more than the limit of {MAX_INFLATED_BYTES >> 20} MiB")
    if not stream.eof:
        raise InputError(_DAMAGED)
    return memoryview(inflated)


def _elements(data: memoryview) -> Iterator[Element]:
    while data:
        if len(data) < 8:
            raise InputError(_DAMAGED)
        kind, size = struct.unpack_from("<II", data)
        start = 8
        if kind >> 16:  # a short element keeps its size and its data inside the tag
            kind, size, start = kind & 0xFFFF, kind >> 16, 4
        end = start + size
        if end > len(data):
            raise InputError(_DAMAGED)
        yield kind, data[start:end]
        data = data[end if kind == _COMPRESSED else end + -end % 8 :]


def _next(elements: Iterator[Element]) -> Element:
    if (element := next(elements, None)) is None:
        raise InputError(_DAMAGED)
    return element


def _numbers(elements: Iterator[Element]) -> np.ndarray:
    kind, body = _next(elements)
    if kind not in _NUMBER_TYPES:
        raise InputError(_DAMAGED)
    return np.frombuffer(body, "<" + _NUMBER_TYPES[kind])


def _matrix(body: memoryview) -> Any:
    if not body:
        return []
    elements = _elements(body)
    kind = int(_numbers(elements)[0]) & 0xFF
    if kind not in (_CELL, _STRUCT, _TEXT, *_NUMERIC):
        return None
    shape = _numbers(elements)[:32].tolist()
    _next(elements)  # the name
    if kind == _CELL:
        return [_matrix(cell) for _, cell in elements]
    if kind == _TEXT:
        return "".join(map(chr, _numbers(elements).tolist()))
    if kind == _STRUCT:
        width = int(_numbers(elements)[0])
        names = np.frombuffer(_next(elements)[1], f"S{width}").astype(str).tolist()
        count = math.prod(shape) if names else 0
        return [{name: _matrix(_next(elements)[1]) for name in names} for _ in range(count)]
    return _numbers(elements).astype(np.float64).reshape(shape, order="F")
