"""Numbers and boxes from the fields of a document. Compiled, since a file may hold millions."""

from cpython.number cimport PyNumber_Float
from libc.math cimport NAN, fabs, floor, isfinite

from dpm.errors import InputError
from dpm.io.images import MAX_PIXELS

cdef double FARTHEST = MAX_PIXELS


cpdef double finite_number(value) except? -1:
    """A finite number, from a number or its text."""
    cdef double number
    try:
        number = PyNumber_Float(value)  # Cython's own float() reads only ASCII digits
    except (TypeError, ValueError):
        number = NAN
    if not isfinite(number):
        raise InputError(f"{value!r:.40} is not a finite number")
    return number


def whole_number(value):
    """A whole number, which may be spelled `3.0`."""
    cdef double number = finite_number(value)
    if number != floor(number):
        raise InputError(f"{value!r:.40} is not a whole number")
    return value if type(value) is int else int(number)


def four_numbers(values):
    """The fields of a box, in any convention."""
    return _four(values)


def corners(values):
    """Check and convert `x1 y1 x2 y2`."""
    x1, y1, x2, y2 = _four(values)
    return _checked(x1, y1, x2, y2)


def from_xywh(values):
    """Check and convert a top-left corner, a width and a height."""
    x, y, width, height = _four(values)
    return _checked(x, y, x + width, y + height)


cdef (double, double, double, double) _four(values) except *:
    cdef double[4] numbers
    cdef Py_ssize_t count = 0
    for value in values:
        numbers[count % 4] = finite_number(value)
        count += 1
    if count != 4:
        raise InputError(f"a box has 4 numbers, not {count}")
    return numbers[0], numbers[1], numbers[2], numbers[3]


cdef tuple _checked(double x1, double y1, double x2, double y2):
    if x2 < x1 or y2 < y1:
        raise InputError("a box has a negative width or height")
    if max(fabs(x1), fabs(y1), fabs(x2), fabs(y2)) > FARTHEST:
        raise InputError("a box lies far outside any image")
    return x1, y1, x2, y2
