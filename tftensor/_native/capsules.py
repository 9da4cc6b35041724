"""Handles as DLPack capsules, and back."""

import ctypes
from ctypes import byref, c_int, c_void_p, py_object

from .handle import Handle, check
from .prototypes import declare, query

_HOST_FUNCTIONS = [f"PyCapsule_{name}" for name in ("New", "IsValid", "GetPointer", "SetName")]
_addresses = [ctypes.cast(ctypes.pythonapi[name], c_void_p) for name in _HOST_FUNCTIONS]
declare("private_set_capsule_functions", None)((c_void_p * len(_addresses))(*_addresses))

_export = query("to_dlpack", c_void_p, c_void_p)
_export_legacy = query("to_dlpack_legacy", c_void_p, c_void_p)
_to_capsule = declare("private_to_capsule", py_object, c_void_p, c_int, c_int, gil=True)
_from_capsule = declare("private_from_capsule", c_int, c_void_p, py_object, gil=True)


def to_capsule(handle: Handle, is_versioned: bool, is_copy: bool) -> object:
    """In two calls, since exporting may compute or wait, and so must not hold the GIL."""
    tensor = (_export if is_versioned else _export_legacy)(handle)
    return _to_capsule(tensor, is_versioned, is_copy)


def from_capsule(capsule: object) -> Handle:
    out = Handle()
    check(_from_capsule(byref(out), capsule))
    return out
