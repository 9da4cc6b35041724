"""The Array API standard's version and inspection API."""

from typing import Any

from .. import dtypes
from .._devices import CPU, Device, c_device
from .._native.marshal import DOUBLES, DtypeLike, default_dtype
from ..dtypes import Dtype, supported_dtypes
from . import settings
from .arguments import API_VERSIONS
from .data_types import isdtype

__all__ = ["__array_api_version__", "__array_namespace_info__"]

__array_api_version__ = API_VERSIONS[-1]

_INDEX_DTYPE = dtypes.int64
_OUTSIDE_THE_STANDARD = (dtypes.float16, dtypes.bfloat16)


class __array_namespace_info__:
    """What this namespace can do, for code that is written for any.

    >>> tft.__array_namespace_info__().capabilities()["max dimensions"]
    8
    """

    def capabilities(self) -> dict[str, Any]:
        """The standard's optional features, and the highest rank."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 8}

    def default_device(self) -> Device:
        """Where factories put a tensor unless told otherwise."""
        return CPU

    def devices(self) -> tuple[Device, ...]:
        """The devices that tensors can be on."""
        return tuple(settings.devices())

    def default_dtypes(self, *, device: str | None = None) -> dict[str, Dtype]:
        """The dtypes of Python's numbers, and of positions."""
        c_device(device)
        return {
            "real floating": default_dtype(0.0),
            "complex floating": default_dtype(0j),
            "integral": default_dtype(0),
            "indexing": _INDEX_DTYPE,
        }

    def dtypes(
        self, *, device: str | None = None, kind: DtypeLike | tuple[DtypeLike, ...] | None = None
    ) -> dict[str, Dtype]:
        """The standard's dtypes by name: all, or those of a kind as `isdtype` reads it."""
        lacked = () if settings.device_info(device)["has_float64"] else DOUBLES
        return {
            dtype.name: dtype
            for dtype in supported_dtypes
            if dtype not in (*_OUTSIDE_THE_STANDARD, *lacked)
            and (kind is None or isdtype(dtype, kind))
        }
