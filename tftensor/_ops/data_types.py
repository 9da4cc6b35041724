"""Functions about dtypes: promotion, kinds and limits."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import dtypes
from .._base import Tensor
from .._native import standard
from .._native.marshal import DtypeLike, Number, as_dtype, default_dtype
from ..dtypes import Dtype
from .creation import zeros
from .parsing import is_number

__all__ = ["FloatInfo", "IntegerInfo", "can_cast", "finfo", "iinfo", "isdtype", "result_type"]

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}
_FRACTION_BITS = {"float16": 10, "bfloat16": 7, "float32": 23, "float64": 52}
_PARTS = {"complex64": dtypes.float32, "complex128": dtypes.float64}


def _dtype_of(value: Any) -> Dtype:
    return as_dtype(value.dtype if isinstance(value, (Tensor, np.ndarray, np.generic)) else value)


@functools.cache
def _beside_number(dtype: Dtype, number_dtype: Dtype) -> Dtype:
    return (zeros(0, dtype=dtype) * zeros((), dtype=number_dtype).item()).dtype


def result_type(*arrays_and_dtypes: Tensor | DtypeLike | Number) -> Dtype:
    """The dtype of arithmetic between those tensors, dtypes and Python numbers.

    >>> tft.result_type(tft.int8, tft.uint8), tft.result_type(tft.int8, 1.5)
    (tftensor.int16, tftensor.float32)
    """
    if not arrays_and_dtypes:
        raise ValueError("result_type: needs at least one tensor or dtype")
    given: tuple[Any, ...] = arrays_and_dtypes
    numbers = [default_dtype(value) for value in given if is_number(value)]
    typed = [_dtype_of(value) for value in given if not is_number(value)] or numbers
    # Floats go first, so that uint64 and a signed integer do not meet when they need not.
    typed.sort(key=lambda dtype: dtype.kind not in "fc")
    promoted = functools.reduce(standard.promote_types, typed)
    return functools.reduce(_beside_number, numbers, promoted)


def can_cast(from_: Tensor | DtypeLike, to: DtypeLike, /) -> bool:
    """Whether promoting the first with the second gives the second."""
    source, target = _dtype_of(from_), as_dtype(to)
    try:
        return standard.promote_types(source, target) == target
    except TypeError:
        return False


def isdtype(dtype: DtypeLike, kind: DtypeLike | tuple[DtypeLike, ...]) -> bool:
    """Whether the dtype is a given dtype, is of a named kind, or matches any in a tuple of those.

    The kinds are "bool", "signed integer", "unsigned integer", "integral", "real floating",
    "complex floating" and "numeric".

    >>> tft.isdtype(tft.uint8, ("bool", "integral"))
    True
    """
    known = as_dtype(dtype)
    if isinstance(kind, tuple):
        return True in [isdtype(known, each) for each in kind]  # a list, so that all are checked
    if not isinstance(kind, str):
        return known == as_dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"isdtype: {kind!r} is not one of the kinds {', '.join(_KINDS)}")
    return known.kind in _KINDS[kind]


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a float dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: Dtype

    @property
    def tiny(self) -> float:
        """PyTorch's and NumPy's name for `smallest_normal`."""
        return self.smallest_normal


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: Dtype


def finfo(type: Tensor | DtypeLike, /) -> FloatInfo:
    """`bits`, `eps`, `max`, `min`, `smallest_normal` and `dtype` of a float or a complex part.

    >>> tft.finfo(tft.complex64).eps == 2**-23
    True
    """
    given = _dtype_of(type)
    if given.kind not in "fc":
        raise TypeError(f"finfo: needs a float or complex dtype, not {given}")
    dtype = _PARTS.get(given.name, given)
    bits, fraction = 8 * dtype.itemsize, _FRACTION_BITS[dtype.name]
    eps, top_exponent = 2.0**-fraction, 2 ** (bits - fraction - 2) - 1
    largest = (2 - eps) * 2.0**top_exponent
    return FloatInfo(bits, eps, largest, -largest, 2.0 ** (1 - top_exponent), dtype)


def iinfo(type: Tensor | DtypeLike, /) -> IntegerInfo:
    """`bits`, `max`, `min` and `dtype` of an integer dtype."""
    dtype = _dtype_of(type)
    if dtype.kind not in "iu":
        raise TypeError(f"iinfo: needs an integer dtype, not {dtype}")
    limits = np.iinfo(dtype.dtype)
    return IntegerInfo(limits.bits, limits.max, limits.min, dtype)
