"""Makes Python's built-in functions and methods of the C functions in binding/builtins.c."""

import ctypes
import struct
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_void_p, py_object
from typing import Any

import numpy as np

from .library import library_with_gil as library

FORWARD, REFLECTED, IN_PLACE = range(3)  # the forms of an operator

_FASTCALL, _TP_NEW = 0x80, 65  # of CPython's stable ABI
_WORD = ctypes.sizeof(c_void_p)


class _Definition(ctypes.Structure):
    """A PyMethodDef."""

    _fields_ = (("name", c_char_p), ("function", c_void_p), ("flags", c_int), ("doc", c_char_p))


def _of_python(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


_new_method = _of_python("PyDescr_NewMethod", py_object, py_object, c_void_p)
_new_function = _of_python("PyCFunction_NewEx", py_object, c_void_p, c_void_p, c_void_p)
_slot_of_type = _of_python("PyType_GetSlot", c_void_p, py_object, c_int)
library.tft_private_builtin.restype = library.tft_private_operator.restype = c_void_p

_lasting: list[object] = []  # what C points to, which must outlast this module at exit
_of_python("Py_IncRef", None, py_object)(_lasting)


def _addresses(*things: object) -> list[int]:
    _lasting.extend(things)
    return [*map(id, things)]


def _offset(holder: object, address: int) -> int:
    """Where in the object that address is stored."""
    size = type(holder).__basicsize__
    return memoryview(ctypes.string_at(id(holder), size)).cast("P").tolist().index(address) * _WORD


def _slot_offset(cls: type, name: str) -> int:
    sample: object = object.__new__(cls)
    mark = object()
    setattr(sample, name, mark)
    return _offset(sample, id(mark))


def _packed(*words: int) -> bytes:
    return struct.pack(f"{len(words)}P", *words)


def introduce_handles(handle_type: type[c_void_p]) -> None:
    """Fills `known_objects`."""
    sample = c_void_p()
    values = None, True, ..., (), "_dialect"
    types = bool, int, float, complex, tuple, slice, np.float64, np.integer, handle_type
    offsets = _offset(sample, id(c_void_p)), _offset(sample, ctypes.addressof(sample))
    new_handle = _slot_of_type(handle_type, _TP_NEW)
    library.tft_private_know_objects(_packed(*_addresses(*values, *types), new_handle, *offsets))


def introduce_tensors(base: type, usual: type, alone: object, aliases_of: object) -> None:
    """Fills `known_tensors`."""
    offsets = [_slot_offset(base, name) for name in ("_handle", "_known", "_node", "_aliases")]
    offsets.append(_slot_offset(type(alone), "node"))
    library.tft_private_know_tensors(_packed(*_addresses(base, usual, alone, aliases_of), *offsets))


def _definition(name: str, address: int, general: Any = None) -> int:
    doc = general and general.__doc__ and general.__doc__.encode()
    definition = _Definition(name.encode(), address, _FASTCALL, doc)
    _lasting.extend((definition, general))
    return ctypes.addressof(definition)


def function(name: str) -> Callable[..., Any]:
    """It gives None for a call that it does not serve."""
    address = library.tft_private_builtin(name.encode(), None)
    made: Callable[..., Any] = _new_function(_definition(name, address), None, None)
    return made


def install_method(cls: type, name: str, operator: tuple[int, int] | None = None) -> None:
    """Puts the built-in method in front of the class's own. An operator has an op and a form."""
    general = vars(cls).get(name)
    if operator is None:
        address = library.tft_private_builtin(name.encode(), py_object(general))
    else:
        address = library.tft_private_operator(*operator, py_object(general))
    setattr(cls, name, _new_method(cls, _definition(name, address, general)))
