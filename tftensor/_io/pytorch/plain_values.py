"""Stand-ins for the constructors of Python's and NumPy's values. Each takes only what a pickler
gives it: the real `bytearray` would allocate any size, and NumPy would trust any state."""

import argparse
import math
import re
from collections import Counter, OrderedDict
from collections.abc import Callable
from typing import Any

import numpy as np

from ..elements import stored_size
from .unpickler import checked_key


def expect(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise TypeError(f"found a {type(value).__name__} where a {kinds[0].__name__} belongs")
    return value


def _members(items: Any) -> Any:
    return map(checked_key, expect(items, list, tuple))


def _ordered_dict(pairs: Any = ()) -> OrderedDict[Any, Any]:
    items = [expect(pair, list, tuple) for pair in expect(pairs, list, tuple)]
    return OrderedDict((checked_key(key), value) for key, value in items)


def _encoded(text: Any, encoding: Any) -> bytes:
    if encoding not in ("latin1", "latin-1"):
        raise ValueError("bytes must be stored as latin1")
    return bytes(expect(text, str), "latin-1")


def _as_bytes(data: Any) -> bytes:
    """Python 2 wrote them as a string."""
    return _encoded(data, "latin1") if type(data) is str else bytes(expect(data, bytes, bytearray))


def _numpy_dtype(code: Any, align: Any = False, copy: Any = True) -> np.dtype[Any]:
    if not re.fullmatch(r"[biufc]\d\d?", expect(code, str)):
        raise TypeError(f"NumPy's dtype {code[:20]!r} does not hold numbers")
    return np.dtype(code, False, True)  # a copy, as its byte order is set next  # type: ignore[no-any-return]


def _numpy_array(data: Any, dtype: Any, shape: Any, order: Any = "C") -> Any:
    if not isinstance(dtype, np.dtype) or order not in ("C", "F"):
        raise TypeError("an array needs a dtype and an order")
    stored_size(expect(shape, tuple))
    return np.frombuffer(_as_bytes(data), dtype).reshape(shape, order=order).copy("K")


def _set_numpy_state(target: Any, state: Any) -> None:
    if isinstance(target, np.dtype):
        if expect(state, tuple)[1] not in ("<", ">", "|"):
            raise ValueError("a dtype has no byte order")
        target.__setstate__((3, state[1], None, None, None, -1, -1, 0))  # type: ignore[attr-defined]
        return
    _, shape, dtype, is_fortran, data = expect(state, tuple)
    data = _as_bytes(data)
    if not isinstance(dtype, np.dtype):
        raise TypeError("an array needs a dtype")
    if stored_size(expect(shape, tuple)) * dtype.itemsize != len(data):
        raise ValueError(f"{len(data)} bytes do not hold {math.prod(shape)} of {dtype}")
    target.__setstate__((1, shape, dtype, expect(is_fortran, bool), data))


def set_attributes(target: Any, state: Any) -> None:
    """None may hide a method."""
    for name, value in expect(state, dict, OrderedDict).items():
        if hasattr(type(target), expect(name, str)):
            raise ValueError(f"a {type(target).__name__} cannot have the attribute {name[:40]!r}")
        vars(target)[name] = value


def set_state(target: Any, state: Any) -> None:
    if type(target) in (OrderedDict, argparse.Namespace):
        set_attributes(target, state)
    elif type(target) is np.ndarray or isinstance(target, np.dtype):
        _set_numpy_state(target, state)
    else:
        raise TypeError(f"a {type(target).__name__} has no state to set")


_BUILTINS: dict[str, Callable[..., Any]] = {
    "set": lambda items=(): set(_members(items)),
    "frozenset": lambda items=(): frozenset(_members(items)),
    "bytes": lambda: b"",
    "bytearray": lambda data=b"", encoding=None: bytearray(_as_bytes(data)),
    "complex": lambda real, imag: complex(expect(real, float), expect(imag, float)),
    "range": lambda *bounds: range(*bounds),
    "slice": lambda *bounds: slice(*(expect(bound, int, type(None)) for bound in bounds)),
}
_NUMPY: dict[str, Callable[..., Any]] = {
    "multiarray.scalar": lambda dtype, data: _numpy_array(data, dtype, ())[()],
    "multiarray._reconstruct": lambda cls, shape, code: np.empty(0, np.int8),
    "numeric._frombuffer": _numpy_array,
}
CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    **{f"builtins.{name}": make for name, make in _BUILTINS.items()},
    **{f"numpy.{core}.{n}": make for n, make in _NUMPY.items() for core in ("core", "_core")},
    "numpy.dtype": _numpy_dtype,
    "numpy.ndarray": lambda: np.empty(0, np.int8),
    "_codecs.encode": _encoded,
    "argparse.Namespace": lambda: argparse.Namespace(),
    "collections.OrderedDict": _ordered_dict,
    "collections.Counter": lambda counts: Counter(expect(counts, dict)),
}


def modern_name(name: str) -> str:
    """Protocol 2 spells names as Python 2 did."""
    module, _, member = name.partition(".")
    if module != "__builtin__":
        return name
    return "builtins." + {"xrange": "range", "long": "int", "unicode": "str"}.get(member, member)
