"""Handles that release themselves, and statuses as exceptions."""

import ctypes

from numpy.linalg import LinAlgError

from ..errors import AxisError, FormatError, RankError, ShapeError
from .library import library, library_with_gil

_EXCEPTIONS: dict[int, type[Exception]] = {
    1: ValueError,
    2: ShapeError,
    3: RankError,
    4: AxisError,
    5: IndexError,
    6: TypeError,
    7: OverflowError,
    8: MemoryError,
    9: FormatError,
    10: RuntimeError,
    11: LinAlgError,
    12: OSError,
}

_release = library_with_gil["tft_private_release"]
_release.restype = None
as_method = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(
    ("PyInstanceMethod_New", ctypes.pythonapi)
)


class _Opaque(ctypes.Structure):
    _fields_ = ()


class Handle(ctypes._Pointer):  # type: ignore[type-arg]
    """A tft_array that is released with this object. It is false if it is NULL.

    ctypes passes and makes a typed pointer sooner than a `c_void_p`, by a seventh of a small call.
    """

    __slots__ = ()
    _type_ = _Opaque
    __del__ = as_method(_release)  # the C function itself, which spares a Python frame


def last_error() -> Exception:
    """The exception for this thread's last failed call."""
    message = library.tft_last_error().decode(errors="replace")
    return _EXCEPTIONS.get(library.tft_private_last_status(), RuntimeError)(message)


def check(status: int) -> None:
    if status:
        raise last_error()


def made(handle: Handle) -> Handle:
    """Checks the result of a call that returns a handle."""
    if not handle:
        raise last_error()
    return handle
