"""The protocols through which other libraries reach a tensor: NumPy's, DLPack and the buffer."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from . import dlpack
from .conversion import ConversionMethods, has_numpy_twin

_call_ufunc: Callable[[np.ufunc, str, tuple[Any, ...], dict[str, Any]], Any]
_call_function: Callable[[Any, Any, Collection[type], tuple[Any, ...], dict[str, Any]], Any]


def set_numpy_handlers(ufunc: Callable[..., Any], function: Callable[..., Any]) -> None:
    """NumPy's calls are answered with the namespace, which is a layer above."""
    global _call_ufunc, _call_function
    _call_ufunc, _call_function = ufunc, function


class Protocols(ConversionMethods):
    __slots__ = ()

    __array_priority__ = 1.0  # Dask wants one: above an ndarray's, and below its own

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if dtype is not None and copy is not False and not has_numpy_twin(self.dtype):
            self._exported()
            return np.asarray(self._values(), dtype)
        return np.array(self.numpy(), dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
        return _call_ufunc(ufunc, method, inputs, options)

    def __array_function__(
        self, func: Any, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        return _call_function(self, func, types, args, kwargs)

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A DLPack capsule over this memory; over a copy if a stride is negative, or if told."""
        return dlpack.give(self._exported(), self.device, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        """DLPack's type and number for the device."""
        return dlpack.describe_device(self.device)

    if sys.version_info >= (3, 12):  # before that, only an extension module can offer a buffer

        def __buffer__(self, flags: int, /) -> memoryview:
            return self.numpy().__buffer__(flags)
